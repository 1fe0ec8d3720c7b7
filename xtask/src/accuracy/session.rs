//! The side under test: the binary, driven over MCP as an agent's host would.

use std::fs;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use warden_testkit::{Mcp, Sandbox};

use super::edits::Place;
use super::oracle::install_typescript_7;
use super::subjects::{Server, Subject};
use crate::projects::{Files, change_tree, commit, differing, output};

/// In seconds: the most that a call may ask for.
const TIMEOUT: u32 = 300;

pub(super) struct Session {
    mcp: Mcp,
    sandbox: Sandbox,
}

impl Session {
    /// Commits the project to a new repository, and sets the session's baseline.
    pub(super) fn start(sandbox: Sandbox, subject: Subject, files: &Files) -> Result<Self> {
        let Subject { server, project, .. } = subject;
        commit(sandbox.root(), files)?;
        match server {
            Server::Ty => sandbox.configure("[servers.pyright]\ndisabled = true"),
            Server::Typescript7 => install_typescript_7(sandbox.root())?,
            Server::Jdtls => {
                // conda-forge's launcher needs these, which only the home that installed it sets.
                let program = which::which("jdtls")?;
                let prefix = program.ancestors().nth(2).filter(|it| it.join("conda-meta").exists());
                if let Some(prefix) = prefix {
                    let (java, prefix) = (json!(prefix.join("lib/jvm")), json!(prefix));
                    let env = format!("env = {{ CONDA_PREFIX = {prefix}, JAVA_HOME = {java} }}");
                    sandbox.configure(&format!("[servers.jdtls]\n{env}"));
                }
            }
            _ => {}
        }
        // After npm, which removes the links that it does not know.
        project.install(sandbox.root())?;
        // Without trust, the project's own TypeScript and Python environment are not used.
        if server == Server::Typescript7 || project.units().len() > 1 {
            output(sandbox.command().arg("trust"))?;
        }
        let mut session = Self { mcp: sandbox.mcp(), sandbox };
        // Naming a file starts its server, as an agent's first look at the project would.
        let recipes = super::recipes::of(project);
        let suffix = format!(".{}", recipes.extensions[0]);
        let first =
            files.keys().find(|it| it.ends_with(&suffix) && !it.starts_with(recipes.spared));
        session.ask(first);
        let status = session.mcp.lsp(json!({"action": "status"}));
        let mut servers = status["details"]["servers"].as_array().into_iter().flatten();
        let runs = servers.any(|it| it["id"] == server.name() && it["state"] == "running");
        ensure!(runs, "{} is not running: {}", server.name(), status["text"]);
        session.ask(None);
        Ok(session)
    }

    /// Changes the files on disk, and returns the verdict with the time that it took. `name_file`
    /// passes `file`, if the change is to a single file that still exists.
    pub(super) fn check(
        &mut self,
        old: &Files,
        new: &Files,
        name_file: bool,
    ) -> Result<(Value, Duration)> {
        change_tree(self.sandbox.root(), old, new)?;
        let file = match differing(old, new)[..] {
            [only] if name_file && new.contains_key(only) => Some(only),
            _ => None,
        };
        Ok((self.ask(file), self.mcp.elapsed))
    }

    /// Renames a symbol with `apply`, and returns the answer.
    pub(super) fn rename(&mut self, files: &Files, place: &Place) -> Value {
        let before = &files[&place.path][..place.offset];
        let column = before.chars().rev().take_while(|&it| it != '\n').count() + 1;
        self.mcp.lsp(json!({
            "action": "rename", "file": place.path, "line": before.split('\n').count(),
            "column": column, "new_name": format!("{}Seeded", place.symbol), "apply": true,
            "timeout": TIMEOUT,
        }))
    }

    /// Undoes the write that gave this answer, if it wrote anything.
    pub(super) fn rewind(&mut self, written: &Value) {
        let checkpoints = &written["details"]["checkpoint_ids"];
        if checkpoints.as_array().is_some_and(|ids| !ids.is_empty()) {
            let query = checkpoints.to_string();
            self.mcp.lsp(json!({"action": "rewind", "query": query, "apply": true}));
        }
    }

    /// What the disk now holds at the paths of `files`.
    pub(super) fn read(&self, files: &Files) -> Files {
        let read = |path: &String| fs::read_to_string(self.sandbox.path(path)).ok();
        files.keys().filter_map(|path| Some((path.clone(), read(path)?))).collect()
    }

    fn ask(&mut self, file: Option<&String>) -> Value {
        self.mcp.lsp(json!({"action": "check", "file": file, "timeout": TIMEOUT}))
    }
}
