//! The thread that turns the system's events into changes of the tree.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::SystemTime;

use notify::Event;

use super::changes::Subscriber;
use super::cookie::Cookie;
use super::events::{Events, Identity, Source};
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
    events: Events,
    cookie: Mutex<Option<Cookie>>,
    inbox: Mutex<Inbox>,
    filled: Condvar,
}

#[derive(Debug, Default)]
struct Inbox {
    paths: HashSet<PathBuf>,
    rescan: bool,
    /// The number of the last barrier that was raised.
    raised: u64,
    /// A barrier that has passed once the paths have been looked at.
    barrier: Option<u64>,
    /// The number of the last marker that has come, and how many events have come since.
    heard: (u64, usize),
    /// Whether a barrier sends a marker, where it would otherwise rescan.
    takes_marker: bool,
    /// The last marker never came.
    is_deaf: bool,
    stop: bool,
    /// The folder that the watches are on, or `None` after it was missed at the root's path.
    watched: Option<Identity>,
    /// The worker has dealt with all that it took.
    at_rest: bool,
}

impl Inbox {
    fn has_work(&self) -> bool {
        self.stop || self.rescan || self.barrier.is_some() || !self.paths.is_empty()
    }
}

impl Shared {
    pub(super) fn raise_barrier(&self) -> u64 {
        // No event tells that a folder above the root was moved, or replaced by a copy.
        let found = Identity::of(&self.root);
        // Held to the end, so that markers leave in the order of their numbers.
        let mut cookie = lock(&self.cookie);
        let mut inbox = lock(&self.inbox);
        inbox.raised += 1;
        let (number, is_deaf) = (inbox.raised, inbox.is_deaf);
        let takes_marker = inbox.takes_marker && found.is_some() && inbox.watched == found;
        drop(inbox);
        let is_sent = takes_marker && cookie.as_mut().is_some_and(|cookie| cookie.send(number));
        if !is_sent || is_deaf {
            self.rescan();
        }
        number
    }

    /// Rescans if this barrier's marker has not come, and so does each barrier until one does.
    pub(super) fn give_up_on(&self, number: u64) {
        self.post(|inbox| {
            inbox.is_deaf = inbox.takes_marker && inbox.heard.0 < number;
            inbox.rescan |= inbox.is_deaf;
        });
    }

    pub(super) fn doubt_events(&self) {
        self.post(|inbox| inbox.rescan |= self.events == Events::Stream);
    }

    pub(super) fn rescan(&self) {
        self.post(|inbox| inbox.rescan = true);
    }

    pub(super) fn stop(&self) {
        lock(&self.cookie).take();
        self.post(|inbox| inbox.stop = true);
    }

    fn post(&self, change: impl FnOnce(&mut Inbox)) {
        let mut inbox = lock(&self.inbox);
        change(&mut inbox);
        // A barrier with no events before it has passed, so the worker need not wake up to say so.
        let is_clear = inbox.at_rest && !inbox.rescan && inbox.paths.is_empty();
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

    fn receive(&self, event: Option<Event>, cookies: Option<&Path>) {
        self.post(|inbox| {
            let Some(event) = event.filter(|_| inbox.paths.len() < MAX_QUEUED_PATHS) else {
                inbox.rescan = true;
                return;
            };
            for path in event.paths {
                let Some(name) = cookies.and_then(|folder| path.strip_prefix(folder).ok()) else {
                    inbox.heard.1 += 1;
                    inbox.paths.insert(path);
                    continue;
                };
                let number = name.to_str().and_then(|name| name.parse().ok());
                if let Some(number) = number.filter(|number| *number > inbox.heard.0) {
                    inbox.rescan |= !self.events.keep_order(inbox.heard.1);
                    (inbox.barrier, inbox.heard, inbox.is_deaf) =
                        (Some(number), (number, 0), false);
                }
            }
        });
    }
}

pub(super) fn start(root: &Path, scratch: &Path, events: Events) -> io::Result<Arc<Shared>> {
    let started = SystemTime::now();
    let places = events.marker_places(root, scratch);
    let cookie = places.iter().find_map(|place| Cookie::within(place).ok());
    let cookies = cookie.as_ref().map(|cookie| cookie.folder().to_owned());
    let shared = Arc::new(Shared {
        root: root.to_owned(),
        tree: Mutex::new(Tree::new(root, started)),
        subscribers: Mutex::default(),
        passed: tokio::sync::watch::Sender::new(0),
        events,
        cookie: Mutex::new(cookie),
        inbox: Mutex::new(Inbox { rescan: true, watched: Identity::of(root), ..Inbox::default() }),
        filled: Condvar::new(),
    });
    let (receiver, folder) = (Arc::downgrade(&shared), cookies.clone());
    let mut source = Source::new(events, move |event| {
        if let Some(shared) = receiver.upgrade() {
            shared.receive(event, folder.as_deref());
        }
    });
    [root].into_iter().chain(cookies.as_deref()).for_each(|folder| source.add(folder));
    // Until the first scan has ended, a barrier must not ask for a second one.
    lock(&shared.inbox).takes_marker = !source.is_partial;
    let worker = Arc::clone(&shared);
    std::thread::Builder::new().name("warden-watch".into()).spawn(move || run(&worker, source))?;
    Ok(shared)
}

fn run(shared: &Shared, mut source: Source) {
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
        let (rescan, marked) = (std::mem::take(&mut inbox.rescan), inbox.barrier.take());
        let (watched, raised, was_partial) = (inbox.watched, inbox.raised, source.is_partial);
        drop(inbox);

        let found = Identity::of(&shared.root);
        let rescan = rescan || found != watched;
        let mut tree = lock(&shared.tree);
        if found != watched {
            tree.unwatch(&mut source);
        }
        let changes = tree.update(paths, rescan, &mut source);
        let takes_marker = !source.is_partial && shared.events.suit(tree.entries());
        drop(tree);
        let stayed = found.filter(|found| Identity::of(&shared.root) == Some(*found));
        shared.post(|inbox| {
            (inbox.watched, inbox.takes_marker) = (stayed, takes_marker);
            // A marker that is on its way knows nothing of the folder that was refused.
            inbox.rescan |= source.is_partial && !was_partial;
        });
        if source.is_partial && !was_partial {
            tracing::warn!("the system refused a file watch; every call now rescans the workspace");
        }
        if !changes.is_empty() {
            lock(&shared.subscribers).iter().for_each(|subscriber| subscriber.deliver(&changes));
        }
        // A rescan answers every barrier that was raised before it began.
        if let Some(number) = if rescan { Some(raised) } else { marked } {
            shared.pass(number);
        }
    }
}
