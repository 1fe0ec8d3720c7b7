//! What Copilot, goose and Cursor do differently in their hooks.

use serde_json::{Value, json};
use warden_testkit::{Sandbox, Script, ScriptedServer};

use crate::{hook, project, told};

const BROKEN: &str = "def total\nBAD\n";

/// A committed project with an old error, with the daemon and without.
fn both_ways(server: &ScriptedServer) -> [Sandbox; 2] {
    [project(server), project(server).with_daemon()].map(|sandbox| {
        sandbox.write("old.fake", "BAD\n");
        sandbox.commit();
        sandbox
    })
}

/// The fields of an event of Copilot's about an edit, at some second.
fn edit_at(second: u32, file: &str) -> Value {
    json!({"timestamp": format!("2026-01-01T00:00:{second:02}.000Z"), "tool_name": "Edit",
        "tool_input": {"path": file}})
}

#[test]
fn copilot_finds_its_fields_at_the_top_whichever_entry_it_runs() {
    let server = Script::new().build();
    for entry in ["copilot", "vscode", "claude"] {
        let sandbox = project(&server);
        assert_eq!(hook(&sandbox, entry, "PreToolUse", edit_at(1, "a.fake")), Value::Null);
        sandbox.write("a.fake", BROKEN);
        let reply = hook(&sandbox, entry, "PostToolUse", edit_at(2, "a.fake"));
        assert!(told(&reply).contains("a.fake:2:"), "{reply}");
        assert_eq!(reply["additionalContext"], told(&reply));
        let reply = hook(&sandbox, entry, "Stop", json!({"timestamp": "later", "agent_id": "s"}));
        assert_eq!(reply["decision"], "block");
        assert!(told(&reply).contains("a.fake:2:"), "{reply}");
    }
}

#[test]
fn an_event_that_reaches_several_entries_counts_once() {
    let server = Script::new().build();
    for sandbox in both_ways(&server) {
        let everywhere = |event, fields: Value| {
            ["copilot", "vscode", "claude"].map(|it| hook(&sandbox, it, event, fields.clone()))
        };
        everywhere("UserPromptSubmit", json!({"timestamp": "1"}));
        // Each hold is for a new error, and a turn has three at most.
        for (round, is_held) in [(2, true), (3, true), (4, true), (5, false)] {
            sandbox.write(&format!("new{round}.fake"), "BAD\n");
            let [first, rest @ ..] = everywhere("Stop", json!({"timestamp": round.to_string()}));
            assert_eq!(first["decision"] == "block", is_held, "{round}: {first}");
            assert_eq!(rest, [Value::Null, Value::Null]);
            // Copilot sends the model back with a prompt.
            everywhere("UserPromptSubmit", json!({"timestamp": format!("{round}.5")}));
        }
    }
}

#[test]
fn a_repeat_is_known_after_other_events() {
    let server = Script::new().build();
    let sandbox = project(&server);
    let ask =
        json!({"timestamp": "1", "tool_name": "lsp-warden-lsp", "tool_input": {"action": "check"}});
    let reply = hook(&sandbox, "copilot", "PreToolUse", ask.clone());
    assert_eq!(reply["modifiedArgs"]["cwd"], json!(sandbox.root()));
    assert!(!reply.to_string().contains("permissionDecision"), "{reply}");
    hook(&sandbox, "copilot", "PreToolUse", edit_at(1, "a.fake"));
    assert_eq!(hook(&sandbox, "claude", "PreToolUse", ask), Value::Null);
}

#[test]
fn a_subagent_of_copilots_is_held_by_the_event_that_can_hold_it() {
    let server = Script::new().build();
    let sandbox = project(&server).with_daemon();
    let of_subagent = |event, session: &str| {
        let mut fields = edit_at(1, "a.fake");
        (fields["session_id"], fields["agent_id"]) = (session.into(), "sub".into());
        fields["parent_agent_id"] = "s".into();
        hook(&sandbox, "copilot", event, fields)
    };
    of_subagent("PreToolUse", "sub");
    sandbox.write("a.fake", BROKEN);
    of_subagent("PostToolUse", "sub");
    assert_eq!(of_subagent("Stop", "sub"), Value::Null);
    assert!(told(&of_subagent("SubagentStop", "s")).contains("a.fake:2:"));
}

#[test]
fn copilot_shows_an_unconfirmed_turn_as_progress() {
    let sandbox = crate::sandbox();
    let reply = hook(&sandbox, "copilot", "Stop", json!({"cwd": sandbox.path("gone")}));
    assert_eq!((&reply["type"], &reply["message"]), (&json!("progress"), &reply["systemMessage"]));
    assert!(reply["message"].to_string().contains("could not confirm"), "{reply}");
}

#[test]
fn a_patch_of_copilots_names_its_files() {
    let server = Script::new().build();
    let [sandbox, _] = both_ways(&server);
    // With no earlier event, only a file that is named can be compared with git's.
    sandbox.write("a.fake", BROKEN);
    let patch = "*** Begin Patch\n*** Update File: a.fake\n@@\n+BAD\n*** End Patch\n";
    let event = json!({"timestamp": "1", "tool_name": "Edit", "tool_input": patch});
    let reply = hook(&sandbox, "copilot", "PostToolUse", event);
    assert!(told(&reply).starts_with("1 new error"), "{reply}");
}

/// Runs the hook with an event as goose words it. Only one about a tool names a folder.
#[track_caller]
fn goose(sandbox: &Sandbox, event: &str, tool: Option<(&str, Value)>) -> String {
    let mut fields = json!({"event": event, "session_id": "20260101_1", "matcher_context": null});
    if let Some((name, input)) = tool {
        (fields["tool_name"], fields["tool_input"]) = (name.into(), input);
        fields["working_dir"] = json!(sandbox.root());
    }
    let ran = sandbox.run_with_input(&["hook", "goose"], fields.to_string());
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""));
    ran.stdout
}

#[test]
fn goose_hears_of_its_errors_at_the_end_of_the_turn_and_of_no_others() {
    let server = Script::new().build();
    for tool in [("edit", json!({"path": "a.fake"})), ("shell", json!({"command": "./codemod"}))] {
        for sandbox in both_ways(&server) {
            for event in ["SessionStart", "UserPromptSubmit", "Stop"] {
                assert_eq!(goose(&sandbox, event, None), "");
            }
            sandbox.write("users.fake", "BAD\n");
            assert_eq!(goose(&sandbox, "UserPromptSubmit", None), "");
            assert_eq!(goose(&sandbox, "PreToolUse", Some(tool.clone())), "");
            sandbox.write("a.fake", BROKEN);
            assert_eq!(goose(&sandbox, "PostToolUse", Some(tool.clone())), "");
            let reply: Value = goose(&sandbox, "Stop", None).parse().expect("JSON");
            assert_eq!(reply, json!({"decision": "block", "reason": told(&reply)}));
            let named = ["a.fake:2:", "old.fake", "users.fake"].map(|it| told(&reply).contains(it));
            assert_eq!(named, [true, false, false], "{reply}");
            assert_eq!(goose(&sandbox, "Stop", None), "");
        }
    }
}

#[test]
fn goose_is_held_where_its_tools_ran_though_it_was_started_elsewhere() {
    let server = Script::new().build();
    let ([sandbox, _], [elsewhere, _]) = (both_ways(&server), both_ways(&server));
    let elsewhere = elsewhere.with_env("LSP_WARDEN_HOME", sandbox.home());
    goose(&elsewhere, "UserPromptSubmit", None);
    goose(&sandbox, "PreToolUse", Some(("write", json!({"path": "a.fake"}))));
    sandbox.write("a.fake", BROKEN);
    let reply = goose(&elsewhere, "Stop", None);
    assert!(reply.contains("a.fake:2:"), "{reply}");
}

/// What Cursor's model is told of an event, which is about a tool that wrote `file` if that is named.
#[track_caller]
fn cursor(sandbox: &Sandbox, event: &str, tool: &str, file: &str) -> String {
    let fields = json!({"conversation_id": "c", "cwd": null, "workspace_roots": [sandbox.root()],
        "tool_name": tool, "tool_input": {"file_path": sandbox.path(file)}, "status": "completed"});
    let reply = hook(sandbox, "cursor", event, fields);
    let text = reply["additional_context"].as_str().or(reply["followup_message"].as_str());
    text.unwrap_or_default().to_owned()
}

#[test]
fn cursors_first_edits_hold_the_turn_however_late_its_start_comes() {
    let server = Script::new().build();
    let files = ["a.fake", "sub/b.fake", "new.fake"];
    for start in [None, Some(0), Some(1)] {
        for sandbox in both_ways(&server) {
            // The tools of one batch have all run before the first is reported.
            files.iter().for_each(|file| drop(sandbox.write(file, BROKEN)));
            for (index, file) in files.iter().enumerate() {
                if start == Some(index) {
                    cursor(&sandbox, "sessionStart", "", "");
                }
                let said = cursor(&sandbox, "postToolUse", "Write", file);
                assert!(said.contains(&format!("{file}:2:")), "{start:?} {file}: {said}");
            }
            let said = cursor(&sandbox, "stop", "", "");
            assert!(files.iter().all(|it| said.contains(it)) && !said.contains("old."), "{said}");
        }
    }
}

#[test]
fn a_resumed_conversation_is_not_held_for_what_the_user_has_yet_to_commit() {
    let server = Script::new().build();
    for sandbox in both_ways(&server) {
        sandbox.write("a.fake", BROKEN);
        cursor(&sandbox, "beforeSubmitPrompt", "", "");
        sandbox.write("a.fake", format!("{BROKEN}def more\n"));
        assert_eq!(cursor(&sandbox, "postToolUse", "Write", "a.fake"), "");
        assert_eq!(cursor(&sandbox, "stop", "", ""), "");
    }
}

#[test]
fn after_a_late_start_a_later_edit_is_compared_with_the_file_as_it_was() {
    let server = Script::new().build();
    for sandbox in both_ways(&server) {
        sandbox.write("sub/b.fake", "use total\nBAD\n");
        sandbox.write("a.fake", "def total\ndef more\n");
        cursor(&sandbox, "postToolUse", "Write", "a.fake");
        sandbox.write("sub/b.fake", "use total\nBAD\nuse more\n");
        assert_eq!(cursor(&sandbox, "postToolUse", "Write", "sub/b.fake"), "");
        assert_eq!(cursor(&sandbox, "stop", "", ""), "");
    }
}

#[test]
fn a_first_command_with_no_start_is_not_called_clean() {
    let server = Script::new().build();
    for sandbox in both_ways(&server) {
        sandbox.write("a.fake", BROKEN);
        let said = cursor(&sandbox, "postToolUse", "Shell", "");
        assert!(said.contains("baseline"), "{said}");
    }
}
