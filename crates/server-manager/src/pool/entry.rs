//! What the pool keeps of one server: its leases, its process and its failures.

use std::sync::Arc;
use std::time::Duration;

use ractor::ActorId;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use super::room::Activity;
use super::sizes::Kind;
use crate::shared::{Core, silence};
use crate::{Error, PoolKey};

/// This many failures in a row restart at once; each further one doubles a pause.
const FREE_RESTARTS: u32 = 2;
const MAX_PAUSE: Duration = Duration::from_secs(60);
/// A process that lived this long starts the count of failures anew.
const STABLE_AFTER: Duration = Duration::from_secs(60);
/// A caller that holds a server has asked its next question by then, unless it waits for something else.
const BETWEEN_QUESTIONS: Duration = Duration::from_secs(1);
/// Some servers never end a progress. One that nobody has used for this long counts as idle.
const MAX_WORK_ALONE: Duration = Duration::from_secs(120);

#[derive(Default)]
pub(super) struct Entry {
    pub(super) leases: usize,
    pub(super) live: Option<Live>,
    pub(super) grace: Option<(Instant, AbortOnDropHandle<()>)>,
    pub(super) failures: u32,
    /// How often it was replaced for not answering.
    pub(super) silences: u32,
    pub(super) last_failure: Option<(Instant, Error)>,
    pub(super) last_end: Option<&'static str>,
}

pub(super) struct Live {
    pub(super) core: Arc<Core>,
    pub(super) actor: ActorId,
    pub(super) number: u64,
    pub(super) kind: Kind,
    /// Whether it has yet to be measured at rest after an answer.
    pub(super) is_new: bool,
    /// Whether it is to stop as soon as nobody holds it.
    pub(super) is_replaced: bool,
}

impl Entry {
    /// Takes out the server if it has ended, and notes why.
    pub(super) fn reap(&mut self) -> Option<Live> {
        let live = self.live.take_if(|live| live.core.ended.is_cancelled())?;
        let error = live.core.end_error();
        self.last_end = Some(match error {
            Error::Stopped { reason, .. } => reason,
            Error::Start { .. } => "it could not start",
            _ => "it crashed",
        });
        self.silences += u32::from(self.last_end == Some(silence::REASON));
        if !matches!(error, Error::Stopped { .. }) {
            let earlier = if live.core.began.elapsed() < STABLE_AFTER { self.failures } else { 0 };
            self.failures = earlier.saturating_add(1);
            self.last_failure = Some((Instant::now(), error));
        }
        Some(live)
    }

    pub(super) fn check_back_off(&self, key: &PoolKey) -> Result<(), Error> {
        let doublings = self.failures.checked_sub(FREE_RESTARTS + 1);
        let Some((doublings, (at, last))) = doublings.zip(self.last_failure.as_ref()) else {
            return Ok(());
        };
        let pause = Duration::from_secs(1 << doublings.min(8)).min(MAX_PAUSE);
        match pause.checked_sub(at.elapsed()).filter(|left| !left.is_zero()) {
            None => Ok(()),
            Some(retry_in) => Err(Error::BackingOff {
                server: key.id().to_owned(),
                failures: self.failures,
                retry_in,
                last: Box::new(last.clone()),
            }),
        }
    }
}

impl Live {
    pub(super) fn activity(&self) -> Activity {
        let (usage, state) = (self.core.usage.get(), self.core.state());
        let quiet = usage.last.elapsed();
        let works_alone =
            (!state.initialized || state.work.is_under_way()) && quiet < MAX_WORK_ALONE;
        match usage.holders {
            _ if works_alone => Activity::Working,
            0 => Activity::Idle(quiet),
            _ if usage.waits > 0 || quiet < BETWEEN_QUESTIONS => Activity::Working,
            _ => Activity::Held,
        }
    }

    pub(super) fn has_answered(&self) -> bool {
        let counters = self.core.state().counters;
        // The first response is that to `initialize`.
        counters.diagnostic_batches > 0 || counters.responses > 1
    }
}
