//! The work that nobody waits for: the far files of a change, and the likely ones of the next.
//!
//! Both go in short parts, without the session's lock. A check that has work of its own ends the
//! running part, whose findings would be about older text.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use warden_scope::Change;
use warden_server_manager::{Certainty, read_source};
use warden_workspace::{Ecosystem, Edits};

use crate::baseline::MAX_TRIES;
use crate::prepare::lacks_baseline;
use crate::stages::attribution::attribute;
use crate::stages::plan::plan;
use crate::stages::reach::search_far;
use crate::{Cause, Check, Due, Error, Gap, Question, Report, Stride};

/// Warming ahead loads this many files and units at most, which bounds the server's memory.
const MAX_AHEAD: usize = 80;
const MAX_UNITS_AHEAD: usize = 12;
/// A check that comes meanwhile has to wait for the index.
const SEARCH_AHEAD: Duration = Duration::from_millis(400);

/// How a sweep stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Swept {
    /// Whether it has nothing to do until the next check.
    pub is_over: bool,
    /// Whether it has found errors, which the next check will report.
    pub has_errors: bool,
}

impl Check<'_> {
    /// Judges the next part of what checks have left: up to `limit` files for each server.
    pub async fn sweep(&self, limit: usize) -> Result<Swept, Error> {
        let _part = self.baseline.part.lock().await;
        let mut state = self.baseline.acquire(self.repository, self.catalog, self.deadline).await?;
        let searches = state.agenda.far_searches();
        if !searches.is_empty() {
            drop(state);
            let found = search_far(self, searches).await?;
            state = self.baseline.acquire(self.repository, self.catalog, self.deadline).await?;
            state.add_far(found, self.repository.inventory());
            state.move_on(&Default::default(), &Default::default(), Vec::new());
        }
        let mut work =
            state.work(|causes| causes.iter().any(|it| state.memory.tries(it) < MAX_TRIES));
        let mut swept = Swept {
            is_over: work.due.is_empty() || state.outbox.is_full(),
            has_errors: state.outbox.has_errors(),
        };
        if swept.is_over {
            return Ok(swept);
        }
        let meanwhile = self.repository.inventory().watch().subscribe();
        let (edits, _) = self.own_edits(&mut state, &[]).await;
        let (ledger, mut interruptions) =
            (state.memory.ledger.clone(), self.baseline.interruptions());
        drop(state);

        let part = async {
            let heard = self.hear(&mut work, &edits, &ledger, Some(limit)).await;
            (heard, self.baseline.acquire(self.repository, self.catalog, self.deadline).await)
        };
        let (heard, state) = tokio::select! {
            outcome = part => outcome,
            _ = interruptions.changed() => return Ok(swept),
        };
        let mut state = state?;
        let changed: Vec<_> = meanwhile.take().into_iter().map(|change| change.path).collect();
        if interruptions.has_changed().unwrap_or(true) || self.disturbs(&changed, &heard.findings) {
            return Ok(swept);
        }
        let (evidence, attribution) =
            (heard.evidence(&edits, &work), attribute(&heard.findings, &ledger, None));
        let (mut report, mut progress) = (evidence.report(&attribution), evidence.progress());
        report.extent.files = progress.done.len();
        // A judge that did not finish is asked again, and only the last failure is news.
        let failures = match report.extent.left {
            0 => Vec::new(),
            _ => std::mem::take(&mut report.gaps),
        };
        if report.gaps.is_empty() && report.uncovered.is_empty() {
            report.certainty = if report.certainty == Certainty::Settled {
                Certainty::Settled
            } else {
                Certainty::Final
            };
        }
        let updates = state.outbox.hold(attribution, report, &mut progress.done);
        if state.move_on(&work, &progress, updates) {
            let mut given_up = Report::new(Certainty::Incomplete);
            given_up.gaps.extend(failures.into_iter().chain([Gap::GivenUp]));
            state.outbox.hold(Default::default(), given_up, &mut Default::default());
        }
        swept.has_errors = state.outbox.has_errors();
        Ok(swept)
    }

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
        let removal = [Change { path: file.to_owned(), old: Some(text), new: None }];
        let search = move |index: &mut warden_scope::Index| {
            index.nearest_dependents(&removal, Instant::now() + SEARCH_AHEAD)
        };
        let users = self.repository.search(&group, search).await?.files;
        let ecosystem = if group.family() == warden_scope::Family::Python {
            Ecosystem::Python
        } else {
            Ecosystem::Npm
        };
        let (mut counts, mut ranked) = (HashMap::new(), Vec::new());
        for user in users.into_iter().filter(|it| it.ring == 1 && inventory.owns(&it.path)) {
            let unit = units.holding(&user.path, ecosystem).map(|unit| &unit.root);
            if counts.len() < MAX_UNITS_AHEAD || counts.contains_key(&unit) {
                ranked.push((
                    *counts.entry(unit).and_modify(|count| *count += 1).or_insert(0_usize),
                    user.path,
                ));
            }
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        let users = ranked.into_iter().map(|(_, path)| path).take(MAX_AHEAD);
        Ok([file.to_owned()].into_iter().chain(users).collect())
    }

    /// Has their servers judge some files ahead of an edit. That loads them, and what they show is
    /// the baseline that would otherwise take a second pass after the edit.
    pub async fn study(&self, files: &[PathBuf]) {
        let due: Vec<_> =
            files.iter().map(|path| Due::new(path.clone(), Cause::Reached, 1)).collect();
        let mut servers = plan(self.panel, &due, &self.repository.inventory().units()).servers;
        let Some(state) = self.baseline.if_free() else { return };
        servers.retain(|it| {
            it.judge.stride() == Stride::Files && lacks_baseline(it, &state.memory.ledger)
        });
        let (meanwhile, mut interruptions) =
            (self.repository.inventory().watch().subscribe(), self.baseline.interruptions());
        drop(state);
        let (edits, deadline) = (&Edits::new(), self.deadline);
        let part = async {
            let mut opinions = Vec::new();
            for assignment in &servers {
                opinions.push(
                    assignment
                        .judge
                        .judge(Question { due: &assignment.due, edits, deadline })
                        .await,
                );
            }
            let is_current = self.repository.inventory().refresh(deadline).await.is_ok();
            let changed: BTreeSet<_> =
                meanwhile.take().into_iter().map(|change| change.path).collect();
            if is_current && !changed.iter().any(|path| self.is_source(path)) {
                self.remember(opinions).await;
            }
        };
        tokio::select! {
            () = part => {}
            _ = interruptions.changed() => {}
        }
    }
}
