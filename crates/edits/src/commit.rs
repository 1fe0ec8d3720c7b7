//! Takes the disk from the `before` of some changes to their `after`. Rollbacks come here too.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::entry::{Change, Snapshot, hex};
use crate::system::has_hard_links;
use crate::{Error, Refusal, Workspace, sha256};

/// Syncs that are in flight together share the filesystem's journal commits.
const STAGING_THREADS: usize = 8;
const MIN_FILES_A_THREAD: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnError {
    Stop,
    /// Do all that can be done, then report the first error.
    Continue,
}

/// Beside its file, so the rename stays on one filesystem. Recovery works the name out again.
pub(crate) fn temporary(path: &Path, id: &str) -> PathBuf {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    path.with_file_name(format!(".warden-{id}-{}.tmp", hex(&sha256(name)[..8])))
}

/// It is there while a file is written over in place, so that recovery knows a torn one for ours.
pub(crate) fn marker(path: &Path, id: &str) -> PathBuf {
    temporary(path, &format!("{id}-open"))
}

pub(crate) struct Commit<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) id: &'a str,
    pub(crate) on_error: OnError,
}

impl Commit<'_> {
    pub(crate) fn run(&self, changes: &[Change]) -> Result<(), Error> {
        let (disk, root) = (&self.workspace.disk, self.workspace.root());
        let mut first_error = Ok(());
        let mut note = |result: Result<(), Error>| match result {
            Err(error) if self.on_error == OnError::Stop => Err(error),
            Err(error) if first_error.is_ok() => {
                first_error = Err(error);
                Ok(())
            }
            _ => Ok(()),
        };

        for change in changes.iter().rev().filter(|change| change.vacates()) {
            note(self.remove(change))?;
        }
        let folders = || changes.iter().filter(|change| change.after.entry.is_folder());
        for Change { path, after, .. } in folders().filter(|c| !c.before.entry.is_folder()) {
            let made = disk.create_folder(&root.join(path), after.entry.access());
            note(made.map_err(Error::io("create", path)))?;
        }
        // All new contents are on disk before the first rename, so a full disk replaces no file.
        let leaves: Vec<_> = changes.iter().filter(|change| change.after.entry.is_leaf()).collect();
        let mut staged = Vec::new();
        for (change, result) in self.stage(&leaves) {
            staged.extend(result.is_ok().then_some(change));
            note(result)?;
        }
        for change in staged {
            note(self.replace(change))?;
        }
        for Change { path, after, .. } in folders().rev() {
            if let Some(access) = after.entry.access() {
                let set = disk.set_access(&root.join(path), access);
                note(set.map_err(Error::io("set the mode of", path)))?;
            }
        }
        let mut parents: BTreeSet<_> = changes.iter().filter_map(|c| c.path.parent()).collect();
        for gone in changes.iter().filter(|change| !change.after.entry.is_folder()) {
            parents.remove(gone.path.as_path());
        }
        for parent in parents.into_iter().map(|parent| root.join(parent)) {
            note(disk.sync_folder(&parent).map_err(Error::io("sync", &parent)))?;
        }
        first_error
    }

    fn stage<'c>(&self, leaves: &[&'c Change]) -> Vec<(&'c Change, Result<(), Error>)> {
        let stage_all = |part: &[&'c Change]| -> Vec<_> {
            let stage = |&change: &&'c Change| {
                let path = temporary(&self.workspace.root().join(&change.path), self.id);
                let made = self.workspace.disk.create(&path, &change.after);
                (change, made.map_err(Error::io("write", &change.path)))
            };
            part.iter().map(stage).collect()
        };
        let mut parts =
            leaves.chunks(leaves.len().div_ceil(STAGING_THREADS).max(MIN_FILES_A_THREAD));
        let own = parts.next().unwrap_or_default();
        std::thread::scope(|scope| {
            let spawn = |part| {
                (part, std::thread::Builder::new().spawn_scoped(scope, move || stage_all(part)))
            };
            let workers: Vec<_> = parts.map(spawn).collect();
            let mut results = stage_all(own);
            for (part, worker) in workers {
                results.extend(match worker {
                    Ok(worker) => worker.join().unwrap_or_else(|p| std::panic::resume_unwind(p)),
                    Err(_) => stage_all(part),
                });
            }
            results
        })
    }

    fn remove(&self, Change { path, before, .. }: &Change) -> Result<(), Error> {
        let (disk, full) = (&self.workspace.disk, self.still(path, before)?);
        let removed =
            if before.entry.is_folder() { disk.remove_folder(&full) } else { disk.remove(&full) };
        removed.map_err(Error::io("delete", path))
    }

    fn replace(&self, change: &Change) -> Result<(), Error> {
        let (disk, full) = (&self.workspace.disk, self.workspace.root().join(&change.path));
        let Change { path, before, after, moved_from } = change;
        let is_edit = before.entry.is_file() && after.entry.is_file() && moved_from.is_none();
        let found = disk.inspect(&full).map_err(Error::io("read", path))?;
        if is_edit && found.is_some_and(|found| has_hard_links(&full, &found)) {
            self.overwrite(change)?;
            return disk.remove(&temporary(&full, self.id)).map_err(Error::io("write", path));
        }
        let vacated = Snapshot::default();
        let full =
            self.still(&change.path, if change.vacates() { &vacated } else { &change.before })?;
        disk.rename(&temporary(&full, self.id), &full).map_err(Error::io("replace", path))
    }

    /// A rename would part the file from its other hard links.
    fn overwrite(&self, Change { path, before, after, .. }: &Change) -> Result<(), Error> {
        let (disk, full) = (&self.workspace.disk, self.workspace.root().join(path));
        // Another of its names may have been written just now.
        if disk.holds(&full, after).map_err(Error::io("read", path))? {
            return Ok(());
        }
        let marker = marker(&self.still(path, before)?, self.id);
        let write = || {
            if disk.inspect(&marker)?.is_none() {
                disk.create(&marker, &Snapshot::file([], None))?;
                marker.parent().map_or(Ok(()), |folder| disk.sync_folder(folder))?;
            }
            disk.overwrite(&full, after)?;
            disk.remove(&marker)
        };
        write().map_err(Error::io("write", path))
    }

    /// Editors do not take our lock, so each path gets a last look right before it is overwritten.
    fn still(&self, path: &Path, expected: &Snapshot) -> Result<PathBuf, Error> {
        let full = self.workspace.root().join(path);
        let holds = self.workspace.disk.holds(&full, expected).map_err(Error::io("read", path))?;
        if holds { Ok(full) } else { Err(Refusal::Stale.at(path)) }
    }
}

impl Change {
    /// Whether what is there must go first: a rename cannot swap a file for a folder.
    fn vacates(&self) -> bool {
        let (before, after) = (&self.before.entry, &self.after.entry);
        before.exists() && (!after.exists() || before.is_folder() != after.is_folder())
    }
}
