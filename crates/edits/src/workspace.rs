//! The handle through which one workspace is edited.
//!
//! ```text
//! <state folder>/edits/<hash of the workspace's root>/    mode 0700
//!     lock
//!     journal                        only during a write, or after a crash
//!     trials/<id>/                   the journals of a trial, and the lock `open` while it lasts
//!     checkpoints/<id>.checkpoint    mode 0600
//! ```
//!
//! The journal is apart from the checkpoints, so that recovery works with a host's store that lives
//! in memory.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use warden_lsp_proto::{Encoding, WorkspaceEdit};

use crate::disk::Disk;
use crate::entry::{Change, Snapshot, hex};
use crate::overlay::Overlay;
use crate::store::CHECKPOINTS;
use crate::{
    CheckpointInfo, CheckpointStore, Error, FolderStore, Plan, ProtectVersionControl, Refusal,
    Retention, Sha256, WritePolicy, sha256, text,
};

/// A folder whose files may be edited. It is cheap to make and to clone, and holds nothing open.
#[derive(Clone)]
pub struct Workspace {
    root: PathBuf,
    /// This workspace's own part of the state folder.
    pub(crate) state: PathBuf,
    pub(crate) store: Arc<dyn CheckpointStore>,
    /// The age limit of the default store, where that is in use.
    pub(crate) max_age: Option<Duration>,
    pub(crate) policy: Arc<dyn WritePolicy>,
    pub(crate) disk: Disk,
}

impl std::fmt::Debug for Workspace {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Workspace").field("root", &self.root).finish_non_exhaustive()
    }
}

impl Workspace {
    /// The workspace at `root`. Its lock, journal and checkpoints go below `state`, which is made
    /// on the first write. Workspaces may share `state`; all writers of one workspace must.
    pub fn new(root: impl AsRef<Path>, state: impl AsRef<Path>) -> Self {
        let root = dunce::canonicalize(&root).unwrap_or_else(|_| root.as_ref().to_owned());
        let key = hex(&sha256(root.as_os_str().as_encoded_bytes())[..12]);
        let state = state.as_ref().join("edits").join(key);
        let retention = Retention::default();
        let store = Arc::new(FolderStore::new(state.join(CHECKPOINTS), retention));
        let (max_age, policy) = (Some(retention.max_age), Arc::new(ProtectVersionControl));
        Self { root, state, store, max_age, policy, disk: Disk::default() }
    }

    /// Keeps checkpoints in the host's store. Crash recovery does not depend on it.
    #[must_use]
    pub fn with_store(self, store: Arc<dyn CheckpointStore>) -> Self {
        Self { store, max_age: None, ..self }
    }

    /// Keeps checkpoints in the default store, within other limits.
    #[must_use]
    pub fn with_retention(self, retention: Retention) -> Self {
        let store = FolderStore::new(self.state.join(CHECKPOINTS), retention);
        Self { store: Arc::new(store), max_age: Some(retention.max_age), ..self }
    }

    /// Asks the host's policy in place of [`ProtectVersionControl`].
    #[must_use]
    pub fn with_policy(self, policy: Arc<dyn WritePolicy>) -> Self {
        Self { policy, ..self }
    }

    /// Takes this umask off the modes of new files and folders, as well as the process's own. It
    /// is for a process that writes on behalf of others.
    #[must_use]
    pub fn with_umask(mut self, umask: u32) -> Self {
        self.disk.umask = umask;
        self
    }

    /// The root, with links resolved. Paths in plans and receipts start with it.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Works out and validates an edit against the files as they are now. It only reads.
    pub fn plan(&self, edit: &WorkspaceEdit, encoding: Encoding) -> Result<Plan, Error> {
        self.plan_expecting(edit, encoding, &HashMap::new())
    }

    /// As [`plan`](Self::plan), given what files held when the edit was computed. One that the
    /// edit touches and that hashes otherwise is refused as stale; the rest are not read.
    pub fn plan_expecting(
        &self,
        edit: &WorkspaceEdit,
        encoding: Encoding,
        expected: &HashMap<PathBuf, Sha256>,
    ) -> Result<Plan, Error> {
        let mut overlay = Overlay::new(self);
        expected.iter().for_each(|(path, hash)| overlay.expect(path, *hash));
        edit.operations.iter().try_for_each(|operation| overlay.run(operation, encoding))?;
        let plan = Plan::new(overlay, Vec::new())?;
        // Text that is moved out of such a file arrives with its undecodable bytes replaced.
        let marks = |side: fn(&Change) -> &Snapshot| -> usize {
            plan.changes.iter().map(|change| text::marks(&side(change).bytes)).sum()
        };
        match plan.changes.iter().find(|change| !text::is_utf8(&change.before.bytes)) {
            Some(change) if marks(|it| &it.after) > marks(|it| &it.before) => {
                Err(Refusal::Lossy.at(&change.path))
            }
            _ => Ok(plan),
        }
    }

    /// Plans to give an existing file exactly `bytes`, such as a formatter's output for the text
    /// whose hash is `expected`.
    pub fn plan_replace(
        &self,
        path: &Path,
        bytes: &[u8],
        expected: Option<Sha256>,
    ) -> Result<Plan, Error> {
        let mut overlay = Overlay::new(self);
        if let Some(hash) = expected {
            overlay.expect(path, hash);
        }
        overlay.rewrite(path, |old| text::replace(old, bytes))?;
        Plan::new(overlay, Vec::new())
    }

    /// The checkpoints that are kept, oldest first.
    pub fn checkpoints(&self) -> Result<Vec<CheckpointInfo>, Error> {
        let mut all = self.store.list().map_err(Error::Store)?;
        all.sort_by(|one, two| one.order().cmp(&two.order()));
        Ok(all)
    }
}
