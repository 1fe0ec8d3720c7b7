//! A baseline that has been taken, or taken over from an earlier process.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use tokio::time::Instant;
use warden_catalog::Catalog;
use warden_scope::{Family, Reach};
use warden_workspace::{Edit, Edits, History, Installed, Inventory, is_lock_file};

use super::folder::{Held, Opened, Place};
use super::{Agenda, Batch, MAX_TRIES, Memory, Outbox, Progress, Update, Work};
use crate::stages::reach::FarSearch;
use crate::{Error, Group, blocking};

#[derive(Debug)]
pub(crate) struct State {
    pub(crate) history: History,
    pub(crate) memory: Memory,
    pub(crate) agenda: Agenda,
    pub(crate) outbox: Outbox,
    /// How many changes of others it has taken in since the last report.
    pub(crate) foreign: usize,
    /// Whether a report has said that the files on the agenda are being judged.
    pub(crate) announced: bool,
    pub(crate) installed: Installed,
    /// Whether `installed` may be younger than the changes, as it is after a restart.
    pub(crate) listed_late: bool,
    /// The snapshot was made just now, for this very call.
    pub(crate) fresh: bool,
    /// Why the last save failed, if it did. The process goes on with what it has in memory.
    pub(crate) unsaved: Option<String>,
    held: Option<Held>,
}

impl State {
    pub(super) async fn build(
        place: Place,
        inventory: Arc<Inventory>,
        catalog: &Catalog,
        deadline: Instant,
    ) -> Result<Self, Error> {
        let since = place.since.clone();
        let Opened { snapshot, memory, held } = blocking(move || place.open()).await??;
        let (follows, files) =
            (|path: &Path, ignored| follows(catalog, path, ignored), inventory.clone());
        let (_, reflog) = inventory.moved_by_git(None, deadline).await;
        let history = match (&since, &memory) {
            (Some(revision), _) => {
                History::since(files, snapshot, revision, &follows, deadline).await?
            }
            (None, None) => History::begin(files, snapshot, &follows, deadline).await?,
            (None, Some(_)) => History::resume(files, snapshot, &follows, deadline).await?,
        };
        let (installed, _) =
            blocking(move || Installed::default().refreshed(&inventory, true)).await?;
        let fresh = memory.is_none() && since.is_none();
        let (mut memory, listed_late) =
            (memory.unwrap_or_default(), !fresh && history.has_suspects());
        memory.reflog = memory.reflog.or(reflog);
        memory.begun |= since.is_some();
        let (agenda, outbox, foreign, announced) = Default::default();
        let mut state = Self {
            history,
            memory,
            agenda,
            outbox,
            foreign,
            announced,
            installed,
            listed_late,
            fresh,
            unsaved: None,
            held,
        };
        // A new snapshot that is not kept would be taken again after the next edit.
        if fresh {
            state.write()?;
        }
        Ok(state)
    }

    /// Notes the changes up to now, and returns their paths.
    pub(crate) async fn catch_up(
        &mut self,
        catalog: &Catalog,
        deadline: Instant,
    ) -> Result<Vec<PathBuf>, Error> {
        let follows = |path: &Path, ignored| follows(catalog, path, ignored);
        let paths = self.history.catch_up(&follows, deadline).await?;
        paths.iter().for_each(|path| self.memory.forget_tries(path));
        Ok(paths)
    }

    /// The files that a judge has yet to see, of the changes that `wanted` accepts.
    pub(crate) fn work(&self, wanted: impl Fn(&BTreeSet<PathBuf>) -> bool) -> Work {
        let mut work = self.agenda.work(wanted);
        work.due.retain(|due| !self.outbox.has_finished(&due.path));
        work
    }

    /// How many files a sweep has yet to judge.
    pub(crate) fn left_to_sweep(&self) -> usize {
        self.agenda.count(
            |causes| causes.iter().any(|it| self.memory.tries(it) < MAX_TRIES),
            |path| !self.outbox.has_finished(path),
        )
    }

    /// Notes the edits that the judges of this work may have read, though it was not about them.
    pub(crate) fn note_unfollowed(&mut self, edits: &Edits, work: &Work) {
        let followed = self.agenda.followed();
        let mut others = edits
            .iter()
            .filter(|(path, it)| !it.ignored && !followed.contains_key(*path))
            .peekable();
        let due = work.due.iter().take(others.peek().map_or(0, |_| usize::MAX));
        let families: FxHashSet<_> = due.filter_map(|due| Family::of_name(&due.path)).collect();
        others
            .filter(|(path, _)| Family::of_name(path).is_some_and(|it| families.contains(&it)))
            .for_each(|(path, edit)| self.memory.rely_on(path, edit));
    }

    /// Makes an edit's new text the snapshot's.
    pub(crate) fn advance(&mut self, path: &Path, edit: &Edit) {
        self.history.advance(path, edit);
        self.memory.relied_on.remove(&*path.to_string_lossy());
    }

    /// Puts the further rings on the agenda. A search that ran out of time stays there.
    pub(crate) fn add_far(&mut self, found: Vec<(Arc<FarSearch>, Reach)>, inventory: &Inventory) {
        for (search, reach) in found.into_iter().filter(|(_, reach)| reach.complete) {
            let mut batch = Batch::default();
            batch.add_reach(reach, inventory);
            batch.due.retain(|due| !search.near.contains(&due.path));
            batch.due.iter().for_each(|due| self.outbox.forget(&due.path));
            self.agenda.add_far(&search, batch.due);
        }
    }

    /// Moves the baseline on as far as the judges came, and says whether a change has now been
    /// tried for the last time. It never waits: a call that was dropped midway would lose errors
    /// that the baseline counts as shown.
    pub(crate) fn move_on(
        &mut self,
        work: &Work,
        progress: &Progress,
        updates: Vec<Update>,
    ) -> bool {
        updates.into_iter().for_each(|update| self.memory.ledger.apply(update));
        for (path, edit) in self.agenda.strike(progress) {
            self.advance(&path, &edit);
            self.memory.forget_tries(&path);
        }
        self.announced &= !self.agenda.is_empty();
        let has_moved =
            |path| progress.done.contains(path) || progress.finished_by.contains_key(path);
        let done: Vec<_> = work.due.iter().filter(|due| has_moved(&due.path)).cloned().collect();
        let (progressed, mut given_up) = (work.causes_of(&done), false);
        for cause in work.causes().collect::<FxHashSet<_>>() {
            if self.agenda.is_open(cause) {
                self.memory.note_try(cause, progressed.contains(cause));
                given_up |= self.memory.tries(cause) == MAX_TRIES;
            }
        }
        self.save();
        given_up
    }

    pub(crate) fn save(&mut self) {
        self.unsaved = self.write().err().map(|error| error.to_string());
    }

    fn write(&mut self) -> std::io::Result<()> {
        let errors = || self.held.as_ref().map_or(Ok(()), |held| held.save(&self.memory));
        // The errors go first: should the texts not follow, a change is merely checked again. For a
        // new snapshot it is the other way round, as the errors file says that it is whole.
        match self.fresh {
            false => errors().and_then(|()| self.history.flush()),
            true => self.history.flush().and_then(|()| errors()),
        }
    }
}

/// The project's sources and settings, and of the ignored files those that a source can import.
fn follows(catalog: &Catalog, path: &Path, ignored: bool) -> bool {
    let is_code = Family::of_name(path).is_some();
    if ignored {
        return is_code || path.extension().is_some_and(|it| it == "json");
    }
    is_code
        || catalog.is_source(path)
        || catalog.is_project_file(path)
        || is_lock_file(path)
        || (path.extension().is_none() && Group::family_by_head(path).is_some())
}
