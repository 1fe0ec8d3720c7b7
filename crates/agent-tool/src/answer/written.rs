//! What a write did or would do, and what can be written or undone.

use std::path::{Path, PathBuf};

use serde::Serialize;
use warden_edits::{CheckpointInfo, Diff, Receipt};

use crate::phrase::display_path;
use crate::{Mentions, Uncovered, Verdict};

const MAX_PATHS: usize = 200;

/// The receipt of a write. Each list of paths holds at most 200.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Written {
    /// What was done or previewed, or why there was nothing to do.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub summary: String,
    /// Files and links known to be written, created or deleted. A move gives both ends.
    pub changed_files: Vec<String>,
    /// How many there are.
    pub changed_total: usize,
    /// Every path in the checkpoints, folders included: all that may have been touched.
    pub affected_paths: Vec<String>,
    /// How many there are.
    pub affected_total: usize,
    /// What to rewind, oldest first. This list is always whole.
    pub checkpoint_ids: Vec<String>,
    /// Whether affected paths may have changed without being in `changed_files`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub uncertain: bool,
    /// Sentences for the user.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Files that a failed batch had changed, and that are as before again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rolled_back: Vec<String>,
    /// Paths that a rollback left alone, because someone else had changed them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed_since: Vec<String>,
    /// Folders that were made and still stand, each tree by its root.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub created_parents: Vec<String>,
    /// Temporary files that could not be removed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub leftover_temporary_files: Vec<String>,
    /// Folders that a failed batch deleted from and could not refill, each tree by its root.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub partly_deleted_trees: Vec<String>,
    /// The true length of each of those last five lists that was cut short.
    #[serde(skip_serializing_if = "std::collections::BTreeMap::is_empty")]
    pub totals: std::collections::BTreeMap<&'static str, usize>,
    /// Of a preview, what would change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<Diff>,
    /// Where a rename left the old name, since nothing shows that it means the symbol there.
    #[serde(skip_serializing_if = "Mentions::is_empty")]
    pub mentions: Mentions,
    /// The files that may use the symbol and that no server reads, which a forced rename left alone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uncovered: Vec<Uncovered>,
    /// What the write broke, except after `format` and `rewind` without `if_clean`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
}

impl Written {
    pub(crate) fn new(receipt: &Receipt, cwd: &Path) -> Self {
        let shown = |paths: &[PathBuf]| -> Vec<String> {
            paths.iter().take(MAX_PATHS).map(|path| display_path(cwd, path)).collect()
        };
        let lengths = [
            ("rolled_back", receipt.rolled_back.len()),
            ("changed_since", receipt.changed_since.len()),
            ("created_parents", receipt.created_parents.len()),
            ("leftover_temporary_files", receipt.leftover_temporary_files.len()),
            ("partly_deleted_trees", receipt.partly_deleted_trees.len()),
        ];
        Self {
            changed_files: shown(&receipt.changed_files),
            changed_total: receipt.changed_files.len(),
            affected_paths: shown(&receipt.affected_paths),
            affected_total: receipt.affected_paths.len(),
            checkpoint_ids: receipt.checkpoint_ids.clone(),
            uncertain: receipt.uncertain,
            warnings: receipt.warnings.clone(),
            rolled_back: shown(&receipt.rolled_back),
            changed_since: shown(&receipt.changed_since),
            created_parents: shown(&receipt.created_parents),
            leftover_temporary_files: shown(&receipt.leftover_temporary_files),
            partly_deleted_trees: shown(&receipt.partly_deleted_trees),
            totals: lengths.into_iter().filter(|(_, length)| *length > MAX_PATHS).collect(),
            ..Self::default()
        }
    }

    /// Makes it the receipt of a write that was taken back.
    pub(crate) fn undo(&mut self) {
        let Self { summary, changed_files: rolled_back, verdict, .. } = std::mem::take(self);
        *self = Self { summary, rolled_back, verdict, ..Self::default() };
    }
}

/// The fixes and refactorings at a position.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CodeActions {
    /// The first 100, in the servers' order.
    pub actions: Vec<OfferedAction>,
    /// How many there are.
    pub total: usize,
    /// Whether every server had finished its analysis.
    pub complete: bool,
    #[serde(skip)]
    pub(crate) place: String,
    #[serde(skip)]
    pub(crate) offset: usize,
}

/// One fix or refactoring.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OfferedAction {
    /// What to send as `query` to choose it, counted from 0.
    pub index: usize,
    /// What it does, in the server's words.
    pub title: String,
    /// Such as `quickfix` or `refactor.extract`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// Whether the server would choose it over the others.
    pub preferred: bool,
    /// The server that offers it.
    pub server: String,
}

/// A workspace's history of writes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Checkpoints {
    /// The newest 200, oldest first.
    pub checkpoints: Vec<KeptCheckpoint>,
    /// How many are kept.
    pub total: usize,
}

/// One write that can be undone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct KeptCheckpoint {
    /// Its id, time and description.
    #[serde(flatten)]
    pub info: CheckpointInfo,
    /// Whether a rewind that still stands has undone it.
    pub undone: bool,
}
