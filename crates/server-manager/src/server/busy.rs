//! Counting the callers of a server.

use std::ops::Deref;
use std::sync::Arc;

use crate::shared::Core;

/// A server that someone is using, and that therefore keeps its place in the pool.
#[derive(Debug)]
pub(crate) struct Busy(Arc<Core>);

impl Busy {
    pub(crate) fn new(core: &Arc<Core>) -> Self {
        core.usage.hold();
        Self(Arc::clone(core))
    }
}

impl Deref for Busy {
    type Target = Core;

    fn deref(&self) -> &Core {
        &self.0
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        if self.0.usage.let_go() {
            self.0.events.freed.notify_one();
        }
    }
}
