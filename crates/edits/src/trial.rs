//! Writes that stand only if their maker lives to say so.
//!
//! Where a commit would delete its journal, one on trial moves it into the trial's folder. Recovery
//! takes the journals of a trial that nobody holds any more back out, and rolls each back.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::lock::Lock;
use crate::recover::JOURNAL;
use crate::{Error, Workspace};

const TRIALS: &str = "trials";
/// Held while the trial lasts. Once it is gone, the writes stand.
const OPEN: &str = "open";
/// Someone who looks for abandoned trials holds that lock for a moment.
const GLANCE: Duration = Duration::from_secs(5);

/// Some batches of one workspace, which the next [recovery](Workspace::recover) rolls back unless
/// the trial was [closed](Self::close): after this value is dropped, or its process dies.
#[derive(Debug, Default)]
pub struct Trial(Mutex<Option<(PathBuf, Lock)>>);

impl Trial {
    /// Takes over the journal of a batch. The caller holds the workspace's lock, so no recovery
    /// can see the folder before it is held.
    pub(crate) fn take_journal(&self, workspace: &Workspace, id: &str) -> Result<(), Error> {
        let (disk, mut open) = (&workspace.disk, self.open());
        let (folder, _) = match &mut *open {
            Some(open) => open,
            empty => {
                let folder = workspace.state.join(TRIALS).join(id);
                disk.create_private_folders(&folder).map_err(Error::io("create", &folder))?;
                let lock = Lock::at(&folder.join(OPEN), Instant::now() + GLANCE)?;
                empty.insert((folder, lock))
            }
        };
        let journal = workspace.state.join(JOURNAL);
        disk.rename(&journal, &folder.join(id)).map_err(Error::io("move", &journal))?;
        // The write is whole either way. After a power cut it could merely stand.
        let _ = folder.ancestors().take(2).try_for_each(|it| disk.sync_folder(it));
        Ok(())
    }

    /// Lets the files stay as they are now.
    pub fn close(&self) -> Result<(), Error> {
        let Some((folder, _lock)) = self.open().take() else { return Ok(()) };
        std::fs::remove_file(folder.join(OPEN)).map_err(Error::io("delete", &folder))?;
        remove(&folder);
        Ok(())
    }

    fn open(&self) -> std::sync::MutexGuard<'_, Option<(PathBuf, Lock)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Workspace {
    /// The folders of the trials that nobody holds.
    pub(crate) fn abandoned_trials(&self) -> Vec<PathBuf> {
        let all = self.state.join(TRIALS);
        let names = std::fs::read_dir(&all).into_iter().flatten().flatten();
        names.map(|it| it.path()).filter(|it| !Lock::is_held(&it.join(OPEN))).collect()
    }

    /// Makes the newest batch of an abandoned trial the journal, and says whether there was one.
    pub(crate) fn reopen_trial(&self, _: &Lock) -> Result<bool, Error> {
        let mut batches = Vec::new();
        for folder in self.abandoned_trials() {
            let mut names = self.disk.list(&folder).map_err(Error::io("list", &folder))?;
            let is_open = names.extract_if(.., |name| name == OPEN).count() > 0;
            match names.into_iter().max().filter(|_| is_open) {
                Some(id) => batches.push((id, folder)),
                None => remove(&folder),
            }
        }
        // Ids start with their time.
        let Some((id, folder)) = batches.into_iter().max() else { return Ok(false) };
        let (from, to) = (folder.join(id), self.state.join(JOURNAL));
        self.disk.rename(&from, &to).map(|()| true).map_err(Error::io("move", &from))
    }
}

fn remove(trial: &Path) {
    let _ = std::fs::remove_dir_all(trial);
}
