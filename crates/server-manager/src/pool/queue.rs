//! The work that waits for room, and its start.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use ractor::Actor;
use tokio::sync::oneshot::Sender;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use warden_catalog::Launch;
use warden_files::Watch;

use super::entry::Live;
use super::room::{Activity, Cap, MB, Role, Room, Tenant};
use super::sizes::Kind;
use super::{Gone, PoolState};
use crate::process::Gauge;
use crate::server::{Busy, ServerActor};
use crate::shared::Core;
use crate::{Error, PoolKey, Ticket};

/// A start that nobody waits for is given up after this.
const MAX_PREPARING: Duration = Duration::from_secs(30);

pub(crate) struct Request {
    pub(crate) ticket: Ticket,
    pub(crate) kind: Kind,
    pub(crate) since: Instant,
    pub(crate) wish: Wish,
}

pub(crate) enum Wish {
    /// With no reply, it is only started.
    Server(Use, Option<Sender<Result<Busy, Error>>>),
    /// The reply names those who must be gone before it starts.
    Run(Run, Sender<Vec<Gone>>),
}

pub(crate) struct Use {
    pub(crate) key: PoolKey,
    pub(crate) launch: Arc<Launch>,
    pub(crate) watch: Watch,
    /// How many servers its workspace may have, where that has a figure of its own.
    pub(crate) max_in_workspace: Option<usize>,
}

/// One start of a checker.
#[derive(Clone)]
pub(crate) struct Run {
    pub(crate) id: String,
    pub(crate) gauge: Arc<Gauge>,
    pub(crate) may_restart: bool,
    /// Tells it to end its processes, and to queue again.
    pub(crate) evicted: CancellationToken,
    pub(crate) gone: Gone,
}

pub(super) struct Running {
    pub(super) run: Run,
    pub(super) number: u64,
    pub(super) kind: Kind,
    pub(super) ticket: Ticket,
}

impl Request {
    pub(super) fn id(&self) -> &str {
        match &self.wish {
            Wish::Server(server, _) => server.key.id(),
            Wish::Run(run, _) => &run.id,
        }
    }

    /// The server that it only has started, with nobody waiting for that.
    pub(super) fn prepares(&self) -> Option<&PoolKey> {
        if let Wish::Server(server, None) = &self.wish { Some(&server.key) } else { None }
    }

    pub(super) fn is_given_up(&self) -> bool {
        match &self.wish {
            Wish::Server(_, Some(reply)) => reply.is_closed(),
            Wish::Server(_, None) => self.since.elapsed() > MAX_PREPARING,
            Wish::Run(_, reply) => reply.is_closed(),
        }
    }
}

impl PoolState {
    /// Starts whatever fits, the most urgent first and else in the order of arrival.
    pub(super) async fn serve_waiting(&mut self) {
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.sort_by_cached_key(|it| (Reverse(it.ticket.priority()), it.since));
        let mut refused = Vec::new();
        for request in waiting {
            let Some(request) = self.still_open(request) else { continue };
            self.last_number += 1;
            let (tenant, mut room) = (self.tenant_for(&request), self.room());
            let caps = self.caps(&request.wish);
            let outcome = room.admit(tenant, request.ticket.priority(), &caps, &mut refused);
            request.ticket.set_lack(outcome.err());
            if outcome.is_err() {
                self.waiting.push(request);
                continue;
            }
            self.evict(&room.evicted, "another server or a checker needed its room");
            self.grant(request).await;
        }
    }

    /// Answers a request that needs no room, or that cannot be granted whatever room there is.
    fn still_open(&self, request: Request) -> Option<Request> {
        if request.is_given_up() {
            return None;
        }
        let Wish::Server(Use { key, .. }, reply) = &request.wish else {
            return (!self.shut_down).then_some(request);
        };
        let error = match self.entries.get(key).filter(|_| !self.shut_down) {
            None => Error::ShutDown,
            Some(entry) if entry.live.is_some() => return reply.is_some().then_some(request),
            Some(entry) => match entry.check_back_off(key) {
                Ok(()) => return Some(request),
                Err(error) => error,
            },
        };
        if let Wish::Server(_, Some(reply)) = request.wish {
            let _ = reply.send(Err(error));
        }
        None
    }

    fn caps<'a>(&self, wish: &'a Wish) -> Vec<Cap<'a>> {
        let Wish::Server(Use { launch, max_in_workspace: own, .. }, _) = wish else {
            return Vec::new();
        };
        let in_all = (self.max_servers.max(own.unwrap_or(0)), None);
        own.map(|own| (own, Some(&*launch.workspace))).into_iter().chain([in_all]).collect()
    }

    fn tenant_for<'a>(&'a self, Request { ticket, kind, wish, .. }: &'a Request) -> Tenant<'a> {
        let (role, live) = match wish {
            Wish::Server(Use { key, launch, .. }, _) => (
                Role::Server { workspace: &launch.workspace, is_leased: true },
                self.entries.get(key).and_then(|entry| entry.live.as_ref()),
            ),
            Wish::Run(run, _) => {
                (Role::Run { priority: ticket.priority(), may_restart: run.may_restart }, None)
            }
        };
        Tenant {
            number: live.map_or(self.last_number, |it| it.number),
            kind: *kind,
            role,
            activity: Activity::Working,
            bytes: live.map_or(0, |it| it.core.gauge.now()),
            expected: self.sizes.expected(*kind),
            is_new: live.is_none_or(|it| it.is_new),
            is_growing: true,
        }
    }

    pub(super) fn room(&self) -> Room<'_> {
        let servers = self.entries.values().filter_map(|entry| {
            let live = entry.live.as_ref()?;
            let (workspace, is_leased) = (&*live.core.launch.workspace, entry.leases > 0);
            Some(Tenant {
                number: live.number,
                kind: live.kind,
                role: Role::Server { workspace, is_leased },
                activity: live.activity(),
                bytes: live.core.gauge.now(),
                expected: self.sizes.expected(live.kind),
                is_new: live.is_new,
                is_growing: live.core.gauge.is_growing(),
            })
        });
        let runs = self.runs.iter().map(|Running { run, number, kind, ticket }| Tenant {
            number: *number,
            kind: *kind,
            role: Role::Run { priority: ticket.priority(), may_restart: run.may_restart },
            activity: Activity::Working,
            bytes: run.gauge.now(),
            expected: self.sizes.expected(*kind),
            is_new: true,
            is_growing: run.gauge.is_growing(),
        });
        Room::new(self.budget, self.cores, servers.chain(runs).collect())
    }

    pub(super) fn evict(&mut self, numbers: &[u64], reason: &'static str) {
        self.stop_where(|live| numbers.contains(&live.number), reason);
        for it in self.runs.extract_if(.., |it| numbers.contains(&it.number)) {
            tracing::info!(checker = it.run.id, "gives way");
            // It would have needed at least this much, so it is not let in again on a smaller guess.
            if it.run.gauge.peak() > self.budget / 4 {
                self.sizes.note(it.kind, it.number, it.run.gauge.peak());
            }
            it.run.evicted.cancel();
            self.leaving.push(it.run.gone);
        }
    }

    async fn grant(&mut self, Request { ticket, kind, wish, .. }: Request) {
        match wish {
            Wish::Run(run, reply) => {
                run.gauge.expect_growth();
                let _ = reply.send(self.leaving.clone());
                self.runs.push(Running { run, number: self.last_number, kind, ticket });
            }
            Wish::Server(server, reply) => {
                let busy = self.live(&server, kind).await.map(|live| Busy::new(&live.core));
                reply.map(|reply| reply.send(busy));
            }
        }
    }

    /// The entry's process, which is started if there is none.
    async fn live(
        &mut self,
        Use { key, launch, watch, .. }: &Use,
        kind: Kind,
    ) -> Result<&Live, Error> {
        let entry = self.entries.get_mut(key).ok_or(Error::ShutDown)?;
        if let Some(live) = entry.live.take() {
            if matches!(live.activity(), Activity::Idle(_)) {
                live.core.gauge.expect_growth();
            }
            return Ok(entry.live.insert(Live { is_replaced: false, ..live }));
        }
        let expected_mb = self.sizes.expected(kind).map(|it| it / MB);
        tracing::debug!(server = key.id(), expected_mb, "has a place in the pool");
        // One that is only very slow must not be replaced for ever, just before it is ready.
        let patience = 2 << entry.silences.min(4);
        let (habits, events) = (crate::habits::of(&launch.behaviour), self.events.clone());
        let (gauge, spawner) = (self.meter.gauge(), self.spawner.clone());
        let core = Arc::new(Core::new(launch, watch, habits, events, patience, gauge, spawner));
        let arguments = (Arc::clone(&core), self.leaving.clone());
        let spawned = Actor::spawn_linked(None, ServerActor, arguments, self.myself.get_cell());
        let actor = spawned.await.map_err(|_| Error::ShutDown)?.0.get_id();
        let number = self.last_number;
        Ok(entry.live.insert(Live { core, actor, number, kind, is_new: true, is_replaced: false }))
    }
}
