//! The binary, driven from outside. One module a subject.

mod ci;
mod commands;
mod daemon;
mod doctor;
mod hooks;
mod install;
mod mcp;
mod setup;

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
