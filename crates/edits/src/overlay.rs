//! The workspace as it would be after some steps: read from disk on demand, changed only in memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};

use crate::entry::{Change, Entry, Sha256, Snapshot, hex};
use crate::system::access_of;
use crate::{Error, Refusal, Workspace};

/// What one batch may read. All of it is held in memory and goes into the checkpoint.
pub(crate) const MAX_BATCH_BYTES: u64 = 512 << 20;
const MAX_LINKS: usize = 40;

/// Whether a link at the end of a path stands for its target or for itself.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LastLink {
    Follow,
    Keep,
}

/// Paths are relative to the root and literal: nothing exists below a link, or under another letter
/// case than its folder lists.
#[derive(Debug)]
pub(crate) struct Overlay {
    pub(crate) workspace: Workspace,
    /// Every path that was looked at, with its parents. Before a folder goes, all in it is here.
    seen: BTreeMap<PathBuf, Change>,
    /// The paths for which a disk that ignores case gives what it lists under another.
    aliases: HashMap<PathBuf, PathBuf>,
    /// The folders that were listed to find those. A batch can name every file of a large one.
    listings: HashMap<PathBuf, BTreeSet<OsString>>,
    expected: HashMap<PathBuf, Sha256>,
    bytes_read: u64,
    /// Files above this size are refused unread.
    pub(crate) file_limit: Option<u64>,
}

impl Overlay {
    pub(crate) fn new(workspace: &Workspace) -> Self {
        let (seen, aliases, listings, expected) = Default::default();
        Self {
            workspace: workspace.clone(),
            seen,
            aliases,
            listings,
            expected,
            bytes_read: 0,
            file_limit: None,
        }
    }

    /// Refuses the file as stale if it comes to be read and has another hash.
    pub(crate) fn expect(&mut self, path: &Path, hash: Sha256) {
        let path = self.workspace.root().join(path);
        self.expected.insert(dunce::canonicalize(&path).unwrap_or(path), hash);
    }

    pub(crate) fn slot(&mut self, path: &Path) -> Result<&mut Change, Error> {
        let unseen = parents_and_self(path).take_while(|path| !self.seen.contains_key(*path));
        for path in unseen.collect::<Vec<_>>().into_iter().rev() {
            let before = if self.reachable(path) { self.read(path)? } else { Snapshot::default() };
            let after = before.clone();
            let change = Change { path: path.to_owned(), before, after, moved_from: None };
            self.seen.insert(path.to_owned(), change);
        }
        self.seen.get_mut(path).ok_or_else(|| Refusal::Missing.at(path))
    }

    pub(crate) fn entry(&mut self, path: &Path) -> Result<&Entry, Error> {
        Ok(&self.slot(path)?.after.entry)
    }

    /// Whether the path's parent was a real folder on disk.
    fn reachable(&self, path: &Path) -> bool {
        let parent = path.parent().and_then(|parent| self.seen.get(parent));
        parent.is_none_or(|parent| parent.before.entry.is_folder())
    }

    /// The name that its folder lists for an existing path, where that has other letter case.
    fn other_spelling(&mut self, full: &Path) -> std::io::Result<Option<OsString>> {
        let (Some(folder), Some(name)) = (full.parent(), full.file_name()) else { return Ok(None) };
        let (lower, upper) =
            (name.to_string_lossy().to_lowercase(), name.to_string_lossy().to_uppercase());
        // A disk that minds case is spared the listing.
        let probe = if *lower == *name { &upper } else { &lower };
        if lower == upper || folder.join(probe).symlink_metadata().is_err() {
            return Ok(None);
        }
        if self.listings.get(folder).is_some_and(|names| names.contains(name)) {
            return Ok(None);
        }
        let names = BTreeSet::from_iter(self.workspace.disk.list(folder)?);
        let is_alike = |other: &&OsString| other.to_string_lossy().to_lowercase() == lower;
        let other = names.iter().filter(|_| !names.contains(name)).find(is_alike).cloned();
        self.listings.insert(folder.to_owned(), names);
        Ok(other)
    }

    fn read(&mut self, path: &Path) -> Result<Snapshot, Error> {
        let full = self.workspace.root().join(path);
        let found = self.workspace.disk.inspect(&full).map_err(Error::io("read", path))?;
        if found.is_some()
            && let Some(listed) = self.other_spelling(&full).map_err(Error::io("read", path))?
        {
            self.aliases.insert(path.to_owned(), path.with_file_name(listed));
            return Ok(Snapshot::default());
        }
        let disk = &self.workspace.disk;
        let snapshot = match found {
            None => Snapshot::default(),
            Some(found) if found.is_dir() => {
                Entry::Folder { access: access_of(&full, &found) }.into()
            }
            Some(found) if found.is_symlink() => {
                Entry::Link { target: full.read_link().map_err(Error::io("read", path))? }.into()
            }
            Some(found) if found.is_file() => {
                if let Some(limit) = self.file_limit.filter(|&limit| found.len() > limit) {
                    return Err(Refusal::TooLarge(limit >> 20).at(path));
                }
                if self.bytes_read + found.len() > MAX_BATCH_BYTES {
                    return Err(Refusal::TooLarge(MAX_BATCH_BYTES >> 20).at(path));
                }
                self.bytes_read += found.len();
                let bytes = disk.read(&full, found.len()).map_err(Error::io("read", path))?;
                Snapshot::file(bytes, access_of(&full, &found))
            }
            Some(_) => return Err(Refusal::Special.at(path)),
        };
        match (self.expected.get(&full), &snapshot.entry) {
            (None, _) => Ok(snapshot),
            (Some(hash), Entry::File { sha256, .. }) if hex(hash) == *sha256 => Ok(snapshot),
            _ => Err(Refusal::Stale.at(path)),
        }
    }

    /// The path itself, unless it is another spelling of one that the earlier steps have left there.
    fn as_listed(&mut self, path: PathBuf) -> Result<PathBuf, Error> {
        if !self.entry(&path)?.exists()
            && let Some(listed) = self.aliases.get(&path).cloned()
            && self.entry(&listed)?.exists()
        {
            return Ok(listed);
        }
        Ok(path)
    }

    /// The literal path that `named` leads to, through links as earlier steps left them.
    pub(crate) fn resolve(&mut self, named: &Path, last: LastLink) -> Result<PathBuf, Error> {
        let root = self.workspace.root().to_owned();
        let shown = named.strip_prefix(&root).unwrap_or(named);
        let shown = if shown.as_os_str().is_empty() { named } else { shown };
        let inside = |path: &Path| {
            let rest = path.strip_prefix(&root).ok()?;
            (!rest.as_os_str().is_empty()).then(|| rest.to_owned())
        };
        let (mut at, mut rest, mut links) = (root.clone(), shown.to_owned(), 0);
        loop {
            let mut parts = rest.components();
            let Some(part) = parts.next() else { break };
            let mut remaining = parts.as_path().to_owned();
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(at.pop()),
                Component::Prefix(_) | Component::RootDir => at.push(part),
                Component::Normal(name) => {
                    at.push(name);
                    if let Some(path) = inside(&at) {
                        at = root.join(self.as_listed(path)?);
                    }
                    let target = match inside(&at) {
                        _ if last == LastLink::Keep && remaining.as_os_str().is_empty() => None,
                        Some(path) => match self.entry(&path)? {
                            Entry::Link { target } => Some(target.clone()),
                            _ => None,
                        },
                        None => at.read_link().ok(),
                    };
                    if let Some(target) = target {
                        links += 1;
                        if links > MAX_LINKS {
                            return Err(Refusal::LinkLoop.at(shown));
                        }
                        at.pop();
                        remaining = target.join(remaining);
                    }
                }
            }
            rest = remaining;
        }
        inside(&at).ok_or_else(|| Refusal::Outside(at).at(shown))
    }

    /// The children that a folder has on disk and that nothing has looked at.
    fn unseen_children(&self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        if !self.seen.get(folder).is_some_and(|slot| slot.before.entry.is_folder()) {
            return Ok(Vec::new());
        }
        let names = self.workspace.disk.list(&self.workspace.root().join(folder));
        let children =
            names.map_err(Error::io("list", folder))?.into_iter().map(|n| folder.join(n));
        Ok(children.filter(|child| !self.seen.contains_key(child)).collect())
    }

    fn seen_below<'a>(&'a self, top: &'a Path) -> impl Iterator<Item = &'a Change> {
        let later = self.seen.range::<Path, _>((Bound::Excluded(top), Bound::Unbounded));
        let below = later.map(|(_, slot)| slot).take_while(move |slot| slot.path.starts_with(top));
        below.filter(|slot| slot.after.entry.exists())
    }

    pub(crate) fn has_contents(&self, folder: &Path) -> Result<bool, Error> {
        Ok(self.seen_below(folder).next().is_some() || !self.unseen_children(folder)?.is_empty())
    }

    /// Removes a path with all below it. Gives what was there, and where on disk each came from.
    pub(crate) fn take(&mut self, top: &Path) -> Result<Vec<(PathBuf, Snapshot, PathBuf)>, Error> {
        self.slot(top)?;
        let mut paths = vec![top.to_owned()];
        paths.extend(self.seen_below(top).map(|slot| slot.path.clone()));
        let mut taken = Vec::new();
        while let Some(path) = paths.pop() {
            let slot = self.slot(&path)?;
            let snapshot = std::mem::take(&mut slot.after);
            let origin = slot.moved_from.take().unwrap_or_else(|| path.clone());
            paths.extend(self.unseen_children(&path)?);
            taken.push((path, snapshot, origin));
        }
        taken.sort_by(|one, two| one.0.cmp(&two.0));
        Ok(taken)
    }

    /// Sets what a path holds, making the folders above it.
    pub(crate) fn put(&mut self, path: &Path, snapshot: Snapshot) -> Result<&mut Change, Error> {
        for parent in parents_and_self(path).skip(1).collect::<Vec<_>>().into_iter().rev() {
            let slot = self.slot(parent)?;
            match slot.after.entry {
                Entry::Folder { .. } => {}
                Entry::Missing if slot.before.entry.is_folder() => slot.after = slot.before.clone(),
                Entry::Missing => slot.after = Entry::Folder { access: None }.into(),
                _ => return Err(Refusal::NotAFolder.at(parent)),
            }
        }
        let slot = self.slot(path)?;
        slot.after = snapshot;
        Ok(slot)
    }

    pub(crate) fn changes(&self) -> Vec<Change> {
        let differs = |slot: &&Change| slot.before.entry != slot.after.entry;
        self.seen.values().filter(differs).cloned().collect()
    }

    /// Checks that all that was read is still so, and that folders to be removed have not grown.
    pub(crate) fn confirm(&self) -> Result<(), Error> {
        for Change { path, before, after, .. } in self.seen.values() {
            let full = self.workspace.root().join(path);
            if self.reachable(path)
                && !self.aliases.contains_key(path)
                && !self.workspace.disk.holds(&full, before).map_err(Error::io("read", path))?
            {
                return Err(Refusal::Stale.at(path));
            }
            if !after.entry.is_folder()
                && let Some(newcomer) = self.unseen_children(path)?.first()
            {
                return Err(Refusal::Stale.at(newcomer));
            }
        }
        Ok(())
    }
}

fn parents_and_self(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().filter(|path| !path.as_os_str().is_empty())
}
