//! What a session knew of one checkout at its last check: the files' text, and their errors.

mod agenda;
mod folder;
mod ledger;
mod memory;
mod outbox;
mod state;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use agenda::{Agenda, Batch, Progress, Work};
use folder::Place;
pub use ledger::Renamed;
pub(crate) use ledger::{Ledger, Mark, Marks, Origin, Update, judge_key, kind_of};
pub(crate) use memory::{MAX_TRIES, Memory};
pub(crate) use outbox::{Delivery, Outbox};
pub(crate) use state::State;
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard, watch};
use tokio::time::{Instant, timeout, timeout_at};
use warden_catalog::Catalog;

use crate::claims::Author;
use crate::{Error, Repository, lock};

/// Taking a baseline waits this long for it, and it then goes on in the background.
const OPENING_WAIT: Duration = Duration::from_secs(2);
const BUILD_LIMIT: Duration = Duration::from_secs(120);
/// Past this many things said once, everything is said again.
const MAX_TOLD: usize = 2_000;
const MAX_PENDING: usize = 2_000;

/// A session's baseline in one checkout, made on first need. One check has it at a time.
#[derive(Debug)]
pub struct Baseline {
    state: Arc<Mutex<Option<State>>>,
    place: Place,
    /// Written files whose check has not come to any end, not even an incomplete one.
    pending: std::sync::Mutex<BTreeSet<PathBuf>>,
    author: Author,
    tool_call_began: std::sync::Mutex<Option<std::time::Instant>>,
    /// Held while a part of a sweep runs.
    pub(crate) part: Mutex<()>,
    interruptions: watch::Sender<()>,
}

impl Baseline {
    /// With an id it is kept in the `state` folder, and continues what was kept under that id.
    pub fn new(state: &Path, checkout: &Path, id: Option<&str>) -> Self {
        let place = Place::new(state, checkout, id);
        let session = id.map_or_else(|| RandomState::new().hash_one(checkout), Author::number_of);
        let author = Author { session, parent: None };
        let (state, pending, tool_call_began, part, interruptions) = Default::default();
        Self { state, place, pending, author, tool_call_began, part, interruptions }
    }

    /// For a subagent: its edits count as its own, and as those of the session with this id.
    #[must_use]
    pub fn with_parent(mut self, id: Option<&str>) -> Self {
        self.author.parent = id.map(Author::number_of);
        self
    }

    /// The baseline of no session: the commit at which the checkout left a revision.
    pub fn since(state: &Path, checkout: &Path, revision: &str) -> Self {
        let mut baseline = Self::new(state, checkout, None);
        baseline.place.since = Some(revision.to_owned());
        baseline
    }

    /// Notes that one of the session's tools is about to run. A change that another session has
    /// noticed before now cannot be its work.
    pub fn begin_tool_call(&self) {
        *lock(&self.tool_call_began) = Some(std::time::Instant::now());
    }

    /// Whether checks have left files for a sweep, or may have.
    pub fn has_work_left(&self) -> bool {
        self.state
            .try_lock()
            .ok()
            .is_none_or(|state| state.as_ref().is_some_and(|it| !it.agenda.is_empty()))
    }

    pub(crate) fn tool_call_began(&self) -> Option<std::time::Instant> {
        *lock(&self.tool_call_began)
    }

    pub(crate) fn is_of_revision(&self) -> bool {
        self.place.since.is_some()
    }

    pub(crate) fn author(&self) -> Author {
        self.author
    }

    /// Ends the part that runs in the background, and discards what it has found.
    pub(crate) fn interrupt_background(&self) {
        self.interruptions.send_replace(());
    }

    pub(crate) fn interruptions(&self) -> watch::Receiver<()> {
        self.interruptions.subscribe()
    }

    /// Notes what the files hold now, unless that has been done. A failure here is met again, and
    /// reported, by the first check. It `is_late` where the session has changed files already.
    pub async fn take(&self, repository: &Repository, catalog: &Catalog, is_late: bool) {
        let slot = Arc::clone(&self.state).try_lock_owned().ok().filter(|slot| slot.is_none());
        let Some(mut empty) = slot else { return };
        let (place, catalog) = (self.place.clone(), catalog.clone());
        let inventory = Arc::clone(repository.inventory());
        let build = tokio::spawn(async move {
            let deadline = Instant::now() + BUILD_LIMIT;
            *empty = State::build(place, Arc::clone(&inventory), &catalog, deadline).await.ok();
            if let Some(state) = empty.as_mut() {
                let is_source = |path: &Path| catalog.is_source(path);
                state.memory.has_hole |= std::mem::take(&mut state.fresh)
                    && is_late
                    && !inventory.files(is_source).is_empty()
                    && !inventory.is_committed(is_source, deadline).await;
            }
        });
        let _ = timeout(OPENING_WAIT, build).await;
    }

    /// Forgets it, on disk too.
    pub async fn delete(&self) {
        if let Ok(mut state) = timeout(BUILD_LIMIT, self.state.lock()).await {
            *state = None;
        }
        self.place.remove();
    }

    /// Keeps the items whose topic comes up for the first time in the session. All are kept where
    /// the baseline cannot be had by the deadline.
    pub async fn keep_news<T>(
        &self,
        items: &mut Vec<T>,
        topic: impl Fn(&T) -> String,
        deadline: Instant,
    ) {
        if !items.is_empty()
            && let Ok(mut slot) = timeout_at(deadline, self.state.lock()).await
            && let Some(state) = slot.as_mut()
        {
            let told = &mut state.memory.told;
            items.retain(|item| {
                let topic = topic(item);
                !told.contains(&topic) && (told.len() >= MAX_TOLD || told.insert(topic))
            });
            if !items.is_empty() {
                state.save();
            }
        }
    }

    /// By file, how many of the session's errors stood at the last check.
    pub async fn standing(&self, deadline: Instant) -> BTreeMap<PathBuf, usize> {
        let slot = timeout_at(deadline, self.state.lock()).await.ok();
        let ledger = slot.as_ref().and_then(|slot| slot.as_ref()).map(|it| &it.memory.ledger);
        ledger.map(|it| it.count(|origin| origin == Origin::Ours)).unwrap_or_default()
    }

    /// Keeps [`Report::reminders`](crate::Report::reminders) empty until the next change.
    pub async fn note_reminder(&self, deadline: Instant) {
        if let Ok(mut slot) = timeout_at(deadline, self.state.lock()).await
            && let Some(state) = slot.as_mut()
            && !std::mem::replace(&mut state.memory.was_reminded, true)
        {
            state.save();
        }
    }

    /// The other checkouts in which the session has worked, after adding `new`. They are kept here
    /// so that a later process looks at them too.
    pub async fn other_checkouts(&self, new: Option<&Path>, deadline: Instant) -> Vec<PathBuf> {
        let mut slot = timeout_at(deadline, self.state.lock()).await.ok();
        let Some(state) = slot.as_mut().and_then(|slot| slot.as_mut()) else { return Vec::new() };
        state.memory.checkouts.retain(|checkout| checkout.is_dir());
        if new.is_some_and(|new| state.memory.checkouts.insert(new.to_owned())) {
            state.save();
        }
        state.memory.checkouts.iter().cloned().collect()
    }

    pub(crate) fn expect(&self, written: &[PathBuf]) {
        let mut pending = lock(&self.pending);
        let room = MAX_PENDING.saturating_sub(pending.len());
        pending.extend(written.iter().take(room).cloned());
    }

    pub(crate) fn take_expected(&self) -> BTreeSet<PathBuf> {
        std::mem::take(&mut *lock(&self.pending))
    }

    /// The state as it is, unless there is none yet or a check has it.
    pub(crate) fn if_free(&self) -> Option<MappedMutexGuard<'_, State>> {
        MutexGuard::try_map(self.state.try_lock().ok()?, Option::as_mut).ok()
    }

    /// The state, with every change up to now noted.
    pub(crate) async fn acquire(
        &self,
        repository: &Repository,
        catalog: &Catalog,
        deadline: Instant,
    ) -> Result<MappedMutexGuard<'_, State>, Error> {
        let mut slot = timeout_at(deadline, self.state.lock()).await.map_err(|_| Error::Busy)?;
        match slot.as_mut() {
            Some(state) => state.fresh = false,
            None => {
                let inventory = Arc::clone(repository.inventory());
                *slot = Some(State::build(self.place.clone(), inventory, catalog, deadline).await?);
            }
        }
        let lost = |_| Error::Internal("the baseline vanished".to_owned());
        let mut state = MutexGuard::try_map(slot, Option::as_mut).map_err(lost)?;
        state.catch_up(catalog, deadline).await?;
        Ok(state)
    }
}
