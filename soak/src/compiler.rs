//! The batch checker, as the judge of every verdict that says that a real project has no errors.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use warden_testkit::Sandbox;

use crate::upset::{lay, sources};

pub(crate) struct Compiler {
    command: &'static [&'static str],
    /// Whether it passed each state of the files that it has seen.
    passed: HashMap<Vec<(String, Vec<u8>)>, bool>,
}

impl Compiler {
    pub(crate) fn new(command: &'static [&'static str]) -> Self {
        Self { command, passed: HashMap::new() }
    }

    /// It runs in a copy, so that the workspace's servers see nothing of it.
    pub(crate) fn passes(&mut self, root: &Path) -> bool {
        let (program, args) = self.command.split_first().expect("a command");
        *self.passed.entry(sources(root)).or_insert_with_key(|files| {
            let copy = Sandbox::new();
            lay(copy.root(), files);
            let run = || Command::new(program).args(args).current_dir(copy.root()).output();
            tokio::task::block_in_place(run).expect("the batch checker").status.success()
        })
    }
}
