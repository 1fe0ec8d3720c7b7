//! The barrier's marker. inotify reports one watcher's events in order, so once the marker's
//! new name is seen, so is everything before it. It lives outside the workspace.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

const PREFIX: &str = "lsp-warden-watch-";
const LOCK: &str = "lock";

#[derive(Debug)]
pub(super) struct Cookie {
    folder: PathBuf,
    number: u64,
    /// Held for as long as the folder is in use.
    _lock: File,
}

impl Cookie {
    /// An agent's sandbox may let us write nowhere but in the temporary folder.
    pub(super) fn new(scratch: &Path) -> io::Result<Self> {
        Self::within(scratch).or_else(|_| Self::within(&std::env::temp_dir()))
    }

    fn within(scratch: &Path) -> io::Result<Self> {
        fs::create_dir_all(scratch)?;
        sweep(scratch);
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(scratch)?;
        // It gets its name only once it is locked, or another process could sweep it.
        let lock = File::create(folder.path().join("new"))?;
        lock.lock()?;
        fs::rename(folder.path().join("new"), folder.path().join(LOCK))?;
        File::create(folder.path().join("0"))?;
        Ok(Self { folder: dunce::canonicalize(folder.keep())?, number: 0, _lock: lock })
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// The next barrier's number, and whether an event will announce it.
    pub(super) fn advance(&mut self) -> (u64, bool) {
        let name = |number: u64| self.folder.join(number.to_string());
        let announced = fs::rename(name(self.number), name(self.number + 1)).is_ok();
        self.number += 1;
        (self.number, announced)
    }

    pub(super) fn number(&self) -> u64 {
        self.number
    }

    pub(super) fn remove(&self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// Removes the folders of hosts that were killed.
fn sweep(scratch: &Path) {
    for entry in fs::read_dir(scratch).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
