//! The side under test: the binary, driven over MCP in a checkout of its own.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use warden_testkit::{Entry, Mcp, Sandbox, Snapshot};

use super::calls::Call;
use super::outcome::Attempt;
use crate::projects::{Files, Tested, commit, git, output, read_checkout};

/// In seconds: the most that a call may ask for.
const TIMEOUT: u32 = 300;
/// How often each preview is timed. The first is cold.
const PREVIEWS: usize = 3;

pub(super) struct Ours {
    mcp: Mcp,
    sandbox: Sandbox,
    untouched: Snapshot,
}

impl Ours {
    /// Commits the project to a new repository, and starts its server.
    pub(super) fn start(project: Tested, files: &Files, binary: &Path) -> Result<Self> {
        let sandbox = Sandbox::new().with_binary(binary);
        // What a server builds is kept out of the checkout, which is compared to the byte.
        let built = sandbox.home().join("target");
        let sandbox = sandbox.with_env("CARGO_TARGET_DIR", built);
        commit(sandbox.root(), files)?;
        project.install(sandbox.root())?;
        // Without trust, the project's own build and environment are not used.
        output(sandbox.command().arg("trust"))?;
        let mut ours = Self { mcp: sandbox.mcp(), untouched: sandbox.snapshot(), sandbox };
        let first = files.keys().find(|path| project.is_source(path));
        ours.ask(json!({"action": "check", "file": first}));
        ours.untouched = ours.sandbox.snapshot();
        Ok(ours)
    }

    /// How many times as long as a rename its preview takes. The two are asked in turn, and each
    /// counts with its best time. `None` if either is refused, or if it names several symbols.
    pub(super) fn time_beside_rename(&mut self, call: &Call) -> Option<f64> {
        if call.subjects().len() > 1 {
            return None;
        }
        let mut best = [Duration::MAX; 2];
        for _ in 0..PREVIEWS {
            for (request, best) in [call.request(), call.rename()].into_iter().zip(&mut best) {
                if self.ask(request)["success"] != true {
                    return None;
                }
                *best = self.mcp.elapsed.min(*best);
            }
        }
        Some(best[0].div_duration_f64(best[1]))
    }

    /// Makes the call with `apply`, and rewinds it.
    pub(super) fn attempt(&mut self, call: &Call) -> Result<Attempt> {
        let mut fault = self.changes("A preview wrote");
        let mut request = call.request();
        request["apply"] = true.into();
        let answer = self.ask(request);
        let (succeeded, after) = (answer["success"] == true, read_checkout(self.sandbox.root())?);
        if !succeeded {
            fault = fault.or(self.changes("It failed, and yet it changed"));
        }
        let checkpoints = &answer["details"]["checkpoint_ids"];
        if checkpoints.as_array().is_some_and(|ids| !ids.is_empty()) {
            let query = checkpoints.to_string();
            let rewound = self.ask(json!({"action": "rewind", "query": query, "apply": true}));
            let left = self.changes("The rewind did not restore");
            fault = fault.or(left.map(|left| format!("{left}\n{}", text(&rewound))));
        }
        fault = fault.or(self.changes("It gave no checkpoint, and changed"));
        if fault.is_some() {
            self.restore()?;
        }
        Ok(Attempt { succeeded, text: text(&answer), after, fault })
    }

    fn changes(&self, what: &str) -> Option<String> {
        let changed = self.untouched.changed(&self.sandbox.snapshot());
        (!changed.is_empty()).then(|| format!("{what}: {}", changed.join(", ")))
    }

    /// Undoes what a rewind did not, so that the next call starts from the same tree.
    fn restore(&self) -> Result<()> {
        // Backwards, so that a folder is empty when its turn comes.
        for (path, entry) in self.sandbox.snapshot().0.iter().rev() {
            match entry {
                _ if self.untouched.0.contains_key(path) => {}
                Entry::Folder => fs::remove_dir(self.sandbox.path(path))?,
                _ => fs::remove_file(self.sandbox.path(path))?,
            }
        }
        git(self.sandbox.root(), &["reset", "--hard"])?;
        let left = self.changes("the checkout cannot be restored");
        ensure!(left.is_none(), "{}", left.unwrap_or_default());
        Ok(())
    }

    fn ask(&mut self, mut request: Value) -> Value {
        request["timeout"] = TIMEOUT.into();
        self.mcp.lsp(request)
    }
}

fn text(answer: &Value) -> String {
    answer["text"].as_str().unwrap_or_default().to_owned()
}
