//! An MCP server stays in its folder while the agent moves to a worktree.

use serde_json::{Value, json};
use warden_testkit::{Mcp, Sandbox, Script, ScriptedServer};

use crate::{hook, project, told};

const SIDE: &str = ".claude/worktrees/side";

/// The worktree is made after the MCP server has started.
fn moved(server: &ScriptedServer) -> (Sandbox, Mcp) {
    let sandbox = project(server).with_daemon();
    sandbox.commit();
    let mcp = sandbox.mcp();
    assert!(sandbox.git(&["worktree", "add", SIDE]));
    (sandbox, mcp)
}

fn rename() -> Value {
    json!({"action": "rename", "file": "a.fake", "line": 1, "column": 5, "new_name": "sum",
        "apply": true, "timeout": 300})
}

#[track_caller]
fn assert_only_the_worktree_is_renamed(sandbox: &Sandbox, result: &Value) {
    let texts = (sandbox.read("a.fake"), sandbox.read(&format!("{SIDE}/a.fake")));
    assert_eq!(texts, ("def total\n".into(), "def sum\n".into()), "{result}");
}

#[test]
fn a_write_whose_checkout_is_in_doubt_is_refused_until_it_is_named() {
    let server = Script::new().build();
    let (sandbox, mut mcp) = moved(&server);
    let refusal = mcp.lsp(rename());
    assert_eq!(refusal["success"], false);
    assert!(refusal["text"].as_str().unwrap().contains("Send `cwd`"), "{refusal}");
    assert_eq!(mcp.lsp(crate::hover())["success"], true);

    let mut call = rename();
    call["cwd"] = json!(sandbox.path(SIDE));
    assert_only_the_worktree_is_renamed(&sandbox, &mcp.lsp(call));
}

#[test]
fn the_hook_before_a_call_names_the_checkout() {
    let server = Script::new().build();
    for (host, event, tool, field) in [
        ("claude", "PreToolUse", "mcp__lsp-warden__lsp", "updatedInput"),
        ("gemini", "BeforeTool", "mcp_lsp-warden_lsp", "tool_input"),
    ] {
        let (sandbox, mut mcp) = moved(&server);
        let cwd = sandbox.path(SIDE).join("sub");
        let fields = json!({"cwd": cwd, "tool_name": tool, "tool_input": rename()});
        let call = hook(&sandbox, host, event, fields)["hookSpecificOutput"][field].take();
        assert_only_the_worktree_is_renamed(&sandbox, &mcp.lsp(call));
    }
}

#[test]
fn a_call_cannot_write_in_an_unrelated_folder() {
    let server = Script::new().build();
    let (own, other) = (project(&server), project(&server));
    let mut call = rename();
    call["cwd"] = json!(other.root());
    assert_eq!(own.mcp().lsp(call)["success"], false);
    assert_eq!(other.read("a.fake"), "def total\n");
}

#[test]
fn the_record_of_a_sessions_workspaces_keeps_its_format() {
    let sandbox = crate::sandbox();
    hook(&sandbox, "claude", "SessionStart", json!({}));
    let record = sandbox.home().join("hosts-v1/sessions/043a718774c572bd8a25adbe");
    let root = json!(sandbox.root()).to_string();
    let fixture = include_str!("fixtures/host-session-v1.json").replace("\"$ROOT\"", &root);
    assert_eq!(std::fs::read_to_string(record).unwrap(), fixture.trim_end());
}

#[test]
fn a_command_that_runs_in_the_home_folder_is_judged_in_the_project() {
    let server = Script::new().build();
    let sandbox = project(&server).with_daemon();
    let home = sandbox.home().to_owned();
    let sandbox = sandbox.with_env("HOME", &home);
    sandbox.commit();
    hook(&sandbox, "codex", "SessionStart", json!({}));
    sandbox.write("a.fake", "def total\nBAD\n");
    let reply = hook(&sandbox, "codex", "PostToolUse", json!({"cwd": home, "tool_name": "Bash"}));
    assert!(told(&reply).contains("a.fake:2:"), "{reply}");
}

#[test]
fn a_relative_cwd_is_never_taken_for_the_servers_folder() {
    let server = Script::new().build();
    let (sandbox, mut mcp) = moved(&server);
    let mut call = rename();
    call["cwd"] = json!(".");
    assert_eq!(mcp.lsp(call.clone())["success"], false);
    let fields =
        json!({"cwd": sandbox.path(SIDE), "tool_name": "mcp__lsp-warden__lsp", "tool_input": call});
    let call =
        hook(&sandbox, "claude", "PreToolUse", fields)["hookSpecificOutput"]["updatedInput"].take();
    assert_only_the_worktree_is_renamed(&sandbox, &mcp.lsp(call));
}

#[test]
fn a_command_that_writes_and_then_leaves_is_judged() {
    let server = Script::new().build();
    let (sandbox, _mcp) = moved(&server);
    hook(&sandbox, "claude", "PreToolUse", json!({"tool_name": "Bash"}));
    sandbox.write("a.fake", "def total\nBAD\n");
    let reply = hook(
        &sandbox,
        "claude",
        "PostToolUse",
        json!({"tool_name": "Bash", "cwd": sandbox.path(SIDE)}),
    );
    assert!(told(&reply).contains("a.fake:2"), "{reply}");
}

#[test]
fn a_command_that_writes_in_another_checkout_is_told_once_how_to_check_that() {
    let server = Script::new().build();
    let (sandbox, _mcp) = moved(&server);
    let file = format!("{SIDE}/a.fake");
    let call =
        json!({"tool_name": "Bash", "tool_input": {"command": format!("cd '{SIDE}'; make")}});
    let run = |text: Option<&str>| {
        hook(&sandbox, "claude", "PreToolUse", call.clone());
        text.into_iter().for_each(|text| _ = sandbox.write(&file, text));
        hook(&sandbox, "claude", "PostToolUse", call.clone())
    };
    assert_eq!(run(None), Value::Null);
    let reply = run(Some("def total\nBAD\n"));
    assert!(told(&reply).starts_with("Not checked") && told(&reply).contains(&file), "{reply}");
    assert_eq!(run(Some("def total\nBAD too\n")), Value::Null);
    let advised = sandbox.json(&["check", &file, "--since", "HEAD"]);
    assert_eq!(advised["details"]["introduced_total"], 1, "{advised}");
}
