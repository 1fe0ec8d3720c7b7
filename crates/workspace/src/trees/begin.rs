//! The trees come into being: with a new snapshot, or one that an earlier process left.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::time::Instant;
use warden_files::{ChangeKind, FileChange, Stamp};

use super::snapshot::{Entry, Kept};
use super::{IsCode, Snapshot, Trees};
use crate::{Content, Edit, Error, Inventory};

/// How many bytes of the project's own files are copied, and how many of imported ones at a time.
const OWN_BYTES: u64 = 64 << 20;
const IGNORED_BYTES: u64 = 16 << 20;
/// Whoever begins the trees waits longer than this for them, so an earlier write is not theirs.
const GRACE: Duration = Duration::from_secs(1);

type Files = Vec<(PathBuf, Stamp)>;

impl Trees {
    /// Makes both trees what the checkout holds now, in an empty snapshot.
    pub async fn begin(
        inventory: Arc<Inventory>,
        snapshot: Snapshot,
        is_code: IsCode,
        deadline: Instant,
    ) -> Result<Self, Error> {
        let started = SystemTime::now();
        let mut trees = Self::new(Arc::clone(&inventory), snapshot, is_code);
        inventory.refresh(deadline).await?;
        let is_late = |change: &FileChange| {
            let written = std::fs::metadata(&change.path).and_then(|data| data.modified());
            written.is_ok_and(|written| written > started + GRACE)
        };
        let late: Vec<_> = trees.changes.take().into_iter().filter(is_late).collect();
        let files = trees.listed();
        let blobs = inventory.git(deadline).unchanged_blobs().await.unwrap_or_default();
        let filled = tokio::task::spawn_blocking(move || trees.fill(files, blobs).map(|()| trees));
        let mut trees = filled.await.map_err(io::Error::other)??;
        trees.note_assets();

        inventory.watch().barrier(deadline).await?;
        // A copy that was made while its file was being changed may be of either text.
        for FileChange { path, kind, .. } in late.into_iter().chain(trees.changes.take()) {
            match trees.snapshot.entry(&path).kept {
                Kept::Absent | Kept::Present if !trees.is_followed(&path) => {}
                _ if kind == ChangeKind::Created => trees.suppose(&path, &Content::Absent),
                Kept::Blob(_) => _ = trees.suspects.insert(path),
                _ => trees.suppose(&path, &Content::Unknown),
            }
        }
        Ok(trees)
    }

    /// Takes up a snapshot that an earlier process left, and finds the files that changed since.
    /// Of the files that it does not list, those that it `would_list` are new.
    pub async fn resume(
        inventory: Arc<Inventory>,
        snapshot: Snapshot,
        is_code: IsCode,
        would_list: impl Fn(&Path) -> bool,
        deadline: Instant,
    ) -> Result<Self, Error> {
        let mut trees = Self::new(Arc::clone(&inventory), snapshot, is_code);
        inventory.refresh(deadline).await?;
        trees.changes.take();
        let mut stamps: HashMap<_, _> = trees.listed().concat().into_iter().collect();
        let mut own = Vec::new();
        for (path, entry) in trees.snapshot.files.iter() {
            if matches!(entry.kept, Kept::Packed { .. }) && !inventory.owns(&path) {
                inventory.admit([path.clone()]);
            }
            own.extend(entry.without.is_some().then(|| (path.clone(), entry.clone())));
            if stamps.remove(&path).or_else(|| trees.stamp_of(&path)) != entry.stamp {
                trees.suspects.insert(path);
            }
        }
        for (path, stamp) in stamps {
            if would_list(&path) {
                trees.suspects.insert(path);
            } else {
                let kept = Kept::Stamped(stamp);
                trees.snapshot.put(path, Entry { stamp: Some(stamp), kept, without: None });
            }
        }
        trees.note_assets();
        let kept: Vec<_> =
            own.iter().flat_map(|(_, entry)| [entry.without(), &entry.kept]).collect();
        let contents = trees.contents(kept.iter().copied(), deadline).await;
        let edit = |((path, _), [old, new]): (&(PathBuf, _), &[Content; 2])| {
            (
                path.clone(),
                Edit { old: old.clone(), new: new.clone(), ignored: trees.is_ignored(path) },
            )
        };
        trees.own = Arc::new(own.iter().zip(contents.as_chunks().0).map(edit).collect());
        Ok(trees)
    }

    fn new(inventory: Arc<Inventory>, mut snapshot: Snapshot, is_code: IsCode) -> Self {
        snapshot.attach(&inventory);
        let (changes, suspects) = (inventory.watch().subscribe(), BTreeSet::new());
        let (own, adopted, misspelled) = Default::default();
        Self {
            inventory,
            changes,
            snapshot,
            is_code,
            own,
            suspects,
            adopted,
            admitted: 0,
            misspelled,
        }
    }

    fn note_assets(&mut self) {
        let units = self.inventory.units();
        let mut files = self.inventory.watch().ignored_files(|_| true);
        files
            .retain(|(path, _)| !self.snapshot.files.contains_key(path) && !self.is_followed(path));
        files.into_iter().for_each(|(path, stamp)| self.note_asset(path, Some(stamp), &units));
    }

    /// The project's own files, and the others that are followed.
    fn listed(&self) -> [Files; 2] {
        let watch = self.inventory.watch();
        let mut others = watch.ignored_files(|_| true);
        others.retain(|(path, _)| (self.is_code)(path) || path.is_symlink());
        [watch.files(|_| true), others]
    }

    fn fill(
        &mut self,
        [mut own, ignored]: [Files; 2],
        mut blobs: HashMap<PathBuf, String>,
    ) -> io::Result<()> {
        own.sort_by_key(|(path, _)| !(self.is_code)(path));
        own.into_iter().chain(ignored).try_for_each(|(path, stamp)| {
            if let Some(kept) = self.hashed(&path) {
                self.snapshot.put(path, Entry { stamp: Some(stamp), kept, without: None });
                return Ok(());
            }
            let budget = match self.inventory.is_withheld(&path) {
                true => 0,
                false if path.is_symlink() => u64::MAX,
                false => OWN_BYTES,
            };
            let blob = blobs.remove(&path);
            self.snapshot.add(path, stamp, blob, budget)
        })?;
        let watch = self.inventory.watch();
        self.misspelled.extend(blobs.into_iter().filter(|it| watch.respelled(&it.0).is_some()));
        Ok(())
    }

    /// The ignored files that a source could import and that are not read, sorted. Those that have
    /// just gone are among them.
    pub fn withheld(&self) -> Vec<PathBuf> {
        let present = self.inventory.watch().ignored_files(self.is_code);
        let is_gone = |path: &&PathBuf| {
            (self.is_code)(path) && self.stamp_of(path).is_none() && self.is_ignored(path)
        };
        let gone = self.suspects.iter().filter(is_gone).cloned();
        let mut all = Vec::from_iter(present.into_iter().map(|(path, _)| path).chain(gone));
        all.retain(|path| !self.inventory.is_admitted(path));
        all.sort();
        all
    }

    /// Follows the text of these ignored files from now on, since sources import them.
    pub fn admit(&mut self, imported: Vec<PathBuf>) -> io::Result<()> {
        self.inventory.admit(imported);
        // Another session may have found some.
        let admitted = self.inventory.admitted();
        if std::mem::replace(&mut self.admitted, admitted.len()) == admitted.len() {
            return Ok(());
        }
        let budget = self.snapshot.pack_bytes() + IGNORED_BYTES;
        for path in admitted.iter().cloned() {
            if let Entry {
                kept: Kept::Stamped(_) | Kept::Hashed(_),
                stamp: Some(stamp),
                without: None,
            } = self.snapshot.entry(&path)
                && self.stamp_of(&path) == Some(stamp)
            {
                self.snapshot.add(path, stamp, None, budget)?;
            }
        }
        Ok(())
    }
}
