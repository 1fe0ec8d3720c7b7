//! Each language's batch checker, with whatever cache it can keep.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use regex::Regex;

use super::stage::{Stage, Twin};
use super::subject::Server;
use crate::projects::{C_FLAGS, Unit};

pub(super) struct Batch {
    pub(super) name: &'static str,
    /// Whether a run leaves something that the next one uses.
    pub(super) caches: bool,
    /// One for each package of a monorepo.
    commands: Vec<Command>,
    error: Regex,
}

/// How many errors each file has.
pub(super) struct Errors(BTreeMap<String, usize>);

impl Errors {
    pub(super) fn are_in(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    pub(super) fn files_with_more_than(&self, before: &Self) -> BTreeSet<String> {
        let grown = self.0.iter().filter(|(path, count)| Some(*count) > before.0.get(*path));
        grown.map(|(path, _)| path.clone()).collect()
    }
}

impl Batch {
    pub(super) fn new(server: Server, stage: &Stage, twin: &Twin) -> Result<Self> {
        let units = stage.subject.project.units();
        let (name, caches, more): (_, _, Vec<&str>) = match server {
            Server::Pyright => ("pyright", false, vec![]),
            Server::Ty => ("ty check", false, vec!["--output-format=concise"]),
            Server::Typescript5 if units.len() > 1 => ("tsc", false, vec!["--pretty", "false"]),
            Server::Typescript5 | Server::Typescript7 => {
                ("tsc --incremental", true, vec!["--pretty", "false"])
            }
            Server::Gopls => ("go build ./...", true, vec![]),
            Server::Clangd => {
                let sources =
                    stage.files.keys().map(String::as_str).filter(|it| it.ends_with(".c"));
                // An error in a macro is put where the macro is used, as clang does.
                let flags = C_FLAGS.into_iter().chain(["-ftrack-macro-expansion=0"]);
                ("gcc -fsyntax-only", false, flags.chain(sources).collect())
            }
            Server::RustAnalyzer => {
                ("cargo check --all-targets", true, vec!["--message-format=short"])
            }
        };
        let command = |unit: &Unit| {
            let mut words = name.split(' ');
            let mut command = Command::new(words.next().unwrap_or(name));
            command.args(words).args(&more).current_dir(&twin.root);
            if !unit.folder.is_empty() {
                command.args(["--project", &unit.folder]);
            }
            command.envs(stage.variables.clone()).env("LC_ALL", "C").env_remove("CARGO_TARGET_DIR");
            command
        };
        let commands = units.iter().map(command).collect();
        // Go has no warnings, and so does not say "error".
        let kind = if server == Server::Gopls { "" } else { "error" };
        let root = regex::escape(&twin.root.to_string_lossy());
        let error = format!(r"(?m)^(?: +{root}/)?([\w/.-]+)[:(]\d+[:,]\d+\)?(?::| -) {kind}");
        Ok(Self { name, caches, commands, error: Regex::new(&error)? })
    }

    pub(super) fn run(&mut self) -> Result<(Errors, Duration)> {
        let (start, mut printed) = (Instant::now(), Vec::new());
        for command in &mut self.commands {
            let done = command.output().with_context(|| format!("cannot run {}", self.name))?;
            printed.extend([done.stdout, done.stderr].concat());
        }
        let (time, mut errors) = (start.elapsed(), BTreeMap::new());
        for found in self.error.captures_iter(&String::from_utf8_lossy(&printed)) {
            *errors.entry(found[1].to_owned()).or_default() += 1;
        }
        Ok((Errors(errors), time))
    }
}
