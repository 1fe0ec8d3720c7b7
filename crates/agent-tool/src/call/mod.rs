//! One call's surroundings: the configuration of the moment, its deadline, and its notes.

mod project;
mod servers;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub(crate) use servers::{Route, cannot_start};
use tokio::sync::broadcast::error::RecvError;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;
use warden_catalog::{Catalog, resolved};

use crate::answer::display_path;
use crate::session::Active;
use crate::{Answer, Error, Reply, Session, blocking, lock};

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

pub(crate) struct Call<'a> {
    pub(crate) session: &'a Session,
    pub(crate) catalog: Catalog,
    pub(crate) deadline: Instant,
    options: CallOptions,
    aborted: CancellationToken,
    notes: Mutex<Vec<String>>,
    _active: Active,
}

impl<'a> Call<'a> {
    /// Reads the configuration, and first rolls back any write that a crash cut short.
    pub(crate) async fn begin(
        session: &'a Session,
        time_limit: Duration,
        options: CallOptions,
    ) -> Result<Self, Error> {
        let deadline = Instant::now() + options.timeout.unwrap_or(time_limit);
        let (_active, aborted) = session.begin_call();
        let recovery = match session.edits.may_need_recovery().then(|| session.edits.clone()) {
            Some(edits) => blocking(move || edits.recover()).await?,
            None => Ok(None),
        };
        // The next reply tells of it, since some calls make none.
        match recovery {
            Ok(None) => {}
            Ok(Some(recovery)) => {
                session.options.read_tracker.refresh(&recovery.receipt.rolled_back);
                *lock(&session.conversation.recovery) =
                    Some(crate::render::recovery(&recovery, session.cwd()));
            }
            Err(error) => {
                let note = format!("An interrupted write could not be rolled back: {error}");
                *lock(&session.conversation.recovery) = Some(note);
            }
        }
        let catalog = session.warden.catalog(session.cwd(), session.environment())?;
        let notes = Mutex::default();
        Ok(Self { session, catalog, deadline, options, aborted, notes, _active })
    }

    /// Resolves when the host cancels this call or aborts the session.
    pub(crate) async fn cancelled(&self) {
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
    pub(crate) async fn attend<T>(&self, work: impl Future<Output = T>) -> T {
        // The work of a call is large, and callers keep our futures on their stacks.
        let mut work = Box::pin(work);
        let Some(progress) = &self.options.progress else { return work.await };
        let mut activity = self.session.warden.0.manager.activity();
        loop {
            tokio::select! {
                biased;
                outcome = &mut work => return outcome,
                event = activity.recv() => match event {
                    Ok(event) if self.session.conversation.leases.holds(&event.server) => {
                        progress(&format!("{}: {}", event.server.id(), event.text));
                    }
                    Ok(_) | Err(RecvError::Lagged(_)) => {}
                    Err(RecvError::Closed) => return work.await,
                },
            }
        }
    }

    /// An earlier deadline for a wait, which leaves a fifth of the remaining time for what follows.
    pub(crate) fn with_reserve(&self) -> Instant {
        let left = self.deadline.saturating_duration_since(Instant::now());
        self.deadline - (left / 5).min(Duration::from_secs(5))
    }

    /// Adds a line to whatever the call answers, once.
    pub(crate) fn note(&self, note: impl Into<String>) {
        let (note, mut notes) = (note.into(), lock(&self.notes));
        if notes.len() < 8 && !notes.contains(&note) {
            notes.push(note);
        }
    }

    pub(crate) fn reply(&self, answer: Result<Answer, Error>) -> Reply {
        Reply { answer, notes: self.take_notes() }
    }

    pub(crate) fn take_notes(&self) -> Vec<String> {
        let recovery = lock(&self.session.conversation.recovery).take();
        recovery.into_iter().chain(lock(&self.notes).drain(..)).collect()
    }

    /// An argument as an absolute path, with symlinks resolved as far as it exists.
    pub(crate) fn resolve(&self, file: impl AsRef<Path>) -> PathBuf {
        let from_uri = file.as_ref().to_str().and_then(warden_lsp_proto::uri_to_path);
        resolved(&from_uri.unwrap_or_else(|| self.session.cwd().join(file)))
    }

    /// [`resolve`](Self::resolve) for a file that must be fit for a server, so that a wrong path is
    /// refused before any server starts.
    pub(crate) fn source_file(&self, file: &str) -> Result<PathBuf, Error> {
        let path = self.resolve(file);
        let fit = |data: std::fs::Metadata| {
            data.is_file() && data.len() <= warden_server_manager::MAX_FILE_BYTES
        };
        if !std::fs::metadata(&path).is_ok_and(fit) {
            warden_server_manager::read_source(&path)?;
        }
        Ok(path)
    }

    /// A path as answers show it.
    pub(crate) fn show(&self, path: &Path) -> String {
        display_path(self.session.cwd(), path)
    }
}
