//! The side under test: the binary, driven over MCP as an agent's host would.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use warden_testkit::{Mcp, Sandbox};

use super::Server;
use super::oracle::install_typescript_7;
use crate::projects::{Files, change_tree, differing, output, write_tree};

pub(super) struct Session {
    mcp: Mcp,
    sandbox: Sandbox,
}

impl Session {
    /// Commits the project to a new repository, and sets the session's baseline.
    pub(super) fn start(sandbox: Sandbox, server: Server, files: &Files) -> Result<Self> {
        write_tree(sandbox.root(), files)?;
        let git = |args: &[&str]| {
            let author = ["-c", "user.name=xtask", "-c", "user.email=xtask@example.invalid"];
            output(Command::new("git").args(author).args(args).current_dir(sandbox.root()))
        };
        git(&["init"])?;
        git(&["add", "."])?;
        git(&["commit", "--no-gpg-sign", "--no-verify", "--message=Import"])?;
        match server {
            Server::Ty => sandbox.configure("[servers.pyright]\ndisabled = true"),
            Server::Typescript7 => {
                install_typescript_7(sandbox.root())?;
                output(sandbox.command().arg("trust"))?;
            }
            _ => {}
        }
        let mut session = Self { mcp: sandbox.mcp(), sandbox };
        // Naming a file starts its server, as an agent's first look at the project would.
        let recipes = super::recipes::of(server.subject().0);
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

    fn ask(&mut self, file: Option<&String>) -> Value {
        self.mcp.lsp(json!({"action": "check", "file": file, "timeout": 120}))
    }
}
