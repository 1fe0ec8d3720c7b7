//! What the calls came to.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::ensure;

use crate::census::resident_megabytes;

pub(crate) const SURE: &str = "answered, sure";
const MAX_SHOWN_FAULTS: usize = 30;
/// A shorter run is still warming up, and a busy machine can skew its mix.
const LONG_RUN: usize = 10_000;

pub(crate) struct Tally {
    goal: usize,
    time_limit: Duration,
    started: Instant,
    counts: Mutex<Counts>,
}

#[derive(Default)]
struct Counts {
    calls: usize,
    /// Of each kind of call, how many were made and how many were answered with certainty.
    kinds: BTreeMap<&'static str, (usize, usize)>,
    outcomes: BTreeMap<&'static str, usize>,
    events: BTreeMap<&'static str, usize>,
    overrun: Duration,
    /// Resident megabytes, after each twentieth of the calls.
    memory: Vec<u64>,
    faults: usize,
}

impl Tally {
    pub(crate) fn new(goal: usize, time_limit: Duration) -> Self {
        Self { goal, time_limit, started: Instant::now(), counts: Mutex::default() }
    }

    pub(crate) fn is_over(&self) -> bool {
        self.counts().calls >= self.goal || self.started.elapsed() > self.time_limit
    }

    pub(crate) fn call(&self, kind: &'static str, outcome: &'static str, overrun: Duration) {
        let mut counts = self.counts();
        counts.calls += 1;
        let (made, sure) = counts.kinds.entry(kind).or_default();
        *made += 1;
        *sure += usize::from(outcome == SURE);
        *counts.outcomes.entry(outcome).or_default() += 1;
        counts.overrun = counts.overrun.max(overrun);
        if counts.calls.is_multiple_of((self.goal / 20).max(100)) {
            let (megabytes, seconds) = (resident_megabytes(), self.started.elapsed().as_secs());
            counts.memory.push(megabytes);
            eprintln!("{} calls, {seconds} s, {megabytes} MB", counts.calls);
        }
    }

    pub(crate) fn event(&self, name: &'static str) {
        *self.counts().events.entry(name).or_default() += 1;
    }

    pub(crate) fn fault(&self, what: String) {
        let mut counts = self.counts();
        counts.faults += 1;
        if counts.faults <= MAX_SHOWN_FAULTS {
            eprintln!("FAULT {what}");
        }
    }

    /// Prints the figures, and fails if a promise was broken or too little was put to the test.
    pub(crate) fn conclude(&self) -> anyhow::Result<()> {
        let Counts { calls, kinds, outcomes, events, overrun, memory, faults } = &*self.counts();
        println!("{calls} calls in {} s; also {events:?}", self.started.elapsed().as_secs());
        for (kind, (made, sure)) in kinds {
            println!("{made:>8} {kind} ({sure} sure)");
        }
        for (outcome, count) in outcomes {
            println!("{:>7.1}% {outcome} ({count})", 100.0 * *count as f64 / *calls as f64);
        }
        println!("latest end after a deadline: {overrun:.2?}\nresident MB: {memory:?}");
        ensure!(*faults == 0, "{faults} faults");
        let sure = outcomes.get(SURE).copied().unwrap_or(0);
        ensure!(sure > 0, "no call was answered");
        if *calls >= LONG_RUN {
            ensure!(sure * 2 > *calls, "most calls did no real work");
            let (early, late) = memory.split_at(memory.len() / 2);
            if let (Some(early), Some(late)) = (early.iter().max(), late.iter().max()) {
                ensure!(*late <= early + early / 4, "memory grew from {early} to {late} MB");
            }
        }
        Ok(())
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().expect("no agent panicked")
    }
}
