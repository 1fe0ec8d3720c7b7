//! Measuring the tenants as they work, and acting on what that shows.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep_until};
use tokio_util::task::AbortOnDropHandle;
use warden_catalog::Launch;

use super::entry::Live;
use super::room::{Activity, MB};
use super::{PoolMessage, PoolState};
use crate::{Memory, Occupant, Waiter};

/// How often memory is read while there is work, and how often otherwise.
const AT_WORK: Duration = Duration::from_millis(100);
const AT_REST: Duration = Duration::from_secs(3);
/// Reading lists every process of the machine. It may take this share of a core at most.
const SHARE: u32 = 25;
/// A server that was used this recently is still growing or shrinking from that.
const SETTLING: Duration = Duration::from_secs(1);

const OUTGROWN: &str = "it outgrew `max_memory_mb` by itself";

/// The next reading.
#[derive(Default)]
pub(super) struct Clock {
    next: Option<(Instant, AbortOnDropHandle<()>)>,
    /// How long one takes. A busy machine stretches that just when readings matter, so it rises slowly.
    cost: Option<Duration>,
}

/// What a reading gives besides the gauges.
pub(crate) struct Reading {
    began: Instant,
    cost: Duration,
    /// The servers whose checkout is gone.
    orphans: Vec<Arc<Launch>>,
}

fn is_recent(activity: Activity) -> bool {
    !matches!(activity, Activity::Idle(time) if time > SETTLING)
}

impl PoolState {
    /// Sees to it that the next reading comes in time. With no tenant there is none.
    pub(super) fn wind_clock(&mut self) {
        let is_active = !self.runs.is_empty()
            || !self.waiting.is_empty()
            || self.servers().any(|live| is_recent(live.activity()));
        let pause = if is_active {
            AT_WORK.max(self.clock.cost.unwrap_or_default() * SHARE)
        } else {
            AT_REST
        };
        let due = Instant::now() + pause.min(AT_REST);
        if (is_active || self.servers().next().is_some())
            && self.clock.next.as_ref().is_none_or(|next| due < next.0)
        {
            let (meter, pool) = (self.meter.clone(), self.myself.clone());
            let mut launches = Vec::from_iter(self.servers().map(|it| Arc::clone(&it.core.launch)));
            let reading = tokio::spawn(async move {
                sleep_until(due).await;
                let (began, cost) = (Instant::now(), meter.read().await);
                let orphans = spawn_blocking(move || {
                    launches.retain(|it| matches!(it.workspace.try_exists(), Ok(false)));
                    launches
                });
                let orphans = orphans.await.unwrap_or_default();
                let _ = pool.cast(PoolMessage::Measured(Reading { began, cost, orphans }));
            });
            self.clock.next = Some((due, AbortOnDropHandle::new(reading)));
        }
    }

    pub(super) fn take_reading(&mut self, Reading { began, cost, orphans }: Reading) {
        let cost = self.clock.cost.map_or(cost, |usual| cost.min(usual + usual / 64));
        self.clock = Clock { next: None, cost: Some(cost) };
        self.learn_sizes(began);
        let is_orphaned = |live: &Live| {
            orphans.iter().any(|it| Arc::ptr_eq(it, &live.core.launch))
                && live.core.usage.get().holders == 0
        };
        self.stop_where(is_orphaned, "its checkout is gone");
        let mut room = self.room();
        let outgrown = room.take_outgrown();
        room.relieve();
        self.evict(&room.evicted, "the servers and checkers outgrew `max_memory_mb`");
        self.evict(&outgrown, OUTGROWN);
    }

    fn learn_sizes(&mut self, read_at: Instant) {
        for live in self.entries.values_mut().filter_map(|entry| entry.live.as_mut()) {
            let (activity, peak) = (live.activity(), live.core.gauge.peak());
            let was_at_rest = activity != Activity::Working && live.core.usage.get().last < read_at;
            let is_grown = live.is_new && was_at_rest && live.has_answered();
            live.is_new &= !is_grown;
            if live.is_new {
                self.sizes.raise(live.kind, live.number, peak);
            } else if is_grown || is_recent(activity) {
                self.sizes.note(live.kind, live.number, peak);
            }
        }
        self.runs.iter().for_each(|it| self.sizes.raise(it.kind, it.number, it.run.gauge.peak()));
    }

    pub(super) fn memory(&self) -> Memory {
        let servers = self.servers().map(|live| Occupant {
            id: live.core.key.id().to_owned(),
            is_checker: false,
            memory_mb: live.core.gauge.now().div_ceil(MB),
            is_busy: !matches!(live.activity(), Activity::Idle(_)),
        });
        let runs = self.runs.iter().map(|it| Occupant {
            id: it.run.id.clone(),
            is_checker: true,
            memory_mb: it.run.gauge.now().div_ceil(MB),
            is_busy: true,
        });
        let mut running = Vec::from_iter(servers.chain(runs));
        running.sort_by_key(|it| std::cmp::Reverse(it.memory_mb));
        let waiting = self.waiting.iter().filter(|it| !it.is_given_up()).filter_map(|it| {
            let (id, waited_ms) = (it.id().to_owned(), it.since.elapsed().as_millis() as u64);
            Some(Waiter { id, priority: it.ticket.priority(), lacks: it.ticket.lack()?, waited_ms })
        });
        let outgrown = self.entries.iter().filter(|(_, entry)| entry.last_end == Some(OUTGROWN));
        let outgrown = outgrown.map(|(key, _)| key.id().to_owned()).collect();
        let used_mb = running.iter().map(|it| it.memory_mb).sum();
        Memory {
            budget_mb: self.budget / MB,
            used_mb,
            running,
            waiting: waiting.collect(),
            outgrown,
        }
    }
}
