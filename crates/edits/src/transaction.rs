//! The stages of a write between its plan and its receipt.

use std::path::PathBuf;
use std::time::Instant;

use crate::commit::{Commit, OnError};
use crate::lock::Lock;
use crate::receipt::roots;
use crate::recover::JOURNAL;
use crate::system::has_hard_links;
use crate::{ChangeKind, Checkpoint, Error, Failure, Label, Plan, Receipt, Recovery, Trial};

/// A plan that holds the workspace's lock, and whose files were as planned when it got it.
#[derive(Debug)]
#[must_use = "dropping it releases the lock and writes nothing"]
pub struct Locked {
    plan: Plan,
    recovery: Option<Recovery>,
    _lock: Lock,
}

impl Locked {
    pub(crate) fn new(plan: Plan, deadline: Instant) -> Result<Self, Error> {
        let workspace = &plan.overlay.workspace;
        let lock = Lock::acquire(workspace, deadline)?;
        // The writer that we waited for may have died.
        let recovery = workspace.recover_locked(&lock)?;
        plan.overlay.confirm()?;
        Ok(Self { plan, recovery, _lock: lock })
    }

    /// Makes the old contents durable, in the journal and in the store. An empty plan needs neither.
    pub fn checkpoint(self, label: &Label) -> Result<Checkpointed, Error> {
        let Plan { changes, rewinds, .. } = &self.plan;
        let open = (!changes.is_empty()).then(|| Checkpoint::new(changes, label, rewinds.clone()));
        let stage = Checkpointed { locked: self, open };
        if let Some(checkpoint) = &stage.open {
            let workspace = &stage.locked.plan.overlay.workspace;
            workspace
                .disk
                .publish(&workspace.state, JOURNAL, |to| checkpoint.write_to(to))
                .map_err(Error::io("write a journal in", &workspace.state))?;
            workspace.store.save(checkpoint).map_err(Error::Store)?;
        }
        Ok(stage)
    }
}

/// A write that can be undone, and has not begun.
#[derive(Debug)]
#[must_use = "dropping it discards the checkpoint and writes nothing"]
pub struct Checkpointed {
    locked: Locked,
    /// The checkpoint, until the commit takes charge of it.
    open: Option<Checkpoint>,
}

impl Checkpointed {
    /// The checkpoint's id. An empty plan has none.
    pub fn id(&self) -> Option<&str> {
        self.open.as_ref().map(|checkpoint| checkpoint.info().id.as_str())
    }

    /// The receipt to give if the commit's outcome is never learned, as after a cancellation: it
    /// has the checkpoint and the paths that may have changed, and says that it is uncertain.
    pub fn pending_receipt(&self) -> Receipt {
        let mut receipt = self.receipt();
        if self.open.is_some() {
            receipt.mark_uncertain();
        }
        receipt
    }

    /// Writes every file, or rolls back. Either way the receipt says what is on disk.
    pub fn commit(self) -> Result<Receipt, Failure> {
        self.commit_in(None)
    }

    /// [`commit`](Self::commit), with the write standing for good only once its trial is closed.
    pub fn commit_in(mut self, trial: Option<&Trial>) -> Result<Receipt, Failure> {
        let mut receipt = self.receipt();
        let Some(checkpoint) = self.open.take() else { return Ok(receipt) };
        let plan = &self.locked.plan;
        let workspace = &plan.overlay.workspace;
        let commit = Commit { workspace, id: &checkpoint.info().id, on_error: OnError::Stop };
        // The write stands from the moment that its journal is gone.
        let finish = |()| match trial {
            Some(trial) => trial.take_journal(workspace, commit.id),
            None => workspace.remove_journal(),
        };
        if let Err(error) = commit.run(&plan.changes).and_then(finish) {
            let (mut outcome, _) = workspace.roll_back(&checkpoint);
            outcome.warnings.append(&mut receipt.warnings);
            return Err(Failure { error, receipt: Box::new(outcome) });
        }
        if let Err(error) = workspace.disk.sync_folder(&workspace.state) {
            receipt.warnings.push(format!("A power cut could still undo this write: {error}."));
        }
        if let Err(error) = workspace.store.prune() {
            tracing::warn!(%error, "old checkpoints were not pruned");
        }
        workspace.prune_abandoned();
        receipt.changed_files = plan.files().into_iter().map(|(path, _)| path).collect();
        let is_linked =
            |path: &&PathBuf| path.symlink_metadata().is_ok_and(|it| has_hard_links(path, &it));
        if let Some(path) = receipt.changed_files.iter().find(is_linked) {
            let name = path.strip_prefix(workspace.root()).unwrap_or(path).display();
            receipt
                .warnings
                .push(format!("Other hard links, such as to {name}, got the new text too."));
        }
        let made = plan.changes.iter().filter(|c| c.kind() == ChangeKind::Create && !c.is_file());
        let made: Vec<PathBuf> = made.map(|change| workspace.root().join(&change.path)).collect();
        receipt.created_parents = roots(made);
        Ok(receipt)
    }

    fn receipt(&self) -> Receipt {
        Receipt {
            affected_paths: self.locked.plan.paths(),
            checkpoint_ids: self.id().map(str::to_owned).into_iter().collect(),
            warnings: self.locked.recovery.iter().map(Recovery::to_string).collect(),
            ..Receipt::default()
        }
    }
}

impl Drop for Checkpointed {
    fn drop(&mut self) {
        let workspace = &self.locked.plan.overlay.workspace;
        // Where either step fails the journal stays, and the next recovery clears up.
        if let Some(id) = self.id()
            && workspace.store.remove(id).is_ok()
        {
            let _ = workspace.remove_journal();
        }
    }
}
