//! The barrier's marker: a file that is renamed for each barrier. Where events come in order, all
//! earlier ones have been seen once its new name has.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

const PREFIX: &str = "lsp-warden-watch-";
const LOCK: &str = "lock";

#[derive(Debug)]
pub(super) struct Cookie {
    folder: PathBuf,
    /// The name that the marker has.
    number: u64,
    /// Held for as long as the folder is in use.
    lock: Option<File>,
}

impl Cookie {
    pub(super) fn within(scratch: &Path) -> io::Result<Self> {
        fs::create_dir_all(scratch)?;
        sweep(scratch);
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(scratch)?;
        // It gets its name only once it is locked, or another process could sweep it.
        let lock = File::create(folder.path().join("new"))?;
        lock.lock()?;
        fs::rename(folder.path().join("new"), folder.path().join(LOCK))?;
        File::create(folder.path().join("0"))?;
        Ok(Self { folder: dunce::canonicalize(folder.keep())?, number: 0, lock: Some(lock) })
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Sends the marker of a barrier, and says whether that worked.
    pub(super) fn send(&mut self, number: u64) -> bool {
        let name = |number: u64| self.folder.join(number.to_string());
        let is_sent = fs::rename(name(self.number), name(number)).is_ok();
        if is_sent {
            self.number = number;
        }
        is_sent
    }
}

impl Drop for Cookie {
    fn drop(&mut self) {
        // Windows keeps a folder in which a file is open.
        drop(self.lock.take());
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
