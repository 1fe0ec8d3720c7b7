//! Where a durable session keeps its baseline between processes.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};
use warden_workspace::{FileLock, Snapshot};

use super::Memory;

/// The format's version is in the name of the folder that holds all sessions.
const SESSIONS: &str = "baselines-v1";
const MEMORY: &str = "errors.json";
const NEW_MEMORY: &str = "errors.new";
/// An empty file, made once the first snapshot is whole. It tells lost errors from unwritten ones.
const WHOLE: &str = "whole";
/// Sessions that were not used for this long are removed, and so are the oldest past the count.
const MAX_AGE: Duration = Duration::from_secs(7 * 86_400);
const MAX_SESSIONS: usize = 200;

#[derive(Clone, Debug)]
pub(super) struct Place {
    all: PathBuf,
    /// `None` for a session that keeps nothing.
    own: Option<PathBuf>,
    /// For a baseline that git keeps, the revision.
    pub(super) since: Option<String>,
}

/// A session's folder, which this process alone writes.
#[derive(Debug)]
pub(super) struct Held {
    folder: PathBuf,
    lock: FileLock,
}

pub(super) struct Opened {
    pub(super) snapshot: Snapshot,
    /// What an earlier process knew, or `None` for a new session.
    pub(super) memory: Option<Memory>,
    pub(super) held: Option<Held>,
}

impl Place {
    pub(super) fn new(state: &Path, workspace: &Path, id: Option<&str>) -> Self {
        let all = state.join(SESSIONS);
        let name = |id: &str| {
            let hasher = Sha256::new().chain_update(workspace.as_os_str().as_encoded_bytes());
            let digest = hasher.chain_update([0]).chain_update(id).finalize();
            digest.iter().take(12).map(|byte| format!("{byte:02x}")).collect::<String>()
        };
        Self { own: id.map(|id| all.join(name(id))), all, since: None }
    }

    pub(super) fn open(&self) -> io::Result<Opened> {
        let mut folders = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        let made = folders.recursive(true).create(self.own.as_ref().unwrap_or(&self.all));
        // The temporary folder may be in memory, but is all that an agent's sandbox lets us write.
        let unnamed = || tempfile::tempfile_in(&self.all).or_else(|_| tempfile::tempfile());
        let private = || Snapshot::new(unnamed()?, None);
        let Some(folder) = &self.own else {
            return Ok(Opened { snapshot: private()?, memory: None, held: None });
        };
        made?;
        let file = |name| {
            File::options()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(folder.join(name))
        };
        let (lock, pack, journal) = (file("lock")?, file("texts")?, file("files.jsonl")?);
        let held = FileLock::try_hold(lock).ok().map(|lock| Held { folder: folder.clone(), lock });
        let read = |name| serde_json::from_slice(&fs::read(folder.join(name)).ok()?).ok();
        // A save leaves only the new file for a moment, and a crash can make that last.
        let memory = read(MEMORY).or_else(|| read(NEW_MEMORY)).or_else(|| read(MEMORY));
        let memory = memory.or_else(|| folder.join(WHOLE).exists().then(Memory::lost));
        let memory = memory.filter(|_| journal.metadata().is_ok_and(|data| data.len() > 0));
        let snapshot = match (&held, &memory) {
            (Some(_), Some(_)) => Snapshot::resume(pack, journal)?,
            (Some(_), None) => {
                let _ = [WHOLE, MEMORY, NEW_MEMORY].map(|name| fs::remove_file(folder.join(name)));
                self.prune();
                Snapshot::new(pack, Some(journal))?
            }
            // Another process has this session open. This one starts from the same point.
            (None, Some(_)) => {
                let mut snapshot = Snapshot::resume(pack, journal)?;
                snapshot.detach(unnamed()?)?;
                snapshot
            }
            (None, None) => private()?,
        };
        Ok(Opened { snapshot, memory, held })
    }

    pub(super) fn remove(&self) {
        let _ = self.own.as_ref().map(fs::remove_dir_all);
    }

    fn prune(&self) {
        let idle =
            |folder: &Path| fs::metadata(folder.join("lock")).ok()?.modified().ok()?.elapsed().ok();
        let folders =
            fs::read_dir(&self.all).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut sessions: Vec<_> =
            folders.filter_map(|folder| Some((idle(&folder)?, folder))).collect();
        sessions.sort();
        for (rank, (idle, folder)) in sessions.into_iter().enumerate() {
            let unused =
                || File::open(folder.join("lock")).is_ok_and(|it| FileLock::try_hold(it).is_ok());
            if (idle > MAX_AGE || rank >= MAX_SESSIONS) && unused() {
                let _ = fs::remove_dir_all(&folder);
            }
        }
    }
}

impl Held {
    pub(super) fn save(&self, memory: &Memory) -> io::Result<()> {
        let new = self.folder.join(NEW_MEMORY);
        fs::write(&new, serde_json::to_vec(memory)?)?;
        // Replacing a file by renaming makes some file systems flush it, which a check would wait for.
        let _ = fs::remove_file(self.folder.join(MEMORY));
        fs::rename(new, self.folder.join(MEMORY))?;
        if !self.folder.join(WHOLE).exists() {
            File::create(self.folder.join(WHOLE))?;
        }
        self.lock.file().set_modified(std::time::SystemTime::now())
    }
}
