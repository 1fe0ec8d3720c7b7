//! The host's handle on the pool.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use ractor::{Actor, ActorRef, ActorStatus};
use tokio::sync::{broadcast, oneshot};
use warden_catalog::Launch;

use crate::events::Events;
use crate::pool::{Pool, PoolMessage};
use crate::{Activity, Error, Lease, Published, ServerStatus};
use warden_files::{Watch, Watches};

/// The settings of a [`Manager`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// A folder outside every workspace for the file watcher's markers.
    pub scratch: PathBuf,
    /// How many servers may live at once. The least recently used idle one makes room.
    pub max_servers: usize,
    /// How long a server stays after its last lease. Zero stops it at once.
    pub idle_timeout: Duration,
}

impl Options {
    /// Eight servers and a grace period of 30 s.
    pub fn new(scratch: impl Into<PathBuf>) -> Self {
        Self { scratch: scratch.into(), max_servers: 8, idle_timeout: Duration::from_secs(30) }
    }
}

/// A pool of servers. Clones share it; every server ends when the last clone and lease are dropped.
#[derive(Clone, Debug)]
pub struct Manager(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    pool: ActorRef<PoolMessage>,
    events: Events,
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
        let events = Events::default();
        let arguments = (options.max_servers, events.clone());
        let (pool, _) = Actor::spawn(None, Pool, arguments).await.map_err(|_| Error::ShutDown)?;
        let (watches, last_lease) = (Watches::new(&options.scratch), AtomicU64::default());
        Ok(Self(Arc::new(Inner { pool, events, options, watches, last_lease })))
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

    /// Stops every server, and returns once their processes are gone. Later uses fail.
    pub async fn shutdown(&self) {
        for gone in self.ask(PoolMessage::Shutdown).await.unwrap_or_default() {
            gone.cancelled().await;
        }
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
