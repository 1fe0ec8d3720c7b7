//! The same check, for a host's own write, edit, patch and shell tools.

use std::path::{Path, PathBuf};
use std::time::Duration;

use warden_check::{Baseline, Report, Subject};
use warden_server_manager::Certainty;

use super::call::Call;
use crate::render::{failure, verdict_of};
use crate::{CallOptions, Error, Session, Verdict};

const TIME_LIMIT: Duration = Duration::from_secs(20);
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
        let prepared = async {
            let call = Call::begin(self, TIME_LIMIT, options).await?;
            let files: Vec<_> = paths.iter().map(|path| call.resolve(path)).collect();
            call.attention.interruptible(call.prepare(&files)).await
        };
        if self.reports_edits() && prepared.await.is_err() {
            tracing::debug!("no baseline was taken before an edit");
        }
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
        checked.await.unwrap_or_else(|error| {
            let verdict = Verdict::unknown(failure(&error, self.cwd()));
            PostEdit { text: Some(crate::render::verdict(&verdict)), verdict }
        })
    }

    /// Whether post-edit reports are on. Either of two environment variables turns them off.
    pub(crate) fn reports_edits(&self) -> bool {
        let off = |value: &std::ffi::OsStr| value == "0" || value.eq_ignore_ascii_case("false");
        !SWITCHES.iter().any(|name| self.environment().get(name).is_some_and(off))
    }
}

impl Call<'_> {
    async fn prepare(&self, files: &[PathBuf]) -> Result<(), Error> {
        for ((checkout, baseline), files) in self.enter_each(files).await? {
            if files.is_empty() {
                checkout.warm_project(&baseline).await?;
            } else if files.iter().any(|path| checkout.catalog.is_source(path)) {
                checkout.check(&baseline)?.prepare(&files).await?;
            }
        }
        Ok(())
    }

    /// The verdict on files that were just written, or with none on every recent change.
    async fn report_on(&self, files: &[PathBuf]) -> Result<PostEdit, Error> {
        let mut entered = self.enter_each(files).await?;
        entered.retain(|((checkout, _), _)| checkout.files.is_workspace());
        let (mut reports, mut is_source) = (Vec::new(), files.is_empty());
        for ((checkout, baseline), files) in &entered {
            let subject =
                if files.is_empty() { Subject::Recent } else { Subject::Written(files, None) };
            is_source |= files.iter().any(|path| checkout.catalog.is_source(path));
            reports.push(checkout.check(baseline)?.run(subject).await?);
        }
        let (Some(report), Some(((_, baseline), _))) =
            (reports.into_iter().reduce(Report::merged), entered.first())
        else {
            return Ok(PostEdit { verdict: Verdict::new(Certainty::Skipped), text: None });
        };
        let verdict = verdict_of(report.clone(), self.session.cwd());
        Ok(PostEdit { verdict, text: self.news(report, baseline, is_source).await })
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
        let is_unsure = !report.gaps.is_empty() || report.extent.left > 0;
        let (mut shown, mut notes) = (verdict_of(report, cwd), self.take_notes());
        shown.skipped.retain(|_| is_source);
        for lines in [&mut shown.skipped, &mut notes] {
            baseline.keep_news(lines, String::clone, deadline).await;
        }
        let has_errors = shown.introduced_total + shown.unattributed_total > 0;
        let is_news = is_unsure
            || has_errors
            || (shown.certainty == Certainty::Incomplete && !shown.gaps.is_empty());
        let mut lines = if is_news { vec![crate::render::verdict(&shown)] } else { shown.skipped };
        lines.extend(notes);
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}
