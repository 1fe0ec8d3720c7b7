//! Following a workspace's files, with a barrier that proves that nothing is still on its way.

mod changes;
mod cookie;
mod events;
mod rules;
mod skipped;
mod tree;
mod worker;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

pub use changes::{ChangeKind, Changes, FileChange};
pub use events::Events;
pub use rules::{IgnoreRules, git_folder};
use tokio::time::{Instant, timeout_at};
use worker::Shared;

use crate::{Error, Stamp, lock};

/// A marker that takes longer is taken for lost, as it is on some shares and mounts.
const MARKER_TIME: Duration = Duration::from_millis(500);

/// The files under one folder, kept current. Clones share one watcher, which ends with the last.
///
/// It leaves out dependency and cache folders, nested worktrees, and large folders that
/// `.gitignore` names. A folder elsewhere that a link leads to is followed under its real path.
#[derive(Clone, Debug)]
pub struct Watch(Arc<Owner>);

#[derive(Debug)]
struct Owner(Arc<Shared>);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.stop();
    }
}

/// Hands out one [`Watch`] for each folder, however many ask for it.
#[derive(Debug)]
pub struct Watches {
    scratch: PathBuf,
    events: Events,
    live: Mutex<HashMap<PathBuf, Weak<Owner>>>,
}

impl Watches {
    /// The barriers' marker files may go into `scratch`, which lies outside every watched folder.
    pub fn new(scratch: impl Into<PathBuf>) -> Self {
        Self { scratch: scratch.into(), events: Events::NATIVE, live: Mutex::default() }
    }

    /// Learns of changes in another way than the system's best.
    #[must_use]
    pub fn with_events(self, events: Events) -> Self {
        Self { events, ..self }
    }

    /// The watch of a folder, given by its real path.
    pub fn get(&self, root: &Path) -> Result<Watch, Error> {
        let mut live = lock(&self.live);
        if let Some(owner) = live.get(root).and_then(Weak::upgrade) {
            return Ok(Watch(owner));
        }
        live.retain(|_, owner| owner.strong_count() > 0);
        let failed = |error: std::io::Error| Error::Watch {
            root: root.to_owned(),
            cause: format!("{error}. End some programs, and try again."),
        };
        let shared = worker::start(root, &self.scratch, self.events).map_err(failed)?;
        let owner = Arc::new(Owner(shared));
        live.insert(root.to_owned(), Arc::downgrade(&owner));
        Ok(Watch(owner))
    }
}

impl Watch {
    /// The watched folder.
    pub fn root(&self) -> &Path {
        &self.0.0.root
    }

    /// Returns once every change made before this call has reached every subscription. It
    /// gets a second however near the deadline is, so that it is not blamed for time that others took.
    pub async fn barrier(&self, deadline: Instant) -> Result<(), Error> {
        let deadline = deadline.max(Instant::now() + Duration::from_secs(1));
        let mut passed = self.0.0.passed.subscribe();
        let number = self.0.0.raise_barrier();
        for until in [Instant::now() + MARKER_TIME, deadline] {
            if let Ok(Ok(_)) = timeout_at(until, passed.wait_for(|&passed| passed >= number)).await
            {
                return Ok(());
            }
            self.0.0.give_up_on(number);
        }
        Err(Error::Watch {
            root: self.root().to_owned(),
            cause: "its files were not listed by the deadline. Try again.".to_owned(),
        })
    }

    /// Has the next barrier look at every file, where an event [can come late](Events::Stream). It
    /// is for what no later call can put right: a write, and the end of a turn.
    pub fn doubt_events(&self) {
        self.0.0.doubt_events();
    }

    /// The file or folder that a disk which ignores case gives for this path, if it is listed in other letters.
    pub fn respelled(&self, path: &Path) -> Option<PathBuf> {
        let listed = lock(&self.0.0.tree).respelled(path)?;
        path.symlink_metadata().is_ok().then_some(listed)
    }

    /// Collects the changes from now on.
    pub fn subscribe(&self) -> Changes {
        let changes = Changes::default();
        let mut subscribers = lock(&self.0.0.subscribers);
        subscribers.retain(changes::Subscriber::is_live);
        subscribers.push(changes.subscriber());
        changes
    }

    /// The files that `wanted` accepts, sorted, as of the last [`barrier`](Self::barrier).
    pub fn files(&self, wanted: impl Fn(&Path) -> bool) -> Vec<(PathBuf, Stamp)> {
        sorted(lock(&self.0.0.tree).files(false, wanted))
    }

    /// Like [`files`](Self::files), for those that are [ignored](FileChange::ignored).
    pub fn ignored_files(&self, wanted: impl Fn(&Path) -> bool) -> Vec<(PathBuf, Stamp)> {
        sorted(lock(&self.0.0.tree).files(true, wanted))
    }

    /// Whether a folder is not followed that holds neither packages nor a cache, such as a large ignored one.
    pub fn has_left_out(&self) -> bool {
        lock(&self.0.0.tree).has_left_out()
    }

    /// Whether a file or folder is ignored, or `None` where it is not followed at all.
    pub fn is_ignored(&self, path: &Path) -> Option<bool> {
        lock(&self.0.0.tree).is_ignored(path)
    }

    /// Whether a file that is gone, or not followed, would be ignored.
    pub fn would_ignore(&self, file: &Path) -> bool {
        lock(&self.0.0.tree).would_ignore(file)
    }

    /// Names the files that git tracks though `.gitignore` matches them. From the next
    /// [`barrier`](Self::barrier) on they count as the project's own.
    pub fn set_tracked(&self, files: &[PathBuf]) {
        if lock(&self.0.0.tree).set_tracked(files) {
            self.0.0.rescan();
        }
    }

    /// Names the file of git's `core.excludesFile`, whose rules count from the next barrier on.
    pub fn set_user_rules(&self, file: PathBuf) {
        lock(&self.0.0.tree).user_rules = Some(file);
        self.0.0.rescan();
    }

    /// A number that rises when files join or leave [`files`](Self::files) without having changed.
    pub fn relistings(&self) -> u64 {
        lock(&self.0.0.tree).relistings
    }

    /// Whether the folder holds more than the 500,000 entries that are followed.
    pub fn is_truncated(&self) -> bool {
        lock(&self.0.0.tree).is_truncated()
    }
}

fn sorted(mut files: Vec<(PathBuf, Stamp)>) -> Vec<(PathBuf, Stamp)> {
    files.sort_unstable_by(|a, b| a.0.as_os_str().cmp(b.0.as_os_str()));
    files
}
