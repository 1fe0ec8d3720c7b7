//! Where checkpoints are kept for rewinds.

use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::checkpoint::is_id;
use crate::disk::Disk;
use crate::lock::{LOCK, Lock};
use crate::{Checkpoint, CheckpointInfo, Workspace};

pub(crate) const CHECKPOINTS: &str = "checkpoints";
const SUFFIX: &str = ".checkpoint";

/// Keeps one workspace's checkpoints. A `Mutex<Vec<Checkpoint>>` is enough for an implementation:
/// crash recovery has its own journal. All that changes the store is called under the workspace's lock.
pub trait CheckpointStore: Send + Sync {
    /// Keeps a checkpoint, before the first file is written. An error stops the write.
    fn save(&self, checkpoint: &Checkpoint) -> io::Result<()>;

    /// The checkpoint with this id, which may be any text that a user sent.
    fn load(&self, id: &str) -> io::Result<Option<Checkpoint>>;

    /// All that are kept, in any order.
    fn list(&self) -> io::Result<Vec<CheckpointInfo>>;

    /// Forgets the checkpoint of a batch that was rolled back. An unknown id is no error.
    fn remove(&self, id: &str) -> io::Result<()>;

    /// Drops old checkpoints, after each successful write.
    fn prune(&self) -> io::Result<()> {
        Ok(())
    }
}

/// How much a [`FolderStore`] keeps. Its newest checkpoint always stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Retention {
    /// 14 days by default.
    pub max_age: Duration,
    /// Of all checkpoints together; 1 GB by default.
    pub max_bytes: u64,
    /// 1,000 by default.
    pub max_count: usize,
}

impl Default for Retention {
    fn default() -> Self {
        Self { max_age: Duration::from_hours(14 * 24), max_bytes: 1 << 30, max_count: 1000 }
    }
}

/// The default store: one file for each checkpoint, readable by the user alone.
#[derive(Clone, Debug)]
pub struct FolderStore {
    folder: PathBuf,
    retention: Retention,
    pub(crate) disk: Disk,
}

impl FolderStore {
    /// A store in `folder`, which is made when it is first needed and serves one workspace.
    pub fn new(folder: impl Into<PathBuf>, retention: Retention) -> Self {
        Self { folder: folder.into(), retention, disk: Disk::default() }
    }

    fn path(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{id}{SUFFIX}"))
    }

    /// Ids start with their time, so this is oldest first.
    fn ids(&self) -> io::Result<Vec<String>> {
        let names = self.disk.list(&self.folder).map_err(naming(&self.folder))?;
        let ids = names.iter().filter_map(|name| name.to_str()?.strip_suffix(SUFFIX));
        let mut ids: Vec<_> = ids.map(str::to_owned).collect();
        ids.sort();
        Ok(ids)
    }

    fn read<T>(
        &self,
        id: &str,
        decode: fn(&mut dyn BufRead) -> io::Result<T>,
    ) -> io::Result<Option<T>> {
        let path = self.path(id);
        let file = self.disk.open(&path).map_err(naming(&path))?;
        file.map(|file| decode(&mut BufReader::new(file))).transpose().map_err(naming(&path))
    }
}

impl CheckpointStore for FolderStore {
    fn save(&self, checkpoint: &Checkpoint) -> io::Result<()> {
        let name = format!("{}{SUFFIX}", checkpoint.info().id);
        self.disk
            .create_private_folders(&self.folder)
            .and_then(|()| self.disk.publish(&self.folder, &name, |to| checkpoint.write_to(to)))
            .map_err(naming(&self.folder))
    }

    fn load(&self, id: &str) -> io::Result<Option<Checkpoint>> {
        if is_id(id) { self.read(id, Checkpoint::read_from) } else { Ok(None) }
    }

    fn list(&self) -> io::Result<Vec<CheckpointInfo>> {
        let mut all = Vec::new();
        for id in self.ids()? {
            match self.read(&id, CheckpointInfo::read_from) {
                // One damaged file must not hide the others.
                Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                    tracing::warn!(%error, "skipping a checkpoint");
                }
                other => all.extend(other?),
            }
        }
        Ok(all)
    }

    fn remove(&self, id: &str) -> io::Result<()> {
        if is_id(id) { self.disk.remove(&self.path(id)) } else { Ok(()) }
    }

    fn prune(&self) -> io::Result<()> {
        let Retention { max_age, max_bytes, max_count } = self.retention;
        let mut bytes = 0;
        for (newer, id) in self.ids()?.iter().rev().enumerate() {
            let Some(found) = self.disk.inspect(&self.path(id))? else { continue };
            bytes += found.len();
            let age = found.modified()?.elapsed().unwrap_or_default();
            if newer > 0 && (age > max_age || bytes > max_bytes || newer >= max_count) {
                self.remove(id)?;
            }
        }
        Ok(())
    }
}

impl Workspace {
    /// Drops the checkpoints of other workspaces that were not written within the age limit. A
    /// deleted worktree never prunes its own.
    pub(crate) fn prune_abandoned(&self) {
        let Some((max_age, all)) = self.max_age.zip(self.state.parent()) else { return };
        for other in all.read_dir().into_iter().flatten().flatten().map(|it| it.path()) {
            let folder = other.join(CHECKPOINTS);
            let idle = || folder.metadata().ok()?.modified().ok()?.elapsed().ok();
            let is_abandoned = || idle().is_some_and(|idle| idle > max_age);
            if other != self.state
                && is_abandoned()
                && let Ok(_lock) = Lock::at(&other.join(LOCK), Instant::now())
                && is_abandoned()
            {
                let _ = std::fs::remove_dir_all(&folder);
            }
        }
    }
}

fn naming(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
