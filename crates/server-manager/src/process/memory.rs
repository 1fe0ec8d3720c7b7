//! How much memory process trees hold, and how much the machine has.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use sysinfo::{MemoryRefreshKind, Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::lock;

/// What has not grown for this long is taken to have reached its size.
const GROWTH_ENDS: Duration = Duration::from_secs(3);
const TRIFLE: u64 = 4 << 20;

/// The resident bytes of one process and its descendants, as of the last reading.
#[derive(Debug, Default)]
pub(crate) struct Gauge {
    /// Zero until the process has started.
    leader: AtomicU32,
    now: AtomicU64,
    peak: AtomicU64,
    /// When it last grew by more than a trifle, and to what.
    growth: Mutex<Option<(Instant, u64)>>,
}

impl Gauge {
    pub(crate) fn attach(&self, leader: Option<u32>) {
        self.leader.store(leader.unwrap_or(0), Relaxed);
    }

    /// Counts it as growing from now, as when it is given work.
    pub(crate) fn expect_growth(&self) {
        *lock(&self.growth) = Some((Instant::now(), self.now()));
    }

    pub(crate) fn is_growing(&self) -> bool {
        lock(&self.growth).is_none_or(|(at, _)| at.elapsed() < GROWTH_ENDS)
    }

    fn set(&self, bytes: u64) {
        self.now.store(bytes, Relaxed);
        self.peak.fetch_max(bytes, Relaxed);
        if lock(&self.growth).is_none_or(|(_, then)| bytes > then + TRIFLE) {
            self.expect_growth();
        }
    }

    pub(crate) fn now(&self) -> u64 {
        self.now.load(Relaxed)
    }

    pub(crate) fn peak(&self) -> u64 {
        self.peak.load(Relaxed)
    }
}

/// All the gauges of one manager. Clones share them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Meter(Arc<Mutex<Vec<Weak<Gauge>>>>);

impl Meter {
    pub(crate) fn gauge(&self) -> Arc<Gauge> {
        let (gauge, mut all) = (Arc::default(), lock(&self.0));
        all.retain(|it| it.strong_count() > 0);
        all.push(Arc::downgrade(&gauge));
        gauge
    }

    /// Brings every gauge up to date, and says how long that took.
    pub(crate) async fn read(&self) -> Duration {
        let gauges = Vec::from_iter(lock(&self.0).iter().filter_map(Weak::upgrade));
        let timed = move || {
            let began = Instant::now();
            measure(&gauges);
            began.elapsed()
        };
        tokio::task::spawn_blocking(timed).await.unwrap_or_default()
    }
}

fn measure(gauges: &[Arc<Gauge>]) {
    let Ok(mut system) = System::new() else { return };
    // Parents come with every listing. Memory takes another file for each process.
    let listing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, false, listing);
    let mut children = HashMap::<_, Vec<_>>::new();
    for (pid, process) in system.processes() {
        children.entry(process.parent()).or_default().push(*pid);
    }
    for gauge in gauges {
        let leader = Some(gauge.leader.load(Relaxed)).filter(|it| *it != 0);
        let (mut tree, mut next) = (Vec::from_iter(leader.map(Pid::from_u32)), 0);
        while let Some(&parent) = tree.get(next) {
            tree.extend(children.remove(&Some(parent)).unwrap_or_default());
            next += 1;
        }
        let wanted = ProcessesToUpdate::Some(&tree);
        system.refresh_processes_specifics(wanted, false, listing.with_memory());
        let bytes = tree.iter().filter_map(|it| system.process(*it)).map(|it| it.memory()).sum();
        gauge.set(bytes);
    }
}

/// The bytes of the machine, or of this process's container where that has fewer.
pub(crate) fn machine_memory() -> Option<u64> {
    let (mut system, own) = (System::new().ok()?, Pid::from_u32(std::process::id()));
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let listing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, listing);
    let limits = system.process(own).and_then(|it| it.cgroup_limits());
    Some(limits.map_or(u64::MAX, |it| it.total_memory).min(system.total_memory()))
        .filter(|it| *it > 0)
}
