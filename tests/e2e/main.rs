//! The binary, driven from outside. One module a subject.

mod ci;
mod commands;
mod daemon;
mod doctor;
mod first_minute;
mod fleet;
mod hooks;
mod hosts;
mod install;
mod logs;
mod mcp;
mod plain_text;
mod ports;
mod random_session;
mod real_server;
mod roots;
mod setup;
mod turns;
mod upsets;
mod worktrees;

use serde_json::{Value, json};
use warden_testkit::{Sandbox, ScriptedServer};

/// An empty workspace that runs the binary under test.
fn sandbox() -> Sandbox {
    Sandbox::new().with_binary(env!("CARGO_BIN_EXE_lsp-warden"))
}

/// A workspace for a scripted server, where one file uses what another declares.
fn project(server: &ScriptedServer) -> Sandbox {
    let sandbox = sandbox().with_server(server);
    sandbox.write("a.fake", "def total\n");
    sandbox.write("sub/b.fake", "use total\n");
    sandbox
}

/// A call that works in a [`project`], and waits as long as a test needs.
fn hover() -> Value {
    json!({"action": "hover", "file": "a.fake", "line": 1, "column": 5, "timeout": 300})
}

/// Runs a hook for session `s` in the workspace, unless `fields` say otherwise. Null is no reply.
#[track_caller]
fn hook(sandbox: &Sandbox, host: &str, event: &str, mut fields: Value) -> Value {
    let usual = json!({"session_id": "s", "cwd": sandbox.root(), "hook_event_name": event});
    for (name, value) in usual.as_object().expect("an object") {
        fields.as_object_mut().expect("an object").entry(name).or_insert(value.clone());
    }
    let ran = sandbox.run_with_input(&["hook", host], fields.to_string());
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""));
    if ran.stdout.is_empty() { Value::Null } else { ran.stdout.parse().expect("JSON") }
}

/// The text that a hook's reply has for the model.
fn told(reply: &Value) -> &str {
    let context = reply["hookSpecificOutput"]["additionalContext"].as_str();
    context.or(reply["reason"].as_str()).unwrap_or_default()
}

#[cfg(unix)]
fn signal(pid: u32, signal: rustix::process::Signal) {
    let pid = rustix::process::Pid::from_raw(pid as i32).expect("a process id");
    rustix::process::kill_process(pid, signal).expect("the process runs");
}

#[test]
fn completions_name_the_subcommands() {
    let ran = sandbox().run(&["completions", "bash"]);
    assert_eq!(ran.code, Some(0));
    assert!(ran.stdout.contains("setup") && ran.stdout.contains("--remove"), "{ran:?}");
}
