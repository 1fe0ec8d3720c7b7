//! What each file held at a chosen moment, and which files have changed since.

mod begin;
mod edits;
mod entries;
mod since;
mod snapshot;

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub use edits::{Edit, Edits, Text};
pub(crate) use entries::Pool;
pub use snapshot::Snapshot;
use snapshot::{Entry, Kept};
use tokio::time::Instant;
use warden_server_manager::{Changes, FileChange, Stamp, read_source};

use crate::{Error, Inventory};

const MAX_ADOPTED: usize = 1_000;
/// The texts of embedded files are copied up to this many bytes at a time.
const EMBEDDED_BYTES: u64 = 4 << 20;

/// Says whether a file is followed, given its path and whether it is ignored. One that a source
/// [embeds](Inventory::embedders) always is.
pub type Follows<'a> = &'a (dyn Fn(&Path, bool) -> bool + Sync);

/// A snapshot of a checkout, and the files that may differ from it.
#[derive(Debug)]
pub struct History {
    inventory: Arc<Inventory>,
    changes: Changes,
    snapshot: Snapshot,
    /// Files that may differ from the snapshot, each with whether it is ignored.
    suspects: BTreeMap<PathBuf, bool>,
    /// Ignored files that a call has named, and that count as the project's own from then on.
    adopted: HashSet<PathBuf>,
    /// The version of the inventory's embeds whose files are in the snapshot.
    embeds: u64,
}

impl History {
    /// Notes the changes up to now, and returns their paths.
    pub async fn catch_up(
        &mut self,
        follows: Follows<'_>,
        deadline: Instant,
    ) -> Result<Vec<PathBuf>, Error> {
        // This also runs after a wait that took all the time there was.
        let deadline = deadline.max(Instant::now() + Duration::from_secs(1));
        self.inventory.refresh(deadline).await?;
        self.inventory.refresh_embeds(deadline).await;
        let mut changes = self.changes.take();
        changes.retain(|it| {
            self.snapshot.files.contains_key(&it.path)
                || follows(&it.path, it.ignored)
                || self.inventory.is_embedded(&it.path)
        });
        let is_ignored =
            |change: &FileChange| change.ignored && !self.adopted.contains(&change.path);
        self.suspects
            .extend(changes.iter().map(|change| (change.path.clone(), is_ignored(change))));
        self.follow_embedded();
        Ok(changes.into_iter().map(|change| change.path).collect())
    }

    /// Takes into the snapshot the files that sources have come to embed. Where only a file's
    /// presence counts, an empty text stands for it.
    fn follow_embedded(&mut self) {
        let (inventory, version) = (Arc::clone(&self.inventory), self.inventory.embeds.version());
        if std::mem::replace(&mut self.embeds, version) == version {
            return;
        }
        let is_new = |path: &Path| inventory.is_embedded(path) && !self.follows(path);
        let files = [inventory.watch().files(is_new), inventory.watch().ignored_files(is_new)];
        let budget = self.snapshot.pack_bytes() + EMBEDDED_BYTES;
        for (path, stamp) in files.concat().into_iter().filter(|(path, _)| path.is_file()) {
            let text = match inventory.embedders(&path).iter().any(|it| it.reads_text) {
                true if self.snapshot.pack_bytes() > budget => None,
                true => read_source(&path).ok(),
                false => Some("".into()),
            };
            self.snapshot.set(&path, Some(stamp), text.as_deref());
        }
    }

    /// Whether it is known what a file held, or that it was absent.
    pub fn follows(&self, path: &Path) -> bool {
        self.snapshot.files.contains_key(path) || self.suspects.contains_key(path)
    }

    /// Whether any file may differ from the snapshot.
    pub fn has_suspects(&self) -> bool {
        !self.suspects.is_empty()
    }

    /// Starts to follow a file that the watcher may not, such as an ignored one. Unless it is known
    /// to be `unchanged`, what it held before is unknown.
    pub fn follow(&mut self, path: &Path, unchanged: bool) {
        let stamp = Stamp::of(path);
        if !self.inventory.owns(path) && self.adopted.len() < MAX_ADOPTED {
            self.adopted.insert(path.to_owned());
        }
        if !self.follows(path) && stamp.is_some() {
            let text = read_source(path).ok().filter(|_| unchanged);
            self.snapshot.set(path, stamp.filter(|_| unchanged), text.as_deref());
        }
        if self.snapshot.files.get(path).is_some_and(|entry| entry.stamp != stamp) {
            self.suspects.entry(path.to_owned()).or_default();
        }
    }

    /// For a file that is said to be just written. If no write was seen, that came before the
    /// snapshot, which then does not hold the old text.
    pub fn doubt_text(&mut self, path: &Path) {
        if !self.suspects.contains_key(path) && path.exists() {
            self.snapshot.put(path.to_owned(), Some(Entry { stamp: None, kept: Kept::Nothing }));
            self.suspects.insert(path.to_owned(), false);
        }
    }

    /// Whether the snapshot has moved on since it was last [flushed](Self::flush).
    pub fn is_dirty(&self) -> bool {
        self.snapshot.is_dirty()
    }

    /// Writes the snapshot's journal, where it has one.
    pub fn flush(&mut self) -> io::Result<()> {
        self.snapshot.flush()
    }
}
