//! One server's folder, changed all or nothing.
//!
//! Virtual environments and conda prefixes cannot be moved, so an install happens in place, and
//! what was there waits beside it. While that `.previous` folder exists the install is unfinished.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use warden_catalog::Recipe;
use warden_files::FileLock;

pub(super) struct Slot {
    folder: PathBuf,
    previous: PathBuf,
    _lock: FileLock,
}

/// An install under way. Dropping it puts back what was there.
pub(super) struct Attempt<'a>(&'a Slot);

impl Slot {
    /// Takes the folder for this process, and undoes an install that was killed.
    pub(super) fn lock(folder: &Path) -> anyhow::Result<Self> {
        let unwritable = || format!("cannot write {}", folder.display());
        fs::create_dir_all(folder.parent().unwrap_or(folder)).with_context(unwritable)?;
        let lock = File::create(folder.with_added_extension("lock")).with_context(unwritable)?;
        let lock = match FileLock::try_hold(lock) {
            Err(TryLockError::WouldBlock) => {
                bail!("another install of it is running; wait for that")
            }
            locked => locked.with_context(unwritable)?,
        };
        let previous = Recipe::unfinished_mark(folder);
        let slot = Self { folder: folder.into(), previous, _lock: lock };
        slot.roll_back().with_context(unwritable)?;
        Ok(slot)
    }

    pub(super) fn begin(&self) -> anyhow::Result<Attempt<'_>> {
        fs::create_dir_all(&self.folder)
            .and_then(|()| fs::rename(&self.folder, &self.previous))
            .and_then(|()| fs::create_dir(&self.folder))
            .with_context(|| format!("cannot write {}", self.folder.display()))?;
        Ok(Attempt(self))
    }

    fn roll_back(&self) -> io::Result<()> {
        if self.previous.exists() {
            self.discard(&self.folder)?;
            fs::rename(&self.previous, &self.folder)?;
            // The folder is empty, and so goes, only if nothing was installed before.
            let _ = fs::remove_dir(&self.folder);
        }
        Ok(())
    }

    /// Renames first, so that a kill never leaves half a folder under a name that counts.
    fn discard(&self, folder: &Path) -> io::Result<()> {
        let trash = self.folder.with_added_extension("trash");
        let _ = fs::remove_dir_all(&trash);
        if folder.exists() {
            fs::rename(folder, &trash)?;
            let _ = fs::remove_dir_all(&trash);
        }
        Ok(())
    }
}

impl Attempt<'_> {
    pub(super) fn keep(self) -> io::Result<()> {
        self.0.discard(&self.0.previous)
    }
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        // If this fails, the next install tries again.
        let _ = self.0.roll_back();
    }
}
