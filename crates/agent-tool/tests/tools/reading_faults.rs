//! Read actions against servers that are slow, silent, broken or too talkative.

use std::time::Duration;

use serde_json::{Value, json};
use warden_agent_tool::{CallOptions, CancellationToken, Environment, Outcome};
use warden_testkit::{Sandbox, Script, Step};

use crate::harness::{Host, paths};

const FILES: &[(&str, &str)] = &[("a.fake", "def total\n"), ("b.fake", "use total\nBAD\n")];

fn at(action: &str) -> Value {
    json!({ "action": action, "file": "a.fake", "line": 1, "symbol": "total" })
}

fn briefly() -> CallOptions {
    CallOptions::default().timeout(Duration::from_millis(500))
}

#[tokio::test]
async fn references_during_indexing_are_marked_incomplete() {
    let server = Script::new().indexing(Step::gate("indexed")).build();
    let host = Host::scripted(&server, FILES).await;
    host.lsp(json!({ "action": "capabilities", "file": "a.fake" })).await;
    let early = host.session.call_with("lsp", &at("references"), briefly()).await;
    assert!(
        early.text.starts_with("Incomplete") && early.details["complete"] == false,
        "{}",
        early.text
    );
    assert_eq!(early.outcome(), Outcome::Unsure);
    server.open_gate("indexed");
    let whole = host.lsp(at("references")).await;
    assert_eq!(whole.text, "2 references of `total`:\na.fake:1:5 def total\nb.fake:1:5 use total");
}

#[tokio::test]
async fn nothing_from_a_server_that_lacks_the_feature_is_not_none() {
    let server = Script::new().build();
    let result = Host::scripted(&server, FILES).await.lsp(at("implementation")).await;
    assert!(!result.success && result.text.contains("does not support"), "{}", result.text);
}

#[tokio::test]
async fn silence_is_not_clean() {
    let server = Script::silent().build();
    let host = Host::scripted(&server, FILES).await;
    let result = host
        .session
        .call_with("lsp", &json!({ "action": "diagnostics", "file": "b.fake" }), briefly())
        .await;
    assert_eq!(result.details["certainty"], "incomplete");
    assert!(!result.text.to_lowercase().contains("no errors"), "{}", result.text);
}

#[tokio::test]
async fn a_flood_is_capped_and_spilled_with_its_true_total() {
    let server =
        Script::silent().on("textDocument/didOpen", [Step::FloodDiagnostics(5000, 2000)]).build();
    let host = Host::scripted(&server, FILES).await;
    let file = host.lsp(json!({ "action": "diagnostics", "file": "a.fake" })).await;
    assert_eq!(
        (file.details["total"].as_u64(), file.details["diagnostics"].as_array().map(Vec::len)),
        (Some(5000), Some(100))
    );
    let folder = host.lsp(json!({ "action": "diagnostics", "file": "." })).await;
    assert!(folder.text.len() <= 48 << 10 && folder.text.starts_with("10000 errors in 2 files"));
    let spilled = folder.details["spill_file"].as_str().unwrap();
    assert!(folder.text.contains(spilled));
    assert!(
        std::fs::read_to_string(spilled)
            .unwrap()
            .ends_with("… and 9800 more. For the next, send `offset: 200`.")
    );
}

#[tokio::test]
async fn many_references_are_capped_in_two_steps() {
    let server = Script::new().build();
    let host = Host::scripted(
        &server,
        &[("a.fake", "def total\n"), ("b.fake", &"use total\n".repeat(600))],
    )
    .await;
    let found = host.lsp(at("references")).await;
    let places = found.details["locations"].as_array().unwrap();
    let with_text = places.iter().filter(|place| place["excerpt"].is_string()).count();
    assert_eq!((found.details["total"].as_u64(), places.len(), with_text), (Some(601), 500, 50));
}

#[tokio::test]
async fn a_star_reports_what_is_known_and_starts_nothing() {
    let server = Script::new().build();
    let host = Host::scripted(&server, FILES).await;
    let star = json!({ "action": "diagnostics", "file": "*" });
    assert_eq!(host.lsp(star.clone()).await.details["certainty"], "incomplete");
    assert!(server.starts().is_empty());
    assert_eq!(
        host.lsp(json!({ "action": "diagnostics", "file": "b.fake" })).await.outcome(),
        Outcome::ErrorsFound
    );
    assert_eq!(paths(&host.lsp(star).await, "diagnostics"), ["b.fake"]);
}

#[tokio::test]
async fn a_hung_read_blocks_no_other_and_can_be_cancelled() {
    let server = Script::new().on("textDocument/definition", [Step::Hang]).build();
    let host = Host::scripted(&server, FILES).await;
    let cancel = CancellationToken::new();
    let (hung, options) = (at("definition"), CallOptions::default().cancel_on(cancel.clone()));
    let other = async {
        while server.received("textDocument/definition").is_empty() {
            assert!(host.lsp(at("hover")).await.success);
        }
        assert!(host.lsp(at("hover")).await.success);
        cancel.cancel();
    };
    let (hung, ()) = tokio::join!(host.session.call_with("lsp", &hung, options), other);
    assert_eq!((hung.success, hung.text.as_str()), (false, "The call was cancelled."));
    assert!(host.lsp(at("hover")).await.success);
    assert_eq!((server.received("$/cancelRequest").len(), server.starts().len()), (1, 1));
}

#[tokio::test]
async fn a_server_that_cannot_start_gives_its_stderr_or_a_stand_in() {
    let broken = Script::new().on(Script::START, [Step::crash("libfoo.so is missing")]).build();
    let files = Sandbox::new();
    files.write("a.fake", "def total\n");
    files.configure(&(broken.config("first") + "priority = 9\ninstall_hint = \"Mend it.\"\n"));
    let host = Host::on(files).await;
    let failed = host.lsp(at("hover")).await;
    assert!(
        !failed.success
            && failed.text.contains("libfoo.so is missing")
            && failed.text.contains("Mend it."),
        "{}",
        failed.text
    );
    let working = Script::new().build();
    host.files.configure(&working.config("second"));
    let served = host.lsp(at("hover")).await;
    assert!(
        served.success && served.text.ends_with("first could not start, so second answers."),
        "{}",
        served.text
    );
}

#[tokio::test]
async fn a_missing_server_gives_its_install_hint() {
    let files = Sandbox::new();
    files.write("a.zig", "const a = 1;\n");
    let host = Host::with_environment(files, Environment::default()).await;
    let hover = host.lsp(json!({ "action": "hover", "file": "a.zig", "line": 1 })).await;
    assert!(!hover.success && hover.text.contains("zls is not installed"), "{}", hover.text);
    let found = host.lsp(json!({ "action": "diagnostics", "file": "a.zig" })).await;
    assert!(
        found.details["certainty"] == "skipped" && found.text.contains("zls"),
        "{}",
        found.text
    );
}

#[tokio::test]
async fn status_and_the_bundle_hold_nothing_private() {
    let server = Script::new().on("initialized", [Step::Stderr(b"secret".to_vec(), 1)]).build();
    let host = Host::scripted(&server, &[("secret.fake", "use secret\n")]).await;
    assert!(
        host.lsp(json!({ "action": "diagnostics", "file": "secret.fake" }))
            .await
            .text
            .contains("secret")
    );
    let status = host.lsp(json!({ "action": "status" })).await;
    assert!(status.text.starts_with("running: scripted (1 root, 1 file open, "), "{}", status.text);
    let all = json!([status, host.session.support_bundle().await]).to_string();
    let root = host.files.root().file_name().unwrap().to_str().unwrap();
    assert!(!all.contains("secret") && !all.contains(root) && all.contains("\"error\":1"), "{all}");
}

#[tokio::test]
async fn searches_and_snapshots_are_capped() {
    let server = Script::new().build();
    let names: String = (0..250).map(|n| format!("def name{n} BAD\n")).collect();
    let host = Host::scripted(&server, &[("a.fake", &names), ("b.fake", "BAD\n")]).await;
    let found = host.lsp(json!({ "action": "symbols", "query": "name" })).await;
    let shown = |result: &warden_agent_tool::ToolResult, list: &str| {
        result.details[list].as_array().map(Vec::len)
    };
    assert_eq!((&found.details["total"], shown(&found, "locations")), (&json!(250), Some(200)));
    host.lsp(json!({ "action": "diagnostics", "file": "." })).await;
    let star = host.lsp(json!({ "action": "diagnostics", "file": "*" })).await;
    assert_eq!((&star.details["total"], shown(&star, "diagnostics")), (&json!(251), Some(100)));
}

#[tokio::test]
async fn settings_and_a_payload_reach_the_server_as_they_are() {
    let server = Script::new().reply("toy/ask", json!({ "answer": 42 })).build();
    let host = Host::scripted(&server, FILES).await;
    host.files.configure("settings = { toy.level = 2 }\n");
    let ask = json!({ "action": "request", "query": "toy/ask", "payload": r#"{"n": [1, "é"]}"# });
    assert_eq!(host.lsp(ask).await.text, r#"{"answer":42}"#);
    assert_eq!(server.received("toy/ask"), [json!({ "n": [1, "é"] })]);
    assert_eq!(
        server.received("workspace/didChangeConfiguration"),
        [json!({ "settings": { "toy": { "level": 2 } } })]
    );
}
