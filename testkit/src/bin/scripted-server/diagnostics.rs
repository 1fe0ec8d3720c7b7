//! Finding errors, and the two ways to deliver them.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};
use warden_testkit::{Decoy, Encoding, Push, Step};

use crate::documents::Documents;
use crate::{language, wire};

pub(crate) struct Report {
    uri: String,
    version: i64,
    items: Vec<Value>,
}

/// A report for each open document.
pub(crate) fn reports(documents: &Documents, encoding: Encoding) -> Vec<Report> {
    let all = documents.all();
    let mentions = all.iter().flat_map(|document| language::mentions(&document.text, encoding));
    let declared = mentions.filter(|it| it.declares).map(|it| it.name).collect();
    let open = documents.open.values();
    open.map(|it| Report {
        uri: it.uri.clone(),
        version: it.version,
        items: judge(&it.text, &declared, encoding),
    })
    .collect()
}

fn judge(text: &str, declared: &HashSet<&str>, encoding: Encoding) -> Vec<Value> {
    let mut items = Vec::new();
    let mut add = |range: Value, severity: u8, code: &str, message: String| {
        items.push(json!({
            "range": range, "severity": severity, "source": "scripted", "code": code, "message": message,
        }));
    };
    for (number, line) in text.lines().enumerate() {
        for (word, severity, code) in [("BAD", 1, "bad"), ("WARN", 2, "warn")] {
            if let Some(start) = line.find(word) {
                let range = language::range(number, line, start, word.len(), encoding);
                add(range, severity, code, format!("found {}", line[start..].trim_end()));
            }
        }
    }
    for mention in language::mentions(text, encoding) {
        if !declared.contains(mention.name) {
            add(mention.range, 1, "undefined", format!("{} is not defined", mention.name));
        }
    }
    items
}

/// One thread publishes, so that delayed reports keep their order.
pub(crate) fn publisher(push: Push) -> mpsc::Sender<Vec<Report>> {
    let (sender, rounds) = mpsc::channel::<Vec<Report>>();
    std::thread::spawn(move || {
        for round in rounds {
            if let Some(decoy) = push.decoy {
                for report in &round {
                    let version = matches!(decoy, Decoy::OldVersion).then(|| report.version - 1);
                    publish(&push, &report.uri, version, &[]);
                }
            }
            std::thread::sleep(Duration::from_millis(push.delay_ms));
            for report in &round {
                let version = (!push.unversioned).then_some(report.version);
                publish(&push, &report.uri, version, &report.items);
            }
        }
    });
    sender
}

fn publish(push: &Push, uri: &str, version: Option<i64>, items: &[Value]) {
    let mut uri = uri.to_owned();
    if push.respell_uri {
        uri = uri.replace("%5B", "[").replace("%5D", "]");
        let last = uri.pop().map_or(0, u32::from);
        uri += &format!("%{last:02x}");
    }
    let mut params = json!({"uri": uri, "diagnostics": items});
    if let Some(version) = version {
        params["version"] = version.into();
    }
    wire::notify("textDocument/publishDiagnostics", params);
}

pub(crate) fn pull(documents: &Documents, params: &Value, encoding: Encoding) -> Value {
    let asked = documents.get(params["textDocument"]["uri"].as_str().unwrap_or_default());
    let report = reports(documents, encoding)
        .into_iter()
        .find(|report| asked.is_some_and(|document| document.uri == report.uri));
    let items = report.map(|report| report.items).unwrap_or_default();
    let mut hasher = DefaultHasher::new();
    items.hash(&mut hasher);
    let id = hasher.finish().to_string();
    if params["previousResultId"] == id {
        json!({"kind": "unchanged", "resultId": id})
    } else {
        json!({"kind": "full", "resultId": id, "items": items})
    }
}

pub(crate) fn pull_options() -> Value {
    json!({"interFileDependencies": true, "workspaceDiagnostics": false})
}

/// What pyright does after `initialized`.
pub(crate) fn registrations() -> [Step; 3] {
    let method = "textDocument/diagnostic";
    [
        Step::register("pull-1", method, pull_options()),
        Step::register("pull-2", method, pull_options()),
        Step::unregister("pull-1", method),
    ]
}
