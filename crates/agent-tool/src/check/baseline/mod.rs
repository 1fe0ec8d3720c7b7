//! What a session knew at its last check: the files' text, and their errors.

mod edits;
mod folder;
mod git;
mod slot;
mod snapshot;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub(super) use edits::{Edit, Edits, Text};
use folder::Held;
use serde::{Deserialize, Serialize};
pub(crate) use slot::BaselineSlot;
use snapshot::{Entry, Kept, Snapshot};
use tokio::time::Instant;
use warden_catalog::Catalog;
use warden_server_manager::{Changes, Stamp, Watch, read_source};

use super::dependents::SharedIndex;
use super::ledger::Ledger;
use crate::Error;
use crate::call::Call;

/// The part of a baseline that is saved whole.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Memory {
    /// Whether any check has run, or any edit has been prepared for.
    pub(super) begun: bool,
    pub(super) ledger: Ledger,
    /// The `lsp_diagnostics` tool's own, which checks do not move on.
    pub(super) local_tool: Ledger,
    /// How often a check of each changed file has ended unfinished with no progress.
    tries: HashMap<String, u8>,
    /// What post-edit reports have said of missing tools, and do not repeat.
    pub(super) told: BTreeSet<String>,
}

impl Memory {
    /// 0 for a change that no check has left unfinished, and from 1 on for one that is due.
    pub(super) fn tries(&self, path: &Path) -> u8 {
        self.tries.get(&*path.to_string_lossy()).copied().unwrap_or(0)
    }

    /// Notes a check that did not finish with a file. Progress starts the count anew.
    pub(super) fn note_try(&mut self, path: &Path, progress: bool) {
        let tries = self.tries.entry(path.to_string_lossy().into_owned()).or_default();
        *tries = if progress { 1 } else { tries.saturating_add(1) };
    }
}

#[derive(Debug)]
pub(super) struct Baseline {
    pub(super) watch: Watch,
    changes: Changes,
    snapshot: Snapshot,
    held: Option<Held>,
    pub(super) memory: Memory,
    /// Files that may differ from the snapshot.
    suspects: BTreeSet<PathBuf>,
    /// Rises whenever a followed file changes.
    pub(super) generation: u64,
    /// The snapshot was made just now, for this very call.
    pub(super) fresh: bool,
    /// Keeps the indexes that this session uses alive.
    pub(super) indexes: Vec<Arc<SharedIndex>>,
}

impl Baseline {
    /// Notes the changes up to now, and returns their paths.
    pub(super) async fn catch_up(&mut self, call: &Call<'_>) -> Result<Vec<PathBuf>, Error> {
        // This also runs after a wait that took all the time there was.
        self.watch.barrier(call.deadline.max(Instant::now() + Duration::from_secs(1))).await?;
        let changes = self.changes.take();
        if changes.is_empty() {
            return Ok(Vec::new());
        }
        let followed = changes.into_iter().filter(|change| {
            self.snapshot.files.contains_key(&change.path)
                || (!change.ignored && matters(&call.catalog, &change.path))
        });
        let paths: Vec<_> = followed.map(|change| change.path).collect();
        self.generation += u64::from(!paths.is_empty());
        for path in &paths {
            self.memory.tries.remove(&*path.to_string_lossy());
        }
        self.suspects.extend(paths.iter().cloned());
        Ok(paths)
    }

    /// Whether the baseline knows what a file held, or that it was absent.
    pub(super) fn follows(&self, path: &Path) -> bool {
        self.snapshot.files.contains_key(path) || self.suspects.contains(path)
    }

    /// Starts to follow a file that the watcher may not, such as an ignored one. Unless it is known
    /// to be `unchanged`, what it held before is unknown.
    pub(super) fn follow(&mut self, path: &Path, unchanged: bool) -> Result<(), Error> {
        let stamp = Stamp::of(path);
        if !self.follows(path) && stamp.is_some() {
            let text = read_source(path).ok().filter(|_| unchanged);
            self.snapshot
                .set(path, stamp.filter(|_| unchanged), text.as_deref())
                .map_err(Error::Baseline)?;
        }
        let differs = self.snapshot.files.get(path).is_some_and(|entry| entry.stamp != stamp);
        if differs && self.suspects.insert(path.to_owned()) {
            self.generation += 1;
        }
        Ok(())
    }

    /// For a file that is said to be just written. If no write was seen, that came before the
    /// snapshot, which then does not hold the old text.
    pub(super) fn doubt_text(&mut self, path: &Path) {
        if self.suspects.contains(path) || !path.exists() {
            return;
        }
        self.snapshot.put(path.to_owned(), Some(Entry { stamp: None, kept: Kept::Nothing }));
        self.suspects.insert(path.to_owned());
    }

    /// Whether anything about the files has to be saved.
    pub(super) fn is_dirty(&self) -> bool {
        self.snapshot.is_dirty()
    }

    pub(super) fn save(&mut self) -> Result<(), Error> {
        let errors = || self.held.as_ref().map_or(Ok(()), |held| held.save(&self.memory));
        // The errors go first: should the texts not follow, a change is merely checked again. For a
        // new snapshot it is the other way round, as the errors file says that it is whole.
        let saved = match self.fresh {
            false => errors().and_then(|()| self.snapshot.flush()),
            true => self.snapshot.flush().and_then(|()| errors()),
        };
        saved.map_err(Error::Baseline)
    }
}

fn matters(catalog: &Catalog, path: &Path) -> bool {
    catalog.is_source(path) || catalog.is_project_file(path)
}
