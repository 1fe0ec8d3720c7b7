//! Noticing an install into a folder that is too large to watch, such as `node_modules`.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::Stamp;

/// The package folders of one server, as they were when it started.
#[derive(Debug)]
pub(super) struct Packages(Vec<Folder>);

#[derive(Debug)]
struct Folder {
    path: PathBuf,
    stamp: Option<Stamp>,
    contents: u64,
}

impl Packages {
    pub(super) fn new(patterns: &[PathBuf]) -> Self {
        let folder =
            |path: PathBuf| Folder { stamp: Stamp::of(&path), contents: contents(&path), path };
        Self(patterns.iter().flat_map(|pattern| expand(pattern)).map(folder).collect())
    }

    /// Costs one `stat` a folder, until something in it comes or goes.
    pub(super) fn have_changed(&mut self) -> bool {
        self.0.iter_mut().any(|folder| {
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

fn contents(folder: &Path) -> u64 {
    let digest = |path: PathBuf| {
        let mut hasher = DefaultHasher::new();
        (fs::metadata(&path).and_then(|it| it.modified()).ok(), path).hash(&mut hasher);
        hasher.finish()
    };
    entries(folder).map(digest).fold(0, u64::wrapping_add)
}
