//! How urgent a piece of work is, and what it waits for.

use std::fmt;
use std::sync::{Arc, Mutex};

use serde::Serialize;

use crate::lock;

/// Who waits for a piece of work. Where not all of it fits at once, the greater goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    /// Nobody yet. It takes only the room that is free, and a checker gives way to any other work.
    Ahead,
    /// Somebody who has given up waiting, and is to get the result later. A checker gives way, twice at most.
    Late,
    /// A hook or a call.
    Call,
    /// The end of a turn.
    EndOfTurn,
}

/// What keeps a piece of work from starting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Lack {
    /// The budget is taken by others that are at work.
    Memory,
    /// Every core is taken.
    Core,
    /// The cap on the number of servers is reached.
    Place,
}

impl Lack {
    /// In a word or two, to follow "waits for".
    pub fn name(self) -> &'static str {
        match self {
            Self::Memory => "memory",
            Self::Core => "a core",
            Self::Place => "a place",
        }
    }
}

impl fmt::Display for Lack {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = match self {
            Self::Memory => "busy servers and checkers fill `max_memory_mb`",
            Self::Core => "other checkers are busy",
            Self::Place => "`max_servers` others are busy",
        };
        write!(formatter, "{}, as {cause}", self.name())
    }
}

/// One piece of work in the pool's queue. Clones share it.
#[derive(Clone, Debug)]
pub struct Ticket(Arc<Mutex<Standing>>);

#[derive(Debug)]
struct Standing {
    least: Priority,
    waiters: Vec<Priority>,
    lack: Option<Lack>,
}

/// Keeps a ticket urgent for as long as somebody waits for its work.
#[derive(Debug)]
#[must_use]
pub struct Urging(Ticket, Priority);

impl Ticket {
    /// For work that is yet to be asked for.
    pub fn new(least: Priority) -> Self {
        Self(Arc::new(Mutex::new(Standing { least, waiters: Vec::new(), lack: None })))
    }

    /// How urgent it is.
    pub fn priority(&self) -> Priority {
        let standing = lock(&self.0);
        standing.waiters.iter().copied().fold(standing.least, Priority::max)
    }

    /// Makes it at least this urgent while the result is kept. After that it is [late](Priority::Late).
    pub fn urge(&self, priority: Priority) -> Urging {
        let mut standing = lock(&self.0);
        standing.least = standing.least.max(priority.min(Priority::Late));
        standing.waiters.push(priority);
        Urging(self.clone(), priority)
    }

    /// What it waits for, while it does.
    pub fn lack(&self) -> Option<Lack> {
        lock(&self.0).lack
    }

    pub(crate) fn set_lack(&self, lack: Option<Lack>) {
        lock(&self.0).lack = lack;
    }
}

impl Drop for Urging {
    fn drop(&mut self) {
        let waiters = &mut lock(&self.0.0).waiters;
        waiters.iter().position(|it| *it == self.1).map(|at| waiters.swap_remove(at));
    }
}
