//! The files that differ from the snapshot, each with its old and new text.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::time::Instant;
use warden_server_manager::{Stamp, read_source};

use super::History;
use super::snapshot::{Entry, Kept};

const MAX_READ_IN_PLACE: usize = 4;

/// A file's text at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Text {
    /// There was no such file.
    Absent,
    /// What it held, without a BOM.
    Known(Arc<str>),
    /// The file was there, but its text was not kept or cannot be read.
    Unknown,
}

impl Text {
    /// The text, where it is known.
    pub fn known(&self) -> Option<&Arc<str>> {
        match self {
            Self::Known(text) => Some(text),
            _ => None,
        }
    }
}

/// A file that differs from the snapshot.
#[derive(Clone, Debug)]
pub struct Edit {
    /// What it held.
    pub old: Text,
    /// What it holds.
    pub new: Text,
    /// Whether git ignores it, so that it matters only to the sources that import it.
    pub ignored: bool,
    stamp: Option<Stamp>,
}

impl Edit {
    /// A file as it is on disk now, which held `old` before.
    pub fn read(path: &Path, old: Text, ignored: bool) -> Self {
        let stamp = Stamp::of(path).filter(|_| path.is_file());
        let new =
            stamp.map_or(Text::Absent, |_| read_source(path).map_or(Text::Unknown, Text::Known));
        Self { old, new, ignored, stamp }
    }

    /// The file's size and times when its new text was read, or `None` where it is gone.
    pub fn stamp(&self) -> Option<Stamp> {
        self.stamp
    }

    /// Whether this and an earlier edit of the file left it the same.
    pub fn ends_like(&self, earlier: &Self) -> bool {
        self.new == earlier.new && (self.new != Text::Unknown || self.stamp == earlier.stamp)
    }
}

/// The files as they are now. Many are read on another thread, since that takes a while.
async fn read_all(paths: &[PathBuf]) -> Vec<(PathBuf, Edit)> {
    let read = |paths: Vec<PathBuf>| {
        let with_edit = |path: PathBuf| (path.clone(), Edit::read(&path, Text::Unknown, false));
        paths.into_iter().map(with_edit).collect()
    };
    let paths = paths.to_vec();
    if paths.len() <= MAX_READ_IN_PLACE {
        return read(paths);
    }
    // The task fails only as the runtime ends, and the files then stay under suspicion.
    tokio::task::spawn_blocking(move || read(paths)).await.unwrap_or_default()
}

/// Edits by file.
pub type Edits = BTreeMap<PathBuf, Edit>;

impl History {
    /// Up to `limit` of the files that differ from the snapshot, `first` among them, and how many
    /// more may differ. The project's own files come before ignored ones.
    pub async fn edits(
        &mut self,
        first: &[PathBuf],
        limit: usize,
        deadline: Instant,
    ) -> (Edits, usize) {
        let mut suspects: Vec<PathBuf> = self.suspects.keys().cloned().collect();
        suspects.sort_by_cached_key(|path| (!first.contains(path), self.suspects[path]));
        let (mut edits, mut rest) = (Edits::new(), &suspects[..]);
        // Files that were only touched do not count against the limit.
        while !rest.is_empty() && edits.len() < limit {
            let (batch, later) = rest.split_at(rest.len().min(limit - edits.len()));
            self.compare(batch, &mut edits, deadline).await;
            rest = later;
            if Instant::now() >= deadline {
                break;
            }
        }
        (edits, rest.len())
    }

    /// Adds those of the files that differ to `edits`, and clears the others of suspicion.
    async fn compare(&mut self, paths: &[PathBuf], edits: &mut Edits, deadline: Instant) {
        let blob = |path: &PathBuf| match &self.snapshot.files.get(path)?.kept {
            Kept::Blob(id) => Some(id.as_str()),
            _ => None,
        };
        let ids: Vec<_> = paths.iter().filter_map(blob).collect();
        let blobs = self.inventory.git(deadline).texts(&ids).await;
        for (path, mut edit) in read_all(paths).await {
            let entry = self.snapshot.files.get(&path).cloned();
            edit.old = entry.as_ref().map_or(Text::Absent, |entry| {
                let text = match &entry.kept {
                    Kept::Blob(id) => blobs.get(id).cloned(),
                    other => self.snapshot.text(other),
                };
                text.map_or(Text::Unknown, Text::Known)
            });
            edit.ignored = self.suspects.get(&path) == Some(&true);
            let was_written = entry.as_ref().is_some_and(|entry| entry.stamp != edit.stamp);
            if edit.old != edit.new || (edit.old == Text::Unknown && was_written) {
                edits.insert(path, edit);
            } else {
                self.suspects.remove(&path);
                self.snapshot.put(path, entry.map(|entry| Entry { stamp: edit.stamp, ..entry }));
            }
        }
    }

    /// Makes an edit's new text the snapshot's.
    pub fn advance(&mut self, path: &Path, edit: &Edit) {
        match &edit.new {
            Text::Absent => self.snapshot.put(path.to_owned(), None),
            new => self.snapshot.set(path, edit.stamp, new.known().map(|text| &**text)),
        }
        // It may have been written again since it was read.
        if Stamp::of(path) == edit.stamp {
            self.suspects.remove(path);
        } else {
            self.suspects.insert(path.to_owned(), edit.ignored);
        }
    }
}
