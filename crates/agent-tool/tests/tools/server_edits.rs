//! Edits from a scripted server that is slow, wrong or asks for them itself.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use warden_agent_tool::{CallOptions, CancellationToken};
use warden_testkit::{PATIENCE, Script, ScriptedServer, Step};

use crate::harness::Host;
use crate::writes::{applied, failed, rewind, succeeded};

const RENAME: &str = "textDocument/rename";
const EXECUTE: &str = "workspace/executeCommand";
pub(crate) const FILES: &[(&str, &str)] = &[("a.fake", "def total\n"), ("b.fake", "use total\n")];

pub(crate) fn rename(old: &str, new: &str) -> Value {
    applied(
        json!({ "action": "rename", "file": "a.fake", "line": 1, "symbol": old, "new_name": new }),
    )
}

pub(crate) fn action(query: &str) -> Value {
    applied(json!({ "action": "code_actions", "file": "a.fake", "line": 1, "query": query }))
}

/// Replaces columns of each file's first line.
pub(crate) fn edit(parts: &[(&str, u32, u32, &str)]) -> Value {
    let change = |&(file, from, to, text): &(&str, u32, u32, &str)| {
        let at = |character| json!({ "line": 0, "character": character });
        let edit = json!({ "range": { "start": at(from), "end": at(to) }, "newText": text });
        (format!("$ROOT/{file}"), json!([edit]))
    };
    json!({ "changes": parts.iter().map(change).collect::<serde_json::Map<_, _>>() })
}

/// Offers one action, which edits `a.fake` and then runs a command with these steps.
pub(crate) fn commanding(steps: impl IntoIterator<Item = Step>) -> ScriptedServer {
    let offer = json!([{
        "title": "Tidy", "edit": edit(&[("a.fake", 0, 0, "1 ")]),
        "command": { "title": "Tidy", "command": "tidy" },
    }]);
    Script::new()
        .capability("codeActionProvider", json!(true))
        .capability("executeCommandProvider", json!({ "commands": ["tidy"] }))
        .reply("textDocument/codeAction", offer)
        .on(EXECUTE, steps)
        .build()
}

pub(crate) async fn until(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

fn answers(server: &ScriptedServer) -> Vec<bool> {
    let responses = server.responses("workspace/applyEdit");
    responses.iter().map(|response| response["result"]["applied"] == true).collect()
}

#[tokio::test]
async fn a_rename_during_indexing_is_refused() {
    let server = Script::new().indexing(Step::gate("indexed")).build();
    let host = Host::scripted(&server, FILES).await;
    host.lsp(json!({ "action": "capabilities", "file": "a.fake" })).await;
    let (before, briefly) = (host.files.snapshot(), Duration::from_secs(4));
    let (arguments, options) = (rename("total", "sum"), CallOptions::default().timeout(briefly));
    let result =
        failed(host.session.call_with("lsp", &arguments, options).await, "could be missed");
    assert!(host.files.snapshot() == before && result.details["checkpoint_ids"] == json!([]));
}

#[tokio::test]
async fn a_rename_is_computed_again_after_any_change_to_the_project() {
    for (file, text, renamed) in [
        ("b.fake", "# new\nuse total\n", "# new\nuse sum\n"),
        ("c.fake", "use total\n", "use sum\n"),
    ] {
        let old = edit(&[("a.fake", 4, 9, "sum"), ("b.fake", 4, 9, "sum")]);
        let server = Script::new().once(RENAME, [Step::gate("go"), Step::Reply(old)]).build();
        let host = Host::scripted(&server, FILES).await;
        let meddle = async {
            until(|| !server.received(RENAME).is_empty()).await;
            host.files.write(file, text);
            server.open_gate("go");
        };
        succeeded(tokio::join!(host.lsp(rename("total", "sum")), meddle).0);
        assert_eq!(host.files.read(file), renamed);
        server.assert_no_violations();
    }
}

#[tokio::test]
async fn a_file_with_a_bom_or_undecodable_bytes_is_opened_before_it_is_edited() {
    for (prefix, shift) in [(&b"\xEF\xBB\xBF"[..], 1), (b"\xE9 ", 1)] {
        let shifted =
            edit(&[("a.fake", 4, 9, "sum"), ("b.fake", 4 + shift, 9 + shift, "x as sum")]);
        let server = Script::new().once(RENAME, [Step::Reply(shifted)]).build();
        let host = Host::scripted(&server, FILES).await;
        let path = host.files.write("b.fake", [prefix, b"use total\n"].concat());
        succeeded(host.lsp(rename("total", "sum")).await);
        assert_eq!(std::fs::read(path).unwrap(), [prefix, b"use sum\n"].concat());
    }
}

#[tokio::test]
async fn a_rename_that_cannot_be_right_changes_nothing() {
    for (wrong, words) in [
        (edit(&[("a.fake", 4, 9, "sum"), ("b.fake", 3, 8, "sum")]), "b.fake:1 is not on `total`"),
        (edit(&[("a.fake", 4, 9, "sum"), ("gone.fake", 4, 9, "sum")]), "gone.fake"),
        (edit(&[("a.fake", 4, 9, "sum"), ("../out.fake", 0, 0, "sum")]), "inside the workspace"),
        (Value::Null, "cannot rename `total` at a.fake:1:5"),
    ] {
        let server = Script::new().reply(RENAME, wrong).build();
        let host = Host::scripted(&server, FILES).await;
        let before = host.files.snapshot();
        failed(host.lsp(rename("total", "sum")).await, words);
        assert_eq!(host.files.snapshot(), before);
    }
}

#[tokio::test]
async fn each_requested_batch_has_a_checkpoint_and_one_rewind_undoes_all() {
    let batches =
        [edit(&[("a.fake", 0, 0, "2 ")]), edit(&[("a.fake", 0, 0, "3 "), ("b.fake", 0, 0, "3 ")])];
    let server = commanding(batches.map(Step::apply_edit));
    let host = Host::scripted(&server, FILES).await;
    let before = host.files.snapshot();
    let result = succeeded(host.lsp(action("0")).await);
    assert_eq!(
        (host.files.read("a.fake"), answers(&server)),
        ("3 2 1 def total\n".into(), vec![true; 2])
    );
    assert_eq!(result.details["changed_files"], json!(["a.fake", "b.fake"]));
    let history = host.session.render(&host.session.checkpoints().await);
    let kept = history.details["checkpoints"].as_array().unwrap().iter().map(|it| it["id"].clone());
    assert_eq!(
        (kept.len(), kept.collect::<Value>()),
        (3, result.details["checkpoint_ids"].clone())
    );
    succeeded(host.lsp(rewind()).await);
    assert_eq!(host.files.snapshot(), before);
    server.assert_no_violations();
}

#[tokio::test]
async fn a_command_that_fails_partway_has_an_honest_receipt() {
    for (last, words) in [
        (Step::apply_edit(edit(&[("gone.fake", 0, 0, "x")])), "gone.fake"),
        (Step::error(-32603, "out of ideas"), "out of ideas"),
        (Step::crash("out of memory"), "out of memory"),
        (Step::Hang, "cancelled"),
    ] {
        let server = commanding([Step::apply_edit(edit(&[("b.fake", 0, 0, "2 ")])), last]);
        let host = Host::scripted(&server, FILES).await;
        let (before, cancel) = (host.files.snapshot(), CancellationToken::new());
        let options = CallOptions::default().cancel_on(cancel.clone()).timeout(PATIENCE);
        let interrupt = async {
            if words == "cancelled" {
                until(|| !answers(&server).is_empty()).await;
                cancel.cancel();
            }
        };
        let arguments = action("tidy");
        let result = tokio::join!(host.session.call_with("lsp", &arguments, options), interrupt).0;
        let result = failed(result, words);
        assert_eq!(result.details["changed_files"], json!(["a.fake", "b.fake"]));
        succeeded(
            host.lsp(applied(
                json!({ "action": "rewind", "query": result.details["checkpoint_ids"] }),
            ))
            .await,
        );
        assert_eq!(host.files.snapshot(), before);
    }
}

#[tokio::test]
async fn an_edit_after_the_deadline_is_refused() {
    let server =
        commanding([Step::gate("late"), Step::apply_edit(edit(&[("b.fake", 0, 0, "2 ")]))]);
    let host = Host::scripted(&server, FILES).await;
    host.lsp(json!({ "action": "diagnostics", "file": "a.fake" })).await;
    let options = CallOptions::default().timeout(Duration::from_secs(6));
    let result = failed(host.session.call_with("lsp", &action("tidy"), options).await, "timed out");
    assert_eq!(result.details["changed_files"], json!(["a.fake"]));
    server.open_gate("late");
    until(|| !answers(&server).is_empty()).await;
    assert_eq!((answers(&server), host.files.read("b.fake")), (vec![false], "use total\n".into()));
}

#[tokio::test]
async fn a_requested_edit_for_older_text_is_refused() {
    let server = commanding([Step::gate("go"), Step::apply_edit(edit(&[("b.fake", 4, 9, "sum")]))]);
    let host = Host::scripted(&server, FILES).await;
    let meddle = async {
        until(|| !server.received(EXECUTE).is_empty()).await;
        host.files.write("b.fake", "newer work\n");
        server.open_gate("go");
    };
    failed(tokio::join!(host.lsp(action("tidy")), meddle).0, "b.fake changed on disk");
    assert_eq!((answers(&server), host.files.read("b.fake")), (vec![false], "newer work\n".into()));
}

#[tokio::test]
async fn a_raw_request_cannot_write() {
    let server = commanding([Step::apply_edit(edit(&[("b.fake", 0, 0, "2 ")]))]);
    let host = Host::scripted(&server, FILES).await;
    let before = host.files.snapshot();
    let raw = json!({ "action": "request", "file": "a.fake", "query": EXECUTE, "payload": { "command": "tidy" } });
    succeeded(host.lsp(applied(raw)).await);
    assert_eq!((answers(&server), host.files.snapshot()), (vec![false], before));
}

#[tokio::test]
async fn actions_are_chosen_without_guessing_and_resolved_where_offered() {
    let offer = json!([
        { "title": "Fix one", "data": 1 }, { "title": "Fix all", "data": 2 },
        { "title": "Show a menu", "command": "editor.menu" },
    ]);
    let resolved = json!({ "title": "Fix one", "edit": edit(&[("a.fake", 0, 3, "fine")]) });
    let server = Script::new()
        .capability("codeActionProvider", json!({ "resolveProvider": true }))
        .once("textDocument/codeAction", [Step::Reply(json!([]))])
        .reply("textDocument/codeAction", offer)
        .reply("codeAction/resolve", resolved)
        .build();
    let host = Host::scripted(&server, &[("a.fake", "BAD\nBAD\n")]).await;
    let none = host.lsp(json!({ "action": "code_actions", "file": "a.fake", "line": 1 })).await;
    assert_eq!(succeeded(none).text, "No code actions at a.fake:1:1.");
    let quoted = &server.received("textDocument/codeAction")[0]["context"]["diagnostics"];
    assert!(quoted[0]["code"] == "bad" && quoted[1].is_null(), "{quoted}");
    failed(host.lsp(action("fix")).await, "0: Fix one\n1: Fix all\nNo file");
    failed(host.lsp(action("3")).await, "2: Show a menu");
    failed(host.lsp(action("menu")).await, "`editor.menu`");
    succeeded(host.lsp(action("0")).await);
    assert!(host.files.read("a.fake") == "fine\nBAD\n" && server.received(EXECUTE).is_empty());
    assert_eq!(server.received("codeAction/resolve"), [json!({ "title": "Fix one", "data": 1 })]);
}

#[tokio::test]
async fn a_move_is_announced_before_and_after_and_never_overwrites() {
    let all = json!({ "filters": [{ "pattern": { "glob": "**/*.fake" } }] });
    let server = Script::new()
        .capability(
            "workspace",
            json!({ "fileOperations": { "willRename": all, "didRename": all } }),
        )
        .reply("workspace/willRenameFiles", edit(&[("a.fake", 0, 0, "1 "), ("b.fake", 0, 0, "2 ")]))
        .build();
    let host = Host::scripted(&server, FILES).await;
    let step = |from, to| applied(json!({ "action": "rename_file", "file": from, "new_name": to }));
    failed(host.lsp(step("a.fake", "b.fake")).await, "exists already");
    assert!(server.starts().is_empty());
    let moved = succeeded(host.lsp(step("a.fake", "new/c.fake")).await);
    assert_eq!(moved.details["changed_files"], json!(["a.fake", "b.fake", "new/c.fake"]));
    assert_eq!(
        host.files.read("new/c.fake") + &host.files.read("b.fake"),
        "1 def total\n2 use total\n"
    );
    until(|| {
        server.received("workspace/didRenameFiles") == server.received("workspace/willRenameFiles")
    })
    .await;

    host.files.write("notes.unknown", "text");
    let unserved = succeeded(host.lsp(step("notes.unknown", "new/notes.unknown")).await);
    assert!(unserved.text.contains("No server updates references"));
}

#[tokio::test]
async fn a_verdict_that_never_comes_does_not_fail_the_write() {
    let server = Script::silent().build();
    let host = Host::scripted(&server, FILES).await;
    host.lsp(json!({ "action": "references", "file": "a.fake", "line": 1, "symbol": "total" }))
        .await;
    let options = CallOptions::default().timeout(Duration::from_secs(6));
    let result = succeeded(host.session.call_with("lsp", &rename("total", "sum"), options).await);
    assert_eq!(result.details["verdict"]["certainty"], "incomplete");
    assert_eq!(host.files.read("b.fake"), "use sum\n");
}

#[tokio::test]
async fn a_file_that_the_server_also_sees_through_a_link_is_edited_once() {
    warden_testkit::require!("symlinks");
    let twice = edit(&[("a.fake", 4, 9, "grand_total"), ("link.fake", 4, 9, "grand_total")]);
    let server = Script::new().reply(RENAME, twice).build();
    let host = Host::scripted(&server, FILES).await;
    warden_testkit::symlink("a.fake", host.files.path("link.fake"));
    succeeded(host.lsp(rename("total", "grand_total")).await);
    assert_eq!(host.files.read("a.fake"), "def grand_total\n");
}

#[tokio::test]
async fn a_command_that_fails_under_if_clean_leaves_nothing() {
    let server = commanding([Step::error(-32603, "no can do")]);
    let host = Host::scripted(&server, FILES).await;
    let (before, mut arguments) = (host.files.snapshot(), action("Tidy"));
    arguments["if_clean"] = json!(true);
    let result = failed(host.lsp(arguments).await, "no can do");
    assert!(host.files.snapshot() == before && result.details["rolled_back"] == json!(["a.fake"]));
}

#[tokio::test]
async fn what_changes_on_disk_beside_a_commands_edits_is_named() {
    let server = commanding([Step::gate("go"), Step::Reply(Value::Null)]);
    let host = Host::scripted(&server, FILES).await;
    let write = async {
        until(|| !server.received(EXECUTE).is_empty()).await;
        host.files.write("c.fake", "its own work\n");
        server.open_gate("go");
    };
    let result = succeeded(tokio::join!(host.lsp(action("Tidy")), write).0);
    assert!(
        result.text.contains("c.fake") && result.details["uncertain"] == true,
        "{}",
        result.text
    );
}

#[tokio::test]
async fn a_file_that_the_server_makes_itself_is_part_of_the_write() {
    warden_testkit::require!("typescript-language-server");
    let lib = "export function price() { return 1; }\nexport const rate = price();\n";
    let files = crate::harness::sandbox(&[("tsconfig.json", "{}"), ("lib.ts", lib)]);
    let (before, host) = (files.snapshot(), Host::on(files).await);
    let moved = json!({ "action": "code_actions", "file": "lib.ts", "symbol": "price", "query": "Move to a new file" });
    let result = succeeded(host.lsp(applied(moved)).await);
    assert_eq!(result.details["changed_files"], json!(["lib.ts", "price.ts"]), "{}", result.text);
    assert!(host.files.read("price.ts").contains("function price"));
    succeeded(host.lsp(rewind()).await);
    assert_eq!(host.files.snapshot(), before);
}
