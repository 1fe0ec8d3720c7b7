//! Telling a server that has stopped answering from one that is slow.
//!
//! An operation that runs out its deadline without a word from the server is a strike, and sends a
//! ping. A server that is merely slow with one request still answers that.

use std::time::Duration;

use futures_util::FutureExt;
use serde_json::json;
use tokio::time::Instant;
use warden_lsp_proto::PendingResponse;

use super::{Core, State};

/// Why such a server is stopped.
pub(crate) const REASON: &str = "it had stopped answering";
/// A shorter wait proves nothing.
const MIN_WAIT: Duration = Duration::from_secs(3);
/// A caller's own timer can end an operation this much before its deadline.
const EARLY: Duration = Duration::from_millis(100);
/// A server that reports work under way, or answers the ping, gets this many times the strikes.
const BENEFIT_OF_DOUBT: u32 = 5;

#[derive(Debug, Default)]
pub(crate) struct Strikes {
    count: u32,
    /// When the last one was counted, and how much the server had said by then.
    last: Option<(Instant, u64)>,
    ping: Option<PendingResponse>,
}

/// Counts a strike where the operation that holds it ends at its deadline, in silence.
pub(crate) struct Listening<'a> {
    core: &'a Core,
    began: Instant,
    deadline: Instant,
    heard: u64,
    timeouts: u64,
}

impl State {
    fn heard(&self) -> u64 {
        self.counters.received + self.counters.responses
    }
}

impl Core {
    pub(crate) fn listen(&self, deadline: Instant) -> Listening<'_> {
        let state = self.state();
        let (heard, timeouts) = (state.heard(), state.counters.timeouts);
        Listening { core: self, began: Instant::now(), deadline, heard, timeouts }
    }
}

impl Drop for Listening<'_> {
    fn drop(&mut self) {
        let (core, now) = (self.core, Instant::now());
        if now + EARLY < self.deadline || now < self.began + MIN_WAIT {
            return;
        }
        let mut state = core.state();
        let (heard, timed_out) = (state.heard(), state.counters.timeouts > self.timeouts);
        let (is_idle, strikes) = (state.work.is_idle(), &mut state.strikes);
        // Operations that waited side by side are one strike.
        if heard > self.heard || strikes.last.is_some_and(|(at, _)| at > self.began) {
            return;
        }
        if strikes.last.is_some_and(|(_, then)| then < heard) {
            *strikes = Strikes::default();
        }
        strikes.ping.take_if(|ping| ping.now_or_never().is_some());
        let is_mute = strikes.ping.is_some();
        // Some servers push nothing for a file that stays clean, and that is no fault of theirs.
        strikes.count = if is_mute || timed_out { strikes.count + 1 } else { 1 };
        strikes.last = Some((now, heard));
        strikes.ping.get_or_insert_with(|| core.connection.request("$/ping", json!({})));
        if strikes.count >= core.patience * if is_mute && is_idle { 1 } else { BENEFIT_OF_DOUBT } {
            core.stop_locked(&mut state, REASON);
        }
    }
}
