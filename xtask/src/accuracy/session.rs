//! The side under test: the binary, driven over MCP as an agent's host would.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use warden_testkit::{Mcp, Sandbox};

use super::edits::Place;
use super::oracle::install_typescript_7;
use super::subjects::{Server, Subject};
use super::verdict::Verdict;
use crate::projects::{Files, change_tree, commit, git, output};

/// In seconds: the most that a call may ask for.
const TIMEOUT: u32 = 300;

pub(super) struct Session {
    mcp: Mcp,
    sandbox: Sandbox,
    on_disk: Files,
    /// Naming it starts the server, as an agent's first look at the project would.
    first_file: String,
    /// Whether the session's baseline is known to be what is on disk.
    is_at_baseline: bool,
}

impl Session {
    /// Commits the project to a new repository, and sets the session's baseline.
    pub(super) fn start(sandbox: Sandbox, subject: Subject, files: &Files) -> Result<Self> {
        let Subject { server, project, .. } = subject;
        commit(sandbox.root(), files)?;
        match server {
            Server::Pyright => sandbox.configure("[servers.ty]\ndisabled = true"),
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
        // Without trust, the project's own build and environment are not used.
        output(sandbox.command().arg("trust"))?;
        let recipes = super::recipes::of(project);
        let suffix = format!(".{}", recipes.extensions[0]);
        let first =
            files.keys().find(|it| it.ends_with(&suffix) && !it.starts_with(recipes.spared));
        let first_file = first.context("the project has no source")?.clone();
        let (mcp, on_disk) = (sandbox.mcp(), files.clone());
        let mut session = Self { mcp, sandbox, on_disk, first_file, is_at_baseline: false };
        session.look_around();
        let status = session.mcp.lsp(json!({"action": "status"}));
        let mut servers = status["details"]["servers"].as_array().into_iter().flatten();
        let runs = servers.any(|it| it["id"] == server.name() && it["state"] == "running");
        ensure!(runs, "{} is not running: {}", server.name(), status["text"]);
        Ok(session)
    }

    /// Makes `files` the checkout and the baseline, so that every error in them is an old one.
    pub(super) fn begin_with(&mut self, files: &Files) -> Result<()> {
        if self.is_at_baseline && self.on_disk == *files {
            return Ok(());
        }
        self.write(files)?;
        // A session's own errors never become old, so this takes a new session.
        git(self.sandbox.root(), &["add", "."])?;
        let options = ["--allow-empty", "--no-gpg-sign", "--no-verify", "--message=Prepare"];
        git(self.sandbox.root(), &[&["commit"][..], &options].concat())?;
        self.mcp = self.sandbox.mcp();
        self.look_around();
        Ok(())
    }

    /// Changes the files on disk.
    pub(super) fn write(&mut self, files: &Files) -> Result<()> {
        change_tree(self.sandbox.root(), &self.on_disk, files)?;
        (self.on_disk, self.is_at_baseline) = (files.clone(), false);
        Ok(())
    }

    /// The first word on each of these files, and the time that they took together.
    pub(super) fn first_words(&mut self, changed: &[&String]) -> (Vec<Verdict>, Duration) {
        let start = Instant::now();
        (changed.iter().map(|file| self.check(Some(file))).collect(), start.elapsed())
    }

    /// The last word, and the time that it took.
    pub(super) fn last_word(&mut self) -> (Verdict, Duration) {
        let verdict = self.check(None);
        self.is_at_baseline = verdict.is_surely_clean();
        (verdict, self.mcp.elapsed)
    }

    /// Renames a symbol with `apply`, and returns the answer.
    pub(super) fn rename(&mut self, place: &Place) -> Value {
        self.is_at_baseline = false;
        let before = &self.on_disk[&place.path][..place.offset];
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

    /// What the disk holds after a write of the binary's, at the paths that it had before.
    pub(super) fn read(&mut self) -> Files {
        let read = |path: &String| fs::read_to_string(self.sandbox.path(path)).ok();
        let files = self.on_disk.keys().filter_map(|path| Some((path.clone(), read(path)?)));
        self.on_disk = files.collect();
        self.on_disk.clone()
    }

    /// Starts the server, and sets the baseline of a new session.
    fn look_around(&mut self) {
        self.check(Some(&self.first_file.clone()));
        self.check(None);
        self.is_at_baseline = true;
    }

    fn check(&mut self, file: Option<&String>) -> Verdict {
        Verdict(self.mcp.lsp(json!({"action": "check", "file": file, "timeout": TIMEOUT})))
    }
}
