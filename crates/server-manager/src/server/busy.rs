//! Counting the callers of a server.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use ractor::ActorRef;

use crate::pool::PoolMessage;
use crate::shared::Core;

/// A server that someone is using, and that therefore keeps its place in the pool.
#[derive(Debug)]
pub(crate) struct Busy {
    core: Arc<Core>,
    pool: ActorRef<PoolMessage>,
}

impl Busy {
    pub(crate) fn new(core: &Arc<Core>, pool: &ActorRef<PoolMessage>) -> Self {
        core.users.fetch_add(1, Ordering::SeqCst);
        Self { core: Arc::clone(core), pool: pool.clone() }
    }
}

impl Deref for Busy {
    type Target = Core;

    fn deref(&self) -> &Core {
        &self.core
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        if self.core.users.fetch_sub(1, Ordering::SeqCst) == 1 {
            let _ = self.pool.cast(PoolMessage::Rested);
        }
    }
}
