//! A call's deadline, its cancellation, and what it tells and asks its host.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::CancellationToken;
use warden_judges::Leases;
use warden_server_manager::{Manager, Stage};

use crate::{Error, Proposal, one_line};

/// Every wait ends at the deadline by itself; this is for putting the answer together after it.
const WIND_UP: Duration = Duration::from_secs(2);

const LONGEST_WAIT: Duration = Duration::from_secs(86_400);

type OnProgress = dyn Fn(&Progress) + Send + Sync;
type Approval = dyn Fn(Proposal) -> BoxFuture<'static, Result<(), String>> + Send + Sync;

/// What one of a session's servers is busy with. It is displayed as one short line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The server's id.
    pub server: String,
    /// What it does.
    pub stage: Stage,
}

impl std::fmt::Display for Progress {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&one_line(&format!("{}: {}", self.server, self.stage)))
    }
}

/// Cancellation, progress, approval and the deadline of one call.
#[derive(Clone, Default)]
pub struct CallOptions {
    cancel: CancellationToken,
    progress: Option<Arc<OnProgress>>,
    approval: Option<Arc<Approval>>,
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

    /// Is told whenever one of the session's servers starts or reports progress.
    #[must_use]
    pub fn on_progress(self, progress: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(progress)), ..self }
    }

    /// Asks the host before the call writes anything, and then writes just that plan or nothing. An
    /// `Err` declines, with a reason for the model. The wait may take a day, and moves the deadline.
    #[must_use]
    pub fn approve_with<F>(self, approve: impl Fn(Proposal) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), String>> + Send + 'static,
    {
        Self { approval: Some(Arc::new(move |proposal| Box::pin(approve(proposal)))), ..self }
    }

    /// Sets the time to the deadline, whatever the arguments say. At most a day.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout.min(LONGEST_WAIT)), ..self }
    }
}

/// What watches over the work of one call.
pub(crate) struct Attention {
    deadline: watch::Sender<Instant>,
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
        let deadline = watch::Sender::new(Instant::now() + options.timeout.unwrap_or(time_limit));
        Self { deadline, options, aborted, manager: manager.clone(), leases: leases.clone() }
    }

    pub(crate) fn deadline(&self) -> Instant {
        *self.deadline.borrow()
    }

    pub(crate) fn needs_approval(&self) -> bool {
        self.options.approval.is_some()
    }

    /// Waits for the host's answer. The call's clock stands still meanwhile.
    pub(crate) async fn approval(&self, proposal: Proposal) -> Result<(), Error> {
        let left = self.deadline().saturating_duration_since(Instant::now());
        self.deadline.send_modify(|it| *it += LONGEST_WAIT);
        let answer = async {
            if let Some(approve) = &self.options.approval {
                approve(proposal).await?;
            }
            Ok(())
        };
        let answer = timeout(LONGEST_WAIT, answer).await;
        self.deadline.send_replace(Instant::now() + left);
        answer.unwrap_or_else(|_| Err("No answer came.".to_owned())).map_err(Error::Declined)
    }

    /// Resolves when the time is up, wherever the deadline has moved to.
    async fn overdue(&self) {
        let mut moves = self.deadline.subscribe();
        while timeout_at(self.deadline() + WIND_UP, moves.changed()).await.is_ok() {}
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
            outcome = self.attend(work) => outcome,
            () = self.overdue() => Err(Error::Timeout("the answer")),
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
                        progress(&Progress { server: event.server.id().to_owned(), stage: event.stage });
                    }
                    Ok(_) | Err(RecvError::Lagged(_)) => {}
                    Err(RecvError::Closed) => return work.await,
                },
            }
        }
    }
}
