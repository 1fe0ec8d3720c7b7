//! Where a durable session keeps its baseline between processes.
//!
//! It is `baselines-v3/<hash of checkout and id>/` in the state folder.
//!
//! - `texts`: the copies, end to end. A file that matches git's index needs none.
//! - `files.jsonl`: one `[path, {stamp, kept, without}]` a line, later lines winning, and `null`
//!   for a deleted file. `kept` says where the text that was last seen is: `{"blob": id}` or
//!   `{"packed": {offset, length}}`, or `{"stamped": n}`, `{"hashed": n}` or `"present"` for one
//!   that is not kept. `without` is the same for the second tree, where that differs.
//! - `errors.json`: the errors that the model has been told of, the state of the turn, and where
//!   git stood.
//! - `packages.json`: the packages of the second tree.
//! - `whole`: empty. It shows that `errors.json` was once written.
//! - `lock`: held by the process that writes the folder. Another one works on a private copy.
//!
//! Beside it lie `claims-v1/CHECKOUT/SESSION`, `pasts-v2/SESSION` with one `[name, text, without]`
//! a line, and the cache `results-v1/TREE/JUDGE-SURROUNDINGS`.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};
use warden_files::FileLock;
use warden_workspace::{Packages, Snapshot};

use super::memory::Memory;
use super::upgrade::{self, OLD_SESSIONS};

/// Each format's version is in the name of its folder.
pub(super) const SESSIONS: &str = "baselines-v3";
const CLAIMS: &str = "claims-v1";
const PASTS: &str = "pasts-v2";
pub(super) const LOCK: &str = "lock";
pub(super) const TEXTS: &str = "texts";
pub(super) const JOURNAL: &str = "files.jsonl";
const MEMORY: &str = "errors.json";
const NEW_MEMORY: &str = "errors.new";
const PACKAGES: &str = "packages.json";
/// An empty file, made once the first snapshot is whole. It tells a lost memory from an unwritten one.
const WHOLE: &str = "whole";
/// Sessions that were not used for this long are removed, and so are the oldest past the count.
const MAX_AGE: Duration = Duration::from_secs(7 * 86_400);
const MAX_SESSIONS: usize = 200;

#[derive(Clone, Debug)]
pub(super) struct Place {
    state: PathBuf,
    /// The name of its folder, or `None` for a session that keeps nothing.
    name: Option<String>,
    /// The file of its claims.
    pub(super) claims: PathBuf,
    /// The name of the file of its past, which it shares with its subagents and its other checkouts.
    past: Option<String>,
    /// For a baseline that git keeps, the revision.
    pub(super) since: Option<String>,
}

/// A session's folder, which this process alone writes.
#[derive(Debug)]
pub(super) struct LockedFolder {
    folder: PathBuf,
    lock: FileLock,
}

pub(super) struct Opened {
    pub(super) snapshot: Snapshot,
    /// What an earlier process knew, or `None` for a new session.
    pub(super) memory: Option<Memory>,
    pub(super) packages: Option<Packages>,
    pub(super) past: File,
    pub(super) held: Option<LockedFolder>,
    /// Whether another process has the folder.
    pub(super) is_borrowed: bool,
}

fn name_of(parts: &[&[u8]]) -> String {
    Sha256::digest(parts.join(&0)).iter().take(12).map(|byte| format!("{byte:02x}")).collect()
}

impl Place {
    pub(super) fn new(
        state: &Path,
        checkout: &Path,
        id: Option<&str>,
        parent: Option<&str>,
    ) -> Self {
        let checkout = checkout.as_os_str().as_encoded_bytes();
        let own =
            id.map_or_else(|| RandomState::new().hash_one(checkout).to_string(), str::to_owned);
        let sessions = [&*own].into_iter().chain(parent).map(|id| name_of(&[id.as_bytes()]));
        Self {
            state: state.to_owned(),
            name: id.map(|id| name_of(&[checkout, id.as_bytes()])),
            claims: state
                .join(CLAIMS)
                .join(name_of(&[checkout]))
                .join(Vec::from_iter(sessions).join("-")),
            past: id.map(|id| name_of(&[parent.unwrap_or(id).as_bytes()])),
            since: None,
        }
    }

    pub(super) fn open(&self) -> io::Result<Opened> {
        let all = self.state.join(SESSIONS);
        let made = crate::make_private(&all);
        upgrade::run(&self.state);
        // The temporary folder may be in memory, but is all that an agent's sandbox lets us write.
        let unnamed = || tempfile::tempfile_in(&all).or_else(|_| tempfile::tempfile());
        let private = || Snapshot::new(unnamed()?, None);
        let (Some(name), Some(past)) = (&self.name, &self.past) else {
            let (memory, packages, held, is_borrowed) = Default::default();
            return Ok(Opened {
                snapshot: private()?,
                memory,
                packages,
                past: unnamed()?,
                held,
                is_borrowed,
            });
        };
        // The folder of an earlier version stays where it is while a process of that holds it.
        let old = OLD_SESSIONS.iter().map(|old| self.state.join(old).join(name));
        let folder = &{ old }.find(|it| it.exists()).unwrap_or_else(|| all.join(name));
        made?;
        crate::make_private(folder)?;
        crate::make_private(&self.state.join(PASTS))?;
        let past = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(self.state.join(PASTS).join(past))?;
        let file = |name| open(&folder.join(name));
        let (lock, pack, journal) = (file(LOCK)?, file(TEXTS)?, file(JOURNAL)?);
        let held =
            FileLock::try_hold(lock).ok().map(|lock| LockedFolder { folder: folder.clone(), lock });
        // A save leaves only the new file for a moment, and a crash can make that last.
        let memory = [MEMORY, NEW_MEMORY, MEMORY].iter().find_map(|name| read(&folder.join(name)));
        let memory = memory.or_else(|| folder.join(WHOLE).exists().then(Memory::lost));
        let memory = memory.filter(|_| journal.metadata().is_ok_and(|data| data.len() > 0));
        let packages = memory.as_ref().and_then(|_| read(&folder.join(PACKAGES)));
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
        Ok(Opened { snapshot, memory, packages, past, is_borrowed: held.is_none(), held })
    }

    pub(super) fn remove(&self) {
        let all = self.state.join(SESSIONS);
        let _ = self.name.as_ref().map(|name| fs::remove_dir_all(all.join(name)));
        let is_subagent =
            self.claims.file_name().is_some_and(|it| it.as_encoded_bytes().contains(&b'-'));
        let past = self.past.as_ref().filter(|_| !is_subagent);
        let _ = past.map(|name| fs::remove_file(self.state.join(PASTS).join(name)));
    }

    fn prune(&self) {
        let idle = |path: &Path| fs::metadata(path).ok()?.modified().ok()?.elapsed().ok();
        let inside = |name| {
            fs::read_dir(self.state.join(name)).into_iter().flatten().flatten().map(|it| it.path())
        };
        for path in inside(PASTS).chain(
            inside(CLAIMS).flat_map(|it| it.read_dir()).flatten().flatten().map(|it| it.path()),
        ) {
            if idle(&path).is_some_and(|idle| idle > MAX_AGE) {
                let _ =
                    fs::remove_file(&path).and_then(|()| fs::remove_dir(path.with_file_name("")));
            }
        }
        let mut sessions: Vec<_> =
            inside(SESSIONS).filter_map(|it| Some((idle(&it.join(LOCK))?, it))).collect();
        sessions.sort();
        for (rank, (idle, folder)) in sessions.into_iter().enumerate() {
            let unused =
                || File::open(folder.join(LOCK)).is_ok_and(|it| FileLock::try_hold(it).is_ok());
            if (idle > MAX_AGE || rank >= MAX_SESSIONS) && unused() {
                let _ = fs::remove_dir_all(&folder);
            }
        }
    }
}

pub(super) fn open(file: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(file)
}

fn read<T: serde::de::DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

impl LockedFolder {
    pub(super) fn save_packages(&self, packages: &Packages) -> io::Result<()> {
        fs::write(self.folder.join(PACKAGES), serde_json::to_vec(packages)?)
    }

    pub(super) fn save(&self, memory: &[u8]) -> io::Result<()> {
        let new = self.folder.join(NEW_MEMORY);
        fs::write(&new, memory)?;
        // Replacing a file by renaming makes some file systems flush it, which a check would wait for.
        let _ = fs::remove_file(self.folder.join(MEMORY));
        fs::rename(new, self.folder.join(MEMORY))?;
        if !self.folder.join(WHOLE).exists() {
            File::create(self.folder.join(WHOLE))?;
        }
        self.lock.file().set_modified(std::time::SystemTime::now())
    }
}
