//! Who may start, and who must go for that. It only computes.

use std::cmp::Reverse;
use std::path::Path;
use std::time::Duration;

use super::sizes::Kind;
use crate::{Lack, Priority};

pub(super) const MB: u64 = 1 << 20;
/// What is set aside while one of a kind that has not been measured grows, where that is at most half the budget.
const GUESS: u64 = 512 * MB;
/// A busy server cannot be stopped. So servers of one kind that has not been measured begin their
/// work as if each might need this much.
const WORST_GUESS: u64 = 2048 * MB;
/// With so many servers at work, one more makes a crowd.
const CROWD: usize = 2;
/// A server that has been idle for this long gives way even to what runs ahead.
const STALE: Duration = Duration::from_secs(120);
/// A server that is idle for less than this may be between two steps of one call.
const REST: Duration = Duration::from_secs(2);

/// A server or a checker's run, as it is or as it would be.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tenant<'a> {
    /// A later one has a larger number.
    pub(super) number: u64,
    pub(super) kind: Kind,
    pub(super) role: Role<'a>,
    pub(super) activity: Activity,
    pub(super) bytes: u64,
    /// What its kind has needed.
    pub(super) expected: Option<u64>,
    /// Whether it has yet to finish its first piece of work, and so to reach its size.
    pub(super) is_new: bool,
    /// Whether it has grown in the last few seconds, or has yet to start.
    pub(super) is_growing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role<'a> {
    Server { workspace: &'a Path, is_leased: bool },
    Run { priority: Priority, may_restart: bool },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Activity {
    Working,
    /// A caller holds it and asks nothing, perhaps because that caller is in the queue itself.
    Held,
    Idle(Duration),
}

/// At most so many servers, in one workspace or in all.
pub(super) type Cap<'a> = (usize, Option<&'a Path>);

/// The tenants at one moment, less those that have to go.
#[derive(Debug)]
pub(super) struct Room<'a> {
    budget: u64,
    cores: usize,
    tenants: Vec<Tenant<'a>>,
    /// The numbers of those that have to go.
    pub(super) evicted: Vec<u64>,
}

impl Tenant<'_> {
    fn is_run(&self) -> bool {
        matches!(self.role, Role::Run { .. })
    }

    fn runs_ahead(&self) -> bool {
        matches!(self.role, Role::Run { priority: Priority::Ahead, .. })
    }

    /// Its rank among the runs that give way to work of this priority, if it is one.
    fn gives_way_to(&self, other: Priority) -> Option<impl Ord + use<>> {
        let Role::Run { priority, may_restart } = self.role else { return None };
        let is_unawaited =
            priority == Priority::Ahead || (priority == Priority::Late && may_restart);
        (is_unawaited && priority < other).then_some((priority, Reverse(self.number)))
    }

    fn is_working(&self) -> bool {
        self.activity == Activity::Working
    }

    fn idle_for(&self) -> Option<Duration> {
        if let Activity::Idle(time) = self.activity { Some(time) } else { None }
    }

    fn is_stale(&self) -> bool {
        let is_leased = matches!(self.role, Role::Server { is_leased: true, .. });
        self.idle_for().is_some_and(|time| time > STALE || !is_leased)
    }

    /// What it is sure to need soon. Nobody is stopped on a guess.
    fn outlook(&self) -> u64 {
        let will_grow = self.is_new && self.idle_for().is_none();
        self.bytes.max(self.expected.filter(|_| will_grow).unwrap_or(0))
    }
}

impl<'a> Room<'a> {
    pub(super) fn new(budget: u64, cores: usize, tenants: Vec<Tenant<'a>>) -> Self {
        Self { budget, cores, tenants, evicted: Vec::new() }
    }

    /// Makes room for a tenant's next piece of work. After an error, nobody is to go.
    ///
    /// The most urgent must ask first. `refused` collects what those lack whom no later one may pass.
    pub(super) fn admit(
        &mut self,
        tenant: Tenant<'a>,
        priority: Priority,
        caps: &[Cap<'_>],
        refused: &mut Vec<Lack>,
    ) -> Result<(), Lack> {
        if let Some(&lack) = refused.first().filter(|_| priority == Priority::Ahead) {
            return Err(lack);
        }
        match self.take(|it| (it.number == tenant.number).then_some(())) {
            Some(known) if known.idle_for().is_none() => return Ok(()),
            Some(_) => {}
            None => caps.iter().try_for_each(|&cap| self.free_place(cap, priority))?,
        }
        // Small work must not keep a larger one waiting for ever. A warm server takes nothing new.
        if tenant.is_new && refused.contains(&Lack::Memory) {
            return Err(Lack::Memory);
        }
        self.wait_for_siblings(&tenant)?;
        let freed =
            self.free_core(&tenant, priority).and_then(|()| self.free_memory(&tenant, priority));
        freed.inspect_err(|&lack| refused.extend((priority > Priority::Ahead).then_some(lack)))
    }

    /// Takes out the idle servers that exceed the budget by themselves, and gives their numbers.
    pub(super) fn take_outgrown(&mut self) -> Vec<u64> {
        let budget = self.budget;
        let is_outgrown = |it: &mut Tenant| it.bytes > budget && it.idle_for() > Some(REST);
        self.tenants.extract_if(.., is_outgrown).map(|it| it.number).collect()
    }

    /// Gets back within the budget, where tenants have grown more than was foreseen.
    pub(super) fn relieve(&mut self) {
        while self.total(Tenant::outlook) > self.budget
            && (self.tenants.len() > 1 || self.tenants.iter().any(Tenant::runs_ahead))
            && self.evict_for(Priority::Call)
        {}
        // A run that somebody waits for begins again later, but not for a trifle.
        let least_urgent = |it: &Tenant| match it.role {
            Role::Run { priority, may_restart: true } => Some((priority, Reverse(it.number))),
            _ => None,
        };
        while self.total(|it| it.bytes) > self.budget.saturating_add(self.budget / 16)
            && self.count(Tenant::is_working) > 1
            && self.evict(least_urgent)
        {}
    }

    fn free_place(&mut self, (cap, within): Cap<'_>, priority: Priority) -> Result<(), Lack> {
        let counts = |it: &Tenant| match it.role {
            Role::Server { workspace, .. } => within.is_none_or(|it| it == workspace),
            Role::Run { .. } => false,
        };
        let may_go = |it: &Tenant| counts(it) && (priority > Priority::Ahead || it.is_stale());
        while self.count(counts) >= cap.max(1) {
            if !self.evict(|it| it.idle_for().filter(|_| may_go(it)).map(Reverse)) {
                return Err(Lack::Place);
            }
        }
        Ok(())
    }

    fn wait_for_siblings(&self, tenant: &Tenant) -> Result<(), Lack> {
        let is_unknown = !tenant.is_run() && tenant.expected.is_none();
        let siblings =
            self.count(|it| it.kind == tenant.kind && it.is_working() && it.is_growing) as u64;
        let is_risky = is_unknown && siblings >= self.budget.div_ceil(WORST_GUESS);
        if is_risky { Err(Lack::Memory) } else { Ok(()) }
    }

    /// A server answers a call whatever else runs, since that mostly takes a moment.
    fn free_core(&mut self, tenant: &Tenant, priority: Priority) -> Result<(), Lack> {
        let is_rival = |it: &Tenant| it.is_working() && it.is_run() == tenant.is_run();
        while (tenant.is_run() || priority == Priority::Ahead) && self.count(is_rival) >= self.cores
        {
            if !self.evict(|it| it.gives_way_to(priority)) {
                return Err(Lack::Core);
            }
        }
        Ok(())
    }

    fn free_memory(&mut self, tenant: &Tenant, priority: Priority) -> Result<(), Lack> {
        let guess = GUESS.min(self.budget / 2);
        let siblings = self.tenants.iter().filter(|it| it.kind == tenant.kind);
        let largest = siblings.map(|it| it.bytes).max().filter(|_| tenant.expected.is_none());
        let need = |it: &Tenant| {
            let like_others = largest.filter(|_| it.kind == tenant.kind).unwrap_or(0);
            let unknown = like_others.max(if it.is_growing { guess } else { 0 });
            it.bytes.max(it.expected.unwrap_or(unknown))
        };
        let reserved = |it: &Tenant| if it.idle_for().is_some() { 0 } else { need(it) };
        if priority == Priority::Ahead {
            // One that has only just been started may not have been read yet.
            let taken = |it: &Tenant| {
                if it.is_new && it.is_growing { need(it) } else { it.bytes.max(reserved(it)) }
            };
            while self.total(taken) + need(tenant) > self.budget {
                self.evict_for(priority).then_some(()).ok_or(Lack::Memory)?;
            }
            return Ok(());
        }
        // Servers that all turn out larger than foreseen cannot be stopped, so a crowd needs half as much again.
        let is_crowd =
            !tenant.is_run() && self.count(|it| !it.is_run() && it.is_working()) >= CROWD;
        let limit = if is_crowd { self.budget / 3 * 2 } else { self.budget };
        // With nothing at work, waiting would free nothing. So one piece of work may exceed the budget.
        while self.total(reserved) + need(tenant) > limit && self.count(Tenant::is_working) > 0 {
            if !self.evict(|it| it.gives_way_to(priority)) {
                return Err(Lack::Memory);
            }
        }
        while self.total(Tenant::outlook) + tenant.outlook() > self.budget
            && self.evict_for(priority)
        {}
        Ok(())
    }

    /// Stale servers go first, then what runs ahead, then the other idle servers.
    fn evict_for(&mut self, priority: Priority) -> bool {
        self.evict(|it| it.idle_for().filter(|_| it.is_stale()).map(Reverse))
            || priority > Priority::Ahead
                && (self.evict(|it| it.gives_way_to(Priority::Late))
                    || self.evict(|it| it.idle_for().map(Reverse)))
    }

    fn evict<R: Ord>(&mut self, rank: impl Fn(&Tenant) -> Option<R>) -> bool {
        self.take(rank).map(|it| self.evicted.push(it.number)).is_some()
    }

    /// Takes out the tenant with the lowest rank, of those that have one.
    fn take<R: Ord>(&mut self, rank: impl Fn(&Tenant) -> Option<R>) -> Option<Tenant<'a>> {
        let ranked = self.tenants.iter().enumerate().filter_map(|(at, it)| Some((rank(it)?, at)));
        let (_, at) = ranked.min()?;
        Some(self.tenants.remove(at))
    }

    fn count(&self, counts: impl Fn(&Tenant<'a>) -> bool) -> usize {
        self.tenants.iter().filter(|it| counts(it)).count()
    }

    fn total(&self, bytes: impl Fn(&Tenant<'a>) -> u64) -> u64 {
        self.tenants.iter().map(bytes).sum()
    }
}
