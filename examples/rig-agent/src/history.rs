//! The agent's own checkpoint store, which knows the turn that each write belongs to.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use warden_agent_tool::{Checkpoint, CheckpointInfo, CheckpointStore};

const KEPT_TURNS: u64 = 20;

/// It lives in memory. A host with a database would put `Checkpoint::write_to`'s bytes there.
#[derive(Default)]
pub(crate) struct History {
    turn: AtomicU64,
    kept: Mutex<Vec<(u64, Checkpoint)>>,
}

impl History {
    pub(crate) fn begin_turn(&self) {
        let now = self.turn.fetch_add(1, Ordering::SeqCst) + 1;
        self.kept().retain(|(turn, _)| now - turn < KEPT_TURNS);
    }

    pub(crate) fn of_this_turn(&self) -> Vec<String> {
        let (now, kept) = (self.turn.load(Ordering::SeqCst), self.kept());
        kept.iter().filter(|(turn, _)| *turn == now).map(|(_, it)| it.info().id.clone()).collect()
    }

    fn kept(&self) -> MutexGuard<'_, Vec<(u64, Checkpoint)>> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl CheckpointStore for History {
    fn save(&self, checkpoint: &Checkpoint) -> io::Result<()> {
        self.kept().push((self.turn.load(Ordering::SeqCst), checkpoint.clone()));
        Ok(())
    }

    fn load(&self, id: &str) -> io::Result<Option<Checkpoint>> {
        Ok(self.kept().iter().map(|(_, it)| it).find(|it| it.info().id == id).cloned())
    }

    fn list(&self) -> io::Result<Vec<CheckpointInfo>> {
        Ok(self.kept().iter().map(|(_, it)| it.info().clone()).collect())
    }

    fn remove(&self, id: &str) -> io::Result<()> {
        self.kept().retain(|(_, it)| it.info().id != id);
        Ok(())
    }
}
