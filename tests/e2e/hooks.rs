//! Hooks as hosts run them: a new process for every event.

use serde_json::{Value, json};
use warden_testkit::{Sample, Sandbox, Script, Step, assert_gone, require, wait_until};

use crate::{hook, project, sandbox, told};

const BROKEN: &str = "def total\nBAD\n";

/// One kind of tool call of one host.
struct Tool {
    host: &'static str,
    name: &'static str,
    input: Value,
    cwd: &'static str,
}

fn tool(host: &'static str, name: &'static str, input: Value) -> Tool {
    Tool { host, name, input, cwd: "." }
}

fn shell() -> Tool {
    tool("claude", "Bash", json!({"command": "./codemod"}))
}

impl Tool {
    /// What the model is told.
    #[track_caller]
    fn fire(&self, sandbox: &Sandbox, name: &str, args: &[&str]) -> String {
        let event = json!({"session_id": "s", "cwd": sandbox.path(self.cwd), "hook_event_name": name,
            "tool_name": self.name, "tool_input": self.input});
        let ran = sandbox.run_with_input(&[&["hook", self.host], args].concat(), event.to_string());
        assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""));
        if ran.stdout.is_empty() {
            return String::new();
        }
        let reply: Value = serde_json::from_str(&ran.stdout).expect("JSON");
        let context = reply["hookSpecificOutput"]["additionalContext"].as_str().expect("a text");
        let output = json!({"hookEventName": name, "additionalContext": context});
        assert_eq!(reply, json!({"hookSpecificOutput": output}));
        context.to_owned()
    }

    #[track_caller]
    fn around<T>(&self, sandbox: &Sandbox, edit: impl FnOnce() -> T) -> String {
        let (before, after) = match self.host {
            "gemini" => ("BeforeTool", "AfterTool"),
            _ => ("PreToolUse", "PostToolUse"),
        };
        assert_eq!(self.fire(sandbox, before, &[]), "");
        edit();
        self.fire(sandbox, after, &[])
    }
}

#[test]
fn every_tool_of_every_host_is_judged() {
    let server = Script::new().build();
    let patch = "*** Begin Patch\r\n*** Update File: a.fake\r\n@@\r\n+BAD\r\n*** End Patch";
    for sandbox in [project(&server), project(&server).with_daemon()] {
        for tool in [
            tool("claude", "Edit", json!({"file_path": sandbox.path("a.fake")})),
            shell(),
            tool("codex", "apply_patch", json!({"command": patch})),
            tool("gemini", "write_file", json!({"file_path": "a.fake"})),
            tool("gemini", "run_shell_command", json!({})),
        ] {
            let told = tool.around(&sandbox, || sandbox.write("a.fake", BROKEN));
            assert!(told.starts_with("1 new error") && told.contains("a.fake:2:"), "{told}");
            assert_eq!(tool.around(&sandbox, || sandbox.write("a.fake", "def total\n")), "");
        }
    }
}

#[test]
fn a_changed_signature_names_the_callers_that_it_broke() {
    let sample = &Sample::PYTHON;
    require!(sample.server);
    let sandbox = sandbox().with_sample(sample).with_daemon();
    let edit = tool("claude", "Edit", json!({"file_path": sandbox.path(sample.signature.file)}));
    assert_eq!(edit.fire(&sandbox, "PreToolUse", &[]), "");
    sandbox.apply(&sample.signature);
    let told = edit.fire(&sandbox, "PostToolUse", &["--timeout", "120"]);
    assert!(sample.signature.breaks.iter().all(|file| told.contains(file)), "{told}");
}

#[test]
fn a_session_survives_a_change_of_folder_and_says_where_its_paths_start() {
    let server = Script::new().build();
    let in_git = project(&server).with_daemon();
    in_git.write(".git/HEAD", "");
    let named = project(&server).with_daemon();
    let root = named.root().to_owned();
    for sandbox in [in_git, named.with_env("CLAUDE_PROJECT_DIR", root)] {
        assert_eq!(shell().fire(&sandbox, "SessionStart", &[]), "");
        sandbox.write("a.fake", BROKEN);
        let told = Tool { cwd: "sub", ..shell() }.fire(&sandbox, "PostToolUseFailure", &[]);
        let start = format!("Paths are relative to {}.", sandbox.root().display());
        assert!(told.starts_with(&start) && told.contains("\na.fake:2:"), "{told}");
    }
}

#[test]
fn a_session_warms_its_servers_at_the_start_and_lets_go_at_the_end() {
    let server = Script::new().build();
    let sandbox = project(&server).with_daemon();
    assert_eq!(shell().fire(&sandbox, "SessionStart", &[]), "");
    let servers = server.wait_for_starts(1);
    assert_eq!(shell().fire(&sandbox, "SessionEnd", &[]), "");
    assert_gone(&servers);
}

#[test]
fn a_late_verdict_comes_with_the_next_event() {
    let server = Script::new().on("initialize", [Step::gate("start")]).build();
    let sandbox = project(&server).with_daemon();
    shell().fire(&sandbox, "PreToolUse", &[]);
    sandbox.write("a.fake", BROKEN);
    let told = shell().fire(&sandbox, "PostToolUse", &["--timeout", "5"]);
    assert!(told.starts_with("Incomplete"), "{told}");
    server.open_gate("start");
    server.wait_for("textDocument/didOpen", 1);
    wait_until("the verdict", || shell().around(&sandbox, || ()).contains("a.fake:2:"));
}

#[test]
fn a_missing_server_is_mentioned_once() {
    let sandbox = sandbox().with_daemon();
    sandbox.configure("[servers.absent]\ncommand = \"no-such-program\"\nfile_types = [\".fake\"]");
    let told = shell().around(&sandbox, || sandbox.write("a.fake", "one"));
    assert!(told.contains("absent"), "{told}");
    assert_eq!(shell().around(&sandbox, || sandbox.write("a.fake", "two")), "");
}

#[test]
fn a_long_report_is_cut_down_and_still_names_every_file() {
    let server = Script::new().build();
    let sandbox = project(&server);
    let told = shell().around(&sandbox, || {
        for index in 0..6 {
            sandbox.write(&format!("{}{index}.fake", "é".repeat(60)), "BAD\n".repeat(20));
        }
    });
    assert!(told.len() < 2_000 && told.starts_with("120 new errors"), "{told}");
    assert!((0..6).all(|index| told.contains(&format!("é{index}.fake:1"))), "{told}");
}

#[test]
fn an_event_that_is_cut_off_or_has_lost_its_folder_is_not_taken_for_no_change() {
    let server = Script::new().build();
    let sandbox = project(&server);
    shell().fire(&sandbox, "SessionStart", &[]);
    sandbox.write("a.fake", BROKEN);
    let head = json!({"session_id": "s", "hook_event_name": "PostToolUse", "cwd": sandbox.root()});
    let cut_off = head.to_string().replace('}', r#", "tool_response": "and th"#);
    assert!(sandbox.run_with_input(&["hook", "claude"], cut_off).stdout.contains("a.fake:2:"));

    let lost = json!({"session_id": "new", "cwd": sandbox.path("absent")});
    assert!(told(&hook(&sandbox, "claude", "PostToolUse", lost)).starts_with("Incomplete"));
}

#[test]
fn bad_input_is_status_zero_and_a_log_line() {
    let sandbox = sandbox();
    let event = |name: &str, tool: &str| {
        let cwd = sandbox.root();
        json!({"session_id": "s", "cwd": cwd, "hook_event_name": name, "tool_name": tool})
            .to_string()
            .into_bytes()
    };
    let cases = [
        ("claude", Vec::new()),
        ("claude", b"\xff{".to_vec()),
        ("codex", b"[1]".to_vec()),
        ("gemini", event("Sneeze", "replace")),
        ("no-such-host", event("PostToolUse", "Edit")),
    ];
    let log = || std::fs::read(sandbox.home().join("lsp-warden.log")).unwrap_or_default().len();
    for (host, input) in cases {
        let before = log();
        let ran = sandbox.run_with_input(&["hook", host], &input);
        assert_eq!((ran.code, &*ran.stdout, &*ran.stderr), (Some(0), "", ""));
        assert!(log() > before, "{}", String::from_utf8_lossy(&input));
    }
    std::fs::write(sandbox.home().join("lsp-warden.log"), vec![b'x'; 2 << 20]).expect("a long log");
    sandbox.run(&["hook", "claude"]);
    assert!(log() < 1_000);
}

#[test]
fn an_error_that_a_set_up_can_explain_comes_with_a_hint() {
    let missing = json!({"severity": 1, "message": "Cannot find module './$types'.",
        "range": {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 1}}});
    let push = json!({"uri": "$URI", "version": "$VERSION", "diagnostics": [missing]});
    let steps = || [Step::notify("textDocument/publishDiagnostics", push.clone())];
    let script = Script::silent().on("textDocument/didOpen", steps());
    let server = script.on("textDocument/didChange", steps()).build();
    let sandbox = project(&server);
    let told = shell().around(&sandbox, || sandbox.write("route.fake", "new"));
    assert!(told.starts_with("1 new error") && told.contains("svelte-kit sync"), "{told}");
}
