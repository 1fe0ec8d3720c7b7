//! Arguments as models send them, and the schemas that describe them.

use serde_json::{Value, json};
use warden_agent_tool::{Action, Arguments, SchemaForm, mutates, tool_definitions};
use warden_testkit::Script;

use crate::harness::Host;

#[test]
fn sloppy_values_mean_what_they_say() {
    let sloppy = json!({ "action": "Hover", "file": "a.py", "line": "3", "symbol": "", "column": null, "apply": "false", "extra": null });
    assert_eq!(
        Arguments::from_json(&sloppy).unwrap(),
        Arguments::new(Action::Hover).file("a.py").line(3)
    );
    let typed = Arguments::new(Action::Rename).symbol("a").new_name("b").apply();
    assert_eq!(Arguments::from_json(&json!(typed)).unwrap(), typed);
    let ids = Arguments::from_json(&json!({ "action": "rewind", "query": ["a", "b"] })).unwrap();
    assert_eq!(ids.query.as_deref(), Some("a b"));
}

#[test]
fn only_an_applied_write_or_a_raw_command_mutates() {
    assert!(mutates("lsp", &json!({ "action": "rename", "apply": "true" })));
    assert!(!mutates("lsp", &json!({ "action": "rename" })));
    assert!(!mutates("lsp", &json!({ "action": "request", "query": "textDocument/hover" })));
    assert!(mutates("lsp", &json!({ "action": "request", "query": "workspace/executeCommand" })));
    assert!(!mutates("lsp_diagnostics", &json!({ "action": "rename", "apply": true })));
}

#[test]
fn the_default_schema_is_flat_and_the_strict_one_requires_everything() {
    for tool in tool_definitions(SchemaForm::Default) {
        let properties = tool.parameters["properties"].as_object().unwrap();
        assert!(properties.values().all(|property| property["type"].is_string()));
    }
    let strict = &tool_definitions(SchemaForm::OpenAiStrict)[0].parameters;
    let names: Vec<_> = strict["properties"].as_object().unwrap().keys().collect();
    assert_eq!(
        (&strict["required"], &strict["additionalProperties"]),
        (&json!(names), &json!(false))
    );
    assert_eq!(strict["properties"]["line"]["type"], json!(["integer", "null"]));
    let mut nulls: Value = names.iter().map(|name| (name.as_str(), Value::Null)).collect();
    nulls["action"] = json!("status");
    assert_eq!(Arguments::from_json(&nulls).unwrap(), Arguments::new(Action::Status));
}

#[tokio::test]
async fn bad_input_names_the_cause_and_the_next_call_works() {
    let server = Script::new().build();
    let host =
        Host::scripted(&server, &[("a.fake", "def total\nuse total\n"), ("a.odd", "x")]).await;
    host.files.write("wide.fake", b"\xFF\xFEd\0");
    std::fs::File::create(host.files.path("huge.fake")).unwrap().set_len(17 << 20).unwrap();
    let hover = |file: &str, line: Value, symbol: &str| json!({ "action": "hover", "file": file, "line": line, "symbol": symbol });
    for (arguments, expected) in [
        (json!({ "action": "explain" }), "There is no action `explain`. Send one of: definition,"),
        (
            json!({ "action": "hover", "row": 1 }),
            "There is no argument `row`. Use: action, file, line,",
        ),
        (json!({ "action": "hover", "file": "a.fake" }), "`hover` needs a position."),
        (json!({ "action": "diagnostics" }), "`diagnostics` needs `file`."),
        (json!({ "action": "check", "file": "gone.fake" }), "gone.fake: no such file."),
        (
            json!({ "action": "request", "file": "a.fake", "query": "shutdown" }),
            "shutdown is sent for you.",
        ),
        (
            hover("a.fake", json!("x"), ""),
            "`line` must be a whole number, counted from 1, not \"x\".",
        ),
        (hover("a.fake", json!(3), ""), "a.fake has no line 3. Send a line from 1 to 2."),
        (
            hover("a.fake", json!(1), "use"),
            "`use` is not on a.fake:1, which reads: def total\nIt is on line 2.",
        ),
        (hover("gone.fake", json!(1), ""), "gone.fake: no such file."),
        (hover("huge.fake", json!(1), ""), "huge.fake: 17 MB is over the limit of 16 MB."),
        (hover("wide.fake", json!(1), ""), "wide.fake: it is saved as UTF-16."),
        (hover("a.odd", json!(1), ""), "No language server is set up for .odd files."),
    ] {
        let result = host.lsp(arguments).await;
        assert!(!result.success && result.text.starts_with(expected), "{}", result.text);
    }
    assert!(server.starts().is_empty());
    assert!(host.lsp(hover("a.fake", json!(1), "total")).await.success);
}

#[tokio::test]
async fn a_symbol_is_found_by_word_ordinal_and_case() {
    let server = Script::new().build();
    let host =
        Host::scripted(&server, &[("a.fake", "  🛒 subtotal total(cart.total) Größe\n")]).await;
    for (symbol, position) in [
        ("", "0:2"),
        ("total", "0:14"),
        ("total#2", "0:25"),
        ("cart.total", "0:25"),
        ("größe", "0:32"),
    ] {
        let hover = host
            .lsp(json!({ "action": "hover", "file": "a.fake", "line": 1, "symbol": symbol }))
            .await;
        assert!(hover.text.starts_with(&format!("{position} ")), "{symbol}: {}", hover.text);
    }
}
