//! A conversation's leases, and their release when it lies idle.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;
use warden_catalog::Launch;
use warden_server_manager::{Lease, Manager, PoolKey};

use crate::lock;

const IDLE_RELEASE: Duration = Duration::from_secs(600);

/// The servers that one conversation holds. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Leases(Arc<Mutex<Leased>>);

#[derive(Debug, Default)]
struct Leased {
    /// By server and unit, so that a changed configuration lets go of the old process.
    leases: HashMap<(String, PathBuf), Arc<Lease>>,
    /// What serves in place of a server that cannot start.
    substitutes: HashMap<PoolKey, Arc<Launch>>,
    calls: usize,
    last_call: Option<Instant>,
    timer: Option<AbortOnDropHandle<()>>,
}

/// A call that is under way. The idle time starts when the last one ends.
#[derive(Debug)]
pub struct Active(Arc<Mutex<Leased>>);

impl Drop for Active {
    fn drop(&mut self) {
        let mut held = lock(&self.0);
        held.calls -= 1;
        held.last_call = Some(Instant::now());
    }
}

impl Leases {
    /// Keeps the leases from lying idle, for as long as the result is kept.
    pub fn begin_call(&self) -> Active {
        lock(&self.0).calls += 1;
        Active(Arc::clone(&self.0))
    }

    pub(crate) fn acquire(&self, manager: &Manager, launch: &Arc<Launch>) -> Arc<Lease> {
        let mut held = lock(&self.0);
        if held.timer.is_none() {
            let timer = tokio::spawn(release_when_idle(Arc::downgrade(&self.0)));
            held.timer = Some(AbortOnDropHandle::new(timer));
        }
        let place = (launch.id.clone(), launch.root.clone());
        let shared = launch.shared();
        let current = held.leases.get(&place).filter(|lease| *lease.key() == PoolKey::of(&shared));
        let lease = current.cloned().unwrap_or_else(|| Arc::new(manager.lease(shared)));
        held.leases.insert(place, Arc::clone(&lease));
        lease
    }

    /// One for each process. They are sorted, so that answers which span servers come in one order.
    pub fn all(&self) -> Vec<Arc<Lease>> {
        let mut leases: Vec<_> = lock(&self.0).leases.values().cloned().collect();
        leases.sort_by(|a, b| (a.key().id(), a.key().root()).cmp(&(b.key().id(), b.key().root())));
        leases.dedup_by(|a, b| a.key() == b.key());
        leases
    }

    /// Whether one of them is on this process.
    pub fn holds(&self, key: &PoolKey) -> bool {
        lock(&self.0).leases.values().any(|lease| lease.key() == key)
    }

    /// Lets go of them all.
    pub fn release(&self) {
        let mut held = lock(&self.0);
        held.leases.clear();
        held.substitutes.clear();
        held.timer = None;
    }

    /// What serves in place of a server that cannot start.
    pub fn substitute(&self, key: &PoolKey) -> Option<Arc<Launch>> {
        lock(&self.0).substitutes.get(key).cloned()
    }

    pub(crate) fn set_substitute(&self, key: PoolKey, launch: Arc<Launch>) {
        lock(&self.0).substitutes.insert(key, launch);
    }

    /// Has the next call try the server itself again.
    pub fn forget_substitute(&self, key: &PoolKey) {
        lock(&self.0).substitutes.remove(key);
    }
}

async fn release_when_idle(held: Weak<Mutex<Leased>>) {
    let mut due = Instant::now() + IDLE_RELEASE;
    loop {
        tokio::time::sleep_until(due).await;
        let Some(held) = held.upgrade() else { return };
        let idle_since = {
            let held = lock(&held);
            held.last_call.filter(|_| held.calls == 0)
        };
        due = idle_since.unwrap_or_else(Instant::now) + IDLE_RELEASE;
        if due <= Instant::now() {
            return Leases(held).release();
        }
    }
}
