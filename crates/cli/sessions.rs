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

/// Past this many, the least recently used ones are closed. Their baselines stay on disk.
const MAX_SESSIONS: usize = 64;

/// By id and workspace, as baselines are.
type Table = HashMap<(String, PathBuf), (Arc<Slot>, Instant)>;

#[derive(Default)]
pub(crate) struct Sessions(Mutex<Table>);

/// One session's place. It stays in the table for as long as anyone else holds it.
#[derive(Default)]
pub(crate) struct Slot {
    open: tokio::sync::Mutex<Option<Open>>,
    warmed: AtomicBool,
}

struct Open {
    session: Arc<Session>,
    cwd: PathBuf,
    environment: Vec<(OsString, OsString)>,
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

    pub(crate) fn close_idle(&self, idle: Duration) {
        self.table().retain(|_, (slot, used)| Arc::strong_count(slot) > 1 || used.elapsed() < idle);
    }

    pub(crate) fn close_all(&self) {
        self.table().clear();
    }

    pub(crate) fn count(&self) -> usize {
        self.table().len()
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Slot {
    /// The session, with the caller's working directory and environment.
    pub(crate) async fn open(
        &self,
        warden: &Warden,
        caller: &Caller,
        is_resident: bool,
    ) -> Result<Arc<Session>, Error> {
        let mut open = self.open.lock().await;
        // One baseline has one writer, so the session in another folder goes first.
        open.take_if(|open| open.cwd != caller.cwd);
        if let Some(open) = open.as_ref().filter(|open| open.environment == caller.environment) {
            return Ok(Arc::clone(&open.session));
        }
        let options =
            if is_resident { options(caller).work_in_background() } else { options(caller) };
        let session = Arc::new(warden.open(options).await?);
        let Caller { cwd, environment, .. } = caller.clone();
        *open = Some(Open { session: Arc::clone(&session), cwd, environment });
        Ok(session)
    }

    /// True for the first to ask.
    pub(crate) fn claim_warm_up(&self) -> bool {
        !self.warmed.swap(true, Ordering::Relaxed)
    }
}

pub(crate) fn options(caller: &Caller) -> SessionOptions {
    let options = SessionOptions::new(&caller.session, &caller.cwd)
        .environment(caller.environment.iter().cloned().collect());
    if caller.lifetime == Lifetime::Ephemeral { options.ephemeral() } else { options }
}

fn key(caller: &Caller) -> (String, PathBuf) {
    (caller.session.clone(), workspace_of(&caller.cwd))
}
