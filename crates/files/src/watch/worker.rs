//! The thread that turns the system's events into changes of the tree.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::SystemTime;

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::changes::Subscriber;
use super::cookie::Cookie;
use super::tree::{Folders, Tree};
use crate::lock;

/// Past this many paths, a rescan is cheaper than remembering them.
const MAX_QUEUED_PATHS: usize = 50_000;

#[derive(Debug)]
pub(super) struct Shared {
    pub(super) root: PathBuf,
    pub(super) tree: Mutex<Tree>,
    pub(super) subscribers: Mutex<Vec<Subscriber>>,
    /// The number of the last barrier that has been passed.
    pub(super) passed: tokio::sync::watch::Sender<u64>,
    cookie: Mutex<Cookie>,
    inbox: Mutex<Inbox>,
    filled: Condvar,
}

#[derive(Debug, Default)]
struct Inbox {
    paths: HashSet<PathBuf>,
    rescan: bool,
    barrier: Option<u64>,
    /// Events cannot be relied on, so every barrier rescans.
    blind: bool,
    stop: bool,
    /// The folder that the watches are on, or `None` after it was missed at the root's path.
    watched: Option<Identity>,
    /// The worker has dealt with all that it took.
    at_rest: bool,
}

/// What tells a folder from another that takes its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Identity {
    device_and_inode: Option<(u64, u64)>,
    /// A new folder can get the inode of a deleted one.
    created: Option<SystemTime>,
}

impl Identity {
    fn of(folder: &Path) -> Option<Self> {
        let metadata = std::fs::metadata(folder).ok()?;
        #[cfg(unix)]
        let device_and_inode = {
            use std::os::unix::fs::MetadataExt;
            Some((metadata.dev(), metadata.ino()))
        };
        #[cfg(not(unix))]
        let device_and_inode = None;
        Some(Self { device_and_inode, created: metadata.created().ok() })
    }
}

impl Inbox {
    fn has_work(&self) -> bool {
        self.stop || self.rescan || self.barrier.is_some() || !self.paths.is_empty()
    }
}

impl Shared {
    pub(super) fn raise_barrier(&self) -> u64 {
        // No event tells that a folder above the root was moved, or replaced by a copy. The rescan
        // is asked for first, or the marker could pass ahead of it.
        let found = Identity::of(&self.root);
        if found.is_none() || lock(&self.inbox).watched != found {
            self.rescan();
        }
        let (number, announced) = lock(&self.cookie).advance();
        if !announced || lock(&self.inbox).blind {
            self.rescan();
        }
        number
    }

    pub(super) fn rescan(&self) {
        self.post(|inbox| inbox.rescan = true);
    }

    pub(super) fn stop(&self) {
        lock(&self.cookie).remove();
        self.post(|inbox| inbox.stop = true);
    }

    fn post(&self, change: impl FnOnce(&mut Inbox)) {
        let mut inbox = lock(&self.inbox);
        change(&mut inbox);
        // A barrier with no events before it has passed, so the worker need not wake up to say so.
        let is_clear = inbox.at_rest && !inbox.blind && !inbox.rescan && inbox.paths.is_empty();
        let (passed, has_work) = (inbox.barrier.take_if(|_| is_clear), inbox.has_work());
        drop(inbox);
        if let Some(number) = passed {
            self.pass(number);
        }
        if has_work {
            self.filled.notify_one();
        }
    }

    fn pass(&self, number: u64) {
        self.passed
            .send_if_modified(|passed| number > std::mem::replace(passed, number.max(*passed)));
    }

    fn receive(&self, event: notify::Result<Event>, cookies: &Path) {
        self.post(|inbox| match event {
            Ok(event) if !event.need_rescan() && inbox.paths.len() < MAX_QUEUED_PATHS => {
                for path in event.paths {
                    match path.strip_prefix(cookies).map(Path::to_str) {
                        Ok(name) => {
                            inbox.barrier = inbox.barrier.max(name.and_then(|n| n.parse().ok()))
                        }
                        Err(_) => drop(inbox.paths.insert(path)),
                    }
                }
            }
            _ => inbox.rescan = true,
        });
    }
}

/// Adds folders to the system's watcher, and notes when it refuses one.
struct Registrar {
    watcher: Option<RecommendedWatcher>,
    failed: bool,
}

/// Only inotify reports the events of all its folders in one order, which the barrier rests on.
/// Elsewhere one watch covers the tree, and only serves the changes between calls.
const BY_FOLDER: bool = cfg!(any(target_os = "linux", target_os = "android"));

impl Registrar {
    fn watch(&mut self, folder: &Path, mode: RecursiveMode) {
        let outcome = self.watcher.as_mut().map(|watcher| watcher.watch(folder, mode));
        let refused = !matches!(outcome, Some(Ok(())));
        // A folder that is gone, or that cannot be listed, hides nothing from us.
        if refused && std::fs::read_dir(folder).is_ok() {
            self.failed = true;
        }
    }
}

impl Folders for Registrar {
    fn add(&mut self, folder: &Path) {
        if BY_FOLDER {
            self.watch(folder, RecursiveMode::NonRecursive);
        }
    }

    fn remove(&mut self, folder: &Path) {
        if let Some(watcher) = self.watcher.as_mut().filter(|_| BY_FOLDER) {
            let _ = watcher.unwatch(folder);
        }
    }
}

pub(super) fn start(root: &Path, scratch: &Path) -> io::Result<Arc<Shared>> {
    let started = SystemTime::now();
    let cookie = Cookie::new(scratch)?;
    let cookies = cookie.folder().to_owned();
    let shared = Arc::new(Shared {
        root: root.to_owned(),
        tree: Mutex::new(Tree::new(root, started)),
        subscribers: Mutex::default(),
        passed: tokio::sync::watch::Sender::new(0),
        cookie: Mutex::new(cookie),
        inbox: Mutex::new(Inbox { rescan: true, watched: Identity::of(root), ..Inbox::default() }),
        filled: Condvar::new(),
    });
    let (receiver, folder) = (Arc::downgrade(&shared), cookies.clone());
    let handler = move |event| {
        if let Some(shared) = receiver.upgrade() {
            shared.receive(event, &folder);
        }
    };
    let config = Config::default().with_event_kinds(EventKindMask::CORE);
    let watcher = RecommendedWatcher::new(handler, config).ok();
    let mut registrar = Registrar { watcher, failed: false };
    registrar.watch(&cookies, RecursiveMode::NonRecursive);
    if !BY_FOLDER {
        registrar.watch(root, RecursiveMode::Recursive);
    }
    lock(&shared.inbox).blind = registrar.failed || !BY_FOLDER;
    let worker = Arc::clone(&shared);
    std::thread::Builder::new()
        .name("warden-watch".into())
        .spawn(move || run(&worker, registrar))?;
    Ok(shared)
}

fn run(shared: &Shared, mut registrar: Registrar) {
    loop {
        let idle = |inbox: &mut Inbox| {
            inbox.at_rest = !inbox.has_work();
            !inbox.has_work()
        };
        let waited = shared.filled.wait_while(lock(&shared.inbox), idle);
        let mut inbox = waited.unwrap_or_else(PoisonError::into_inner);
        if inbox.stop {
            return;
        }
        let paths = std::mem::take(&mut inbox.paths);
        let (rescan, mut barrier) = (std::mem::take(&mut inbox.rescan), inbox.barrier.take());
        let watched = inbox.watched;
        drop(inbox);

        let found = Identity::of(&shared.root);
        let rescan = rescan || found != watched;
        if found != watched {
            lock(&shared.tree).unwatch(&mut registrar);
        }
        if rescan {
            // The markers' events may be among the lost ones; a rescan answers them all.
            barrier = Some(lock(&shared.cookie).number());
        }
        let changes = lock(&shared.tree).update(paths, rescan, &mut registrar);
        let stayed = found.filter(|found| Identity::of(&shared.root) == Some(*found));
        lock(&shared.inbox).watched = stayed;
        if registrar.failed && !std::mem::replace(&mut lock(&shared.inbox).blind, true) {
            tracing::warn!("the system refused a file watch; every call now rescans the workspace");
            shared.rescan();
        }
        if !changes.is_empty() {
            lock(&shared.subscribers).iter().for_each(|subscriber| subscriber.deliver(&changes));
        }
        if let Some(number) = barrier.filter(|_| rescan || !lock(&shared.inbox).blind) {
            shared.pass(number);
        }
    }
}
