//! What a session keeps in one checkout: the two trees, and what its model has been told.

mod claims;
mod folder;
mod memory;
mod past;
mod state;
mod turn;
mod upgrade;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub(crate) use claims::Author;
use folder::Place;
pub(crate) use past::Had;
pub(crate) use state::State;
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard, watch};
use tokio::time::{Instant, timeout, timeout_at};
use warden_catalog::Catalog;

use crate::{Error, Repository, lock};

/// Taking a baseline waits this long for it, and it then goes on in the background.
const OPENING_WAIT: Duration = Duration::from_secs(2);
const BUILD_LIMIT: Duration = Duration::from_secs(120);
/// Past this many things said once, everything is said again.
const MAX_TOLD: usize = 2_000;

/// A session's baseline in one checkout, made on first need.
#[derive(Debug)]
pub struct Baseline {
    state: Arc<Mutex<Option<State>>>,
    place: Place,
    /// When a command began that the state has not heard of yet.
    command_began: std::sync::Mutex<Option<SystemTime>>,
    /// Ends the last word that is being had ahead.
    pub(crate) interruptions: watch::Sender<()>,
}

impl Baseline {
    /// With an id it is kept in the `state` folder, and continues what was kept under that id. A
    /// subagent has a `parent`, which answers for its changes too.
    pub fn new(state: &Path, checkout: &Path, id: Option<&str>, parent: Option<&str>) -> Self {
        let place = Place::new(state, checkout, id, parent);
        let (state, command_began, interruptions) = Default::default();
        Self { state, place, command_began, interruptions }
    }

    /// The baseline of no session: the commit at which the checkout left a revision.
    pub fn since(state: &Path, checkout: &Path, revision: &str) -> Self {
        let mut baseline = Self::new(state, checkout, None, None);
        baseline.place.since = Some(revision.to_owned());
        baseline
    }

    /// Notes that a command is about to run, without a look at the checkout. A change that another
    /// session has claimed before now cannot be its work.
    pub fn begin_command(&self) {
        *lock(&self.command_began) = Some(SystemTime::now());
    }

    /// Notes what the files hold now, unless that has been done. A failure here is met again, and
    /// reported, by the first check. It `is_late` where the session has changed files already.
    pub async fn take(&self, repository: &Repository, catalog: &Catalog, is_late: bool) {
        let slot = Arc::clone(&self.state).try_lock_owned().ok().filter(|slot| slot.is_none());
        let Some(mut empty) = slot else { return };
        let (place, catalog) = (self.place.clone(), catalog.clone());
        let (inventory, repository) = (Arc::clone(repository.inventory()), repository.clone());
        let build = tokio::spawn(async move {
            let deadline = Instant::now() + BUILD_LIMIT;
            *empty = State::build(place, &repository, &catalog, deadline).await.ok();
            if let Some(state) = empty.as_mut() {
                let is_source = |path: &Path| catalog.is_source(path);
                state.memory.has_hole |= std::mem::take(&mut state.is_fresh)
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
            && let Some(mut state) = self.if_open(deadline).await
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
        self.if_open(deadline).await.map(|state| state.memory.errors.standing()).unwrap_or_default()
    }

    /// The other checkouts in which the session has worked, after adding `new`. They are kept here
    /// so that a later process looks at them too.
    pub async fn other_checkouts(&self, new: Option<&Path>, deadline: Instant) -> Vec<PathBuf> {
        let Some(mut state) = self.if_open(deadline).await else { return Vec::new() };
        state.memory.checkouts.retain(|checkout| checkout.is_dir());
        if new.is_some_and(|new| state.memory.checkouts.insert(new.to_owned())) {
            state.save();
        }
        state.memory.checkouts.iter().cloned().collect()
    }

    /// The state, unless there is none yet.
    pub(crate) async fn if_open(&self, deadline: Instant) -> Option<MappedMutexGuard<'_, State>> {
        MutexGuard::try_map(timeout_at(deadline, self.state.lock()).await.ok()?, Option::as_mut)
            .ok()
    }

    /// The state. It is held only while changes are sorted or a report is made, never for a judge.
    pub(crate) async fn acquire(
        &self,
        repository: &Repository,
        catalog: &Catalog,
        deadline: Instant,
    ) -> Result<MappedMutexGuard<'_, State>, Error> {
        let mut slot = timeout_at(deadline, self.state.lock()).await.map_err(|_| Error::Busy)?;
        if slot.is_none() {
            *slot = Some(State::build(self.place.clone(), repository, catalog, deadline).await?);
        }
        let lost = |_| Error::Internal("the baseline vanished".to_owned());
        let mut state = MutexGuard::try_map(slot, Option::as_mut).map_err(lost)?;
        if let Some(began) = lock(&self.command_began).take() {
            state.claims.ensure(&[], Some(began));
        }
        Ok(state)
    }
}
