//! How each system tells of changes, and how far that can be relied on.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::git_folder;
use super::tree::Folders;

/// Up to this many entries, looking at all of them takes no longer than a marker's way through a stream.
const SMALL_TREE: usize = 2_000;
/// A stream that carries more events than this between two markers may have let the marker overtake some.
const BURST: usize = 200;

/// Where a watch learns of changes. Each kind works on Linux.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Events {
    /// A watch on each folder, all of which report in one order. Only Linux offers that.
    Ordered,
    /// One watch on the whole tree, as on macOS and Windows. An event can come late there.
    Stream,
    /// Nowhere, so every barrier looks at every file.
    None,
}

impl Events {
    /// The best that this system has.
    pub const NATIVE: Self = match cfg!(any(target_os = "linux", target_os = "android")) {
        true => Self::Ordered,
        false => Self::Stream,
    };

    /// The folders that may hold the barrier's marker, best first.
    pub(super) fn marker_places(self, root: &Path, scratch: &Path) -> Vec<PathBuf> {
        match self {
            // An agent's sandbox may let us write nowhere but in the temporary folder.
            Self::Ordered => vec![scratch.to_owned(), std::env::temp_dir()],
            // The marker has to travel with the tree's own events, and to stay out of the user's sight.
            Self::Stream => {
                Vec::from_iter(root.ancestors().find_map(git_folder).filter(|it| it.is_dir()))
            }
            Self::None => Vec::new(),
        }
    }

    /// Whether a marker is worth sending in a tree of this size.
    pub(super) fn suit(self, entries: usize) -> bool {
        self == Self::Ordered || entries > SMALL_TREE
    }

    /// Whether a marker that came after this many events shows that no earlier one is on its way.
    pub(super) fn keep_order(self, events: usize) -> bool {
        self == Self::Ordered || events <= BURST
    }
}

/// What tells a folder from another that takes its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Identity {
    device_and_inode: Option<(u64, u64)>,
    /// A new folder can get the inode of a deleted one.
    created: Option<SystemTime>,
}

impl Identity {
    pub(super) fn of(folder: &Path) -> Option<Self> {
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

/// The system's watcher.
pub(super) struct Source {
    events: Events,
    watcher: Option<RecommendedWatcher>,
    /// The folders that are watched with all below them.
    tops: HashMap<PathBuf, Option<Identity>>,
    /// The system has refused a watch, so some changes go untold.
    pub(super) is_partial: bool,
}

impl Source {
    /// Gives each event to `receive`, or `None` where some were lost.
    pub(super) fn new(events: Events, receive: impl Fn(Option<Event>) + Send + 'static) -> Self {
        let handler = move |event: notify::Result<Event>| match event {
            // Windows says this of a folder whenever a file in it changes.
            Ok(Event { kind: EventKind::Modify(ModifyKind::Any), paths, .. })
                if paths.iter().all(|path| path.is_dir()) => {}
            event => receive(event.ok().filter(|event| !event.need_rescan())),
        };
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let config = config.with_follow_symlinks(false);
        let watcher = (events != Events::None).then(|| RecommendedWatcher::new(handler, config));
        Self {
            events,
            watcher: watcher.and_then(Result::ok),
            tops: HashMap::new(),
            is_partial: false,
        }
    }

    fn watch(&mut self, folder: &Path, mode: RecursiveMode) {
        let outcome = self.watcher.as_mut().map(|watcher| watcher.watch(folder, mode));
        // A folder that is gone, or that cannot be listed, hides nothing from us.
        self.is_partial |= !matches!(outcome, Some(Ok(()))) && std::fs::read_dir(folder).is_ok();
    }
}

impl Folders for Source {
    fn add(&mut self, folder: &Path) {
        // A watch ends with its folder, though another has taken that path.
        if self.tops.get(folder).is_some_and(|watched| *watched != Identity::of(folder)) {
            self.remove(folder);
        }
        match self.events {
            Events::Ordered => self.watch(folder, RecursiveMode::NonRecursive),
            Events::Stream if !folder.ancestors().any(|above| self.tops.contains_key(above)) => {
                self.watch(folder, RecursiveMode::Recursive);
                self.tops.insert(folder.to_owned(), Identity::of(folder));
            }
            // Where a stream is made of a watch on each folder, a new folder would get its own too late.
            Events::Stream
                if Events::NATIVE == Events::Ordered && !self.tops.contains_key(folder) =>
            {
                self.watch(folder, RecursiveMode::NonRecursive)
            }
            Events::Stream | Events::None => {}
        }
    }

    fn remove(&mut self, folder: &Path) {
        let is_watched = self.events == Events::Ordered || self.tops.remove(folder).is_some();
        if let Some(watcher) = self.watcher.as_mut().filter(|_| is_watched) {
            let _ = watcher.unwatch(folder);
        }
    }
}
