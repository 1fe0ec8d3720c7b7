//! Noticing an install into a folder that is too large to watch, such as `node_modules`.

use std::collections::HashSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use warden_files::Stamp;

/// The package folders of every unit that one process serves, as that process found them.
#[derive(Debug)]
pub(crate) struct Packages {
    started: SystemTime,
    patterns: HashSet<PathBuf>,
    folders: Vec<Folder>,
}

#[derive(Debug)]
struct Folder {
    path: PathBuf,
    stamp: Option<Stamp>,
    contents: u64,
}

impl Packages {
    pub(crate) fn new(patterns: &[PathBuf]) -> Self {
        let mut packages =
            Self { started: SystemTime::now(), patterns: HashSet::new(), folders: Vec::new() };
        packages.follow(patterns);
        packages
    }

    /// Adds the folders that are not followed yet, and returns them.
    fn follow(&mut self, patterns: &[PathBuf]) -> &[Folder] {
        let known = self.folders.len();
        for pattern in patterns {
            if !self.patterns.contains(pattern) {
                self.patterns.insert(pattern.clone());
                self.folders.extend(expand(pattern).into_iter().map(|path| Folder {
                    stamp: Stamp::of(&path),
                    contents: contents(&path),
                    path,
                }));
            }
        }
        &self.folders[known..]
    }

    /// Whether a package came or went, in these folders or in those of an earlier call. Costs one
    /// `stat` a folder until then.
    pub(crate) fn have_changed(&mut self, patterns: &[PathBuf]) -> bool {
        // The server may have read a unit's packages before that unit's first call, by an import.
        let started = self.started;
        let is_newer = |path: PathBuf| modified(&path).is_some_and(|time| time > started);
        if self.follow(patterns).iter().any(|folder| entries(&folder.path).any(is_newer)) {
            return true;
        }
        self.folders.iter_mut().any(|folder| {
            let stamp = Stamp::of(&folder.path);
            std::mem::replace(&mut folder.stamp, stamp) != stamp
                && contents(&folder.path) != folder.contents
        })
    }
}

/// A component `*` stands for every folder there.
fn expand(pattern: &Path) -> Vec<PathBuf> {
    pattern.iter().fold(vec![PathBuf::new()], |found, part| {
        if part == "*" {
            found.iter().flat_map(|folder| entries(folder)).filter(|path| path.is_dir()).collect()
        } else {
            found.iter().map(|folder| folder.join(part)).collect()
        }
    })
}

/// Tools keep their caches among the packages, under names that are left out here.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let is_cache = |name: &[u8]| name.starts_with(b".") || name == b"__pycache__";
    entries.filter(move |it| !is_cache(it.file_name().as_encoded_bytes())).map(|it| it.path())
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|it| it.modified()).ok()
}

/// A digest of a folder's packages, or of a file in which an installer records its work.
fn contents(folder: &Path) -> u64 {
    let digest = |path: PathBuf| {
        let mut hasher = DefaultHasher::new();
        (modified(&path), path).hash(&mut hasher);
        hasher.finish()
    };
    let record = folder.is_file().then(|| folder.to_owned());
    entries(folder).chain(record).map(digest).fold(0, u64::wrapping_add)
}
