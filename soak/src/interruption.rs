//! The ways in which a host cuts a call short.

use std::time::Duration;

use tokio::time::sleep;
use warden_agent_tool::{CallOptions, CancellationToken, Session};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interruption {
    Never,
    Deadline(Duration),
    Cancel(Duration),
    Abort(Duration),
    Drop(Duration),
}

impl Interruption {
    pub(crate) fn roll(dice: &mut fastrand::Rng) -> Self {
        // Spread over several magnitudes, since a call may take a millisecond or a second.
        let magnitude = dice.u32(8..19);
        let after = Duration::from_micros(dice.u64(..1 << magnitude));
        match dice.u8(..100) {
            0..3 => Self::Deadline(after),
            3..6 => Self::Cancel(after),
            6 => Self::Abort(after),
            7..10 => Self::Drop(after),
            _ => Self::Never,
        }
    }

    pub(crate) fn time_limit(self, usual: Duration) -> Duration {
        if let Self::Deadline(limit) = self { limit } else { usual }
    }

    /// `None` where the call's future was dropped.
    pub(crate) async fn run<F: Future>(
        self,
        session: &Session,
        usual: Duration,
        call: impl FnOnce(CallOptions) -> F,
    ) -> Option<F::Output> {
        let token = CancellationToken::new();
        let options = CallOptions::default().timeout(self.time_limit(usual));
        let mut call = Box::pin(call(options.cancel_on(token.clone()).on_progress(|_| {})));
        let (Self::Cancel(after) | Self::Abort(after) | Self::Drop(after)) = self else {
            return Some(call.await);
        };
        tokio::select! {
            biased;
            outcome = &mut call => return Some(outcome),
            () = sleep(after) => {}
        }
        match self {
            Self::Cancel(_) => token.cancel(),
            Self::Abort(_) => session.abort(),
            _ => return None,
        }
        Some(call.await)
    }
}
