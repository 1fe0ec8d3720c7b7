//! The open sessions of one process, kept between requests.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use warden_agent_tool::{Error, Session, SessionOptions, Warden};
use warden_catalog::workspace_of;

use crate::request::{Caller, Lifetime};
use crate::trail::parent_of;

/// Past this many, the least recently used ones are closed. Their baselines stay on disk.
const MAX_SESSIONS: usize = 64;
/// One session is kept open for this many pairs of working directory and environment.
const MAX_CALLERS: usize = 4;

/// By id and workspace, as baselines are.
type Table = HashMap<(String, PathBuf), (Arc<Slot>, Instant)>;

type Variables = Vec<(OsString, OsString)>;

#[derive(Default)]
pub(crate) struct Sessions(Mutex<Table>);

/// One session's place. It stays in the table for as long as anyone else holds it.
#[derive(Default)]
pub(crate) struct Slot {
    /// The one that was used last comes last. They share their baseline and their servers.
    open: tokio::sync::Mutex<Vec<Open>>,
    hook_environment: Mutex<Option<Variables>>,
    warmed: AtomicBool,
}

struct Open {
    session: Arc<Session>,
    cwd: PathBuf,
    environment: Variables,
    umask: u32,
}

impl Sessions {
    pub(crate) fn slot(&self, caller: &Caller) -> Arc<Slot> {
        let key = key(caller);
        let mut table = self.table();
        let (slot, used) = table.entry(key).or_insert_with(|| (Arc::default(), Instant::now()));
        *used = Instant::now();
        let slot = Arc::clone(slot);
        if table.len() > MAX_SESSIONS {
            let unheld = table.iter().filter(|(_, (slot, _))| Arc::strong_count(slot) == 1);
            let oldest = unheld.min_by_key(|(_, (_, used))| *used).map(|(key, _)| key.clone());
            oldest.and_then(|key| table.remove(&key));
        }
        slot
    }

    /// Takes a session out of the table. It closes when its last call ends.
    pub(crate) fn close(&self, caller: &Caller) {
        let key = key(caller);
        self.table().remove(&key);
    }

    /// The workspaces in which a session is open.
    pub(crate) fn workspaces_of(&self, id: &str) -> Vec<PathBuf> {
        self.table().keys().filter(|(its, _)| its == id).map(|(_, it)| it.clone()).collect()
    }

    /// Ends the work of a session and its subagents, in every workspace.
    pub(crate) async fn close_everywhere(&self, id: &str) {
        let is_over = |other: &str| other == id || parent_of(other) == Some(id);
        let slots: Vec<_> = self.table().extract_if(|(other, _), _| is_over(other)).collect();
        for (_, (slot, _)) in slots {
            slot.open.lock().await.iter().for_each(|open| open.session.abort());
        }
    }

    pub(crate) fn close_idle(&self, idle: Duration) {
        self.table().retain(|_, (slot, used)| Arc::strong_count(slot) > 1 || used.elapsed() < idle);
    }

    /// Closes those whose workspace is gone. Should it come back, they go on from their baselines.
    pub(crate) fn close_orphans(&self) {
        let mut orphans = Vec::from_iter(self.table().keys().cloned());
        orphans.retain(|(_, workspace)| matches!(workspace.try_exists(), Ok(false)));
        self.table().retain(|key, (slot, _)| Arc::strong_count(slot) > 1 || !orphans.contains(key));
    }

    pub(crate) fn close_all(&self) {
        self.table().clear();
    }

    pub(crate) fn count(&self) -> usize {
        self.table().len()
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        lock(&self.0)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Slot {
    /// The session, with the caller's working directory and environment.
    pub(crate) async fn open(
        &self,
        warden: &Warden,
        caller: &Caller,
        options: SessionOptions,
    ) -> Result<Arc<Session>, Error> {
        let hooks = lock(&self.hook_environment).clone();
        let hooks = hooks.filter(|_| caller.lifetime == Lifetime::Joined);
        let environment = hooks.as_ref().unwrap_or(&caller.environment);
        let mut all = self.open.lock().await;
        let is_same = |it: &mut Open| {
            (&it.cwd, &it.environment, it.umask) == (&caller.cwd, environment, caller.umask)
        };
        let known = all.extract_if(.., is_same).next();
        let open = match known {
            Some(open) => open,
            None => {
                let options = options.environment(environment.iter().cloned().collect());
                let session = Arc::new(warden.open(options).await?);
                let (cwd, umask) = (caller.cwd.clone(), caller.umask);
                Open { session, cwd, environment: environment.clone(), umask }
            }
        };
        let session = Arc::clone(&open.session);
        all.push(open);
        let excess = all.len().saturating_sub(MAX_CALLERS);
        all.drain(..excess);
        Ok(session)
    }

    pub(crate) fn note_hook(&self, caller: &Caller) {
        *lock(&self.hook_environment) = Some(caller.environment.clone());
    }

    /// True for the first to ask.
    pub(crate) fn claim_warm_up(&self) -> bool {
        !self.warmed.swap(true, Ordering::Relaxed)
    }
}

pub(crate) fn options(caller: &Caller) -> SessionOptions {
    let options = SessionOptions::new(&caller.session, &caller.cwd)
        .environment(caller.environment.iter().cloned().collect())
        .umask(caller.umask);
    let options = parent_of(&caller.session).into_iter().fold(options, SessionOptions::subagent_of);
    if caller.lifetime == Lifetime::Ephemeral { options.ephemeral() } else { options }
}

fn key(caller: &Caller) -> (String, PathBuf) {
    (caller.session.clone(), workspace_of(&caller.cwd))
}
