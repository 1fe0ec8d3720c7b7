//! The read actions on real servers.

use serde_json::{Value, json};
use warden_agent_tool::ToolResult;
use warden_testkit::{Sample, Sandbox, Spot, require};

use crate::harness::{Host, paths};

fn at(action: &str, spot: &Spot) -> Value {
    json!({ "action": action, "file": spot.file, "line": spot.line, "symbol": spot.name })
}

#[track_caller]
fn assert_has(result: &ToolResult, spot: &Spot) {
    let places =
        result.details["locations"].as_array().unwrap_or_else(|| panic!("{}", result.text));
    let is_spot = |it: &Value| {
        it["path"] == spot.file && it["line"] == spot.line && it["column"] == spot.column
    };
    assert!(places.iter().any(is_spot), "{spot} is not in: {}", result.text);
    assert!(
        result.text.contains(&spot.to_string()) && result.details["complete"] == true,
        "{}",
        result.text
    );
}

on_every_server!(every_read_action);
async fn every_read_action(files: Sandbox, sample: &Sample) {
    let host = Host::on(files).await;
    let (function, call, after_emoji) =
        (sample.spot("function"), sample.spot("call"), sample.spot("call_after_emoji"));
    let body = if sample.name == "c" { sample.spot("body") } else { function.clone() };

    let cold = host.lsp(at("references", &function)).await;
    assert_has(&cold, &call);
    assert_has(&cold, &after_emoji);
    assert_has(&host.lsp(at("definition", &after_emoji)).await, &body);
    let by_column = json!({ "action": "hover", "file": after_emoji.file, "line": after_emoji.line, "column": after_emoji.column });
    assert!(host.lsp(by_column).await.text.contains("grams"));
    let of_value = host.lsp(at("type_definition", &sample.spot("value"))).await;
    assert_eq!(paths(&of_value, "locations"), [sample.spot("type").file], "{}", of_value.text);

    let outline = host.lsp(json!({ "action": "symbols", "file": body.file })).await;
    let head = format!("\n{}-", body.line);
    assert!(outline.text.contains(&head) && outline.text.contains(body.name), "{}", outline.text);
    let search = host.lsp(json!({ "action": "workspace_symbols", "query": &body.name[..5] })).await;
    assert!(paths(&search, "locations").contains(&body.file), "{}", search.text);

    let by_name = host.lsp(json!({ "action": "references", "symbol": function.name })).await;
    assert_has(&by_name, &after_emoji);
    let member = format!("Parcel.{}", sample.spot("field").name);
    assert_has(
        &host.lsp(json!({ "action": "references", "symbol": member })).await,
        &sample.spot("transitive"),
    );
    let callers =
        host.lsp(json!({ "action": "calls", "file": body.file, "symbol": body.name })).await;
    assert_eq!(paths(&callers, "locations"), [call.file, after_emoji.file], "{}", callers.text);

    host.files.apply(&sample.local);
    let broken = host.lsp(json!({ "action": "diagnostics", "file": sample.local.file })).await;
    assert!(
        broken.details["errors"] != 0 && broken.details["certainty"] == "final",
        "{}",
        broken.text
    );
    host.files.revert(&sample.local);
    let mended = host.lsp(json!({ "action": "diagnostics", "file": "." })).await;
    assert!(
        mended.details["errors"] == 0 && mended.details["certainty"] != "incomplete",
        "{}",
        mended.text
    );

    assert!(
        host.lsp(json!({ "action": "capabilities", "file": body.file }))
            .await
            .text
            .contains("hoverProvider")
    );
    let mut raw = at("request", &body);
    raw["query"] = json!("textDocument/documentHighlight");
    assert!(host.lsp(raw).await.details[0]["range"].is_object());
    assert!(host.lsp(json!({ "action": "reload" })).await.text.starts_with("Restarted"));
    assert_has(&host.lsp(at("references", &function)).await, &call);
}

#[tokio::test]
async fn implementations_and_callees_are_found() {
    require!("gopls");
    let sample = &Sample::GO;
    let host = Host::on(Sandbox::new().with_sample(sample)).await;
    assert_has(
        &host.lsp(at("implementation", &sample.spot("interface"))).await,
        &sample.spot("implementation"),
    );
    host.files.write("top.go", "package post\n\nfunc low() {}\n\nfunc top() { low() }\n");
    let callees =
        host.lsp(json!({ "action": "calls", "symbol": "top", "query": "outgoing" })).await;
    assert_eq!(callees.text, "1 callee of `top`:\ntop.go:3:6 [low] func low() {}");
}

#[tokio::test]
async fn several_declarations_are_listed_and_none_is_chosen() {
    require!("pyright-langserver");
    let files = Sandbox::new();
    files.write("a.py", "class Cart:\n    def total(self): ...\n\nclass Bill:\n    def total(self): ...\n\nCart().total()\n");
    let host = Host::on(files).await;
    let unsure = host.lsp(json!({ "action": "references", "symbol": "total" })).await;
    assert!(!unsure.success);
    assert!(
        unsure.text.ends_with("one:\na.py:2 method Cart.total\na.py:5 method Bill.total"),
        "{}",
        unsure.text
    );
    assert_eq!(
        host.lsp(json!({ "action": "references", "symbol": "Cart.total" })).await.details["total"],
        2
    );
}

#[tokio::test]
async fn a_configured_linter_speaks_beside_the_primary() {
    require!("pyright-langserver", "ruff");
    let files = Sandbox::new();
    files.write("a.py", "\u{feff}import os\r\n\r\ncount: int = 'é'");
    let host = Host::on(files).await;
    let ask = json!({ "action": "diagnostics", "file": "a.py" });
    assert!(!host.lsp(ask.clone()).await.text.contains("F401"));
    host.files.write("ruff.toml", "");
    let text = host.lsp(ask).await.text;
    assert!(
        text.contains("a.py:1:8") && text.contains("[F401]") && text.contains("a.py:3:14 error"),
        "{text}"
    );
}

#[tokio::test]
async fn a_late_report_is_waited_for() {
    require!("intelephense");
    let files = Sandbox::new();
    files.write("a.php", "<?php\nfunction f() { return nowhere(); }\n");
    let found =
        Host::on(files).await.lsp(json!({ "action": "diagnostics", "file": "a.php" })).await;
    assert!(
        found.text.contains("nowhere") && found.details["certainty"] == "settled",
        "{}",
        found.text
    );
}

#[tokio::test]
async fn a_search_by_name_is_not_misled_by_a_stray_script_or_a_nested_module() {
    require!("gopls", "typescript-language-server");
    let stray = [("a/early.js", "var early = 1;\n")];
    let nested = [("a/go.mod", "module nested\n"), ("a/a.go", "package a\n")];
    for (sample, extra) in [(&Sample::TYPESCRIPT, &stray[..]), (&Sample::GO, &nested[..])] {
        let files = Sandbox::new().with_sample(sample);
        extra.iter().for_each(|(name, text)| drop(files.write(name, text)));
        let by_name = json!({ "action": "references", "symbol": sample.spot("function").name });
        assert_has(&Host::on(files).await.lsp(by_name).await, &sample.spot("call"));
    }
}
