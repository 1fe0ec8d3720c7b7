//! A validated edit that has written nothing yet.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use crate::entry::Change;
use crate::overlay::{MAX_BATCH_BYTES, Overlay};
use crate::{Diff, Error, Failure, Label, Locked, Receipt, Refusal};

const MAX_LINE_BYTES: usize = 400;

/// What a plan does to one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    /// Nothing was there.
    Create,
    /// It gets other contents or another mode.
    Modify,
    /// Nothing will be there.
    Delete,
}

impl Change {
    pub(crate) fn kind(&self) -> ChangeKind {
        match (self.before.entry.exists(), self.after.entry.exists()) {
            (false, _) => ChangeKind::Create,
            (true, true) => ChangeKind::Modify,
            (true, false) => ChangeKind::Delete,
        }
    }

    pub(crate) fn is_file(&self) -> bool {
        self.before.entry.is_leaf() || self.after.entry.is_leaf()
    }
}

/// The net effect of an edit, worked out in memory. Dropping it changes nothing.
#[derive(Debug)]
#[must_use = "a plan writes nothing until it is applied"]
pub struct Plan {
    pub(crate) overlay: Overlay,
    pub(crate) changes: Vec<Change>,
    pub(crate) rewinds: Vec<String>,
}

impl Plan {
    pub(crate) fn new(overlay: Overlay, rewinds: Vec<String>) -> Result<Self, Error> {
        let changes = overlay.changes();
        let mut written = 0;
        for change in &changes {
            // A rollback or a rewind has to read all this again.
            written += change.after.bytes.len() as u64;
            if written > MAX_BATCH_BYTES {
                return Err(Refusal::TooLarge(MAX_BATCH_BYTES >> 20).at(&change.path));
            }
            let verdict = overlay.workspace.policy.check(&change.path, change.kind());
            verdict.map_err(|reason| Refusal::Policy(reason).at(&change.path))?;
        }
        Ok(Self { overlay, changes, rewinds })
    }

    /// Whether the workspace is already as the edit would leave it.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// Every file, link and folder that would change: absolute, resolved and sorted.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        self.changes.iter().map(|change| self.absolute(change)).collect()
    }

    /// The files and links that would change, absolute and sorted, with what happens to each.
    pub fn files(&self) -> Vec<(PathBuf, ChangeKind)> {
        let files = self.changes.iter().filter(|change| change.is_file());
        files.map(|change| (self.absolute(change), change.kind())).collect()
    }

    /// A unified diff of at most `max_bytes`, with the totals of the whole.
    pub fn diff(&self, max_bytes: usize) -> Diff {
        Diff::new(&self.changes, max_bytes, MAX_LINE_BYTES)
    }

    /// The diff with nothing left out, and no long line cut short.
    pub fn whole_diff(&self) -> Diff {
        Diff::new(&self.changes, usize::MAX, usize::MAX)
    }

    /// The bytes of each of the [`files`](Self::files), before and after.
    pub fn contents(&self) -> impl Iterator<Item = [Arc<[u8]>; 2]> {
        let files = self.changes.iter().filter(|change| change.is_file());
        files.map(|change| [&change.before, &change.after].map(|it| Arc::clone(&it.bytes)))
    }

    /// Waits for other writers, then confirms that the files are still as planned.
    pub fn lock(self, deadline: Instant) -> Result<Locked, Error> {
        Locked::new(self, deadline)
    }

    /// Locks, checkpoints and commits. `deadline` bounds the wait for the lock.
    pub fn apply(self, label: &Label, deadline: Instant) -> Result<Receipt, Failure> {
        self.lock(deadline)?.checkpoint(label)?.commit()
    }

    fn absolute(&self, change: &Change) -> PathBuf {
        self.overlay.workspace.root().join(&change.path)
    }
}
