//! Writes that stand only if their maker lives to say so.
//!
//! Where a commit would delete its journal, one on trial moves it into the trial's folder. Recovery
//! takes the journals of a trial that nobody holds any more back out, and rolls each back.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::lock::Lock;
use crate::overlay::Overlay;
use crate::recover::JOURNAL;
use crate::{Checkpoint, Error, IfChanged, Recovery, Workspace};

const TRIALS: &str = "trials";
/// Held while the trial lasts. Once it is gone, the writes stand.
const OPEN: &str = "open";
/// Someone who looks for abandoned trials holds that lock for a moment.
const GLANCE: Duration = Duration::from_secs(5);

/// Some batches of one workspace, which the next [recovery](Workspace::recover) rolls back unless
/// the trial was [closed](Self::close): after this value is dropped, or its process dies. If
/// one of their files has changed since, they all stand.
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

    /// Makes the newest batch of an abandoned trial the journal, unless the trial is to stand.
    pub(crate) fn reopen_trial(&self, _: &Lock) -> Result<Option<Reopened>, Error> {
        let mut trials = Vec::new();
        for folder in self.abandoned_trials() {
            let mut ids = self.disk.list(&folder).map_err(Error::io("list", &folder))?;
            let is_open = ids.extract_if(.., |name| name == OPEN).count() > 0;
            // Ids start with their time.
            ids.sort_by(|one, two| two.cmp(one));
            match is_open && !ids.is_empty() {
                true => trials.push((ids, folder)),
                false => remove(&folder),
            }
        }
        let Some((ids, folder)) = trials.into_iter().max() else { return Ok(None) };
        // These writes are whole, so undoing only some of their files would break what works.
        let mut overlay = Overlay::new(self);
        for path in ids.iter().map(|id| folder.join(id)) {
            let read = |file| Checkpoint::read_from(&mut BufReader::new(file));
            let Ok(batch) = File::open(path).and_then(read) else { break };
            if let Err(Error::Refused { path, .. }) =
                overlay.undo(&batch.records, IfChanged::Refuse)
            {
                remove(&folder);
                return Ok(Some(Reopened::Stands(
                    Recovery::standing(&batch, self.root().join(path)).into(),
                )));
            }
        }
        let (from, to) = (folder.join(&ids[0]), self.state.join(JOURNAL));
        self.disk.rename(&from, &to).map_err(Error::io("move", &from))?;
        Ok(Some(Reopened::Journal))
    }
}

/// What became of an abandoned trial.
pub(crate) enum Reopened {
    /// Its newest batch is the journal now.
    Journal,
    /// Someone has built on it.
    Stands(Box<Recovery>),
}

fn remove(trial: &Path) {
    let _ = std::fs::remove_dir_all(trial);
}
