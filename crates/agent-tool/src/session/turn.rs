//! The end of a batch of tool calls, and of a turn.

use std::path::PathBuf;
use std::time::Duration;

use tokio::time::Instant;
use warden_check::{Check, Report, Subject};
use warden_server_manager::Certainty;

use super::call::{Call, Entered};
use super::post_edit::TIME_LIMIT;
use crate::render::{self, verdict_of};
use crate::{CallOptions, Error, Session, Verdict, lock};

/// The time that noting a reminder gets, after a check that may have used up the call's.
const NOTING: Duration = Duration::from_secs(1);

/// What the reports since the end of the last batch have said.
#[derive(Debug, Default)]
pub(super) struct Batch {
    /// How many of the session's errors stood at the last report, once one has told of any.
    own: Option<usize>,
    mended: usize,
}

impl Batch {
    pub(super) fn add(&mut self, verdict: &Verdict) {
        let has_ledger = !verdict.scope.judges.is_empty();
        if has_ledger && (self.own.is_some() || verdict.introduced_total > 0) {
            let before = self.own.replace(verdict.standing + verdict.introduced_total);
            self.mended += before.unwrap_or(0).saturating_sub(verdict.standing);
        }
    }
}

/// Which errors can hold the end of a turn.
#[derive(Clone, Copy, PartialEq)]
enum Errors {
    /// Also those of the changes that no report has covered.
    All,
    Reported,
}

impl Session {
    /// For a host that shows the model the results of several tool calls at once: call this after
    /// the last. It gives a text where a later call mended what the report on an earlier one lists,
    /// or where something changed that no report has covered.
    pub async fn after_batch(&self, options: CallOptions) -> Option<String> {
        let last = self.after_edit_with(&[] as &[PathBuf], options).await;
        let mended = std::mem::take(&mut *lock(&self.conversation.batch)).mended;
        let correction = (mended > 0).then(|| render::mended_in_batch(mended, &last.verdict));
        last.text.into_iter().chain(correction).reduce(|all, line| format!("{all}\n{line}"))
    }

    /// Call this when the model wants to end its turn. It judges all that is left, and gives a text
    /// if errors of the session stand: send the model back with that. When it stops again, call
    /// [`let_turn_end`](Self::let_turn_end). Files that no judge reads or finishes give no text.
    pub async fn end_of_turn(&self, options: CallOptions) -> Option<String> {
        self.hold_for(Errors::All, options).await
    }

    /// [`end_of_turn`](Self::end_of_turn) for a checkout that the agent has left. What has changed
    /// there since is not its work.
    pub async fn errors_left_behind(&self, options: CallOptions) -> Option<String> {
        self.hold_for(Errors::Reported, options).await
    }

    /// Accepts the errors that stand, so that they hold no later turn in which nothing changes.
    pub async fn let_turn_end(&self) {
        for visit in self.conversation.visits.open() {
            visit.baseline.note_reminder(Instant::now() + NOTING).await;
        }
    }

    async fn hold_for(&self, errors: Errors, options: CallOptions) -> Option<String> {
        self.reports_edits().then_some(())?;
        // None of its tools is running, so what other sessions have noticed by now is theirs.
        self.before_command();
        let call = Call::begin(self, TIME_LIMIT, options).await.ok()?;
        let report = call.attention.interruptible(call.outstanding(errors)).await;
        let mut report = report.inspect_err(|error| tracing::warn!("end of turn: {error}")).ok()?;
        report.introduced.append(&mut report.reminders);
        if report.introduced.is_empty() && report.unattributed.is_empty() {
            return None;
        }
        self.let_turn_end().await;
        Some(render::reminder(&verdict_of(report, self.cwd())))
    }
}

impl Call<'_> {
    async fn outstanding(&self, errors: Errors) -> Result<Report, Error> {
        let mut all = Report::new(Certainty::Final);
        for (entered, _) in self.enter_each(&[]).await? {
            let Entered { checkout, baseline, .. } = &entered;
            if !checkout.files.is_workspace() || !checkout.catalog.holds_end_of_turn() {
                continue;
            }
            let standing = baseline.standing(checkout.deadline).await.into_keys();
            let standing: Vec<_> = standing.filter(|path| path.exists()).collect();
            // A checkout that it has only looked into may be someone else's place of work.
            let is_own = checkout.files.root == self.session.conversation.visits.own.files.root;
            let subject = match if is_own { errors } else { Errors::Reported } {
                Errors::All => Subject::Outstanding,
                Errors::Reported if standing.is_empty() => continue,
                Errors::Reported => Subject::Files(&standing),
            };
            let check = Check { warnings: false, ..checkout.automatic_check(baseline)? };
            all = all.merged(check.run(subject).await?);
            self.go_on(&entered, &[]);
        }
        Ok(all)
    }
}
