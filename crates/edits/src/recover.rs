//! Rolls back a batch that failed or whose process died.
//!
//! No progress is logged. Each path is compared with its two known states, so a rollback can be
//! interrupted and run again any number of times.

use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Serialize;

use crate::checkpoint::Record;
use crate::commit::{Commit, OnError, marker, temporary};
use crate::entry::Entry;
use crate::lock::Lock;
use crate::overlay::Overlay;
use crate::receipt::roots;
use crate::trial::Reopened;
use crate::{Checkpoint, CheckpointInfo, Error, Receipt, Workspace};

/// The checkpoint of the write in progress. Without a lock holder, it is that of a dead one.
pub(crate) const JOURNAL: &str = "journal";
const MAX_NAMED: usize = 20;

/// An interrupted write that was rolled back. It displays as a note for the user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Recovery {
    /// The write.
    pub checkpoint: CheckpointInfo,
    /// What was restored (`rolled_back`), and what was left alone (`changed_since`).
    pub receipt: Receipt,
    /// Whether it was a whole write on trial that was left, since someone has changed its files.
    pub stands: bool,
}

impl Recovery {
    pub(crate) fn standing(write: &Checkpoint, changed: PathBuf) -> Self {
        let checkpoint = write.info().clone();
        let (checkpoint_ids, changed_since) = (vec![checkpoint.id.clone()], vec![changed]);
        let receipt = Receipt { checkpoint_ids, changed_since, ..Receipt::default() };
        Self { checkpoint, receipt, stands: true }
    }
}

impl std::fmt::Display for Recovery {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Receipt { rolled_back, changed_since, .. } = &self.receipt;
        let (what, count) = (&self.checkpoint.label.description, rolled_back.len());
        match self.stands {
            true => write!(out, "An interrupted write ({what}) stands, and was never judged.")?,
            false => {
                write!(out, "Rolled back an interrupted write ({what}); files restored: {count}.")?
            }
        }
        if !changed_since.is_empty() {
            let names = changed_since.iter().take(MAX_NAMED).map(|path| path.to_string_lossy());
            let (count, names) = (changed_since.len(), names.collect::<Vec<_>>().join(", "));
            write!(out, " Changed since, and left alone ({count}): {names}.")?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Found {
    Old,
    /// As the batch, or an earlier rollback of it, left it.
    Ours,
    Foreign,
}

impl Workspace {
    /// Rolls back the write of a process that died, and those of an abandoned [`Trial`](crate::Trial).
    /// Call it before reading files.
    ///
    /// With nothing to do it costs a `stat` and a listing. It never waits for a live writer.
    pub fn recover(&self) -> Result<Option<Recovery>, Error> {
        if !self.may_need_recovery() {
            return Ok(None);
        }
        match Lock::acquire(self, Instant::now()) {
            Err(Error::Busy) => Ok(None),
            lock => self.recover_locked(&lock?),
        }
    }

    /// Whether [`recover`](Self::recover) may have work to do.
    pub fn may_need_recovery(&self) -> bool {
        !matches!(self.disk.inspect(&self.state.join(JOURNAL)), Ok(None))
            || !self.abandoned_trials().is_empty()
    }

    pub(crate) fn recover_locked(&self, lock: &Lock) -> Result<Option<Recovery>, Error> {
        let mut all = self.recover_journal()?;
        while let Some(reopened) = self.reopen_trial(lock)? {
            let earlier = match reopened {
                Reopened::Journal => self.recover_journal()?,
                Reopened::Stands(recovery) => Some(*recovery),
            };
            match (&mut all, earlier) {
                (Some(all), Some(earlier)) => all.receipt.merge(earlier.receipt),
                (all, earlier) => *all = all.take().or(earlier),
            }
        }
        Ok(all)
    }

    fn recover_journal(&self) -> Result<Option<Recovery>, Error> {
        let journal = self.state.join(JOURNAL);
        let Some(file) = self.disk.open(&journal).map_err(Error::io("read", &journal))? else {
            return Ok(None);
        };
        let stuck = |cause| Error::Unrecovered { journal: journal.clone(), cause: Box::new(cause) };
        let checkpoint = Checkpoint::read_from(&mut BufReader::new(file));
        let checkpoint = checkpoint.map_err(Error::io("read", &journal)).map_err(stuck)?;
        let (receipt, outcome) = self.roll_back(&checkpoint);
        outcome.map_err(stuck)?;
        let recovery = Recovery { checkpoint: checkpoint.info().clone(), receipt, stands: false };
        tracing::info!("{recovery}");
        Ok(Some(recovery))
    }

    pub(crate) fn remove_journal(&self) -> Result<(), Error> {
        let journal = self.state.join(JOURNAL);
        self.disk.remove(&journal).map_err(Error::io("delete", &journal))
    }

    /// Restores all that it can. Unless that is everything, the journal stays for another try.
    pub(crate) fn roll_back(&self, checkpoint: &Checkpoint) -> (Receipt, Result<(), Error>) {
        let id = &checkpoint.info().id;
        // First because they take space and keep folders from going, then for the rollback's own.
        let in_the_way = self.sweep(checkpoint, temporary).into_iter().map(|(_, error)| error);
        let (undone, restored) = self.restore(checkpoint);
        let mut left = self.sweep(checkpoint, temporary);
        // A file that may still be torn needs its marker for the next try.
        if restored.is_ok() {
            left.extend(self.sweep(checkpoint, marker));
        }
        let (mut leftovers, errors): (Vec<_>, Vec<_>) = left.into_iter().unzip();
        let markers = checkpoint.records.iter().map(|it| marker(&self.root().join(&it.path), id));
        leftovers.extend(markers.filter(|it| restored.is_err() && it.exists()));
        let mut receipt = self.survey(checkpoint, &undone);
        receipt.leftover_temporary_files = leftovers;

        let outcome = restored.and(in_the_way.chain(errors).next().map_or(Ok(()), Err));
        // Where someone else's change was spared, the checkpoint has the only copy of the old text.
        let whole = outcome.is_ok()
            && !receipt.uncertain
            && receipt.changed_since.is_empty()
            && receipt.changed_files.is_empty();
        if !whole || self.store.remove(id).is_err() {
            receipt.checkpoint_ids.push(id.clone());
        }
        let outcome = outcome.and_then(|()| self.remove_journal());
        if let Err(error) = &outcome {
            let warning =
                format!("The rollback did not finish ({error}); the next command resumes it.");
            receipt.warnings.push(warning);
        }
        (receipt, outcome)
    }

    /// Removes temporary files, and gives those that may still be there.
    fn sweep(
        &self,
        checkpoint: &Checkpoint,
        name: fn(&Path, &str) -> PathBuf,
    ) -> Vec<(PathBuf, Error)> {
        let remove = |record: &Record| {
            let path = name(&self.root().join(&record.path), &checkpoint.info().id);
            let error = self.disk.remove(&path).map_err(Error::io("delete", &path)).err()?;
            Some((path, error))
        };
        let mut refused = Vec::from_iter(checkpoint.records.iter().filter_map(remove));
        // A read-only folder refuses to delete even what is not in it. On a disk that ignores case,
        // a later record may have named the same file.
        refused.retain(|(path, _)| path.symlink_metadata().is_ok());
        refused
    }

    /// Gives, for each record, whether there was something to undo.
    fn restore(&self, checkpoint: &Checkpoint) -> (Vec<bool>, Result<(), Error>) {
        let mut overlay = Overlay::new(self);
        let mut outcome = Ok(());
        let mut note = |result: Result<bool, Error>| match result {
            Ok(done) => done,
            // What is in the way is someone else's work; the survey names it.
            Err(Error::Refused { .. }) => false,
            Err(error) => {
                outcome = std::mem::replace(&mut outcome, Ok(())).and(Err(error));
                false
            }
        };
        let (records, id) = (&checkpoint.records, &checkpoint.info().id);
        let ours: Vec<bool> = records
            .iter()
            .map(|r| note(find(&mut overlay, r, id).map(|f| f == Found::Ours)))
            .collect();
        let chosen = || records.iter().zip(&ours).filter(|(_, ours)| **ours).map(|(r, _)| r);
        for record in chosen().rev() {
            note(overlay.clear_for(record).map(|()| true));
        }
        for record in chosen() {
            note(overlay.restore(record).map(|()| true));
        }
        let commit = Commit { workspace: self, id, on_error: OnError::Continue };
        let committed = commit.run(&overlay.changes());
        (ours, outcome.and(committed))
    }

    /// Looks at the disk afresh, so that the receipt rests on no step's word.
    fn survey(&self, checkpoint: &Checkpoint, undone: &[bool]) -> Receipt {
        let mut overlay = Overlay::new(self);
        let mut receipt = Receipt::default();
        let mut deleted_tree: Option<PathBuf> = None;
        for (record, &undone) in checkpoint.records.iter().zip(undone) {
            let Record { before, after, .. } = record;
            let path = self.root().join(&record.path);
            receipt.affected_paths.push(path.clone());
            deleted_tree = deleted_tree
                .filter(|tree| path.starts_with(tree))
                .or_else(|| (before.is_folder() && !after.is_folder()).then(|| path.clone()));
            let is_file = before.is_leaf() || after.is_leaf();
            match find(&mut overlay, record, &checkpoint.info().id) {
                Ok(Found::Old) if undone && is_file => receipt.rolled_back.push(path),
                Ok(Found::Old) => {}
                Ok(Found::Ours) => {
                    receipt.partly_deleted_trees.extend(deleted_tree.clone());
                    if is_file {
                        receipt.changed_files.push(path);
                    } else if !before.exists() {
                        receipt.created_parents.push(path);
                    }
                }
                Ok(Found::Foreign) | Err(Error::Refused { .. }) => receipt.changed_since.push(path),
                Err(_) => receipt.mark_uncertain(),
            }
        }
        receipt.created_parents = roots(receipt.created_parents);
        receipt.partly_deleted_trees.dedup();
        receipt
    }
}

fn find(
    overlay: &mut Overlay,
    Record { path, before, after, .. }: &Record,
    id: &str,
) -> Result<Found, Error> {
    let marker = marker(&overlay.workspace.root().join(path), id);
    let now = &overlay.slot(path)?.before.entry;
    let mode = |entry: &Entry| entry.access().map(|access| access.mode);
    // Between a file and a folder there is a moment with neither; a folder gets its mode last.
    let midway = (!now.exists() && before.is_folder() != after.is_folder())
        || (now.is_folder() && before.is_folder());
    Ok(if now.same_content(before) && mode(now) == mode(before) {
        Found::Old
    } else if now.same_content(after) || midway || marker.exists() {
        Found::Ours
    } else {
        Found::Foreign
    })
}
