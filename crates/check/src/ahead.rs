//! Judging the likely files of the next change before it is made.
//!
//! That loads them, and what they show is the baseline that would otherwise take a second pass after
//! the edit. A check that has work of its own ends it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use warden_scope::{Change, Family, Index};
use warden_server_manager::read_source;
use warden_workspace::{Ecosystem, Edits};

use crate::baseline::judge_key;
use crate::stages::plan::plan;
use crate::{Assignment, Cause, Check, Due, Error, Question, Stride};

/// The files of this many units are judged at most, which bounds the judges' memory.
const MAX_UNITS: usize = 12;
const MAX_FILES: usize = 20_000;
/// A check that comes meanwhile has to wait for the index.
const SEARCH_TIME: Duration = Duration::from_millis(400);

impl Check<'_> {
    /// The files that an edit of this one is most likely to break: it and its direct users, with
    /// one of each unit before a second of any, since loading a unit takes the longest.
    pub async fn near(&self, file: &Path) -> Result<Vec<PathBuf>, Error> {
        let inventory = self.repository.inventory();
        let units = inventory.units();
        let group = self
            .panel
            .group_of(file)
            .filter(|_| inventory.owns(file) && units.compiling(file).is_none());
        let (Some(group), Ok(text)) = (group, read_source(file)) else { return Ok(Vec::new()) };
        let removal = Change { path: file.to_owned(), old: Some(text), new: None };
        let users = self.repository.search(&group, |index| users(index, removal)).await?;
        let ecosystem =
            if group.family() == Family::Python { Ecosystem::Python } else { Ecosystem::Npm };
        let (mut counts, mut ranked) = (HashMap::new(), Vec::new());
        for user in users.into_iter().filter(|path| inventory.owns(path)) {
            let unit = units.holding(&user, ecosystem).map(|unit| &unit.root);
            if counts.len() < MAX_UNITS || counts.contains_key(&unit) {
                ranked.push((
                    *counts.entry(unit).and_modify(|count| *count += 1).or_insert(0_usize),
                    user,
                ));
            }
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        let users = ranked.into_iter().map(|(_, path)| path).take(MAX_FILES);
        Ok([file.to_owned()].into_iter().chain(users).collect())
    }

    /// Gives those of the files that have no baseline yet to their judges, as far as these take
    /// them with this stride. It says whether any judge answered.
    pub async fn study(&self, files: &[PathBuf], stride: Stride) -> bool {
        let inventory = self.repository.inventory();
        let due: Vec<_> =
            files.iter().map(|path| Due::new(path.clone(), Cause::Reached, 1)).collect();
        let mut servers = plan(self.panel, &due, &inventory.units()).servers;
        let Some(state) = self.baseline.if_free() else { return false };
        servers.retain_mut(|Assignment { judge, due }| {
            let (id, units) = judge.seat();
            for key in units.iter().map(|unit| judge_key(id, unit)) {
                due.retain(|due| !state.memory.ledger.knows(&key, &due.path));
            }
            judge.stride() == stride && !due.is_empty()
        });
        let (meanwhile, mut interruptions) =
            (inventory.watch().subscribe(), self.baseline.interruptions());
        drop(state);
        let (edits, deadline) = (&Edits::new(), self.deadline);
        let part = async {
            let mut opinions = Vec::new();
            for Assignment { judge, due } in &servers {
                opinions.extend(judge.judge_ahead(Question { due, edits, deadline }).await);
            }
            if opinions.is_empty() {
                return false;
            }
            let is_current = inventory.refresh(deadline).await.is_ok();
            if is_current && !meanwhile.take().iter().any(|change| self.is_source(&change.path)) {
                self.remember(opinions).await;
            }
            true
        };
        tokio::select! {
            has_answered = part => has_answered,
            _ = interruptions.changed() => false,
        }
    }
}

/// The direct users of a file, which are those that its removal would break. Where there are too
/// many to parse in time, the rest is guessed.
fn users(index: &mut Index, removal: Change) -> Vec<PathBuf> {
    let deadline = Instant::now() + SEARCH_TIME;
    let found = index.nearest_dependents(std::slice::from_ref(&removal), deadline).files;
    let mut users: Vec<_> = found.into_iter().filter(|it| it.ring == 1).map(|it| it.path).collect();
    if Instant::now() >= deadline {
        let mut guessed = index.likely_importers(&removal.path, deadline + SEARCH_TIME);
        let known: HashSet<_> = users.iter().chain([&removal.path]).collect();
        guessed.retain(|path| !known.contains(path));
        users.append(&mut guessed);
    }
    users
}
