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
pub struct Ticket(Arc<Mutex<(Priority, Option<Lack>)>>);

impl Ticket {
    /// For work that is yet to be asked for.
    pub fn new(priority: Priority) -> Self {
        Self(Arc::new(Mutex::new((priority, None))))
    }

    /// How urgent it is.
    pub fn priority(&self) -> Priority {
        lock(&self.0).0
    }

    /// Makes it at least this urgent.
    pub fn raise(&self, priority: Priority) {
        let own = &mut lock(&self.0).0;
        *own = priority.max(*own);
    }

    /// What it waits for, while it does.
    pub fn lack(&self) -> Option<Lack> {
        lock(&self.0).1
    }

    pub(crate) fn set_lack(&self, lack: Option<Lack>) {
        lock(&self.0).1 = lack;
    }
}
