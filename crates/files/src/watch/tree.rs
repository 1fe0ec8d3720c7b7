//! The known files of a workspace, and the changes that follow from looking at some again.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ignore::gitignore::Gitignore;

use super::rules::{ignores, rules_of};
use super::skipped::{SKIP_MARKERS, is_skipped, may_hold_inputs, outside_target};
use super::{ChangeKind, FileChange};
use crate::Stamp;

const MAX_ENTRIES: usize = 500_000;
/// Ignored folders are followed only while the tree holds fewer of their entries than this.
const MAX_IGNORED_ENTRIES: usize = 30_000;

/// The system's watcher, as far as the tree needs it.
pub(super) trait Folders {
    fn add(&mut self, folder: &Path);
    fn remove(&mut self, folder: &Path);
}

#[derive(Debug, Default)]
struct Folder {
    /// Whether git ignores it, and so every file in it that is not tracked.
    ignored: bool,
    rules: Option<Box<Gitignore>>,
    files: HashMap<Box<OsStr>, File>,
    folders: HashSet<OsString>,
    /// The folders in it that are not followed, though they hold neither packages nor a cache.
    left_out: HashSet<OsString>,
}

impl Folder {
    fn names(&self) -> impl Iterator<Item = &OsStr> {
        let folders = self.folders.iter().chain(&self.left_out).map(OsString::as_os_str);
        self.files.keys().map(Box::as_ref).chain(folders)
    }
}

#[derive(Clone, Copy, Debug)]
struct File {
    stamp: Stamp,
    ignored: bool,
}

#[derive(Debug)]
pub(super) struct Tree {
    root: PathBuf,
    folders: HashMap<PathBuf, Folder>,
    entries: usize,
    ignored_entries: usize,
    /// The files that git tracks though a rule ignores them, and the folders above those.
    tracked: HashSet<PathBuf>,
    /// The file of the ignore rules that the user has for every repository.
    pub(super) user_rules: Option<PathBuf>,
    /// The links to folders outside the root, each with the real path under which it is followed.
    links: HashMap<PathBuf, PathBuf>,
    /// Rises when a file comes to be ignored or ceases to be, which is no change of the file.
    pub(super) relistings: u64,
    /// Until the first scan ends: a file written after this time counts as changed.
    started: Option<SystemTime>,
    found: Vec<FileChange>,
    /// Whether a file that has changed has other names, which have then changed too.
    may_have_twin: bool,
}

impl Tree {
    pub(super) fn new(root: &Path, started: SystemTime) -> Self {
        let (root, started) = (root.to_owned(), Some(started));
        let (folders, entries, ignored_entries, tracked, user_rules, links, relistings, found) =
            Default::default();
        Self {
            root,
            folders,
            entries,
            ignored_entries,
            tracked,
            user_rules,
            links,
            relistings,
            started,
            found,
            may_have_twin: false,
        }
    }

    /// The project's own files, or the `ignored` ones.
    pub(super) fn files(
        &self,
        ignored: bool,
        wanted: impl Fn(&Path) -> bool,
    ) -> Vec<(PathBuf, Stamp)> {
        let all = self.folders.iter().flat_map(|(path, folder)| {
            let files = folder.files.iter().filter(move |(_, file)| file.ignored == ignored);
            files.map(|(name, file)| (path.join(&**name), file.stamp))
        });
        all.filter(|(path, _)| wanted(path)).collect()
    }

    pub(super) fn has_left_out(&self) -> bool {
        self.folders.values().any(|folder| !folder.left_out.is_empty())
    }

    /// Whether a file or folder is ignored, or `None` where it is not followed.
    pub(super) fn is_ignored(&self, path: &Path) -> Option<bool> {
        let file = || self.folders.get(path.parent()?)?.files.get(path.file_name()?);
        let folder = self.folders.get(path);
        folder.map(|folder| folder.ignored).or_else(|| Some(file()?.ignored))
    }

    /// Whether a file would be ignored if it were there.
    pub(super) fn would_ignore(&self, file: &Path) -> bool {
        let above = || file.ancestors().skip(1).filter_map(|folder| self.folders.get(folder));
        !self.tracked.contains(file)
            && (above().next().is_some_and(|folder| folder.ignored)
                || ignores(above().filter_map(|folder| folder.rules.as_deref()), file))
    }

    /// Takes the files that git tracks though they are ignored, and says whether they differ from
    /// the last ones. A rescan has to follow.
    pub(super) fn set_tracked(&mut self, files: &[PathBuf]) -> bool {
        let above = files.iter().flat_map(|file| file.ancestors());
        let tracked =
            above.filter(|path| path.starts_with(&self.root)).map(PathBuf::from).collect();
        std::mem::replace(&mut self.tracked, tracked) != self.tracked
    }

    pub(super) fn entries(&self) -> usize {
        self.entries
    }

    /// What is listed under this path in other letter case, if nothing is under the path itself.
    pub(super) fn respelled(&self, path: &Path) -> Option<PathBuf> {
        let fold = |name: &OsStr| name.to_string_lossy().to_lowercase();
        let (above, _) = self.way_in(path).filter(|_| self.is_ignored(path).is_none())?;
        let (below, mut listed) = (path.strip_prefix(above).ok()?, above.to_owned());
        for name in below {
            let (folder, folded) = (self.folders.get(&listed)?, fold(name));
            let alike = folder.names().filter(|other| fold(other) == folded);
            listed.push(alike.max_by_key(|other| *other == name)?);
        }
        Some(listed).filter(|listed| listed != path)
    }

    /// The nearest followed folder above a path, and the name in it that leads there.
    fn way_in<'a>(&self, path: &'a Path) -> Option<(&'a Path, &'a OsStr)> {
        let mut steps = path.ancestors().filter_map(|it| it.parent().zip(it.file_name()));
        steps.find(|(folder, _)| self.folders.contains_key(*folder))
    }

    pub(super) fn is_truncated(&self) -> bool {
        self.entries >= MAX_ENTRIES
    }

    /// Gives up every watch. A rescan has to follow.
    pub(super) fn unwatch(&self, watcher: &mut impl Folders) {
        self.folders.keys().for_each(|folder| watcher.remove(folder));
    }

    /// Looks at the paths that events named, or at everything, and returns what changed.
    pub(super) fn update(
        &mut self,
        paths: HashSet<PathBuf>,
        rescan: bool,
        watcher: &mut impl Folders,
    ) -> Vec<FileChange> {
        if rescan || paths.contains(&self.root) {
            self.scan(&self.root.clone(), watcher);
            self.started = None;
        }
        for path in self.as_listed(paths, watcher) {
            let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { continue };
            let marks = SKIP_MARKERS.iter().any(|marker| name == *marker)
                || (name == ".git" && parent != self.root);
            if marks || name == ".gitignore" {
                if parent == self.root {
                    self.scan(parent, watcher);
                } else {
                    self.visit(parent, fs::symlink_metadata(parent).ok(), false, watcher);
                }
            }
            self.visit(&path, fs::symlink_metadata(&path).ok(), true, watcher);
        }
        if std::mem::take(&mut self.may_have_twin) {
            self.scan(&self.root.clone(), watcher);
        }
        std::mem::take(&mut self.found)
    }

    /// Only a listing tells a name: a disk that ignores case has a file under every spelling, and an
    /// event gives the one that its writer used. So a name that is new here has its folder listed.
    fn as_listed(
        &mut self,
        mut paths: HashSet<PathBuf>,
        watcher: &mut impl Folders,
    ) -> HashSet<PathBuf> {
        let mut new: HashMap<PathBuf, HashSet<OsString>> = HashMap::new();
        for (folder, name) in paths.iter().filter_map(|path| self.way_in(path)) {
            if self.is_ignored(&folder.join(name)).is_none() {
                new.entry(folder.to_owned()).or_default().insert(name.to_owned());
            }
        }
        for (folder, names) in new {
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
            let listed: HashSet<_> = entries.map(|entry| entry.file_name()).collect();
            let known = self.folders.get(&folder).into_iter().flat_map(Folder::names);
            let unlisted = known.chain(names.iter().map(OsString::as_os_str));
            let unlisted = unlisted.filter(|name| !listed.contains(*name));
            let mut others = Vec::from_iter(unlisted.map(|name| folder.join(name)));
            others.retain(|path| path.symlink_metadata().is_ok());
            if !others.is_empty() {
                paths.retain(|path| !others.iter().any(|other| path.starts_with(other)));
                self.scan(&folder, watcher);
            }
        }
        paths
    }

    /// Watches first and lists second, so that nothing can slip in between.
    fn scan(&mut self, path: &Path, watcher: &mut impl Folders) {
        watcher.add(path);
        let entries: Vec<_> = fs::read_dir(path).into_iter().flatten().flatten().collect();
        let has_rules =
            path == self.root || entries.iter().any(|it| it.file_name() == ".gitignore");
        let rules = has_rules.then(|| rules_of(path, self.user_rules.as_deref())).flatten();
        let folder = self.folders.entry(path.to_owned()).or_default();
        folder.rules = rules;
        let mut gone: HashSet<_> = folder.names().map(OsStr::to_owned).collect();
        for entry in entries {
            gone.remove(&entry.file_name());
            self.visit(&entry.path(), entry.metadata().ok(), false, watcher);
        }
        for name in gone {
            self.visit(&path.join(name), None, false, watcher);
        }
    }

    /// `named` says that an event named it, which counts for more than an equal stamp.
    fn visit(
        &mut self,
        path: &Path,
        metadata: Option<Metadata>,
        named: bool,
        watcher: &mut impl Folders,
    ) {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return };
        if !self.folders.contains_key(parent) {
            return;
        }
        let is_folder = metadata.as_ref().is_some_and(Metadata::is_dir);
        let tracked = self.tracked.contains(path);
        let in_ignored = self.folders.get(parent).is_some_and(|folder| folder.ignored);
        let ignored = (in_ignored || self.matches_rule(path, is_folder)) && (is_folder || !tracked);
        let room = !self.is_truncated()
            && (!ignored || tracked || self.ignored_entries < MAX_IGNORED_ENTRIES);
        let Some(folder) = self.folders.get_mut(parent) else { return };
        let old_file = folder.files.remove(name);
        let was_folder = folder.folders.remove(name);
        let room = room || was_folder || old_file.is_some();
        let matters = is_folder && !is_skipped(path, name);
        let enter = matters && room && (!ignored || tracked || may_hold_inputs(path, name));
        folder.left_out.remove(name);
        folder.left_out.extend((matters && !enter).then(|| name.to_owned()));
        let file = metadata.as_ref().filter(|_| !is_folder && room);
        // An event names only the path through which the file was written.
        self.may_have_twin |= named && !ignored && file.is_some_and(has_hard_links);
        let new_file =
            file.map(|file| File { stamp: Stamp::from(file), ignored: ignored || !file.is_file() });
        folder.files.extend(new_file.map(|file| (name.into(), file)));
        if enter {
            folder.folders.insert(name.to_owned());
        }
        self.entries += usize::from(enter || new_file.is_some());
        self.entries -= usize::from(was_folder || old_file.is_some());
        if in_ignored {
            self.ignored_entries += usize::from(enter || new_file.is_some());
            let left = usize::from(was_folder || old_file.is_some());
            self.ignored_entries = self.ignored_entries.saturating_sub(left);
        }
        let flipped = old_file.zip(new_file).is_some_and(|(old, new)| old.ignored != new.ignored);
        self.relistings += u64::from(flipped);

        let written = file.and_then(|file| file.modified().ok());
        let change = match (old_file, new_file) {
            (None, Some(new)) if self.started.is_none() => Some((ChangeKind::Created, new)),
            (None, Some(new)) if written >= self.started => Some((ChangeKind::Changed, new)),
            (Some(old), Some(new)) if named || old.stamp != new.stamp => {
                Some((ChangeKind::Changed, new))
            }
            (Some(old), None) => Some((ChangeKind::Deleted, old)),
            _ => None,
        };
        if let Some((kind, file)) = change {
            self.found.push(FileChange { path: path.to_owned(), kind, ignored: file.ignored });
        }
        if enter {
            self.folders.entry(path.to_owned()).or_default().ignored = ignored;
            self.scan(path, watcher);
        } else if was_folder {
            self.relistings += u64::from(is_folder);
            self.forget(path, !is_folder, watcher);
        }
        let is_link = metadata.is_some_and(|it| it.is_symlink()) && !ignored && room;
        if is_link || self.links.contains_key(path) {
            self.follow_link(path, is_link, watcher);
        }
    }

    /// Follows the folder outside the root that a link leads to, for as long as it does.
    fn follow_link(&mut self, link: &Path, is_link: bool, watcher: &mut impl Folders) {
        let target = is_link.then(|| outside_target(link, &self.root)).flatten();
        let former = self.links.remove(link).filter(|former| Some(former) != target.as_ref());
        if let Some(former) = former.filter(|former| !self.links.values().any(|it| it == former)) {
            self.forget(&former, true, watcher);
        }
        // A link within a linked folder could lead in a circle.
        if let Some(target) = target.filter(|_| link.starts_with(&self.root)) {
            self.scan(&target, watcher);
            self.links.insert(link.to_owned(), target);
        }
    }

    /// Drops a folder that is gone, or that is only no longer followed.
    fn forget(&mut self, path: &Path, gone: bool, watcher: &mut impl Folders) {
        let Some(folder) = self.folders.remove(path) else { return };
        watcher.remove(path);
        let entries = folder.files.len() + folder.folders.len();
        self.entries -= entries;
        if folder.ignored {
            self.ignored_entries = self.ignored_entries.saturating_sub(entries);
        }
        for (name, File { ignored, .. }) in folder.files.into_iter().filter(|_| gone) {
            self.found.push(FileChange {
                path: path.join(&*name),
                kind: ChangeKind::Deleted,
                ignored,
            });
        }
        for name in folder.folders {
            self.forget(&path.join(name), gone, watcher);
        }
    }

    fn matches_rule(&self, path: &Path, is_folder: bool) -> bool {
        let above = path.ancestors().skip(1).map_while(|folder| self.folders.get(folder));
        let mut verdicts = above.filter_map(|f| Some(f.rules.as_ref()?.matched(path, is_folder)));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn has_hard_links(file: &Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::nlink(file) > 1;
    #[cfg(not(unix))]
    false
}
