//! The end of a turn, batches, subagents, and the session that hooks and MCP calls share.

use serde_json::{Value, json};
use warden_testkit::{Mcp, Sandbox, Script};

use crate::{hook, project, told};

const CLEAN: &str = "def total\n";
const BROKEN: &str = "def total\nBAD\n";

/// Writes a file as Claude Code's tool would, and gives what the model is told.
#[track_caller]
fn edit(sandbox: &Sandbox, mut who: Value, file: &str, text: &str) -> String {
    who["tool_name"] = "Write".into();
    who["tool_input"] = json!({"file_path": sandbox.path(file)});
    assert_eq!(hook(sandbox, "claude", "PreToolUse", who.clone()), Value::Null);
    sandbox.write(file, text);
    told(&hook(sandbox, "claude", "PostToolUse", who)).to_owned()
}

#[track_caller]
fn stop(sandbox: &Sandbox) -> Value {
    hook(sandbox, "claude", "Stop", json!({}))
}

#[test]
fn standing_errors_send_the_model_back_once() {
    let server = Script::new().build();
    for (host, event) in [("claude", "Stop"), ("codex", "Stop"), ("gemini", "AfterAgent")] {
        for sandbox in [project(&server), project(&server).with_daemon()] {
            sandbox.write("old.fake", "BAD\n");
            assert!(edit(&sandbox, json!({}), "a.fake", BROKEN).contains("a.fake:2:"));
            let reply = hook(&sandbox, host, event, json!({}));
            assert_eq!(reply["decision"], "block");
            assert!(told(&reply).contains("a.fake:2:") && !told(&reply).contains("old.fake"));
            assert_eq!(hook(&sandbox, host, event, json!({"stop_hook_active": true})), Value::Null);
            // A turn in which the user only asks a question.
            assert_eq!(hook(&sandbox, host, event, json!({})), Value::Null);
        }
    }
}

#[test]
fn cursor_and_vscode_are_sent_back_in_their_own_forms() {
    let server = Script::new().build();
    for (host, event, pointer) in
        [("cursor", "stop", "/followup_message"), ("vscode", "Stop", "/hookSpecificOutput/reason")]
    {
        let sandbox = project(&server);
        edit(&sandbox, json!({}), "a.fake", BROKEN);
        let reply = hook(&sandbox, host, event, json!({"status": "completed"}));
        assert!(reply.pointer(pointer).is_some_and(|it| it.to_string().contains("a.fake:2:")));
    }
}

#[test]
fn a_change_that_no_hook_saw_holds_the_turn() {
    let server = Script::new().build();
    let sandbox = project(&server).with_daemon();
    hook(&sandbox, "claude", "SessionStart", json!({}));
    sandbox.write("a.fake", BROKEN);
    assert!(told(&stop(&sandbox)).contains("a.fake:2:"));
}

#[test]
fn mended_errors_unread_files_and_the_config_let_the_turn_end() {
    let server = Script::new().build();
    let sandbox = project(&server).with_daemon();
    sandbox.configure("[servers.absent]\ncommand = \"no-such-program\"\nfile_types = [\".odd\"]");
    edit(&sandbox, json!({}), "a.fake", BROKEN);
    edit(&sandbox, json!({}), "b.odd", "BAD\n");
    sandbox.write("a.fake", CLEAN);
    let reply = stop(&sandbox);
    assert_eq!(reply["decision"], Value::Null);
    assert!(reply["systemMessage"].as_str().unwrap().contains("Nothing read b.odd"), "{reply}");

    let sandbox = crate::sandbox();
    sandbox.configure("hold_end_of_turn = false");
    let sandbox = sandbox.with_server(&server);
    assert!(edit(&sandbox, json!({}), "a.fake", BROKEN).contains("a.fake:2:"));
    assert_eq!(stop(&sandbox), Value::Null);
}

#[test]
fn a_resumed_session_still_answers_for_its_errors() {
    let server = Script::new().build();
    let sandbox = project(&server).with_daemon();
    edit(&sandbox, json!({}), "a.fake", BROKEN);
    hook(&sandbox, "claude", "SessionEnd", json!({}));
    hook(&sandbox, "claude", "SessionStart", json!({"source": "resume"}));
    assert!(told(&stop(&sandbox)).contains("a.fake:2:"));
}

#[test]
fn each_subagent_hears_of_its_own_errors_and_the_parent_of_what_they_leave() {
    let server = Script::new().build();
    let sandbox = project(&server).with_daemon();
    let (one, two) = (json!({"agent_id": "one"}), json!({"agent_id": "two"}));
    hook(&sandbox, "claude", "SessionStart", json!({}));
    assert_eq!(edit(&sandbox, two.clone(), "two.fake", "def other\n"), "");
    assert!(edit(&sandbox, one.clone(), "a.fake", BROKEN).contains("a.fake:2:"));
    assert_eq!(hook(&sandbox, "claude", "SubagentStop", two), Value::Null);
    assert!(told(&hook(&sandbox, "claude", "SubagentStop", one)).contains("a.fake:2:"));
    assert!(told(&stop(&sandbox)).contains("a.fake:2:"));
}

#[test]
fn an_error_that_its_own_batch_mended_is_taken_back() {
    let server = Script::new().build();
    let sandbox = project(&server).with_daemon();
    let batch_ends = || hook(&sandbox, "claude", "PostToolBatch", json!({}));
    edit(&sandbox, json!({}), "a.fake", BROKEN);
    edit(&sandbox, json!({}), "a.fake", CLEAN);
    assert!(told(&batch_ends()).contains("mended 1 error reported above. None of them is left."));
    edit(&sandbox, json!({}), "a.fake", BROKEN);
    assert_eq!(batch_ends(), Value::Null);
    edit(&sandbox, json!({}), "a.fake", CLEAN);
    assert_eq!(batch_ends(), Value::Null);
}

#[test]
fn hooks_and_mcp_calls_are_one_session() {
    let server = Script::new().build();
    let check = json!({"action": "check"});
    let standing = |mut result: Value| result["details"]["standing"].take();
    let sandbox = project(&server).with_daemon();
    let (mut stranger, mut codex) = (sandbox.mcp(), sandbox.mcp());
    edit(&sandbox, json!({}), "a.fake", BROKEN);

    let call = json!({"tool_name": "mcp__lsp-warden__lsp_read", "tool_input": check});
    let mut reply = hook(&sandbox, "claude", "PreToolUse", call)["hookSpecificOutput"].take();
    assert_eq!(reply.get("permissionDecision"), None);
    assert_eq!(standing(stranger.call("lsp_read", reply["updatedInput"].take())), 1);

    let call = json!({"name": "lsp", "arguments": check, "_meta": {"sessionId": "s"}});
    assert_eq!(standing(codex.request("tools/call", call)["structuredContent"].take()), 1);

    let mut command = sandbox.command();
    command.env("CLAUDE_CODE_SESSION_ID", "s");
    assert_eq!(standing(Mcp::start(command).lsp(check)), 1);
}

#[test]
fn only_its_author_is_held_for_an_error_whoever_touches_the_line() {
    let server = Script::new().build();
    let sandbox = project(&server).with_daemon();
    let (shell, other) = (json!({"tool_name": "Bash"}), json!({"session_id": "other"}));
    hook(&sandbox, "claude", "SessionStart", other.clone());
    hook(&sandbox, "claude", "PreToolUse", shell.clone());
    sandbox.write("a.fake", BROKEN);
    hook(&sandbox, "claude", "PostToolUse", shell);
    assert_eq!(hook(&sandbox, "claude", "Stop", other.clone()), Value::Null);
    edit(&sandbox, other, "a.fake", "def total\nstill BAD\n");
    assert!(told(&stop(&sandbox)).contains("a.fake:2:"));
}

#[test]
fn errors_are_not_accepted_because_another_hook_sent_the_model_back() {
    let server = Script::new().build();
    let sandbox = project(&server).with_daemon();
    edit(&sandbox, json!({}), "a.fake", BROKEN);
    let reply = hook(&sandbox, "claude", "Stop", json!({"stop_hook_active": true}));
    assert!(told(&reply).contains("a.fake:2:"), "{reply}");
    assert_eq!(stop(&sandbox), Value::Null);
}
