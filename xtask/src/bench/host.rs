//! A session of Claude Code, as its hooks see it.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use warden_testkit::Sandbox;

use super::answer::{Broken, names_a_component};
use super::processes::{processor_time, think};
use super::stage::daemon;
use crate::projects::{Files, change_tree, differing, output};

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
    /// How long the daemon was on a processor.
    pub(super) own: Duration,
}

impl Told {
    /// Those of the project's files that the text names.
    pub(super) fn files(&self, project: &Files) -> BTreeSet<String> {
        let words = self.text.split(|it: char| !it.is_alphanumeric() && !"_-./".contains(it));
        let words = words.map(|word| word.trim_end_matches('.'));
        words.filter(|word| project.contains_key(*word)).map(String::from).collect()
    }

    /// Fails unless the text names each `broken` file that mentions the function `name`.
    pub(super) fn confirm_callers<'a>(
        &self,
        name: &str,
        broken: impl IntoIterator<Item = &'a String>,
        project: &Files,
    ) -> Result<()> {
        let named = self.files(project);
        let callers = broken.into_iter().filter(|path| project[*path].contains(name));
        let missed: Vec<_> = callers.filter(|path| !named.contains(*path)).collect();
        ensure!(missed.is_empty(), "{name}: the hook misses {missed:?}:\n{}", self.text);
        Ok(())
    }
}

impl<'a> Host<'a> {
    /// Begins a session in which the model looks at a file, and then thinks while the servers load.
    pub(super) fn start(sandbox: &'a Sandbox, file: &str) -> Result<Self> {
        let host = Self::start_in_haste(sandbox, file)?;
        think(&[host.daemon]);
        Ok(host)
    }

    /// Likewise, with no time to think.
    pub(super) fn start_in_haste(sandbox: &'a Sandbox, file: &str) -> Result<Self> {
        fire(sandbox, "SessionStart", json!({}))?;
        let host = Self { sandbox, daemon: daemon(sandbox).context("no daemon runs")? };
        host.prompt()?;
        sandbox.run(&["diagnostics", file, "--session", SESSION, "--timeout", "100"]);
        Ok(host)
    }

    /// Begins a turn.
    pub(super) fn prompt(&self) -> Result<()> {
        fire(self.sandbox, "UserPromptSubmit", json!({"prompt": "Go on."})).map(drop)
    }

    /// Ends a turn that has broken nothing, and returns how long the user waited for that.
    pub(super) fn end_turn(&self) -> Result<Duration> {
        let (reply, time) = fire(self.sandbox, "Stop", json!({"stop_hook_active": false}))?;
        let lacks_components = reply["systemMessage"].as_str().is_some_and(names_a_component);
        let is_let_go = reply.is_null() || (lacks_components && reply["decision"].is_null());
        ensure!(is_let_go, "a harmless turn ends with {reply}");
        Ok(time)
    }

    /// Changes one file with the tool for edits, or several with a shell command.
    pub(super) fn edit(&self, old: &Files, new: &Files) -> Result<Told> {
        let (tool, input) = match differing(old, new)[..] {
            [file] => ("Edit", json!({"file_path": self.sandbox.path(file)})),
            _ => ("Bash", json!({"command": "patch -p1 < ../change.diff"})),
        };
        self.call(tool, input, || change_tree(self.sandbox.root(), old, new))
    }

    /// Takes the session's only edit back, and waits for the verdict that nothing is broken.
    pub(super) fn undo(&self, edited: &Files, original: &Files) -> Result<()> {
        self.edit(edited, original)?;
        let (Broken { files, .. }, _) = self.check()?;
        ensure!(files.is_empty(), "with every edit undone, `check` finds errors in {files:?}");
        Ok(())
    }

    /// Asks for the last word, and returns it with the time that it took.
    pub(super) fn check(&self) -> Result<(Broken, Duration)> {
        timed_check(self.sandbox, &["--session", SESSION])
    }

    /// The details of what the session's changes reach.
    pub(super) fn impact(&self) -> Result<Value> {
        let call = ["impact", "--session", SESSION, "--timeout", "300", "--json"];
        let mut answer: Value = serde_json::from_str(&output(self.sandbox.command().args(call))?)?;
        Ok(answer["details"].take())
    }

    /// Runs a shell command that changes nothing.
    pub(super) fn list_files(&self) -> Result<Told> {
        self.call("Bash", json!({"command": "ls"}), || Ok(()))
    }

    fn call(&self, tool: &str, input: Value, work: impl FnOnce() -> Result<()>) -> Result<Told> {
        let call = json!({"tool_name": tool, "tool_input": input});
        let (replies, own) = processor_time(&[self.daemon], || {
            let before = fire(self.sandbox, "PreToolUse", call.clone())?;
            work()?;
            anyhow::Ok([before, fire(self.sandbox, "PostToolUse", call)?])
        });
        let mut told = Told { text: String::new(), time: Duration::ZERO, own };
        for (reply, time) in replies? {
            let text = reply["hookSpecificOutput"]["additionalContext"].as_str();
            ensure!(text.is_some() || reply.is_null(), "the hook printed {reply}");
            told.text += text.unwrap_or_default();
            told.time += time;
        }
        Ok(told)
    }
}

impl Drop for Host<'_> {
    fn drop(&mut self) {
        let _ = fire(self.sandbox, "SessionEnd", json!({}));
        self.sandbox.run(&["daemon", "stop"]);
    }
}

/// Runs the command `check` with these options.
pub(super) fn timed_check(sandbox: &Sandbox, options: &[&str]) -> Result<(Broken, Duration)> {
    let mut check = sandbox.command();
    check.args(["check", "--timeout", "300", "--json"]).args(options);
    let start = Instant::now();
    let (done, time) = (check.output()?, start.elapsed());
    let answer = serde_json::from_slice(&done.stdout)
        .with_context(|| String::from_utf8_lossy(&done.stderr).into_owned())?;
    Ok((Broken::of(&answer)?, time))
}

/// The hook's reply, which is null if it printed nothing, and how long it took. An event that names
/// no session is that of [`Host`].
pub(super) fn fire(sandbox: &Sandbox, name: &str, mut event: Value) -> Result<(Value, Duration)> {
    event["hook_event_name"] = json!(name);
    if event["session_id"].is_null() {
        (event["session_id"], event["cwd"]) = (json!(SESSION), json!(sandbox.root()));
    }
    // The limit that `setup` gives the end of a turn.
    let limit: &[&str] = if name == "Stop" { &["--timeout", "120"] } else { &[] };
    let start = Instant::now();
    let ran = sandbox.run_with_input(&[&["hook", "claude"], limit].concat(), event.to_string());
    let time = start.elapsed();
    ensure!(ran.code == Some(0), "the hook failed: {ran:?}");
    let is_silent = ran.stdout.trim().is_empty();
    Ok((if is_silent { Value::Null } else { serde_json::from_str(&ran.stdout)? }, time))
}
