//! One subscriber's view of what changed: a set, so it cannot outgrow the workspace.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::Notify;

use crate::lock;

/// What happened to a file, in sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    /// It is new.
    Created,
    /// It was written or replaced, perhaps with the same bytes.
    Changed,
    /// It is gone.
    Deleted,
}

/// A file that changed on disk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    /// The file.
    pub path: PathBuf,
    /// What happened to it.
    pub kind: ChangeKind,
    /// Whether it is no source of the project: `.gitignore` names it, or it is a symlink.
    pub ignored: bool,
}

/// The changes that a [`Watch`](super::Watch) has seen since they were last taken.
#[derive(Debug, Default)]
pub struct Changes(Arc<Pending>);

#[derive(Debug, Default)]
struct Pending {
    files: Mutex<HashMap<PathBuf, (ChangeKind, bool)>>,
    added: Notify,
}

impl Changes {
    /// Takes the changes so far, sorted by path.
    pub fn take(&self) -> Vec<FileChange> {
        let files = std::mem::take(&mut *lock(&self.0.files));
        let mut changes: Vec<_> = files
            .into_iter()
            .map(|(path, (kind, ignored))| FileChange { path, kind, ignored })
            .collect();
        changes.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        changes
    }

    /// Returns once a change has come since the last return.
    pub async fn arrived(&self) {
        self.0.added.notified().await;
    }

    pub(super) fn subscriber(&self) -> Subscriber {
        Subscriber(Arc::downgrade(&self.0))
    }
}

#[derive(Debug)]
pub(super) struct Subscriber(Weak<Pending>);

impl Subscriber {
    pub(super) fn is_live(&self) -> bool {
        self.0.strong_count() > 0
    }

    pub(super) fn deliver(&self, changes: &[FileChange]) {
        use ChangeKind::{Changed, Created, Deleted};
        let Some(pending) = self.0.upgrade() else { return };
        let mut files = lock(&pending.files);
        for change in changes {
            let sum = match (files.remove(&change.path).map(|(kind, _)| kind), change.kind) {
                (Some(Created), Deleted) => continue,
                (Some(Created), _) => Created,
                (Some(Deleted), Created) => Changed,
                (_, latest) => latest,
            };
            files.insert(change.path.clone(), (sum, change.ignored));
        }
        pending.added.notify_one();
    }
}
