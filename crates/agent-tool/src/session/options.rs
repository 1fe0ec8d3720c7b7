//! What a host chooses for one session.

use std::path::PathBuf;
use std::sync::Arc;

use warden_catalog::Environment;
use warden_edits::{CheckpointStore, WritePolicy};
use warden_judges::Guest;

use crate::{Error, Judge, MutationLock, ReadTracker, SpillFolder};

/// A session's identity, and the host's own parts where it has them.
#[derive(Clone)]
pub struct SessionOptions {
    pub(crate) id: String,
    cwd: PathBuf,
    pub(crate) environment: Option<Environment>,
    pub(crate) store: Option<Arc<dyn CheckpointStore>>,
    pub(crate) policy: Option<Arc<dyn WritePolicy>>,
    pub(crate) mutation_lock: Option<Arc<dyn MutationLock>>,
    pub(crate) read_tracker: Arc<dyn ReadTracker>,
    pub(crate) spill: Option<Arc<dyn SpillFolder>>,
    pub(crate) guests: Vec<Guest>,
    pub(crate) durable: bool,
    pub(crate) defer_baseline: bool,
    pub(crate) is_late: bool,
    pub(crate) background: bool,
    pub(crate) parent: Option<String>,
    pub(crate) umask: u32,
}

impl std::fmt::Debug for SessionOptions {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("SessionOptions");
        fields.field("id", &self.id).field("cwd", &self.cwd).finish_non_exhaustive()
    }
}

impl SessionOptions {
    /// A session with a durable id, whose relative paths start from `cwd`.
    pub fn new(id: impl Into<String>, cwd: impl Into<PathBuf>) -> Self {
        Self {
            id: id.into(),
            cwd: cwd.into(),
            environment: None,
            store: None,
            policy: None,
            mutation_lock: None,
            read_tracker: Arc::new(()),
            spill: None,
            guests: Vec::new(),
            durable: true,
            defer_baseline: false,
            is_late: false,
            background: false,
            parent: None,
            umask: 0,
        }
    }

    /// The variables for this session's servers and checkers, in place of the warden's.
    #[must_use]
    pub fn environment(self, environment: Environment) -> Self {
        Self { environment: Some(environment), ..self }
    }

    /// Takes this umask too off the modes of the files that it creates, for a host that serves
    /// other processes.
    #[must_use]
    #[doc(hidden)]
    pub fn umask(self, umask: u32) -> Self {
        Self { umask, ..self }
    }

    /// Keeps checkpoints in the host's store, in place of the state folder.
    #[must_use]
    pub fn checkpoint_store(self, store: Arc<dyn CheckpointStore>) -> Self {
        Self { store: Some(store), ..self }
    }

    /// Asks the host before any path is written. By default only version control is protected.
    #[must_use]
    pub fn write_policy(self, policy: Arc<dyn WritePolicy>) -> Self {
        Self { policy: Some(policy), ..self }
    }

    /// Takes the host's lock for every write, in place of one of the session's own.
    #[must_use]
    pub fn mutation_lock(self, lock: Arc<dyn MutationLock>) -> Self {
        Self { mutation_lock: Some(lock), ..self }
    }

    /// Tells the host of every file that a write changed.
    #[must_use]
    pub fn read_tracker(self, read_tracker: Arc<dyn ReadTracker>) -> Self {
        Self { read_tracker, ..self }
    }

    /// Puts long output where the host wants it, in place of the state folder.
    #[must_use]
    pub fn spill_folder(self, folder: Arc<dyn SpillFolder>) -> Self {
        Self { spill: Some(folder), ..self }
    }

    /// Has a judge of the host's own read the files with these extensions, in every verdict. It adds
    /// errors, and takes the place of no server or build.
    #[must_use]
    pub fn judge(mut self, name: &str, extensions: &[&str], judge: Arc<dyn Judge>) -> Self {
        self.guests.push(Guest::new(name, extensions, judge));
        self
    }

    /// For an id that will never be opened again: its baseline goes with the session.
    #[must_use]
    pub fn ephemeral(self) -> Self {
        Self { durable: false, ..self }
    }

    /// Notes what the source files hold only when a check first needs it, rather than on opening.
    /// A new session then cannot tell what changed before that. It suits one that only reads.
    #[must_use]
    #[doc(hidden)]
    pub fn defer_baseline(self) -> Self {
        Self { defer_baseline: true, ..self }
    }

    /// For a session that is opened to report on a change that has been made already. If its id
    /// has no baseline yet, that report says so, unless git has every source file as it is.
    #[must_use]
    #[doc(hidden)]
    pub fn after_a_change(self) -> Self {
        Self { is_late: true, ..self }
    }

    /// Lets the session work between calls, which suits a host that keeps it open. The report after
    /// an edit then comes as soon as the direct users are judged. The last word begins when edits
    /// pause, and its errors come with a later report. The users of the files that calls name are loaded ahead of an edit.
    #[must_use]
    pub fn work_in_background(self) -> Self {
        Self { background: true, ..self }
    }

    /// Makes it a subagent of the session with this id. It is told of its own errors only, and the
    /// parent of those that it leaves.
    #[must_use]
    pub fn subagent_of(self, parent: impl Into<String>) -> Self {
        Self { parent: Some(parent.into()), ..self }
    }

    pub(crate) fn resolved_cwd(&self) -> Result<PathBuf, Error> {
        let folder = dunce::canonicalize(&self.cwd).ok().filter(|cwd| cwd.is_dir());
        folder.ok_or_else(|| {
            Error::Arguments(format!(
                "The working directory {} is not a folder.",
                self.cwd.display()
            ))
        })
    }
}
