//! What judges are asked for, which decides how urgent that is and how long it waits.

use std::time::Duration;

use tokio::time::Instant;
use warden_server_manager::Priority;

/// Work that others depend on waits this long for its server to get room.
const WAIT_FOR_ROOM: Duration = Duration::from_secs(4);

/// Who waits for the judges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A call, which waits until its deadline.
    Question,
    /// A hook whose verdict can follow later. It does not wait for a judge that is known to need longer.
    Hook,
    /// The verdict that such a hook went without.
    LateVerdict,
    /// The end of a turn.
    EndOfTurn,
    /// Nobody yet.
    Ahead,
}

impl Purpose {
    pub(crate) fn priority(self) -> Priority {
        match self {
            Self::Question | Self::Hook => Priority::Call,
            Self::LateVerdict => Priority::Late,
            Self::EndOfTurn => Priority::EndOfTurn,
            Self::Ahead => Priority::Ahead,
        }
    }

    /// Until when it waits for a server to get room.
    pub(crate) fn room_by(self, deadline: Instant) -> Instant {
        if self == Self::Hook { soon(deadline) } else { deadline }
    }

    /// The same while it holds a copy that others wait for. What runs ahead may never get room.
    pub(crate) fn room_in_copy_by(self, deadline: Instant) -> Instant {
        if self == Self::Ahead { soon(deadline) } else { self.room_by(deadline) }
    }
}

fn soon(deadline: Instant) -> Instant {
    deadline.min(Instant::now() + WAIT_FOR_ROOM)
}
