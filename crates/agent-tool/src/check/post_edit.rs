//! The same check, for a host's own write, edit, patch and shell tools.

use std::path::{Path, PathBuf};
use std::time::Duration;

use warden_server_manager::Certainty;

use super::baseline::Baseline;
use super::{Renamed, Subject, check, describe_failure, prepare};
use crate::call::Call;
use crate::render::relative;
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
            if files.is_empty() || files.iter().any(|path| call.catalog.is_source(path)) {
                call.interruptible(prepare(&call, &files)).await?;
            }
            Ok::<_, Error>(())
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
        let call = match Call::begin(self, TIME_LIMIT, options).await {
            Ok(call) => call,
            Err(error) => {
                let verdict = unknown(relative(&error.to_string(), self.cwd()));
                return PostEdit { text: Some(crate::render::verdict(&verdict)), verdict };
            }
        };
        let files: Vec<_> = paths.iter().map(|path| call.resolve(path)).collect();
        let verdict = verdict_on(&call, &files, None).await;
        let mut shown = verdict.clone();
        let mut notes = call.take_notes();
        if !files.is_empty() && !files.iter().any(|path| call.catalog.is_source(path)) {
            shown.skipped.clear();
        }
        if !(shown.skipped.is_empty() && notes.is_empty())
            && let Ok(mut baseline) = Baseline::acquire(&call).await
        {
            let told = &mut baseline.memory.told;
            for lines in [&mut shown.skipped, &mut notes] {
                lines.retain(|line| told.len() > 100 || told.insert(line.clone()));
            }
            let _ = baseline.save();
        }
        let news = shown.certainty == Certainty::Incomplete
            || shown.introduced_total + shown.unattributed_total > 0;
        let mut lines = if news { vec![crate::render::verdict(&shown)] } else { shown.skipped };
        lines.extend(notes);
        PostEdit { verdict, text: (!lines.is_empty()).then(|| lines.join("\n")) }
    }

    /// Whether post-edit reports are on. Either of two environment variables turns them off.
    pub(crate) fn reports_edits(&self) -> bool {
        let off = |value: &std::ffi::OsStr| value == "0" || value.eq_ignore_ascii_case("false");
        !SWITCHES.iter().any(|name| self.environment().get(name).is_some_and(off))
    }
}

/// The verdict on files that were just written, or with none on every recent change.
pub(crate) async fn verdict_on(
    call: &Call<'_>,
    files: &[PathBuf],
    renamed: Option<&Renamed>,
) -> Verdict {
    let subject = if files.is_empty() { Subject::Recent } else { Subject::Written(files, renamed) };
    let verdict = call.interruptible(check(call, subject, false)).await;
    verdict.unwrap_or_else(|error| unknown(describe_failure(call, &error)))
}

fn unknown(cause: String) -> Verdict {
    Verdict { gaps: vec![cause], ..Verdict::new(Certainty::Incomplete) }
}
