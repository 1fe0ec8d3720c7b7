//! The same check, for a host's own write, edit, patch and shell tools.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::time::Instant;
use warden_check::{Baseline, Check, Pace, Report, Subject};
use warden_scope::Family;
use warden_server_manager::Certainty;

use super::call::{Call, Entered};
use crate::render::{failure, verdict_of};
use crate::{CallOptions, Error, Session, Verdict};

pub(super) const TIME_LIMIT: Duration = Duration::from_secs(20);
/// How long a report waits for the further files when the near ones are clean, and when they are not.
const WAIT_IF_CLEAN: Duration = Duration::from_secs(2);
const WAIT_IF_BROKEN: Duration = Duration::from_millis(100);
const SWITCHES: [&str; 2] = ["LSP_WARDEN_DIAGNOSTICS_ON_EDIT", "PI_LSP_DIAGNOSTICS_ON_EDIT"];

/// What an edit broke. Getting it never fails: trouble makes the verdict incomplete or skipped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PostEdit {
    /// The verdict.
    pub verdict: Verdict,
    /// What to append to the tool's result. It is `None` where there is nothing to act on: the edit
    /// is known to be clean, reports are turned off, or a missing tool was mentioned already.
    pub text: Option<String>,
}

impl Session {
    /// Call this before your own tool writes these files; with none, before a command that may
    /// write any. It starts their servers, and takes the baselines that cannot be had afterwards.
    /// Leaving it out costs only that: such errors are then shown as unattributed.
    pub async fn before_edit(&self, paths: &[impl AsRef<Path> + Sync]) {
        self.before_edit_with(paths, CallOptions::default()).await;
    }

    /// [`before_edit`](Self::before_edit), with cancellation, progress or another deadline than 20 s.
    pub async fn before_edit_with(&self, paths: &[impl AsRef<Path> + Sync], options: CallOptions) {
        self.before_command();
        let prepared = async {
            let call = Call::begin(self, TIME_LIMIT, options).await?;
            let files: Vec<_> = paths.iter().map(|path| call.resolve(path)).collect();
            call.attention.interruptible(call.prepare(&files)).await
        };
        if self.reports_edits() && prepared.await.is_err() {
            tracing::debug!("no baseline was taken before an edit");
        }
    }

    /// Call this before a command that may write any file, where [`before_edit`](Self::before_edit)
    /// would take too long. It costs nothing, and lets the next report leave out the changes that
    /// other sessions had made by now.
    pub fn before_command(&self) {
        self.conversation.visits.open().iter().for_each(|visit| visit.baseline.begin_tool_call());
    }

    /// Rolls back a write that a crash cut short, as every call does first. Call it before your own
    /// tools read the files. The next report tells of it.
    pub async fn recover(&self) {
        let _ = Call::begin(self, TIME_LIMIT, CallOptions::default()).await;
    }

    /// Call this after your own tool wrote these files; with none, after a command that may have
    /// written any. What an earlier call left unfinished is taken up too.
    pub async fn after_edit(&self, paths: &[impl AsRef<Path> + Sync]) -> PostEdit {
        self.after_edit_with(paths, CallOptions::default()).await
    }

    /// [`after_edit`](Self::after_edit), with cancellation, progress or another deadline than 20 s.
    pub async fn after_edit_with(
        &self,
        paths: &[impl AsRef<Path> + Sync],
        options: CallOptions,
    ) -> PostEdit {
        if !self.reports_edits() {
            return PostEdit { verdict: Verdict::new(Certainty::Skipped), text: None };
        }
        let checked = async {
            let call = Call::begin(self, TIME_LIMIT, options).await?;
            let files: Vec<_> = paths.iter().map(|path| call.resolve(path)).collect();
            call.attention.interruptible(call.report_on(&files)).await
        };
        let report = checked.await.unwrap_or_else(|error| {
            let verdict = Verdict::unknown(failure(&error, self.cwd()));
            PostEdit { text: Some(crate::render::verdict(&verdict)), verdict }
        });
        crate::lock(&self.conversation.batch).add(&report.verdict);
        report
    }

    /// Whether post-edit reports are on. Either of two environment variables turns them off.
    pub(crate) fn reports_edits(&self) -> bool {
        let off = |value: &std::ffi::OsStr| value == "0" || value.eq_ignore_ascii_case("false");
        !SWITCHES.iter().any(|name| self.environment().get(name).is_some_and(off))
    }
}

impl Call<'_> {
    async fn prepare(&self, files: &[PathBuf]) -> Result<(), Error> {
        for (entered, files) in self.enter_each(files).await? {
            let Entered { checkout, baseline, .. } = &entered;
            if files.is_empty() {
                checkout.warm_project(baseline).await?;
            } else if files.iter().any(|path| checkout.catalog.is_source(path)) {
                checkout.automatic_check(baseline)?.prepare(&files).await?;
                self.go_on(&entered, &files);
            }
        }
        Ok(())
    }

    /// The verdict on files that were just written, or with none on every recent change.
    async fn report_on(&self, files: &[PathBuf]) -> Result<PostEdit, Error> {
        let mut all = self.enter_each(files).await?;
        all.retain(|(entered, _)| entered.checkout.files.is_workspace());
        let (mut reports, mut is_source) = (Vec::new(), files.is_empty());
        for (entered, files) in &all {
            let catalog = &entered.checkout.catalog;
            is_source |=
                files.iter().any(|it| catalog.is_source(it) || Family::of_name(it).is_some());
            reports.push(self.judge(entered, files).await?);
        }
        let (Some(report), Some((first, _))) =
            (reports.into_iter().reduce(Report::merged), all.first())
        else {
            return Ok(PostEdit { verdict: Verdict::new(Certainty::Skipped), text: None });
        };
        let mut verdict = verdict_of(report.clone(), self.session.cwd());
        if !is_source && verdict.is_clean() && verdict.scope.judges.is_empty() {
            verdict.certainty = Certainty::Skipped;
        }
        Ok(PostEdit { verdict, text: self.news(report, &first.baseline, is_source).await })
    }

    async fn judge(&self, entered: &Entered, files: &[PathBuf]) -> Result<Report, Error> {
        let subject =
            if files.is_empty() { Subject::Recent } else { Subject::Written(files, None) };
        let pace = if self.session.options.background { Pace::Near } else { Pace::Whole };
        let check = Check { pace, ..entered.checkout.automatic_check(&entered.baseline)? };
        let mut report = check.run(subject).await?;
        self.go_on(entered, files);
        // What is left of an earlier edit must not hold up each later one.
        if report.extent.sweep_is_new {
            let wait = if report.introduced.is_empty() { WAIT_IF_CLEAN } else { WAIT_IF_BROKEN };
            entered.background.wait(check.deadline.min(Instant::now() + wait)).await;
            // If this fails, the findings stay for the next report.
            let _ = check.collect(&mut report).await;
            self.go_on(entered, &[]);
        }
        Ok(report)
    }

    /// What the model has to hear of a report. What cannot be checked is said once a session.
    async fn news(
        &self,
        mut report: Report,
        baseline: &Baseline,
        is_source: bool,
    ) -> Option<String> {
        let (cwd, deadline) = (self.session.cwd(), self.attention.deadline);
        let topic = |file: &warden_check::Uncovered| format!("uncovered {}", file.path.display());
        baseline.keep_news(&mut report.uncovered, topic, deadline).await;
        let is_unsure =
            !report.gaps.is_empty() || report.extent.left > 0 || report.extent.sweep_is_new;
        let (mut shown, mut notes) = (verdict_of(report, cwd), self.take_notes());
        shown.skipped.retain(|_| is_source);
        for lines in [&mut shown.skipped, &mut notes] {
            baseline.keep_news(lines, String::clone, deadline).await;
        }
        let has_errors =
            shown.introduced_total + shown.warnings_total + shown.unattributed_total > 0;
        let is_news = is_unsure
            || has_errors
            || (shown.certainty == Certainty::Incomplete && !shown.gaps.is_empty());
        let mut lines = if is_news { vec![crate::render::brief(&shown)] } else { shown.skipped };
        lines.extend(notes);
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}
