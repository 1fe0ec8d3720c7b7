//! Each server's large project, with its batch checker at work in a copy.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::answer::Broken;
use super::batch::{Batch, Errors};
use super::generated;
use super::stage::{Bench, Stage, Twin};
use super::subject::{CALLED_BY_ALL, DJANGO, Server, TANSTACK_QUERY};
use crate::projects::{Files, change_tree};

pub(super) const DEPENDENTS: usize = 10_000;

pub(super) struct Large {
    pub(super) stage: Stage,
    /// Names the project and the batch checker.
    pub(super) case: String,
    /// How long the batch checker took on the project as it is committed.
    pub(super) unedited_time: Duration,
    unedited: Errors,
    batch: Batch,
    twin: Twin,
}

/// The batch checker's view of an edit.
pub(super) struct Expected {
    pub(super) broken: BTreeSet<String>,
    pub(super) time: Duration,
    errors: Errors,
}

impl Large {
    pub(super) fn new(bench: &Bench, server: Server) -> Result<Self> {
        let (subject, dependents) = match server {
            Server::Ty => (&CALLED_BY_ALL, bench.size(DEPENDENTS)),
            _ if bench.small => (server.subject(), 0),
            Server::Pyright => (&DJANGO, 0),
            Server::Typescript5 => (&TANSTACK_QUERY, 0),
            _ => bail!("{} has no large project", server.label()),
        };
        let stage = bench.stage_with(server, subject, generated::dependents(dependents))?;
        stage.trust()?;
        let twin = stage.twin(server)?;
        let mut batch = Batch::new(server, &stage, &twin)?;
        let (unedited, unedited_time) = batch.run()?;
        let project = match dependents {
            0 => subject.project.label()?,
            count => format!("{count} dependents"),
        };
        let each = if subject.project.units().len() > 1 { " on each package" } else { "" };
        let case = format!("{project}, `{}`{each}", batch.name);
        Ok(Self { stage, case, unedited_time, unedited, batch, twin })
    }

    /// Runs the batch checker on an edit that must break something.
    pub(super) fn expect(&mut self, name: &str, edited: &Files) -> Result<Expected> {
        change_tree(&self.twin.root, &self.stage.files, edited)?;
        let (errors, time) = self.batch.run()?;
        change_tree(&self.twin.root, edited, &self.stage.files)?;
        let broken = errors.files_with_more_than(&self.unedited);
        ensure!(!broken.is_empty(), "{name}: by the batch checker, the edit breaks nothing");
        Ok(Expected { broken, time, errors })
    }
}

impl Expected {
    /// Fails unless a verdict names the broken files, as far as its lists have room, and no sound one.
    pub(super) fn confirm(&self, name: &str, found: &Broken) -> Result<()> {
        let missed: Vec<_> = self.broken.difference(&found.files).take(10).collect();
        ensure!(missed.is_empty() || found.is_cut_short, "{name}: `check` misses {missed:?}");
        // An edit can trade an old error for a new one, which leaves the file's count as it was.
        let sound: Vec<_> = found.files.iter().filter(|path| !self.errors.are_in(path)).collect();
        ensure!(sound.is_empty(), "{name}: only `check` finds errors in {sound:?}");
        Ok(())
    }
}
