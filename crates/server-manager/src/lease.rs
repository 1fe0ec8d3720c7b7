//! A caller's claim on a pooled server.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use warden_catalog::Launch;

use crate::pool::{PoolMessage, Use};
use crate::{Error, Manager, PoolKey, Server, lock};

/// Keeps a server in the pool, and owns the documents opened through it.
///
/// Dropping it closes the documents that no other lease owns. After the last lease the server
/// stays for the idle timeout, in case another comes.
#[derive(Debug)]
pub struct Lease {
    manager: Manager,
    launch: Arc<Launch>,
    key: PoolKey,
    owner: u64,
    idle_timeout: Mutex<Duration>,
    max_in_workspace: Mutex<Option<usize>>,
}

impl Lease {
    pub(crate) fn new(manager: Manager, launch: Arc<Launch>, owner: u64, idle: Duration) -> Self {
        let key = PoolKey::of(&launch);
        manager.tell(PoolMessage::Acquire(key.clone()));
        Self {
            manager,
            launch,
            key,
            owner,
            idle_timeout: Mutex::new(idle),
            max_in_workspace: Mutex::default(),
        }
    }

    /// What this lease is for.
    pub fn launch(&self) -> &Arc<Launch> {
        &self.launch
    }

    /// Its place in the pool.
    pub fn key(&self) -> &PoolKey {
        &self.key
    }

    /// Sets how long the server stays, should this lease be the last to go.
    pub fn set_idle_timeout(&self, timeout: Duration) {
        *lock(&self.idle_timeout) = timeout;
    }

    /// Sets how many servers its workspace may have when this lease starts one. A low figure stops
    /// no server of another workspace, and a high one lifts the manager's cap for that start.
    pub fn set_max_servers_in_workspace(&self, max_servers: usize) {
        *lock(&self.max_in_workspace) = Some(max_servers);
    }

    /// The server, started if need be, and told of every change on disk up to now.
    ///
    /// A start that outlasts the deadline goes on, and a later call picks it up. While the result
    /// lives the server counts as busy, and is not stopped to make room for another.
    pub async fn server(&self, deadline: Instant) -> Result<Server, Error> {
        let watch = self.manager.watch(&self.launch.workspace)?;
        loop {
            let (key, launch, watch) = (self.key.clone(), Arc::clone(&self.launch), watch.clone());
            let max_in_workspace = *lock(&self.max_in_workspace);
            let granted = self
                .manager
                .ask(|reply| PoolMessage::Use(Use { key, launch, watch, max_in_workspace, reply }));
            let no_room = |_| Error::Timeout {
                server: self.launch.id.clone(),
                waiting_for: "a free place, as `max_servers` others are busy".to_owned(),
                stderr: String::new(),
            };
            let busy = timeout_at(deadline, granted).await.map_err(no_room)???;
            let server = Server::new(busy, self.owner);
            match server.bring_up(&self.launch, deadline).await {
                // Nothing was asked of it yet, so taking its successor replays nothing.
                Err(Error::Stopped { .. }) if Instant::now() < deadline => {}
                outcome => return outcome.map(|()| server),
            }
        }
    }

    /// The server if it is running, as it is: nothing is started, synchronized or waited for.
    pub async fn running(&self) -> Option<Server> {
        let busy = self.manager.ask(|reply| PoolMessage::Peek(self.key.clone(), reply)).await;
        Some(Server::new(busy.ok()??, self.owner))
    }

    /// Stops the process for every lease, and forgets its failures. The next use starts a fresh
    /// one. Returns once it is gone.
    pub async fn force_stop(&self) {
        let stopping = self.manager.ask(|reply| PoolMessage::Stop(self.key.clone(), reply));
        if let Ok(Some(gone)) = stopping.await {
            gone.cancelled().await;
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let (key, idle_timeout) = (self.key.clone(), *lock(&self.idle_timeout));
        self.manager.tell(PoolMessage::Release { key, owner: self.owner, idle_timeout });
    }
}
