//! The known files of a workspace, and the changes that follow from looking at some again.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{ChangeKind, FileChange};
use crate::Stamp;

const MAX_ENTRIES: usize = 500_000;
const SKIPPED_FOLDERS: [&str; 7] =
    [".git", ".hg", ".svn", ".jj", ".cache", "node_modules", "__pycache__"];
/// A folder with one of these in it is a cache or an environment.
const SKIP_MARKERS: [&str; 3] = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];

/// The system's watcher, as far as the tree needs it.
pub(super) trait Folders {
    fn add(&mut self, folder: &Path);
    fn remove(&mut self, folder: &Path);
}

#[derive(Debug, Default)]
struct Folder {
    rules: Option<Box<Gitignore>>,
    files: HashMap<Box<OsStr>, File>,
    folders: HashSet<OsString>,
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
    /// Until the first scan ends: a file written after this time counts as changed.
    started: Option<SystemTime>,
    found: Vec<FileChange>,
}

impl Tree {
    pub(super) fn new(root: &Path, started: SystemTime) -> Self {
        let (root, started) = (root.to_owned(), Some(started));
        Self { root, folders: HashMap::new(), entries: 0, started, found: Vec::new() }
    }

    pub(super) fn files(&self, wanted: impl Fn(&Path) -> bool) -> Vec<(PathBuf, Stamp)> {
        let all = self.folders.iter().flat_map(|(path, folder)| {
            let sources = folder.files.iter().filter(|(_, file)| !file.ignored);
            sources.map(|(name, file)| (path.join(&**name), file.stamp))
        });
        all.filter(|(path, _)| wanted(path)).collect()
    }

    pub(super) fn is_truncated(&self) -> bool {
        self.entries >= MAX_ENTRIES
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
        for path in paths {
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
        std::mem::take(&mut self.found)
    }

    /// Watches first and lists second, so that nothing can slip in between.
    fn scan(&mut self, path: &Path, watcher: &mut impl Folders) {
        watcher.add(path);
        let entries: Vec<_> = fs::read_dir(path).into_iter().flatten().flatten().collect();
        let rules = self.rules(path, entries.iter().any(|entry| entry.file_name() == ".gitignore"));
        let folder = self.folders.entry(path.to_owned()).or_default();
        folder.rules = rules;
        let files = folder.files.keys().map(|name| name.to_os_string());
        let mut gone: HashSet<OsString> = files.chain(folder.folders.iter().cloned()).collect();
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
        let ignored = self.is_ignored(path, is_folder);
        let room = !self.is_truncated();
        let Some(folder) = self.folders.get_mut(parent) else { return };
        let old_file = folder.files.remove(name);
        let was_folder = folder.folders.remove(name);
        let room = room || was_folder || old_file.is_some();
        let enter = is_folder && room && !ignored && !is_skipped(path, name);
        let file = metadata.as_ref().filter(|_| !is_folder && room);
        let new_file =
            file.map(|file| File { stamp: Stamp::from(file), ignored: ignored || !file.is_file() });
        folder.files.extend(new_file.map(|file| (name.into(), file)));
        if enter {
            folder.folders.insert(name.to_owned());
        }
        self.entries += usize::from(enter || new_file.is_some());
        self.entries -= usize::from(was_folder || old_file.is_some());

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
            self.scan(path, watcher);
        } else if was_folder {
            self.forget(path, !is_folder, watcher);
        }
    }

    /// Drops a folder that is gone, or that is only no longer followed.
    fn forget(&mut self, path: &Path, gone: bool, watcher: &mut impl Folders) {
        let Some(folder) = self.folders.remove(path) else { return };
        watcher.remove(path);
        self.entries -= folder.files.len() + folder.folders.len();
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

    fn rules(&self, folder: &Path, has_gitignore: bool) -> Option<Box<Gitignore>> {
        if !has_gitignore && folder != self.root {
            return None;
        }
        let mut builder = GitignoreBuilder::new(folder);
        builder.add(folder.join(".git/info/exclude"));
        builder.add(folder.join(".gitignore"));
        builder.build().ok().filter(|rules| !rules.is_empty()).map(Box::new)
    }

    fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        let above = path.ancestors().skip(1).map_while(|folder| self.folders.get(folder));
        let mut verdicts = above.filter_map(|f| Some(f.rules.as_ref()?.matched(path, is_folder)));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

fn is_skipped(folder: &Path, name: &OsStr) -> bool {
    SKIPPED_FOLDERS.iter().any(|skipped| name == *skipped)
        || SKIP_MARKERS.iter().any(|marker| folder.join(marker).exists())
        || (name == "target" && folder.with_file_name("Cargo.toml").exists())
        || fs::read_to_string(folder.join(".git")).is_ok_and(|link| link.contains("/worktrees/"))
}
