//! A session of Claude Code, as its hooks see it.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use warden_testkit::Sandbox;

use super::processes::think;
use super::stage::daemon;
use crate::projects::{Files, change_tree, differing};

const SESSION: &str = "bench";

/// Dropping it ends the session and the daemon.
pub(super) struct Host<'a> {
    sandbox: &'a Sandbox,
    pub(super) daemon: u32,
}

/// What the two hooks around one tool call told the model, and how long they held it up.
pub(super) struct Told {
    pub(super) text: String,
    pub(super) time: Duration,
}

impl<'a> Host<'a> {
    /// Begins a session in which the model looks at a file, and then thinks while the servers load.
    pub(super) fn start(sandbox: &'a Sandbox, file: &str) -> Result<Self> {
        fire(sandbox, "SessionStart", json!({}))?;
        sandbox.run(&["diagnostics", file, "--session", SESSION, "--timeout", "100"]);
        let daemon = daemon(sandbox).context("no daemon runs")?;
        think(&[daemon]);
        Ok(Self { sandbox, daemon })
    }

    /// Edits the one file in which `new` differs.
    pub(super) fn edit(&self, old: &Files, new: &Files) -> Result<Told> {
        let file = self.sandbox.path(differing(old, new)[0]);
        self.call("Edit", json!({"file_path": file}), || change_tree(self.sandbox.root(), old, new))
    }

    /// Runs a shell command that changes nothing.
    pub(super) fn list_files(&self) -> Result<Told> {
        self.call("Bash", json!({"command": "ls"}), || Ok(()))
    }

    fn call(&self, tool: &str, input: Value, work: impl FnOnce() -> Result<()>) -> Result<Told> {
        let call = json!({"tool_name": tool, "tool_input": input});
        let before = fire(self.sandbox, "PreToolUse", call.clone())?;
        work()?;
        let after = fire(self.sandbox, "PostToolUse", call)?;
        Ok(Told { text: before.text + &after.text, time: before.time + after.time })
    }
}

impl Drop for Host<'_> {
    fn drop(&mut self) {
        let _ = fire(self.sandbox, "SessionEnd", json!({}));
        self.sandbox.run(&["daemon", "stop"]);
    }
}

fn fire(sandbox: &Sandbox, name: &str, mut event: Value) -> Result<Told> {
    event["hook_event_name"] = json!(name);
    event["session_id"] = json!(SESSION);
    event["cwd"] = json!(sandbox.root());
    let start = Instant::now();
    let ran = sandbox.run_with_input(&["hook", "claude"], event.to_string());
    let time = start.elapsed();
    ensure!(ran.code == Some(0), "the hook failed: {ran:?}");
    if ran.stdout.trim().is_empty() {
        return Ok(Told { text: String::new(), time });
    }
    let reply: Value = serde_json::from_str(&ran.stdout)?;
    let text = reply["hookSpecificOutput"]["additionalContext"].as_str();
    Ok(Told { text: text.with_context(|| format!("the hook printed {reply}"))?.into(), time })
}
