//! The supervising actor: the servers with their leases, and the queue in which they and the
//! checkers wait for memory and cores.

mod entry;
mod queue;
mod room;
mod sizes;
mod upkeep;

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use ractor::{Actor, ActorId, ActorProcessingErr, ActorRef, SupervisionEvent};
use tokio::sync::oneshot::Sender;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use self::entry::{Entry, Live};
use self::queue::Running;
pub(crate) use self::queue::{Request, Run, Use, Wish};
use self::room::MB;
pub(crate) use self::sizes::Kind;
use self::sizes::Sizes;
use self::upkeep::{Clock, Reading};
use crate::events::Events;
use crate::process::{Meter, machine_memory};
use crate::server::Busy;
use crate::{Memory, PoolKey, ServerStatus};

/// Cancelled once the processes of a server or a run are gone.
type Gone = CancellationToken;

pub(crate) enum PoolMessage {
    Acquire(PoolKey),
    Release {
        key: PoolKey,
        owner: u64,
        idle_timeout: Duration,
    },
    Queue(Request),
    Peek(PoolKey, Sender<Option<Busy>>),
    /// A server is no longer held, or a run has ended.
    Freed,
    /// A run came to its end, with this peak.
    Finished(Kind, u64),
    Measured(Reading),
    GraceOver(PoolKey),
    Stop(PoolKey, Sender<Option<Gone>>),
    Retire(PoolKey),
    SetMaxServers(usize),
    SetMaxMemory(Option<u64>),
    Status(Sender<Vec<ServerStatus>>),
    Memory(Sender<Memory>),
    Shutdown(Sender<Vec<Gone>>),
}

pub(crate) struct Pool;

pub(crate) struct PoolState {
    myself: ActorRef<PoolMessage>,
    events: Events,
    meter: Meter,
    spawner: Option<Arc<dyn crate::Spawner>>,
    max_servers: usize,
    /// In bytes.
    budget: u64,
    default_budget: u64,
    cores: usize,
    entries: HashMap<PoolKey, Entry>,
    runs: Vec<Running>,
    /// Each leaves at its own deadline.
    waiting: Vec<Request>,
    /// Those on their way out. New ones wait for them, so that the limits hold for processes.
    leaving: Vec<Gone>,
    sizes: Sizes,
    clock: Clock,
    last_number: u64,
    shut_down: bool,
    _passing_on: AbortOnDropHandle<()>,
}

impl Actor for Pool {
    type Msg = PoolMessage;
    type State = PoolState;
    type Arguments = (Events, Meter, Option<Arc<dyn crate::Spawner>>);

    async fn pre_start(
        &self,
        myself: ActorRef<PoolMessage>,
        (events, meter, spawner): Self::Arguments,
    ) -> Result<PoolState, ActorProcessingErr> {
        let (pool, freed) = (myself.clone(), Arc::clone(&events.freed));
        let passing_on = tokio::spawn(async move {
            loop {
                freed.notified().await;
                let _ = pool.cast(PoolMessage::Freed);
            }
        });
        // Where the system does not say how much it has, nothing is held back.
        let budget = machine_memory().map_or(u64::MAX, |it| it / 3);
        let (entries, runs, waiting, leaving, sizes, clock) = Default::default();
        Ok(PoolState {
            myself,
            events,
            meter,
            spawner,
            max_servers: usize::MAX,
            budget,
            default_budget: budget,
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            entries,
            runs,
            waiting,
            leaving,
            sizes,
            clock,
            last_number: 0,
            shut_down: false,
            _passing_on: AbortOnDropHandle::new(passing_on),
        })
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
            let is_spent = |live: &Live| live.is_replaced && live.core.usage.get().holders == 0;
            self.stop_where(is_spent, "another server has replaced it");
            self.serve_waiting().await;
        };
        let _ = AssertUnwindSafe(step).catch_unwind().await;
        self.wind_clock();
    }

    fn servers(&self) -> impl Iterator<Item = &Live> {
        self.entries.values().filter_map(|entry| entry.live.as_ref())
    }

    fn bury(&mut self, actor: ActorId) {
        if let Some(live) = self.servers().find(|live| live.actor == actor) {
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
            PoolMessage::Queue(request) => {
                self.waiting
                    .retain(|it| it.prepares().is_none_or(|it| Some(it) != request.prepares()));
                self.waiting.push(request);
            }
            PoolMessage::Peek(key, reply) => {
                let live = self.entries.get(&key).and_then(|entry| entry.live.as_ref());
                let running = live.filter(|live| live.core.state().initialized);
                let _ = reply.send(running.map(|live| Busy::new(&live.core)));
            }
            PoolMessage::Freed => {}
            PoolMessage::Finished(kind, peak) => {
                self.last_number += 1;
                self.sizes.note(kind, self.last_number, peak);
            }
            PoolMessage::Measured(reading) => self.take_reading(reading),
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
            PoolMessage::Retire(key) => {
                let live = self.entries.get_mut(&key).and_then(|entry| entry.live.as_mut());
                live.into_iter().for_each(|live| live.is_replaced = true);
                self.waiting.retain(|it| it.prepares() != Some(&key));
            }
            PoolMessage::SetMaxMemory(megabytes) => {
                self.budget = megabytes.map_or(self.default_budget, |it| it.saturating_mul(MB));
            }
            PoolMessage::Memory(reply) => _ = reply.send(self.memory()),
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
                self.stop_where(|_| true, "the host is shutting down");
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

    fn stop_where(&mut self, is_due: impl Fn(&Live) -> bool, reason: &'static str) {
        let due = self.servers().filter(|live| is_due(live)).map(|live| live.core.key.clone());
        for key in Vec::from_iter(due) {
            self.stop(&key, reason);
        }
    }

    /// Takes out those that have ended. A caller can learn of an end before its supervision event
    /// comes, so this runs before every message.
    fn reap(&mut self) {
        self.leaving.retain(|gone| !gone.is_cancelled());
        self.runs.retain(|it| !it.run.gone.is_cancelled());
        let ended = self.entries.values_mut().filter_map(Entry::reap);
        self.leaving.extend(ended.map(|live| live.core.gone.clone()));
    }
}
