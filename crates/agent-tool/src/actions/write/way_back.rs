//! The way back from a write under `if_clean`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use warden_edits::{IfChanged, Label, Receipt, Trial, Workspace};

use crate::{Error, MutationGuard, ReadTracker, blocking};

/// The wait for another process's write. The call's own time may be used up by now.
const LOCK_LIMIT: Duration = Duration::from_secs(30);

/// It is taken when this is dropped, unless the write was kept. Should the process die first, the
/// trial that it leaves open has the next call take it.
pub(super) struct WayBack(Option<Undo>);

pub(super) struct Undo {
    pub(super) edits: Workspace,
    pub(super) trial: Arc<Trial>,
    pub(super) checkpoint_ids: Vec<String>,
    pub(super) label: Label,
    pub(super) tracker: Arc<dyn ReadTracker>,
    /// No other write of the session may come between the two.
    pub(super) guard: Option<Arc<MutationGuard>>,
}

impl WayBack {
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

impl Drop for WayBack {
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
        let plan = self.edits.plan_rewind(&self.checkpoint_ids, IfChanged::Refuse);
        let receipt = plan.and_then(|plan| {
            plan.apply(&self.label, Instant::now() + LOCK_LIMIT).map_err(|it| it.error)
        });
        // A failure is reported, so nothing may be rolled back behind the caller's back.
        self.trial.close()?;
        Ok(receipt.inspect(|receipt| self.tracker.refresh(&receipt.changed_files))?)
    }
}
