//! The answers of a server that behaves.

use serde_json::{Value, json};
use warden_testkit::{Encoding, Pull, Script};

use crate::diagnostics;
use crate::language::{self, Mention};
use crate::server::Server;

pub(crate) fn usual(server: &Server, request: &Value) -> Value {
    let (params, encoding) = (&request["params"], server.script.encoding);
    let state = server.state();
    let document = state.documents.get(params["textDocument"]["uri"].as_str().unwrap_or_default());
    let position = &params["position"];
    let word = document.map_or("", |it| language::word_at(&it.text, position, encoding));
    let search = |wanted: &dyn Fn(&Mention) -> bool| -> Vec<Value> {
        let known = match state.indexing {
            true => state.documents.open.values().cloned().collect(),
            false => state.documents.all(),
        };
        let symbols = known.iter().flat_map(|document| {
            let mentions = language::mentions(&document.text, encoding).into_iter();
            mentions.filter(wanted).map(|it| symbol(&document.uri, &it))
        });
        symbols.collect()
    };
    let locations = |symbols: Vec<Value>| symbols.into_iter().map(|mut it| it["location"].take());

    match request["method"].as_str().unwrap_or_default() {
        "initialize" => json!({
            "capabilities": capabilities(&server.script),
            "serverInfo": {"name": "scripted", "version": "1"},
        }),
        "textDocument/diagnostic" => diagnostics::pull(&state.documents, params, encoding),
        "textDocument/hover" => document.map_or(Value::Null, |it| {
            let (line, character) = (&position["line"], &position["character"]);
            let echo =
                format!("{line}:{character} word={word} version={}\n{}", it.version, it.text);
            json!({"contents": {"kind": "plaintext", "value": echo}})
        }),
        "textDocument/definition" => {
            locations(search(&|it| it.declares && it.name == word)).collect()
        }
        "textDocument/references" => {
            let all = params["context"]["includeDeclaration"] == true;
            locations(search(&|it| it.name == word && (all || !it.declares))).collect()
        }
        "textDocument/rename" => {
            let mut changes = serde_json::Map::new();
            for location in locations(search(&|it| it.name == word)) {
                let edits = changes.entry(location["uri"].as_str().unwrap_or_default());
                let edit = json!({"range": location["range"], "newText": params["newName"]});
                edits.or_insert(json!([])).as_array_mut().expect("a list").push(edit);
            }
            json!({"changes": changes})
        }
        "textDocument/documentSymbol" => document.map_or(Value::Null, |document| {
            let mentions = language::mentions(&document.text, encoding);
            mentions.iter().filter(|it| it.declares).map(|it| symbol(&document.uri, it)).collect()
        }),
        "workspace/symbol" => {
            let query = params["query"].as_str().unwrap_or_default();
            search(&|it| it.declares && it.name.contains(query)).into()
        }
        _ => Value::Null,
    }
}

fn symbol(uri: &str, mention: &Mention) -> Value {
    json!({"name": mention.name, "kind": 12, "location": {"uri": uri, "range": mention.range}})
}

fn capabilities(script: &Script) -> Value {
    let mut offered = script.capabilities.clone();
    let mut offer = |name: &str, value: Value| {
        offered.entry(name).or_insert(value);
    };
    offer("textDocumentSync", json!({"openClose": true, "change": 1, "save": true}));
    for feature in
        ["hover", "definition", "references", "rename", "documentSymbol", "workspaceSymbol"]
    {
        offer(&format!("{feature}Provider"), true.into());
    }
    if script.encoding != Encoding::Utf16 {
        offer("positionEncoding", json!(script.encoding));
    }
    if script.pull == Some(Pull::Static) {
        offer("diagnosticProvider", diagnostics::pull_options());
    }
    offered.retain(|_, value| !value.is_null());
    offered.into()
}
