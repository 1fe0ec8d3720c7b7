//! What a write did to the disk.

use std::collections::HashSet;
use std::hash::Hash;
use std::path::PathBuf;

use serde::{Deserialize, Serialize, Serializer};

const UNCERTAIN: &str =
    "The write has no known outcome: any of the affected paths may have changed.";

/// What one or more batches did, whether they succeeded or not. Paths are absolute.
///
/// In JSON the first three fields are always there, and the others only where they say something.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Receipt {
    /// Files and links that are known to be written, created or deleted. A move gives both ends.
    #[serde(serialize_with = "lossy")]
    pub changed_files: Vec<PathBuf>,
    /// Every path in the checkpoints, folders included: all that may have been touched.
    #[serde(serialize_with = "lossy")]
    pub affected_paths: Vec<PathBuf>,
    /// What to rewind, oldest first. A batch that was wholly rolled back leaves none.
    pub checkpoint_ids: Vec<String>,
    /// Whether affected paths may have changed without being in `changed_files`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub uncertain: bool,
    /// Sentences for the user, among them one that explains `uncertain`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Files that a failed batch had changed, and that are as before again.
    #[serde(serialize_with = "lossy", skip_serializing_if = "Vec::is_empty")]
    pub rolled_back: Vec<PathBuf>,
    /// Paths that a rollback left alone, because someone else had changed them.
    #[serde(serialize_with = "lossy", skip_serializing_if = "Vec::is_empty")]
    pub changed_since: Vec<PathBuf>,
    /// Folders that were made and still stand, each tree by its root.
    #[serde(serialize_with = "lossy", skip_serializing_if = "Vec::is_empty")]
    pub created_parents: Vec<PathBuf>,
    /// Temporary files that could not be removed.
    #[serde(serialize_with = "lossy", skip_serializing_if = "Vec::is_empty")]
    pub leftover_temporary_files: Vec<PathBuf>,
    /// Folders that a failed batch deleted from and could not refill, each tree by its root.
    #[serde(serialize_with = "lossy", skip_serializing_if = "Vec::is_empty")]
    pub partly_deleted_trees: Vec<PathBuf>,
}

impl Receipt {
    /// Adds the receipt of a later batch. Lists keep their order and name nothing twice.
    pub fn merge(&mut self, later: Self) {
        self.uncertain |= later.uncertain;
        append(&mut self.changed_files, later.changed_files);
        append(&mut self.affected_paths, later.affected_paths);
        append(&mut self.checkpoint_ids, later.checkpoint_ids);
        append(&mut self.warnings, later.warnings);
        append(&mut self.rolled_back, later.rolled_back);
        append(&mut self.changed_since, later.changed_since);
        append(&mut self.created_parents, later.created_parents);
        append(&mut self.leftover_temporary_files, later.leftover_temporary_files);
        append(&mut self.partly_deleted_trees, later.partly_deleted_trees);
    }

    pub(crate) fn mark_uncertain(&mut self) {
        if !std::mem::replace(&mut self.uncertain, true) {
            self.warnings.push(UNCERTAIN.to_owned());
        }
    }
}

/// Those of some sorted paths that lie in none of the others.
pub(crate) fn roots(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.dedup_by(|path, root| path.starts_with(root));
    paths
}

fn append<T: Clone + Eq + Hash>(list: &mut Vec<T>, more: Vec<T>) {
    let mut seen: HashSet<T> = list.iter().cloned().collect();
    list.extend(more.into_iter().filter(|item| seen.insert(item.clone())));
}

/// A name that is not UTF-8 must not cost the user the whole receipt.
fn lossy<S: Serializer>(paths: &[PathBuf], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}
