//! The supervising actor: one entry for each pool key, with its leases, timer and failures.

use std::collections::{HashMap, VecDeque};
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use ractor::{Actor, ActorId, ActorProcessingErr, ActorRef, SupervisionEvent};
use tokio::sync::oneshot::Sender;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use warden_catalog::Launch;

use crate::events::Events;
use crate::server::{Busy, ServerActor};
use crate::shared::{Core, silence};
use crate::{Error, PoolKey, ServerStatus};
use warden_files::Watch;

/// This many failures in a row restart at once; each further one doubles a pause.
const FREE_RESTARTS: u32 = 2;
const MAX_PAUSE: Duration = Duration::from_secs(60);
/// A process that lived this long starts the count of failures anew.
const STABLE_AFTER: Duration = Duration::from_secs(60);

/// Cancelled once a server's processes are gone.
type Gone = CancellationToken;

pub(crate) struct Use {
    pub(crate) key: PoolKey,
    pub(crate) launch: Arc<Launch>,
    pub(crate) watch: Watch,
    /// How many servers its workspace may have, where that has a figure of its own.
    pub(crate) max_in_workspace: Option<usize>,
    pub(crate) reply: Sender<Result<Busy, Error>>,
}

pub(crate) enum PoolMessage {
    Acquire(PoolKey),
    Release {
        key: PoolKey,
        owner: u64,
        idle_timeout: Duration,
    },
    Use(Use),
    Peek(PoolKey, Sender<Option<Busy>>),
    /// A server is no longer busy, so it could make room.
    Rested,
    GraceOver(PoolKey),
    Stop(PoolKey, Sender<Option<Gone>>),
    SetMaxServers(usize),
    Status(Sender<Vec<ServerStatus>>),
    Shutdown(Sender<Vec<Gone>>),
}

#[derive(Default)]
struct Entry {
    leases: usize,
    live: Option<Live>,
    grace: Option<(Instant, AbortOnDropHandle<()>)>,
    failures: u32,
    /// How often it was replaced for not answering.
    silences: u32,
    last_failure: Option<(Instant, Error)>,
    last_end: Option<&'static str>,
}

struct Live {
    core: Arc<Core>,
    actor: ActorId,
    started: Instant,
    used: u64,
}

pub(crate) struct Pool;

pub(crate) struct PoolState {
    myself: ActorRef<PoolMessage>,
    events: Events,
    max_servers: usize,
    entries: HashMap<PoolKey, Entry>,
    /// Callers that found every place busy. Each leaves at its own deadline.
    waiting: VecDeque<Use>,
    /// Servers on their way out. New ones wait for them, so that the cap holds for processes.
    leaving: Vec<Gone>,
    uses: u64,
    shut_down: bool,
}

impl Actor for Pool {
    type Msg = PoolMessage;
    type State = PoolState;
    type Arguments = (usize, Events);

    async fn pre_start(
        &self,
        myself: ActorRef<PoolMessage>,
        (max_servers, events): Self::Arguments,
    ) -> Result<PoolState, ActorProcessingErr> {
        let (entries, waiting, leaving, uses, shut_down) = Default::default();
        Ok(PoolState { myself, events, max_servers, entries, waiting, leaving, uses, shut_down })
    }

    async fn handle(
        &self,
        _: ActorRef<PoolMessage>,
        message: PoolMessage,
        pool: &mut PoolState,
    ) -> Result<(), ActorProcessingErr> {
        pool.step(|pool| pool.take(message)).await;
        Ok(())
    }

    /// A server's end, even by a panic, is recorded and never passed on.
    async fn handle_supervisor_evt(
        &self,
        _: ActorRef<PoolMessage>,
        event: SupervisionEvent,
        pool: &mut PoolState,
    ) -> Result<(), ActorProcessingErr> {
        if let SupervisionEvent::ActorFailed(actor, _)
        | SupervisionEvent::ActorTerminated(actor, ..) = event
        {
            pool.step(|pool| pool.bury(actor.get_id())).await;
        }
        Ok(())
    }
}

impl PoolState {
    /// Makes one change, and serves whoever can then be served. A panic costs only the callers
    /// whose requests were in hand: the pool's end would end every server of every session.
    async fn step(&mut self, change: impl FnOnce(&mut Self)) {
        let step = async {
            self.reap();
            change(self);
            self.serve_waiting().await;
        };
        let _ = AssertUnwindSafe(step).catch_unwind().await;
    }

    fn bury(&mut self, actor: ActorId) {
        let mut live = self.entries.values().filter_map(|entry| entry.live.as_ref());
        if let Some(live) = live.find(|live| live.actor == actor) {
            live.core.stop("its supervisor failed");
        }
        self.reap();
    }

    fn take(&mut self, message: PoolMessage) {
        match message {
            PoolMessage::Acquire(key) => {
                let entry = self.entries.entry(key).or_default();
                entry.leases += 1;
                entry.grace = None;
            }
            PoolMessage::Release { key, owner, idle_timeout } => {
                self.release(key, owner, idle_timeout);
            }
            PoolMessage::Use(request) => self.waiting.push_back(request),
            PoolMessage::Peek(key, reply) => {
                let live = self.entries.get(&key).and_then(|entry| entry.live.as_ref());
                let running = live.filter(|live| live.core.state().initialized);
                let _ = reply.send(running.map(|live| Busy::new(&live.core, &self.myself)));
            }
            PoolMessage::Rested => {}
            PoolMessage::GraceOver(key) => {
                let grace = self.entries.get(&key).and_then(|entry| entry.grace.as_ref());
                if grace.is_some_and(|(until, _)| *until <= Instant::now()) {
                    self.stop(&key, "nobody used it");
                    self.entries.remove(&key);
                }
            }
            PoolMessage::Stop(key, reply) => {
                let _ = reply.send(self.stop(&key, "it was reloaded"));
            }
            PoolMessage::SetMaxServers(max_servers) => self.max_servers = max_servers,
            PoolMessage::Status(reply) => {
                let status = |(key, entry): (&PoolKey, &Entry)| {
                    let core = entry.live.as_ref().map(|live| &*live.core);
                    let status = ServerStatus::new(key, core, entry.leases, entry.failures);
                    ServerStatus { last_end: entry.last_end, ..status }
                };
                let _ = reply.send(self.entries.iter().map(status).collect());
            }
            PoolMessage::Shutdown(reply) => {
                self.shut_down = true;
                for key in self.entries.keys().cloned().collect::<Vec<_>>() {
                    self.stop(&key, "the host is shutting down");
                }
                let _ = reply.send(self.leaving.clone());
            }
        }
    }

    fn release(&mut self, key: PoolKey, owner: u64, idle_timeout: Duration) {
        let Some(entry) = self.entries.get_mut(&key) else { return };
        if let Some(live) = &entry.live {
            live.core.disown(owner);
        }
        entry.leases = entry.leases.saturating_sub(1);
        if entry.leases > 0 {
            return;
        }
        if idle_timeout.is_zero() {
            self.stop(&key, "nobody used it");
            self.entries.remove(&key);
            return;
        }
        let until = Instant::now() + idle_timeout.min(Duration::from_secs(u32::MAX.into()));
        let pool = self.myself.clone();
        let timer = tokio::spawn(async move {
            tokio::time::sleep_until(until).await;
            let _ = pool.cast(PoolMessage::GraceOver(key));
        });
        entry.grace = Some((until, AbortOnDropHandle::new(timer)));
    }

    fn stop(&mut self, key: &PoolKey, reason: &'static str) -> Option<Gone> {
        let entry = self.entries.get_mut(key)?;
        (entry.failures, entry.last_failure) = (0, None);
        let core = entry.live.take()?.core;
        core.stop(reason);
        entry.last_end = Some(reason);
        self.leaving.push(core.gone.clone());
        Some(core.gone.clone())
    }

    /// Takes out the servers that have ended. A caller can learn of an end before its supervision
    /// event comes, so this runs before every message.
    fn reap(&mut self) {
        self.leaving.retain(|gone| !gone.is_cancelled());
        for entry in self.entries.values_mut() {
            let Some(live) = entry.live.take_if(|live| live.core.ended.is_cancelled()) else {
                continue;
            };
            self.leaving.push(live.core.gone.clone());
            let error = live.core.end_error();
            entry.last_end = Some(match error {
                Error::Stopped { reason, .. } => reason,
                Error::Start { .. } => "it could not start",
                _ => "it crashed",
            });
            entry.silences += u32::from(entry.last_end == Some(silence::REASON));
            if !matches!(error, Error::Stopped { .. }) {
                let earlier =
                    if live.started.elapsed() < STABLE_AFTER { entry.failures } else { 0 };
                entry.failures = earlier.saturating_add(1);
                entry.last_failure = Some((Instant::now(), error));
            }
        }
    }

    async fn serve_waiting(&mut self) {
        for request in std::mem::take(&mut self.waiting) {
            if request.reply.is_closed() {
                continue;
            }
            match self.grant(&request).await.transpose() {
                Some(outcome) => drop(request.reply.send(outcome)),
                None => self.waiting.push_back(request),
            }
        }
    }

    /// `None` while every place is taken by a busy server.
    async fn grant(&mut self, request: &Use) -> Result<Option<Busy>, Error> {
        let entry = self.entries.get(&request.key).filter(|_| !self.shut_down);
        let entry = entry.ok_or(Error::ShutDown)?;
        let mut fresh = None;
        if entry.live.is_none() {
            entry.check_back_off(&request.key)?;
            // One that is only very slow must not be replaced for ever, just before it is ready.
            let patience = 2 << entry.silences.min(4);
            let (own, workspace) = (request.max_in_workspace, &*request.launch.workspace);
            let has_room = own.is_none_or(|own| self.make_room(own, Some(workspace)))
                && self.make_room(self.max_servers.max(own.unwrap_or(0)), None);
            if !has_room {
                return Ok(None);
            }
            tracing::debug!(server = request.key.id(), "has a place in the pool");
            let (Use { launch, watch, .. }, events) = (request, self.events.clone());
            let habits = crate::habits::of(&launch.behaviour);
            let core = Arc::new(Core::new(launch, watch, habits, events, patience));
            let arguments = (Arc::clone(&core), self.leaving.clone());
            let spawned = Actor::spawn_linked(None, ServerActor, arguments, self.myself.get_cell());
            let actor = spawned.await.map_err(|_| Error::ShutDown)?.0.get_id();
            fresh = Some(Live { core, actor, started: Instant::now(), used: 0 });
        }
        let entry = self.entries.get_mut(&request.key).ok_or(Error::ShutDown)?;
        entry.live = entry.live.take().or(fresh);
        self.uses += 1;
        Ok(entry.live.as_mut().map(|live| {
            live.used = self.uses;
            Busy::new(&live.core, &self.myself)
        }))
    }

    /// Stops idle servers until fewer than `cap` are left, in one workspace or in all.
    fn make_room(&mut self, cap: usize, workspace: Option<&Path>) -> bool {
        loop {
            let live =
                self.entries.iter().filter_map(|(key, entry)| Some((key, entry.live.as_ref()?)));
            let live = live
                .filter(|(_, live)| workspace.is_none_or(|it| it == live.core.launch.workspace));
            if live.clone().count() < cap.max(1) {
                return true;
            }
            let idle = live.filter(|(_, live)| !live.core.is_busy());
            let Some(key) = idle.min_by_key(|(_, live)| live.used).map(|(key, _)| key.clone())
            else {
                return false;
            };
            self.stop(&key, "another server needed its place");
        }
    }
}

impl Entry {
    fn check_back_off(&self, key: &PoolKey) -> Result<(), Error> {
        let doublings = self.failures.checked_sub(FREE_RESTARTS + 1);
        let Some((doublings, (at, last))) = doublings.zip(self.last_failure.as_ref()) else {
            return Ok(());
        };
        let pause = Duration::from_secs(1 << doublings.min(8)).min(MAX_PAUSE);
        match pause.checked_sub(at.elapsed()).filter(|left| !left.is_zero()) {
            None => Ok(()),
            Some(retry_in) => Err(Error::BackingOff {
                server: key.id().to_owned(),
                failures: self.failures,
                retry_in,
                last: Box::new(last.clone()),
            }),
        }
    }
}
