//! A write as a host sees it before it says yes.

use std::path::PathBuf;
use std::sync::Arc;

use warden_edits::{ChangeKind, Diff, Plan};

/// Exactly what is written if the host approves. A run of tests has only a summary.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Proposal {
    /// Such as ``rename `price` to `cost` ``.
    pub summary: String,
    /// All of it, with no line cut short.
    pub diff: Diff,
    /// Every file and link that changes, sorted. One that moves is deleted and created.
    pub files: Vec<ProposedFile>,
}

/// One file of a [`Proposal`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProposedFile {
    /// Its absolute path.
    pub path: PathBuf,
    /// What happens to it.
    pub kind: ChangeKind,
    /// Its bytes now. There are none where it is a link, or does not exist.
    pub old: Arc<[u8]>,
    /// Its bytes afterwards, likewise.
    pub new: Arc<[u8]>,
}

impl Proposal {
    /// Tests may write anything, so it has no diff.
    pub(crate) fn of_tests(commands: &[String]) -> Self {
        let summary = format!("run tests: {}", crate::phrase::shorten(&commands.join("; "), 500));
        Self { summary: crate::one_line(&summary), diff: Diff::default(), files: Vec::new() }
    }

    pub(crate) fn of(plan: &Plan, summary: String) -> Self {
        let files = plan.files().into_iter().zip(plan.contents());
        let files = files.map(|((path, kind), [old, new])| ProposedFile { path, kind, old, new });
        Self { summary, diff: plan.whole_diff(), files: files.collect() }
    }
}
