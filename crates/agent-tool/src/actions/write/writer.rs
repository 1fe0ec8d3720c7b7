//! One call's writes: its lock, its batches, and a receipt that is true however the call ends.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};
use warden_check::{Baseline, Gap, Occasion, Renamed, Subject};
use warden_edits::{Failure, Label, Plan, Receipt, Trial, Workspace};
use warden_lsp_proto::Certainty;

use super::said;
use super::way_back::{Undo, WayBack};
use crate::attention::Attention;
use crate::render::{failure, verdict_of};
use crate::{
    Answer, Error, MutationGuard, MutationLock, Proposal, ReadTracker, Verdict, Written, blocking,
    lock,
};
use warden_refactor::checkout::Checkout;

const MAX_DIFF_BYTES: usize = 16_000;
/// How long an interrupted call waits for its running commit, before it calls the outcome unknown.
const COMMIT_LIMIT: Duration = Duration::from_secs(120);

const UNRECORDED: &str = "Files changed on disk while the command ran. The server may have written \
    them itself, and `rewind` does not undo that.";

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
pub(super) enum Sequel {
    None,
    Follows,
}

/// Where a session's writes go, and who has a say in them.
pub(crate) struct Destination<'a> {
    pub(crate) edits: &'a Workspace,
    /// The id that labels its checkpoints.
    pub(crate) session: &'a str,
    pub(crate) lock: Arc<dyn MutationLock>,
    pub(crate) tracker: &'a Arc<dyn ReadTracker>,
}

/// What becomes of a call's edits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Terms {
    Preview,
    Apply,
    /// They are written, and undone unless their verdict is clean.
    IfClean,
}

pub(crate) struct Writer<'a> {
    checkout: &'a Checkout,
    attention: &'a Attention,
    pub(super) to: Destination<'a>,
    terms: Terms,
    /// What the verdict after the write is set against, where there is to be one.
    baseline: Option<&'a Baseline>,
    /// Lets the verdict recognise the old errors whose messages a rename changes.
    pub(super) renamed: Mutex<Option<Renamed>>,
    prepared: AtomicBool,
    group: String,
    /// Holds the batches that must not stand if the call never reaches its end.
    trial: Arc<Trial>,
    guard: Mutex<Option<Arc<MutationGuard>>>,
    progress: Arc<watch::Sender<Progress>>,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(
        checkout: &'a Checkout,
        attention: &'a Attention,
        to: Destination<'a>,
        terms: Terms,
        baseline: Option<&'a Baseline>,
    ) -> Self {
        Self {
            checkout,
            terms,
            attention,
            to,
            baseline,
            renamed: Mutex::default(),
            prepared: AtomicBool::new(false),
            group: format!("{:016x}", fastrand::u64(..)),
            trial: Arc::default(),
            guard: Mutex::default(),
            progress: Arc::default(),
        }
    }

    /// Runs an action under the session's lock, and adds the receipt to its answer or its failure.
    pub(crate) async fn conduct(
        &self,
        action: impl Future<Output = Result<Answer, Error>>,
    ) -> Result<Answer, Error> {
        if !self.applies() {
            return action.await;
        }
        let checkout = self.checkout;
        let locked = async {
            self.take_lock().await?;
            action.await
        };
        let outcome = self.attention.interruptible(locked).await;
        let (receipt, whole) = self.close().await;
        let guard = lock(&self.guard).take().filter(|_| self.terms == Terms::IfClean);
        let mut written = Box::new(Written::new(&receipt, checkout.cwd()));
        if let Ok(Answer::Written(said)) = &outcome {
            (written.mentions, written.uncovered) = (said.mentions.clone(), said.uncovered.clone());
        }
        let summary = match (outcome, whole) {
            // An interruption that came during the last commit stopped nothing.
            (_, Some(summary)) => Ok(summary),
            (Ok(Answer::Written(said)), None) => Ok(said.summary),
            (Ok(other), None) => return Ok(other),
            (Err(cause), None) => Err(cause),
        };
        let files = &receipt.changed_files;
        let way_back = (self.terms == Terms::IfClean && !files.is_empty()).then(|| {
            let what = summary.as_deref().unwrap_or("a write that failed");
            WayBack::new(Undo {
                edits: self.to.edits.clone(),
                trial: Arc::clone(&self.trial),
                checkpoint_ids: receipt.checkpoint_ids.clone(),
                label: Label::new(format!("undo {what}")).session(self.to.session),
                tracker: Arc::clone(self.to.tracker),
                guard,
            })
        });
        if way_back.is_none() {
            self.trial.close()?;
        }
        written.summary = match summary {
            Ok(summary) => summary,
            Err(cause) => {
                if let Some(way_back) = way_back
                    && way_back.undo().await.is_ok()
                {
                    written.undo();
                }
                return Err(Error::Write { cause: Box::new(cause), receipt: written });
            }
        };
        let is_judged = way_back.is_some() || self.has_source(files);
        if let Some(baseline) = self.baseline.filter(|_| is_judged) {
            written.verdict = Some(Box::pin(self.verdict(baseline, files)).await);
        }
        match way_back {
            Some(way_back) if written.verdict.as_ref().is_some_and(Verdict::is_clean) => {
                self.trial.close()?;
                way_back.keep();
            }
            Some(way_back) => return Err(Box::pin(self.take_back(way_back, written, files)).await),
            None => {}
        }
        Ok(Answer::Written(written))
    }

    pub(super) fn deadline(&self) -> Instant {
        self.attention.deadline()
    }

    pub(super) fn applies(&self) -> bool {
        self.terms != Terms::Preview
    }

    /// The checkout with the call's new deadline, where an approval has moved that.
    fn postponed(&self) -> Option<Checkout> {
        let (Checkout { judges, files, cwd }, deadline) = (self.checkout, self.deadline());
        (deadline != judges.deadline).then(|| Checkout {
            judges: judges.until(deadline),
            files: Arc::clone(files),
            cwd: cwd.clone(),
        })
    }

    async fn take_lock(&self) -> Result<(), Error> {
        let guard = timeout_at(self.attention.deadline(), Arc::clone(&self.to.lock).acquire());
        let guard = guard.await.map_err(|_| Error::Timeout("another write to end"))?;
        *lock(&self.guard) = Some(Arc::new(guard));
        self.settle_earlier_changes().await;
        Ok(())
    }

    /// Shows the host a plan. Until the call has written anything, other writes go on meanwhile: the
    /// commit refuses a plan whose files they have changed.
    async fn approved(&self, plan: Plan, summary: String) -> Result<Plan, Error> {
        let (proposal, plan) = blocking(move || (Proposal::of(&plan, summary), plan)).await?;
        let is_released = !self.has_written() && lock(&self.guard).take().is_some();
        self.attention.approval(proposal).await?;
        if is_released {
            self.take_lock().await?;
        }
        Ok(plan)
    }

    /// Judges what has changed before this write, whose errors would otherwise count against it.
    async fn settle_earlier_changes(&self) {
        if let Some(baseline) = self.baseline.filter(|_| self.terms == Terms::IfClean)
            && let postponed = self.postponed()
            && let Ok(check) = postponed.as_ref().unwrap_or(self.checkout).check(baseline)
            && let Ok(report) =
                Box::pin(check.last_word(Occasion::Question(&[]), Subject::Changes)).await
            && !(report.introduced.is_empty() && report.unattributed.is_empty())
        {
            let verdict = crate::render::verdict(&verdict_of(report, self.checkout.cwd()));
            self.checkout.note(format!("Before this write: {verdict}"));
        }
    }

    /// Undoes a write whose verdict is not clean, and makes that verdict the answer.
    async fn take_back(
        &self,
        way_back: WayBack,
        mut receipt: Box<Written>,
        files: &[PathBuf],
    ) -> Error {
        let verdict = receipt.verdict.as_ref().map(crate::render::verdict).unwrap_or_default();
        let outcome = match way_back.undo().await {
            Ok(_) => {
                receipt.undo();
                // The errors that were just found must not count as standing.
                if let Some(baseline) = self.baseline {
                    self.verdict(baseline, files).await;
                }
                "Not kept".to_owned()
            }
            Err(error) => format!("It could not be undone ({error}), though it should be"),
        };
        let cause =
            format!("{outcome}, as `if_clean` asks: {}. With it:\n{verdict}", receipt.summary);
        Error::Write { cause: Box::new(Error::Refused(cause)), receipt }
    }

    fn has_source(&self, files: &[PathBuf]) -> bool {
        files.iter().any(|path| self.checkout.catalog.is_source(path))
    }

    async fn verdict(&self, baseline: &Baseline, files: &[PathBuf]) -> Verdict {
        let (renamed, cwd) = (lock(&self.renamed).take(), self.checkout.cwd());
        let checked = async {
            let postponed = self.postponed();
            let checkout = postponed.as_ref().unwrap_or(self.checkout);
            let (check, occasion) = (checkout.check(baseline)?, Occasion::After(files));
            if let Some(renamed) = renamed {
                check.note_rename(renamed).await?;
            }
            Ok(match self.terms {
                Terms::IfClean => Box::pin(check.last_word(occasion, Subject::Changes)).await?,
                _ => Box::pin(check.first_word(occasion)).await?,
            })
        };
        match self.attention.interruptible(checked).await {
            Ok(mut report) => {
                if self.terms == Terms::IfClean && report.skipped.iter().any(leaves_code_unjudged) {
                    report.certainty = report.certainty.min(Certainty::Incomplete);
                }
                verdict_of(report, cwd)
            }
            Err(error) => Verdict::unknown(failure(&error, cwd)),
        }
    }

    async fn close(&self) -> (Receipt, Option<String>) {
        self.progress.send_modify(|progress| progress.closed = true);
        let mut updates = self.progress.subscribe();
        let ended = async { drop(updates.wait_for(|now| now.committing.is_none()).await) };
        let _ = timeout(COMMIT_LIMIT, ended).await;
        let progress = self.progress.borrow();
        let mut receipt = progress.receipt.clone();
        receipt.merge(progress.committing.clone().unwrap_or_default());
        (receipt, progress.whole.clone())
    }

    /// Claims the files, and has a compiler read them before the write, in a third of the time.
    pub(super) async fn prepare(&self, files: &[PathBuf]) {
        if let Some(baseline) = self.baseline.filter(|_| self.has_source(files))
            && !self.prepared.swap(true, Ordering::Relaxed)
            && let Ok(check) = self.checkout.check(baseline)
        {
            let share = check.deadline.saturating_duration_since(Instant::now()) / 3;
            let prepared = async {
                check.announce(files).await?;
                self.checkout.warm(baseline, files).await
            };
            let _ = timeout(share, Box::pin(prepared)).await;
        }
    }

    /// Previews or writes an action that is one plan.
    pub(crate) async fn submit(&self, plan: Plan, summary: String) -> Result<Answer, Error> {
        if plan.is_empty() {
            return Ok(said(format!("Nothing to write: {summary} changes no file.")));
        }
        if self.applies() {
            self.write(plan, &summary, Sequel::None).await?;
            return Ok(said(summary));
        }
        let root = self.to.edits.root();
        if root != self.checkout.cwd() {
            self.checkout.note(format!("The diff's paths start from {}.", root.display()));
        }
        let diff = Some(blocking(move || plan.diff(MAX_DIFF_BYTES)).await?);
        Ok(Answer::Written(Box::new(Written { summary, diff, ..Written::default() })))
    }

    /// Writes one batch. If this future is dropped, the batch either never begins or ends whole,
    /// with the lock held and the read tracker refreshed.
    pub(super) async fn write(
        &self,
        plan: Plan,
        summary: &str,
        sequel: Sequel,
    ) -> Result<(), Error> {
        let plan = match self.attention.needs_approval() {
            true => Box::pin(self.approved(plan, summary.to_owned())).await?,
            false => plan,
        };
        let label = Label::new(summary).session(self.to.session).group(&self.group);
        let (guard, progress) = (lock(&self.guard).clone(), Arc::clone(&self.progress));
        let (tracker, deadline) = (Arc::clone(self.to.tracker), self.attention.deadline());
        let is_provisional = self.terms == Terms::IfClean || sequel == Sequel::Follows;
        let trial = is_provisional.then(|| Arc::clone(&self.trial));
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
            let (receipt, outcome) = match ready.commit_in(trial.as_deref()) {
                Ok(receipt) => (receipt, Ok(())),
                Err(Failure { error, receipt, .. }) => (*receipt, Err(error.into())),
            };
            tracker.refresh(&[&receipt.changed_files[..], &receipt.rolled_back].concat());
            progress.send_modify(|progress| {
                progress.committing = None;
                progress.receipt.merge(receipt);
                progress.whole =
                    (outcome.is_ok() && sequel == Sequel::None).then_some(label.description);
            });
            outcome
        };
        blocking(commit).await?
    }

    /// Puts in the receipt the files that changed on disk beside its batches.
    pub(super) fn note_unrecorded(&self, files: Vec<PathBuf>) {
        let mut receipt = Receipt::default();
        (receipt.uncertain, receipt.affected_paths) = (true, files);
        receipt.warnings.push(UNRECORDED.to_owned());
        self.progress.send_modify(|progress| progress.receipt.merge(receipt));
    }

    pub(super) fn has_written(&self) -> bool {
        !self.progress.borrow().receipt.checkpoint_ids.is_empty()
    }
}

/// A verdict can be sure of all that was judged, and say in a note that little was.
fn leaves_code_unjudged(note: &Gap) -> bool {
    matches!(
        note,
        Gap::NoServer(_)
            | Gap::OutsideBuild { .. }
            | Gap::Hidden { .. }
            | Gap::CheckerOnly { whole: false, .. }
    )
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        self.progress.send_modify(|progress| progress.closed = true);
    }
}

impl warden_refactor::plan::Writing for Writer<'_> {
    fn workspace(&self) -> &warden_edits::Workspace {
        self.to.edits
    }

    fn will_write<'a>(&'a self, files: &'a [PathBuf]) -> futures_util::future::BoxFuture<'a, ()> {
        Box::pin(self.prepare(files))
    }
}
