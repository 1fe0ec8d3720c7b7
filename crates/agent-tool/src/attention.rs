//! A call's deadline, its cancellation, and the progress that it passes on.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::broadcast::error::RecvError;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;
use warden_judges::Leases;
use warden_server_manager::Manager;

use crate::{Error, one_line};

/// Every wait ends at the deadline by itself; this is for putting the answer together after it.
const WIND_UP: Duration = Duration::from_secs(2);

type Progress = dyn Fn(&str) + Send + Sync;

/// Cancellation, progress and the deadline of one call.
#[derive(Clone, Default)]
pub struct CallOptions {
    cancel: CancellationToken,
    progress: Option<Arc<Progress>>,
    timeout: Option<Duration>,
}

impl std::fmt::Debug for CallOptions {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("CallOptions")
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}

impl CallOptions {
    /// Ends the call when the token is cancelled. Dropping the call's future is as safe, but only
    /// this way does a write still return its receipt.
    #[must_use]
    pub fn cancel_on(self, cancel: CancellationToken) -> Self {
        Self { cancel, ..self }
    }

    /// Gets a short line whenever one of the session's servers starts or reports progress.
    #[must_use]
    pub fn on_progress(self, progress: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(progress)), ..self }
    }

    /// Sets the time to the deadline, whatever the arguments say. At most a day.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout.min(Duration::from_secs(86_400))), ..self }
    }
}

/// What watches over the work of one call.
pub(crate) struct Attention {
    pub(crate) deadline: Instant,
    options: CallOptions,
    aborted: CancellationToken,
    manager: Manager,
    leases: Leases,
}

impl Attention {
    /// `aborted` is cancelled when the session is.
    pub(crate) fn new(
        time_limit: Duration,
        options: CallOptions,
        aborted: CancellationToken,
        manager: &Manager,
        leases: &Leases,
    ) -> Self {
        let deadline = Instant::now() + options.timeout.unwrap_or(time_limit);
        Self { deadline, options, aborted, manager: manager.clone(), leases: leases.clone() }
    }

    /// Resolves when the host cancels this call or aborts the session.
    async fn cancelled(&self) {
        tokio::select! {
            () = self.options.cancel.cancelled() => {}
            () = self.aborted.cancelled() => {}
        }
    }

    /// Runs work that may be dropped at any point.
    pub(crate) async fn interruptible<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        tokio::select! {
            biased;
            () = self.cancelled() => Err(Error::Cancelled),
            outcome = timeout_at(self.deadline + WIND_UP, self.attend(work)) => {
                outcome.unwrap_or(Err(Error::Timeout("the answer")))
            }
        }
    }

    /// Runs work to its end, and passes on the servers' progress meanwhile.
    async fn attend<T>(&self, work: impl Future<Output = T>) -> T {
        // The work of a call is large, and callers keep our futures on their stacks.
        let mut work = Box::pin(work);
        let Some(progress) = &self.options.progress else { return work.await };
        let mut activity = self.manager.activity();
        loop {
            tokio::select! {
                biased;
                outcome = &mut work => return outcome,
                event = activity.recv() => match event {
                    Ok(event) if self.leases.holds(&event.server) => {
                        progress(&one_line(&format!("{}: {}", event.server.id(), event.text)));
                    }
                    Ok(_) | Err(RecvError::Lagged(_)) => {}
                    Err(RecvError::Closed) => return work.await,
                },
            }
        }
    }
}
