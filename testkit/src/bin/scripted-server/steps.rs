//! Carries out a rule.

use std::io::Write;
use std::time::Duration;

use serde_json::{Value, json};
use warden_testkit::Step;

use crate::server::Server;
use crate::{answers, wire};

pub(crate) fn stop_reading(steps: &[Step]) -> bool {
    steps.iter().any(|step| matches!(step, Step::StopReading))
}

pub(crate) fn run(server: &Server, message: &Value, steps: &[Step]) {
    let mut unanswered = message.get("id");
    let fill = |template: &Value| fill(server, message, template);
    let usual = || answers::usual(server, message);
    for step in steps {
        match step {
            Step::Reply(result) => respond(unanswered.take(), "result", || fill(result)),
            Step::Error(code, text) => {
                respond(unanswered.take(), "error", || json!({"code": code, "message": text}));
            }
            Step::Answer => respond(unanswered.take(), "result", usual),
            Step::Hang => unanswered = None,
            Step::Notify(method, params) => wire::notify(method, fill(params)),
            Step::Request(id, method, params) => server.ask(id, method, fill(params)),
            Step::Sleep(ms) => std::thread::sleep(Duration::from_millis(*ms)),
            Step::Gate(name) => {
                while server.dir.exists() && !server.dir.join(format!("gate-{name}")).exists() {
                    std::thread::sleep(Duration::from_millis(5));
                }
            }
            Step::Grow(megabytes) => _ = std::hint::black_box(vec![1_u8; megabytes << 20].leak()),
            Step::BeginIndexing => {
                server.state().indexing = true;
                let token = json!({"token": "indexing"});
                server.ask(&Value::Null, "window/workDoneProgress/create", token);
                progress(json!({"kind": "begin", "title": "Indexing", "percentage": 0}));
                progress(json!({"kind": "report", "message": "1/2 files", "percentage": 50}));
            }
            Step::EndIndexing => {
                server.state().indexing = false;
                progress(json!({"kind": "end"}));
            }
            Step::Crash(last_words, status) => {
                eprintln!("{last_words}");
                std::process::exit(*status);
            }
            Step::StopReading => {}
            Step::Stdout(bytes) => wire::write(bytes),
            Step::Stderr(bytes, times) => drop(std::io::stderr().write_all(&bytes.repeat(*times))),
            Step::FloodLog(count, size) => {
                let params = json!({"type": 4, "message": "z".repeat(*size)});
                (0..*count).for_each(|_| wire::notify("window/logMessage", params.clone()));
            }
            Step::FloodDiagnostics(count, size) => {
                let mut params = fill(&json!({"uri": "$URI", "version": "$VERSION"}));
                let start = json!({"line": 0, "character": 0});
                let range = json!({"start": start, "end": start});
                let padding = "z".repeat(*size);
                params["diagnostics"] = (0..*count)
                    .map(|n| json!({"range": range, "severity": 1, "message": format!("{n} {padding}")}))
                    .collect();
                wire::notify("textDocument/publishDiagnostics", params);
            }
        }
    }
    respond(unanswered, "result", usual);
}

fn respond(id: Option<&Value>, key: &str, value: impl FnOnce() -> Value) {
    if let Some(id) = id {
        wire::send(json!({"id": id, key: value()}));
    }
}

fn progress(value: Value) {
    wire::notify("$/progress", json!({"token": "indexing", "value": value}));
}

fn fill(server: &Server, message: &Value, template: &Value) -> Value {
    let uri = message["params"]["textDocument"]["uri"].as_str().unwrap_or_default();
    let documents = &server.state().documents;
    let text = template
        .to_string()
        .replace("\"$VERSION\"", &json!(documents.get(uri).map(|it| it.version)).to_string())
        .replace("$ROOT", &documents.root)
        .replace("$URI", uri);
    serde_json::from_str(&text).expect("URIs need no escaping in JSON")
}
