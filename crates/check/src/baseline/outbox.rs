//! What a sweep has found, and the session has not been told yet.
//!
//! A file with new errors stays on the agenda, and out of the ledger, until they are told. So if
//! the process ends first, or an edit reaches that file again, it is simply judged once more.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use warden_server_manager::Certainty;

use super::{Update, Work};
use crate::stages::attribution::Attribution;
use crate::{Gap, Problem, Report};

/// With this many errors waiting, the sweep pauses until they are told.
const MAX_ERRORS: usize = 50_000;
const MAX_GAPS: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Outbox {
    files: BTreeMap<PathBuf, Held>,
    /// All else that the sweep has to say.
    rest: Option<Report>,
    /// The changes that it gave up on, and why.
    given_up: Option<(Vec<PathBuf>, Vec<Gap>)>,
}

#[derive(Debug, Default)]
struct Held {
    introduced: Vec<Problem>,
    unattributed: Vec<Problem>,
    updates: Vec<Update>,
    /// Whether every judge has finished with the file.
    done: bool,
}

/// What is handed over when the outbox is emptied.
#[derive(Default)]
pub(crate) struct Delivery {
    pub(crate) attribution: Attribution,
    pub(crate) done: FxHashSet<PathBuf>,
    pub(crate) rest: Option<Report>,
}

impl Outbox {
    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty() && self.rest.is_none() && self.given_up.is_none()
    }

    pub(crate) fn has_errors(&self) -> bool {
        !self.files.is_empty()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.files.values().map(|it| it.introduced.len() + it.unattributed.len()).sum::<usize>()
            >= MAX_ERRORS
    }

    /// Whether a file is judged, and on the agenda only until its errors are told.
    pub(crate) fn has_finished(&self, path: &Path) -> bool {
        self.files.get(path).is_some_and(|held| held.done)
    }

    pub(crate) fn forget(&mut self, path: &Path) {
        self.files.remove(path);
    }

    /// Takes the files with new errors out of `done`, and returns the updates of the others.
    pub(crate) fn hold(
        &mut self,
        found: Attribution,
        mut rest: Report,
        done: &mut FxHashSet<PathBuf>,
    ) -> Vec<Update> {
        let Attribution { introduced, unattributed, updates, .. } = found;
        let judged = |path: &PathBuf| updates.iter().any(|it| it.path() == Some(path));
        let is_whole_run = rest.extent.left == 0;
        // An error in a file that its judge did not finish with will be found again.
        for (path, error) in introduced.into_iter().filter(|(path, _)| is_whole_run || judged(path))
        {
            let known = &mut self.files.entry(path).or_default().introduced;
            known.extend((!known.contains(&error)).then_some(error));
        }
        for (path, error) in
            unattributed.into_iter().filter(|(path, _)| is_whole_run || judged(path))
        {
            let known = &mut self.files.entry(path).or_default().unattributed;
            known.extend((!known.contains(&error)).then_some(error));
        }
        for (path, held) in &mut self.files {
            held.done |= done.remove(path);
        }
        let (mut free, is_holding) = (Vec::new(), self.has_errors());
        for update in updates {
            match update.path().map(|path| self.files.get_mut(path)) {
                Some(Some(held)) => held.updates.push(update),
                // In a whole record, a file that is held back would count as clean.
                None if is_holding => {}
                _ => free.push(update),
            }
        }
        (rest.introduced, rest.unattributed, rest.reminders) = Default::default();
        (rest.extent.changed, rest.extent.left, rest.extent.other_changes) = (0, 0, 0);
        let mut all = self.rest.take().unwrap_or_else(|| Report::new(Certainty::Final));
        all.add_later(rest);
        all.gaps.truncate(MAX_GAPS);
        all.skipped.truncate(MAX_GAPS);
        all.warnings.truncate(MAX_ERRORS);
        self.rest = Some(all);
        free
    }

    pub(crate) fn give_up(&mut self, work: &Work, failures: Vec<Gap>) {
        let (causes, gaps) = self.given_up.get_or_insert_default();
        causes.extend(work.causes().cloned());
        gaps.extend(failures);
        gaps.truncate(MAX_GAPS);
    }

    /// Empties it. Files that the same judges have just judged again are left out, and so is a
    /// failure of changes that `work` has just tried again.
    pub(crate) fn deliver(&mut self, work: &Work, newer: &[Update]) -> Delivery {
        let tried: FxHashSet<_> = work.causes().collect();
        let given_up = self.given_up.take();
        if let Some((_, gaps)) = given_up.filter(|it| !it.0.iter().all(|path| tried.contains(path)))
        {
            let rest = self.rest.get_or_insert_with(|| Report::new(Certainty::Final));
            rest.certainty = Certainty::Incomplete;
            rest.gaps.extend(gaps.into_iter().chain([Gap::GivenUp]));
        }
        let newer: FxHashSet<_> = newer.iter().map(|it| (it.key(), it.path())).collect();
        let is_outdated = |it: &Update| {
            newer.contains(&(it.key(), it.path())) || newer.contains(&(it.key(), None))
        };
        let mut delivery = Delivery { rest: self.rest.take(), ..Delivery::default() };
        for (path, held) in std::mem::take(&mut self.files) {
            if held.updates.is_empty() || !held.updates.iter().all(is_outdated) {
                let with_path = |error| (path.clone(), error);
                delivery.attribution.introduced.extend(held.introduced.into_iter().map(with_path));
                delivery
                    .attribution
                    .unattributed
                    .extend(held.unattributed.into_iter().map(with_path));
                delivery.attribution.updates.extend(held.updates);
            }
            delivery.done.extend(held.done.then_some(path));
        }
        delivery
    }
}
