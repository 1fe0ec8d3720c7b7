//! A history comes into being: with a new snapshot, or one that an earlier process left.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::time::Instant;
use warden_server_manager::{ChangeKind, Changes, FileChange, Stamp};

use super::snapshot::{Entry, Kept};
use super::{Follows, History, Snapshot};
use crate::{Error, Inventory};

/// How many bytes of the project's own files are copied, and how many of ignored ones.
const OWN_BYTES: u64 = 64 << 20;
const IGNORED_BYTES: u64 = 16 << 20;
/// Whoever begins a history waits longer than this for it, so an earlier write is not theirs.
const GRACE: Duration = Duration::from_secs(1);

type Files = Vec<(PathBuf, Stamp)>;

impl History {
    /// Fills an empty snapshot with what the files hold now.
    pub async fn begin(
        inventory: Arc<Inventory>,
        mut snapshot: Snapshot,
        follows: Follows<'_>,
        deadline: Instant,
    ) -> Result<Self, Error> {
        snapshot.files.join(&inventory.entries);
        let (watch, started) = (inventory.watch(), SystemTime::now());
        let changes = watch.subscribe();
        let git = inventory.git(deadline);
        inventory.refresh(deadline).await?;
        let is_late = |change: &FileChange| {
            let written = std::fs::metadata(&change.path).and_then(|data| data.modified());
            written.is_ok_and(|written| written > started + GRACE)
        };
        let late: Vec<_> = changes.take().into_iter().filter(is_late).collect();
        let own = watch.files(|path| follows(path, false));
        let ignored = watch.ignored_files(|path| follows(path, true));
        let blobs = git.unchanged_blobs().await.unwrap_or_default();
        let filled = tokio::task::spawn_blocking(move || fill(snapshot, own, ignored, blobs));
        let mut snapshot = filled.await.map_err(io::Error::other)??;

        watch.barrier(deadline).await?;
        let mut suspects = BTreeMap::new();
        for change in late.into_iter().chain(changes.take()) {
            if follows(&change.path, change.ignored) {
                doubt(&mut snapshot, &change);
                suspects.insert(change.path, change.ignored);
            }
        }
        // Reading the sources can take seconds, which the snapshot must not wait for.
        inventory.refresh_embeds(deadline).await;
        let mut history = Self::new(inventory, changes, snapshot, suspects);
        history.follow_embedded();
        Ok(history)
    }

    /// Takes up a snapshot that an earlier process left, and finds the files that changed since.
    pub async fn resume(
        inventory: Arc<Inventory>,
        mut snapshot: Snapshot,
        follows: Follows<'_>,
        deadline: Instant,
    ) -> Result<Self, Error> {
        snapshot.files.join(&inventory.entries);
        let watch = inventory.watch();
        let changes = watch.subscribe();
        inventory.refresh(deadline).await?;
        changes.take();
        inventory.refresh_embeds(deadline).await;
        let follows = |path: &Path, ignored| follows(path, ignored) || inventory.is_embedded(path);
        let mut stamps: HashMap<_, _> = watch.files(|it| follows(it, false)).into_iter().collect();
        stamps.extend(watch.ignored_files(|path| follows(path, true)));
        let mut differing = Vec::new();
        for (path, entry) in snapshot.files.iter() {
            if stamps.remove(&path).or_else(|| Stamp::of(&path)) != entry.stamp {
                differing.push(path);
            }
        }
        let with_kind = |path: PathBuf| (path.clone(), watch.is_ignored(&path) == Some(true));
        let suspects = differing.into_iter().chain(stamps.into_keys()).map(with_kind).collect();
        Ok(Self::new(inventory, changes, snapshot, suspects))
    }

    pub(super) fn new(
        inventory: Arc<Inventory>,
        changes: Changes,
        snapshot: Snapshot,
        suspects: BTreeMap<PathBuf, bool>,
    ) -> Self {
        Self { inventory, changes, snapshot, suspects, adopted: Default::default(), embeds: 0 }
    }
}

fn fill(
    mut snapshot: Snapshot,
    own: Files,
    ignored: Files,
    mut blobs: HashMap<PathBuf, String>,
) -> io::Result<Snapshot> {
    for (path, stamp) in own {
        let blob = blobs.remove(&path);
        snapshot.add(path, stamp, blob, OWN_BYTES)?;
    }
    let budget = snapshot.pack_bytes() + IGNORED_BYTES;
    for (path, stamp) in ignored.into_iter().filter(|(path, _)| path.is_file()) {
        snapshot.add(path, stamp, None, budget)?;
    }
    Ok(snapshot)
}

/// A copy that was made while its file was being changed may be of either text.
fn doubt(snapshot: &mut Snapshot, FileChange { path, kind, .. }: &FileChange) {
    let in_git = snapshot.files.get(path).is_some_and(|it| matches!(it.kept, Kept::Blob(_)));
    if *kind == ChangeKind::Created {
        snapshot.put(path.clone(), None);
    } else if !in_git {
        snapshot.put(path.clone(), Some(Entry { stamp: None, kept: Kept::Nothing }));
    }
}
