//! A write that stands only if its verdict is clean.

use std::sync::Arc;
use std::time::{Duration, Instant};

use warden_edits::{IfChanged, Label, Receipt, Workspace};

use crate::{Error, MutationGuard, ReadTracker, blocking};

/// The wait for another process's write. The call's own time may be used up by now.
const LOCK_LIMIT: Duration = Duration::from_secs(30);

/// The way back from a write, which is taken when this is dropped unless the write was kept.
pub(super) struct Trial(Option<Undo>);

pub(super) struct Undo {
    pub(super) edits: Workspace,
    pub(super) checkpoint_ids: Vec<String>,
    pub(super) label: Label,
    pub(super) tracker: Arc<dyn ReadTracker>,
    /// No other write of the session may come between the two.
    pub(super) guard: Option<Arc<MutationGuard>>,
}

impl Trial {
    pub(super) fn new(undo: Undo) -> Self {
        Self(Some(undo))
    }

    pub(super) fn keep(mut self) {
        self.0 = None;
    }

    pub(super) async fn undo(mut self) -> Result<Receipt, Error> {
        let undo = self.0.take();
        blocking(move || undo.map_or(Ok(Receipt::default()), Undo::run)).await?
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        if let Some((undo, runtime)) = self.0.take().zip(tokio::runtime::Handle::try_current().ok())
        {
            runtime.spawn_blocking(|| undo.run());
        }
    }
}

impl Undo {
    fn run(self) -> Result<Receipt, Error> {
        let _guard = self.guard;
        let plan = self.edits.plan_rewind(&self.checkpoint_ids, IfChanged::Refuse)?;
        let receipt =
            plan.apply(&self.label, Instant::now() + LOCK_LIMIT).map_err(|it| it.error)?;
        self.tracker.refresh(&receipt.changed_files);
        Ok(receipt)
    }
}
