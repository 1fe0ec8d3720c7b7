//! A caller's claim on a pooled server.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use warden_catalog::Launch;

use crate::pool::{Kind, PoolMessage, Request, Use, Wish};
use crate::{Error, Manager, PoolKey, Priority, Server, Ticket, lock};

/// Keeps a server in the pool, and owns the documents opened through it.
///
/// Dropping it closes the documents that no other lease owns. After the last lease the server
/// stays for the idle timeout, in case another comes.
#[derive(Debug)]
pub struct Lease {
    manager: Manager,
    launch: Arc<Launch>,
    key: PoolKey,
    kind: Kind,
    owner: u64,
    idle_timeout: Mutex<Duration>,
    max_in_workspace: Mutex<Option<usize>>,
}

impl Lease {
    pub(crate) fn new(manager: Manager, launch: Arc<Launch>, owner: u64, idle: Duration) -> Self {
        let key = PoolKey::of(&launch);
        manager.tell(PoolMessage::Acquire(key.clone()));
        Self {
            kind: Kind::of(&launch.id, &launch.workspace, &launch.root),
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
        self.server_for(&Ticket::new(Priority::Call), deadline, deadline).await
    }

    /// [`server`](Self::server) for work of any priority, which waits for room only until `room_by`.
    pub async fn server_for(
        &self,
        ticket: &Ticket,
        room_by: Instant,
        deadline: Instant,
    ) -> Result<Server, Error> {
        loop {
            let wish = self.wish()?;
            let granted =
                self.manager.ask(|reply| self.queue(ticket, Wish::Server(wish, Some(reply))));
            let no_room = |_| match (self.launch.id.clone(), ticket.lack()) {
                (server, Some(lack)) => Error::Queued { server, lack },
                (server, None) => Error::Timeout {
                    server,
                    waiting_for: "starting up".into(),
                    stderr: String::new(),
                },
            };
            let busy = timeout_at(room_by.min(deadline), granted).await.map_err(no_room)???;
            let server = Server::new(busy, self.owner);
            match server.bring_up(&self.launch, deadline).await {
                // Nothing was asked of it yet, so taking its successor replays nothing.
                Err(Error::Stopped { .. }) if Instant::now() < deadline => {}
                outcome => return outcome.map(|()| server),
            }
        }
    }

    /// Has the server started ahead of its use, once there is room to spare.
    pub fn prepare(&self) {
        if let Ok(wish) = self.wish() {
            self.manager.tell(self.queue(&Ticket::new(Priority::Ahead), Wish::Server(wish, None)));
        }
    }

    fn wish(&self) -> Result<Use, Error> {
        let (key, launch) = (self.key.clone(), Arc::clone(&self.launch));
        let (watch, max_in_workspace) =
            (self.manager.watch(&launch.workspace)?, *lock(&self.max_in_workspace));
        Ok(Use { key, launch, watch, max_in_workspace })
    }

    fn queue(&self, ticket: &Ticket, wish: Wish) -> PoolMessage {
        PoolMessage::Queue(Request {
            ticket: ticket.clone(),
            kind: self.kind,
            since: Instant::now(),
            wish,
        })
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
