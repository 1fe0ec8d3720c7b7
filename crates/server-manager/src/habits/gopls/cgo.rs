//! gopls runs cgo when it lists a package, and not again when a file uses other names from C, or
//! declares them otherwise.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use warden_files::read_source;

use super::is_source;
use crate::shared::State;

const MAX_FILES: usize = 1_000;

#[derive(Debug, Default)]
pub(super) struct Notes {
    /// The sources and headers that have changed since the last judgement.
    changed: HashSet<PathBuf>,
    /// By file, the [`interface`] with which its package was last listed.
    listed: HashMap<PathBuf, u64>,
}

impl Notes {
    pub(super) fn note(&mut self, path: &Path) {
        let is_header = path.extension().is_some_and(|it| it == "h");
        if self.changed.len() < MAX_FILES && (is_source(path) || is_header) {
            self.changed.insert(path.to_owned());
        }
    }
}

/// The files for which cgo must run again. It reads them from the disk.
pub(super) fn stale(state: &mut State) -> Vec<PathBuf> {
    let Notes { changed, listed } = &mut state.notes::<super::Notes>().cgo;
    let (sources, headers): (Vec<_>, Vec<_>) = changed.drain().partition(|it| is_source(it));
    let beside = headers.iter().filter_map(|it| it.parent()?.read_dir().ok()).flatten().flatten();
    let mut stale = Vec::from_iter(beside.map(|it| it.path()).filter(|it| is_source(it)));
    stale.retain(|it| interface(it).is_some());
    if listed.len() > MAX_FILES {
        listed.clear();
    }
    let is_other = |path: &PathBuf| {
        interface(path).is_some_and(|it| listed.insert(path.clone(), it) != Some(it))
    };
    stale.extend(sources.into_iter().filter(is_other));
    stale
}

/// For a file that imports `C`, a digest of all before that import, and of the names that it takes.
fn interface(path: &Path) -> Option<u64> {
    let text = read_source(path).ok()?;
    let at = ["import \"C\"", "\t\"C\""].iter().find_map(|it| text.find(it))?;
    let names = text[at..].split("C.").skip(1);
    let names =
        names.filter_map(|it| it.split(|it: char| !it.is_alphanumeric() && it != '_').next());
    let mut hasher = DefaultHasher::new();
    (&text[..at], BTreeSet::from_iter(names)).hash(&mut hasher);
    Some(hasher.finish())
}
