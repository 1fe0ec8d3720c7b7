//! One call's writes: its lock, its batches, and a receipt that is true however the call ends.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};
use warden_edits::{Failure, Label, Plan, Receipt};

use super::said;
use crate::call::Call;
use crate::check::{Renamed, prepare, verdict_on};
use crate::{Answer, Error, MutationGuard, Written, blocking, lock};

const MAX_DIFF_BYTES: usize = 16_000;
/// How long an interrupted call waits for its running commit, before it calls the outcome unknown.
const COMMIT_LIMIT: Duration = Duration::from_secs(120);

/// Shared with the thread that commits, which outlives a dropped call.
#[derive(Default)]
struct Progress {
    /// Of the batches that have ended.
    receipt: Receipt,
    /// What to say of the running commit if its end is never seen.
    committing: Option<Receipt>,
    /// The action's summary, once its last batch is on disk.
    whole: Option<String>,
    /// The call is over, so no further commit may begin.
    closed: bool,
}

/// Whether anything of an action follows a batch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Batch {
    Last,
    Partial,
}

pub(super) struct Writer<'a> {
    call: &'a Call<'a>,
    pub(super) applies: bool,
    judged: bool,
    /// Lets the verdict recognise the old errors whose messages a rename changes.
    pub(super) renamed: Mutex<Option<Renamed>>,
    prepared: AtomicBool,
    group: String,
    guard: Mutex<Option<Arc<MutationGuard>>>,
    progress: Arc<watch::Sender<Progress>>,
}

impl<'a> Writer<'a> {
    /// A write that is `judged` ends with a verdict.
    pub(super) fn new(call: &'a Call<'a>, applies: bool, judged: bool) -> Self {
        Self {
            call,
            applies,
            judged: applies && judged && call.session.reports_edits(),
            renamed: Mutex::default(),
            prepared: AtomicBool::new(false),
            group: format!("{:016x}", fastrand::u64(..)),
            guard: Mutex::default(),
            progress: Arc::default(),
        }
    }

    /// Runs an action under the session's lock, and adds the receipt to its answer or its failure.
    pub(super) async fn conduct(
        &self,
        action: impl Future<Output = Result<Answer, Error>>,
    ) -> Result<Answer, Error> {
        if !self.applies {
            return action.await;
        }
        let call = self.call;
        let locked = async {
            let guard = timeout_at(call.deadline, call.session.mutation_lock().acquire()).await;
            let guard = guard.map_err(|_| Error::Timeout("another write to end"))?;
            *lock(&self.guard) = Some(Arc::new(guard));
            action.await
        };
        let outcome = call.interruptible(locked).await;
        let (receipt, whole) = self.close().await;
        let mut written = Box::new(Written::new(&receipt, call.session.cwd()));
        written.summary = match (outcome, whole) {
            // An interruption that came during the last commit stopped nothing.
            (_, Some(summary)) => summary,
            (Ok(Answer::Written(said)), None) => said.summary,
            (Ok(other), None) => return Ok(other),
            (Err(cause), None) => {
                return Err(Error::Write { cause: Box::new(cause), receipt: written });
            }
        };
        if self.judged && receipt.changed_files.iter().any(|path| call.catalog.is_source(path)) {
            let renamed = lock(&self.renamed).take();
            let verdict = verdict_on(call, &receipt.changed_files, renamed.as_ref());
            written.verdict = Some(Box::pin(verdict).await);
        }
        Ok(Answer::Written(written))
    }

    async fn close(&self) -> (Receipt, Option<String>) {
        self.progress.send_modify(|progress| progress.closed = true);
        let mut updates = self.progress.subscribe();
        let ended = async { drop(updates.wait_for(|now| now.committing.is_none()).await) };
        let _ = timeout(COMMIT_LIMIT, ended).await;
        lock(&self.guard).take();
        let progress = self.progress.borrow();
        let mut receipt = progress.receipt.clone();
        receipt.merge(progress.committing.clone().unwrap_or_default());
        (receipt, progress.whole.clone())
    }

    /// Takes the baselines that the verdict needs from before the write, in a third of the time.
    pub(super) async fn prepare(&self, files: &[PathBuf]) {
        let call = self.call;
        let is_due = self.judged && files.iter().any(|path| call.catalog.is_source(path));
        if is_due && !self.prepared.swap(true, Ordering::Relaxed) {
            let share = call.deadline.saturating_duration_since(Instant::now()) / 3;
            let _ = timeout(share, Box::pin(prepare(call, files))).await;
        }
    }

    /// Previews or writes an action that is one plan.
    pub(super) async fn submit(&self, plan: Plan, summary: String) -> Result<Answer, Error> {
        if plan.is_empty() {
            return Ok(said(format!("Nothing to write: {summary} changes no file.")));
        }
        if self.applies {
            self.write(plan, &summary, Batch::Last).await?;
            return Ok(said(summary));
        }
        let (session, root) = (self.call.session, self.call.session.edits.root());
        if root != session.cwd() {
            self.call.note(format!("The diff's paths start from {}.", root.display()));
        }
        let diff = Some(blocking(move || plan.diff(MAX_DIFF_BYTES)).await?);
        Ok(Answer::Written(Box::new(Written { summary, diff, ..Written::default() })))
    }

    /// Writes one batch. If this future is dropped, the batch either never begins or ends whole,
    /// with the lock held and the read tracker refreshed.
    pub(super) async fn write(&self, plan: Plan, summary: &str, batch: Batch) -> Result<(), Error> {
        let session = self.call.session;
        let label = Label::new(summary).session(session.id()).group(&self.group);
        let (guard, progress) = (lock(&self.guard).clone(), Arc::clone(&self.progress));
        let (tracker, deadline) = (Arc::clone(&session.options.read_tracker), self.call.deadline);
        let commit = move || {
            let _guard = guard;
            let ready = plan.lock(deadline.into_std())?.checkpoint(&label)?;
            let begun = progress.send_if_modified(|progress| {
                progress.committing = (!progress.closed).then(|| ready.pending_receipt());
                !progress.closed
            });
            if !begun {
                return Err(Error::Cancelled);
            }
            let (receipt, outcome) = match ready.commit() {
                Ok(receipt) => (receipt, Ok(())),
                Err(Failure { error, receipt, .. }) => (*receipt, Err(error.into())),
            };
            tracker.refresh(&[&receipt.changed_files[..], &receipt.rolled_back].concat());
            progress.send_modify(|progress| {
                progress.committing = None;
                progress.receipt.merge(receipt);
                progress.whole =
                    (outcome.is_ok() && batch == Batch::Last).then_some(label.description);
            });
            outcome
        };
        blocking(commit).await?
    }

    pub(super) fn has_written(&self) -> bool {
        !self.progress.borrow().receipt.checkpoint_ids.is_empty()
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        self.progress.send_modify(|progress| progress.closed = true);
    }
}
