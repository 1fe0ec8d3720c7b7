//! The same check, for a host's own write, edit, patch and shell tools.

use std::path::{Path, PathBuf};
use std::time::Duration;

use warden_check::{Baseline, Gap, Occasion, Report};
use warden_files::read_source;
use warden_judges::{Foreground, Purpose};
use warden_lsp_proto::Certainty;
use warden_scope::signature::Source;
use warden_scope::{Language, extents};

use super::call::{Call, Entered};
use crate::render::{describe, failure, verdict_of};
use crate::{CallOptions, Error, Problem, Session, Verdict};
use warden_refactor::checkout::resolve;
use warden_refactor::phrase::words;
use warden_refactor::printable::quotation;

pub(super) const TIME_LIMIT: Duration = Duration::from_secs(20);
const SWITCHES: [&str; 2] = ["LSP_WARDEN_DIAGNOSTICS_ON_EDIT", "PI_LSP_DIAGNOSTICS_ON_EDIT"];
/// The action works from the old parameters, which the edit has just replaced.
const SIGNATURE_ADVICE: &str = "To mend all such calls in one write, put the old parameters back \
    and send the new ones to `change_signature`.";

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
    /// write any. It tells the changes up to now from those of the tool, and starts the servers.
    pub async fn before_edit(&self, paths: &[impl AsRef<Path> + Sync]) {
        self.before_edit_with(paths, CallOptions::default()).await;
    }

    /// [`before_edit`](Self::before_edit), with cancellation, progress or another deadline than 20 s.
    pub async fn before_edit_with(&self, paths: &[impl AsRef<Path> + Sync], options: CallOptions) {
        self.prepare(paths, true, options).await;
    }

    pub(super) async fn prepare(
        &self,
        paths: &[impl AsRef<Path> + Sync],
        warms: bool,
        options: CallOptions,
    ) {
        let prepared = async {
            let call = Call::begin(self, TIME_LIMIT, options).await?.for_purpose(Purpose::Hook);
            let files: Vec<_> = paths.iter().map(|path| call.resolve(path)).collect();
            call.attention.interruptible(call.prepare(&files, warms)).await
        };
        if self.reports_edits() && prepared.await.is_err() {
            tracing::debug!("an edit was not prepared for");
        }
    }

    /// Starts the project's servers, and has a compiler among them read it before any edit.
    #[doc(hidden)]
    pub async fn warm_up(&self, options: CallOptions) {
        let warmed = async {
            let call = Call::begin(self, TIME_LIMIT, options).await?.for_purpose(Purpose::Ahead);
            let Entered { checkout, baseline, .. } = call.enter(None).await?;
            call.attention
                .interruptible(async { Ok(checkout.warm_project(&baseline).await?) })
                .await
        };
        if self.reports_edits() && warmed.await.is_err() {
            tracing::debug!("the servers were not warmed");
        }
    }

    /// Call this before a command that may write any file, where nothing can be awaited. It lets the
    /// next report leave out the files that other sessions had changed by now.
    pub fn before_command(&self) {
        self.conversation.visits.open().iter().for_each(|visit| visit.baseline.begin_command());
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
        let files: Vec<_> = paths.iter().map(|path| resolve(self.cwd(), path)).collect();
        self.report(Some(&files), options).await
    }

    /// The first word, after a tool that has `written` files or after none.
    pub(super) async fn report(
        &self,
        written: Option<&[PathBuf]>,
        options: CallOptions,
    ) -> PostEdit {
        if !self.reports_edits() {
            return PostEdit { verdict: Verdict::new(Certainty::Skipped), text: None };
        }
        let checked = async {
            let call = Call::begin(self, TIME_LIMIT, options).await?.for_purpose(Purpose::Hook);
            call.attention.interruptible(call.report_on(written)).await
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
    async fn prepare(&self, files: &[PathBuf], warms: bool) -> Result<(), Error> {
        let all = self.enter_each(files).await?;
        for (entered, files) in
            all.iter().filter(|(entered, _)| entered.checkout.files.is_workspace())
        {
            self.automatic(entered)?.announce(files).await?;
        }
        for (entered @ Entered { checkout, baseline, .. }, files) in all.iter().filter(|_| warms) {
            if files.is_empty() {
                checkout.warm_project(baseline).await?;
            } else if files.iter().any(|path| checkout.catalog.is_source(path)) {
                self.go_on(entered, files);
                checkout.warm(baseline, files).await?;
            }
        }
        Ok(())
    }

    async fn report_on(&self, written: Option<&[PathBuf]>) -> Result<PostEdit, Error> {
        let _running = Foreground::new(&self.session.conversation.calls);
        let mut all = self.enter_each(written.unwrap_or_default()).await?;
        all.retain(|(entered, _)| entered.checkout.files.is_workspace());
        let (mut reports, mut is_source) = (Vec::new(), written.is_none_or(<[_]>::is_empty));
        for (entered, files) in &all {
            let catalog = &entered.checkout.catalog;
            is_source |=
                files.iter().any(|it| catalog.is_source(it) || Language::of_name(it).is_some());
            let occasion =
                if written.is_some() { Occasion::After(files) } else { Occasion::Question(&[]) };
            let report =
                async { Ok(Box::pin(self.automatic(entered)?.first_word(occasion)).await?) };
            // A failure here must not drop the other checkouts' reports, which already count as told.
            reports.push(
                report.await.unwrap_or_else(|error: Error| Report::failed(error.to_string())),
            );
            self.go_on(entered, files);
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
        Ok(PostEdit {
            verdict,
            text: self.news(report, &first.baseline, written.unwrap_or_default(), is_source).await,
        })
    }

    /// What the model has to hear of a report. What cannot be checked is said once a session.
    async fn news(
        &self,
        mut report: Report,
        baseline: &Baseline,
        written: &[PathBuf],
        is_source: bool,
    ) -> Option<String> {
        let (cwd, deadline) = (self.session.cwd(), self.attention.deadline());
        self.keep_news(&mut report, baseline, "").await;
        // Files past the first word's cap are no news, since the last word follows.
        let is_unsure = report.gaps.iter().any(|gap| !matches!(gap, Gap::Late { .. }));
        let late = report.gaps.iter().find(|gap| matches!(gap, Gap::Late { .. }));
        let late = late.filter(|_| !report.is_still_late).map(|gap| describe(gap, cwd).concat());
        let late = late.map(|line| format!("Incomplete: {line}"));
        let is_only_late = report.is_late() && report.uncovered.is_empty();
        let (mut shown, mut notes) = (verdict_of(report, cwd), self.take_notes());
        shown.skipped.retain(|_| is_source);
        notes.extend(has_broken_calls(&shown, written, cwd).then(|| SIGNATURE_ADVICE.to_owned()));
        for lines in [&mut shown.skipped, &mut notes] {
            baseline.keep_news(lines, String::clone, deadline).await;
        }
        let has_errors =
            shown.introduced_total + shown.warnings_total + shown.unattributed_total > 0;
        let is_news = is_unsure
            || has_errors
            || (shown.certainty == Certainty::Incomplete
                && !shown.gaps.is_empty()
                && !is_only_late);
        let mut lines = Vec::from_iter(is_news.then(|| crate::render::brief(&shown)));
        let skipped = late.iter().chain(&shown.skipped).filter(|_| !is_news);
        lines.extend(skipped.chain(&notes).map(|it| quotation(it)));
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// Takes out of a report the uncovered files and lasting gaps that this listener has heard of.
    pub(super) async fn keep_news(&self, report: &mut Report, baseline: &Baseline, listener: &str) {
        let deadline =
            self.attention.deadline().max(tokio::time::Instant::now() + Duration::from_secs(1));
        let topic =
            |file: &warden_check::Uncovered| format!("{listener}uncovered {}", file.path.display());
        baseline.keep_news(&mut report.uncovered, topic, deadline).await;
        let mut lasting: Vec<_> = report.gaps.extract_if(.., |gap| gap.is_lasting()).collect();
        let topic = |gap: &Gap| match gap {
            Gap::Untrusted(_) => format!("{listener}untrusted"),
            gap => format!("{listener}{gap:?}"),
        };
        baseline.keep_news(&mut lasting, topic, deadline).await;
        report.gaps.extend(lasting);
    }
}

/// Whether a new error is about the arguments of a call, and names a declaration that has changed.
fn has_broken_calls(verdict: &Verdict, written: &[PathBuf], cwd: &Path) -> bool {
    let changed = Vec::from_iter(verdict.scope.names.iter().flat_map(|name| words(name)));
    // An import counts among the changed names too, and a wrong call often comes with one.
    let declared = std::cell::LazyCell::new(|| {
        let limit = std::time::Instant::now() + Duration::from_secs(1);
        let extents = |path: &PathBuf| extents(path, &read_source(path).ok()?, limit);
        Vec::from_iter(written.iter().filter_map(extents).flatten().map(|it| it.name))
    });
    let is_changed = |word: &str| {
        changed.contains(&word) && (written.is_empty() || declared.iter().any(|it| it == word))
    };
    verdict.introduced.iter().any(|Problem { path, line, code, message, .. }| {
        let path = cwd.join(path);
        let names_it = || {
            let text = read_source(&path).unwrap_or_default();
            let line = text.lines().nth(line.saturating_sub(1) as usize).unwrap_or_default();
            [line, message].into_iter().flat_map(words).any(is_changed)
        };
        Source::is_about_arguments(&path, code.as_deref().unwrap_or_default(), message)
            && names_it()
    })
}
