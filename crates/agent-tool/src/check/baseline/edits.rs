//! The files that differ from the baseline, each with its old and new text.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::time::Instant;
use warden_server_manager::{Stamp, read_source};

use super::Baseline;
use super::git::Git;
use super::snapshot::{Entry, Kept};
use crate::Error;
use crate::call::Call;

/// A file's text at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::check) enum Text {
    Absent,
    Known(Arc<str>),
    /// The file was there, but its text was not kept or cannot be read.
    Unknown,
}

impl Text {
    pub(in crate::check) fn known(&self) -> Option<&Arc<str>> {
        match self {
            Self::Known(text) => Some(text),
            _ => None,
        }
    }
}

/// A file that differs from the baseline.
#[derive(Clone, Debug)]
pub(in crate::check) struct Edit {
    pub(in crate::check) old: Text,
    pub(in crate::check) new: Text,
    stamp: Option<Stamp>,
}

pub(in crate::check) type Edits = BTreeMap<PathBuf, Edit>;

impl Baseline {
    /// Up to `limit` of the files that differ from the snapshot, `first` among them, and how many
    /// more may differ.
    pub(in crate::check) async fn edits(
        &mut self,
        call: &Call<'_>,
        first: &[PathBuf],
        limit: usize,
    ) -> (Edits, usize) {
        let named = first.iter().filter(|path| self.suspects.contains(*path));
        let others = self.suspects.iter().filter(|path| !first.contains(path));
        let suspects: Vec<PathBuf> = named.chain(others).cloned().collect();
        let (mut edits, mut rest) = (Edits::new(), &suspects[..]);
        // Files that were only touched do not count against the limit.
        while !rest.is_empty() && edits.len() < limit {
            let (batch, later) = rest.split_at(rest.len().min(limit - edits.len()));
            self.compare(call, batch, &mut edits).await;
            rest = later;
            if Instant::now() >= call.deadline {
                break;
            }
        }
        (edits, rest.len())
    }

    /// Adds those of the files that differ to `edits`, and clears the others of suspicion.
    async fn compare(&mut self, call: &Call<'_>, paths: &[PathBuf], edits: &mut Edits) {
        let blob = |path| match &self.snapshot.files.get(path)?.kept {
            Kept::Blob(id) => Some(id.as_str()),
            _ => None,
        };
        let git = Git {
            workspace: self.watch.root(),
            environment: call.catalog.environment(),
            deadline: call.deadline,
        };
        let blobs = git.texts(&paths.iter().filter_map(blob).collect::<Vec<_>>()).await;

        for path in paths.iter().cloned() {
            let stamp = Stamp::of(&path).filter(|_| path.is_file());
            let new = stamp
                .map_or(Text::Absent, |_| read_source(&path).map_or(Text::Unknown, Text::Known));
            let entry = self.snapshot.files.get(&path).cloned();
            let old = entry.as_ref().map_or(Text::Absent, |entry| {
                let text = match &entry.kept {
                    Kept::Blob(id) => blobs.get(id).cloned(),
                    other => self.snapshot.text(other),
                };
                text.map_or(Text::Unknown, Text::Known)
            });
            if old != new
                || (old == Text::Unknown
                    && entry.as_ref().is_some_and(|entry| entry.stamp != stamp))
            {
                edits.insert(path, Edit { old, new, stamp });
            } else {
                self.suspects.remove(&path);
                self.snapshot.put(path, entry.map(|entry| Entry { stamp, ..entry }));
            }
        }
    }

    /// Makes a file's new text the baseline's.
    pub(in crate::check) fn advance(&mut self, path: &Path, edit: &Edit) -> Result<(), Error> {
        match &edit.new {
            Text::Absent => self.snapshot.put(path.to_owned(), None),
            new => self
                .snapshot
                .set(path, edit.stamp, new.known().map(|text| &**text))
                .map_err(Error::Baseline)?,
        }
        // It may have been written again since it was read.
        if Stamp::of(path) == edit.stamp {
            self.suspects.remove(path);
        }
        self.memory.tries.remove(&*path.to_string_lossy());
        Ok(())
    }
}
