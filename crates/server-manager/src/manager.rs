//! The host's handle on the pool.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use ractor::{Actor, ActorRef, ActorStatus};
use tokio::sync::{Notify, broadcast, oneshot};
use warden_catalog::Launch;

use crate::events::Events;
use crate::pool::{Pool, PoolMessage};
use crate::process::Meter;
use crate::{Activity, Error, Lease, Memory, PoolKey, Published, ServerStatus, Spawner};
use warden_files::{Watch, Watches};

/// The settings of a [`Manager`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// A folder outside every workspace for the file watcher's markers.
    pub scratch: PathBuf,
    /// Where the watcher learns of changes.
    pub file_events: warden_files::Events,
    /// Starts the servers, checkers and formatters, where the host has its own way.
    pub spawner: Option<Arc<dyn Spawner>>,
    /// How many servers may live at once. The least recently used idle one makes room.
    pub max_servers: usize,
    /// How much the servers and checkers may have resident together. With none, a third of the
    /// machine's or container's memory.
    pub max_memory_mb: Option<u64>,
    /// How long a server stays after its last lease. Zero stops it at once.
    pub idle_timeout: Duration,
}

impl Options {
    /// Any number of servers within the usual budget, and a grace period of 30 s.
    pub fn new(scratch: impl Into<PathBuf>) -> Self {
        Self {
            scratch: scratch.into(),
            file_events: warden_files::Events::NATIVE,
            spawner: None,
            max_servers: usize::MAX,
            max_memory_mb: None,
            idle_timeout: Duration::from_secs(30),
        }
    }
}

/// A pool of servers. Clones share it; every server ends when the last clone and lease are dropped.
#[derive(Clone, Debug)]
pub struct Manager(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    pool: ActorRef<PoolMessage>,
    events: Events,
    meter: Meter,
    options: Options,
    watches: Watches,
    last_lease: AtomicU64,
}

impl Drop for Inner {
    fn drop(&mut self) {
        self.pool.stop(None);
    }
}

impl Manager {
    /// Starts the pool on the current tokio runtime. No server starts until one is used.
    pub async fn start(options: Options) -> Result<Self, Error> {
        let (events, meter) = (Events::default(), Meter::default());
        let arguments = (events.clone(), meter.clone(), options.spawner.clone());
        let (pool, _) = Actor::spawn(None, Pool, arguments).await.map_err(|_| Error::ShutDown)?;
        let watches = Watches::new(&options.scratch).with_events(options.file_events);
        let last_lease = AtomicU64::default();
        let manager = Self(Arc::new(Inner { pool, events, meter, options, watches, last_lease }));
        manager.set_max_servers(manager.0.options.max_servers);
        manager.set_max_memory_mb(manager.0.options.max_memory_mb);
        Ok(manager)
    }

    /// A claim on the one process that serves this launch.
    pub fn lease(&self, launch: impl Into<Arc<Launch>>) -> Lease {
        let owner = self.0.last_lease.fetch_add(1, Ordering::Relaxed);
        Lease::new(self.clone(), launch.into(), owner, self.0.options.idle_timeout)
    }

    /// The watcher of a folder, shared with every server and caller that asks for the same one.
    pub fn watch(&self, folder: &Path) -> Result<Watch, Error> {
        Ok(self.0.watches.get(folder)?)
    }

    /// Changes the cap on live servers, from the next start on.
    pub fn set_max_servers(&self, max_servers: usize) {
        self.tell(PoolMessage::SetMaxServers(max_servers));
    }

    /// Changes [the budget](Options::max_memory_mb).
    pub fn set_max_memory_mb(&self, max_memory_mb: Option<u64>) {
        self.tell(PoolMessage::SetMaxMemory(max_memory_mb));
    }

    /// Stops a server that another has replaced as soon as nobody holds it, whatever leases it has.
    pub fn retire(&self, key: PoolKey) {
        self.tell(PoolMessage::Retire(key));
    }

    /// The diagnostics of every server, from now on.
    pub fn subscribe(&self) -> broadcast::Receiver<Published> {
        self.0.events.published.subscribe()
    }

    /// What every server is busy with, from now on.
    pub fn activity(&self) -> broadcast::Receiver<Activity> {
        self.0.events.activity.subscribe()
    }

    /// Counts and states of every pool entry, with no path, text or server output.
    pub async fn status(&self) -> Vec<ServerStatus> {
        self.ask(PoolMessage::Status).await.unwrap_or_default()
    }

    /// Measures the servers and checkers now, and lists what waits.
    pub async fn memory(&self) -> Memory {
        self.0.meter.read().await;
        self.ask(PoolMessage::Memory).await.unwrap_or_default()
    }

    /// Stops every server, and returns once their processes are gone. Later uses fail.
    pub async fn shutdown(&self) {
        for gone in self.ask(PoolMessage::Shutdown).await.unwrap_or_default() {
            gone.cancelled().await;
        }
    }

    pub(crate) fn meter(&self) -> &Meter {
        &self.0.meter
    }

    pub(crate) fn spawner(&self) -> Option<&dyn Spawner> {
        self.0.options.spawner.as_deref()
    }

    pub(crate) fn freed(&self) -> &Notify {
        &self.0.events.freed
    }

    pub(crate) fn tell(&self, message: PoolMessage) {
        let _ = self.0.pool.cast(message);
    }

    pub(crate) async fn ask<T>(
        &self,
        message: impl FnOnce(oneshot::Sender<T>) -> PoolMessage,
    ) -> Result<T, Error> {
        let (reply, answer) = oneshot::channel();
        self.tell(message(reply));
        answer.await.map_err(|_| match self.0.pool.get_status() {
            ActorStatus::Running => Error::Internal,
            _ => Error::ShutDown,
        })
    }
}
