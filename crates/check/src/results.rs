//! What judges have found, by the id of the tree and the key of the judge. Equal ids mean equal
//! content, so every session can use it, and so can a worktree with the same surroundings.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use warden_files::Stamp;

use crate::{Opinion, View, lock, make_private};

/// The format's version is in the folder's name. It holds `TREE/JUDGE-SURROUNDINGS`, each `[checkout, opinion]`.
const RESULTS: &str = "results-v1";
const MAX_TREES_IN_MEMORY: usize = 6;
/// Past this many files in all, only the two trees that were used last stay in memory.
const MAX_FILES_IN_MEMORY: usize = 50_000;
const MAX_TREES_ON_DISK: usize = 64;

pub(crate) type ByJudge = HashMap<u64, Arc<Opinion>>;

/// The tree that was used last comes first.
#[derive(Debug, Default)]
pub(crate) struct Results(Mutex<VecDeque<(u64, Known)>>);

#[derive(Debug, Default)]
struct Known {
    opinions: ByJudge,
    /// The surroundings in which these were found. Where they are several, no other checkout has them.
    surroundings: BTreeSet<u64>,
    /// The surroundings in which it took over another checkout's results, if it did.
    borrowed_in: Option<u64>,
    /// The stamp of each file as it was last read or written here.
    stamps: HashMap<PathBuf, Option<Stamp>>,
}

impl Results {
    /// All that is known of a tree.
    pub(crate) fn of(&self, view: &View, tree: u64) -> ByJudge {
        self.with(view, tree, |known| known.opinions.clone())
    }

    /// Adds to what a judge has said of a tree.
    pub(crate) fn add(
        &self,
        view: &View,
        (tree, judge): (u64, u64),
        mut opinion: Opinion,
        keeping: Keeping,
    ) {
        opinion.gaps.clear();
        opinion.inactive.clear();
        self.with(view, tree, |known| {
            let all = known.opinions.entry(judge).or_default();
            Arc::make_mut(all).absorb(opinion);
            known.surroundings.insert(view.surroundings());
            if keeping == Keeping::OnDisk {
                // A result that is not kept is had again when it is needed.
                let label = known.surroundings.iter().fold(0, |all, it| all ^ it);
                let file = folder(view, tree).join(format!("{judge}-{label}"));
                let stamp = save(&file, view.inventory.root(), all);
                known.stamps.insert(file, stamp.ok());
            }
        });
    }

    /// Forgets a tree, whose errors may be mended by something that no id shows.
    pub(crate) fn forget(&self, view: &View, tree: u64) {
        lock(&self.0).retain(|known| known.0 != tree);
        let _ = fs::remove_dir_all(folder(view, tree));
    }

    fn with<T>(&self, view: &View, tree: u64, work: impl FnOnce(&mut Known) -> T) -> T {
        let mut trees = lock(&self.0);
        let known = trees.iter().position(|known| known.0 == tree).and_then(|at| trees.remove(at));
        let mut known = known.unwrap_or((tree, Known::default()));
        known.1.load(view, tree);
        let outcome = work(&mut known.1);
        trees.push_front(known);
        let files: usize =
            trees.iter().flat_map(|it| it.1.opinions.values()).map(|it| it.read.len()).sum();
        trees.truncate(if files > MAX_FILES_IN_MEMORY { 2 } else { MAX_TREES_IN_MEMORY });
        outcome
    }
}

/// Where a result is kept.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keeping {
    InMemory,
    OnDisk,
}

fn folder(view: &View, tree: u64) -> PathBuf {
    view.catalog.folders().state.join(RESULTS).join(tree.to_string())
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn save(file: &Path, root: &Path, opinion: &Opinion) -> std::io::Result<Stamp> {
    if let Some(folder) = file.parent().filter(|it| !it.exists()) {
        let mut trees: Vec<_> = entries(&folder.with_file_name("")).collect();
        trees.sort_by_cached_key(|it| {
            std::cmp::Reverse(it.metadata().and_then(|it| it.modified()).ok())
        });
        trees.iter().skip(MAX_TREES_ON_DISK).for_each(|it| _ = fs::remove_dir_all(it.path()));
        make_private(folder)?;
    }
    // A reader that finds only a part of it cannot parse that, and does without.
    let _ = fs::remove_file(file);
    fs::write(file, serde_json::to_vec(&(root, opinion))?)?;
    Ok(Stamp::from(&fs::metadata(file)?))
}

impl Known {
    /// Takes in what other checkouts and processes have saved since the last look.
    fn load(&mut self, view: &View, tree: u64) {
        if self.borrowed_in.is_some_and(|it| it != view.surroundings()) {
            *self = Self::default();
        }
        let root = view.inventory.root();
        let read = |file: &Path| -> Option<(u64, u64, (PathBuf, Opinion))> {
            let (judge, surroundings) = file.file_name()?.to_str()?.split_once('-')?;
            let content = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
            Some((judge.parse().ok()?, surroundings.parse().ok()?, content))
        };
        for file in entries(&folder(view, tree)).map(|it| it.path()) {
            let stamp = Stamp::of(&file);
            if self.stamps.insert(file.clone(), stamp) != Some(stamp)
                && let Some((judge, surroundings, (from, opinion))) = read(&file)
                && (from == root || surroundings == view.surroundings())
            {
                self.surroundings.insert(surroundings);
                self.borrowed_in = self.borrowed_in.or((from != root).then_some(surroundings));
                Arc::make_mut(self.opinions.entry(judge).or_default())
                    .absorb(opinion.moved(&from, root));
            }
        }
    }
}
