//! What judges have found, by the id of the tree and the key of the judge. Every session and
//! worktree can use it, since equal ids mean equal content.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::{Opinion, View, lock, make_private};

/// The format's version is in the folder's name. It holds `TREE/JUDGE`, each `[checkout, opinion]`.
const RESULTS: &str = "results-v1";
const MAX_TREES_IN_MEMORY: usize = 6;
/// Past this many files in all, only the two trees that were used last stay in memory.
const MAX_FILES_IN_MEMORY: usize = 50_000;
const MAX_TREES_ON_DISK: usize = 64;

pub(crate) type ByJudge = HashMap<u64, Arc<Opinion>>;

/// The tree that was used last comes first.
#[derive(Debug, Default)]
pub(crate) struct Results(Mutex<VecDeque<(u64, ByJudge)>>);

impl Results {
    /// All that is known of a tree.
    pub(crate) fn of(&self, view: &View, tree: u64) -> ByJudge {
        self.with(view, tree, |known| known.clone())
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
        let all = self.with(view, tree, |known| {
            let all = known.entry(judge).or_default();
            Arc::make_mut(all).absorb(opinion);
            Arc::clone(all)
        });
        if keeping == Keeping::OnDisk {
            // A result that is not kept is had again when it is needed.
            let _ = save(&folder(view, tree), judge, view.inventory.root(), &all);
        }
    }

    /// Forgets a tree, whose errors may be mended by something that no id shows.
    pub(crate) fn forget(&self, view: &View, tree: u64) {
        lock(&self.0).retain(|known| known.0 != tree);
        let _ = fs::remove_dir_all(folder(view, tree));
    }

    fn with<T>(&self, view: &View, tree: u64, work: impl FnOnce(&mut ByJudge) -> T) -> T {
        let mut trees = lock(&self.0);
        let known = trees.iter().position(|known| known.0 == tree).and_then(|at| trees.remove(at));
        let mut known =
            known.unwrap_or_else(|| (tree, load(&folder(view, tree), view.inventory.root())));
        let outcome = work(&mut known.1);
        trees.push_front(known);
        let files: usize = trees.iter().flat_map(|it| it.1.values()).map(|it| it.read.len()).sum();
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

fn save(folder: &Path, judge: u64, root: &Path, opinion: &Opinion) -> std::io::Result<()> {
    if !folder.exists() {
        let mut trees: Vec<_> = entries(&folder.with_file_name("")).collect();
        trees.sort_by_cached_key(|it| {
            std::cmp::Reverse(it.metadata().and_then(|it| it.modified()).ok())
        });
        trees.iter().skip(MAX_TREES_ON_DISK).for_each(|it| _ = fs::remove_dir_all(it.path()));
        make_private(folder)?;
    }
    // A reader that finds only a part of it cannot parse that, and does without.
    let file = folder.join(judge.to_string());
    let _ = fs::remove_file(&file);
    fs::write(file, serde_json::to_vec(&(root, opinion))?)
}

fn load(folder: &Path, root: &Path) -> ByJudge {
    let read = |entry: fs::DirEntry| {
        let (from, mut opinion): (PathBuf, Opinion) =
            serde_json::from_slice(&fs::read(entry.path()).ok()?).ok()?;
        let moved =
            |path: PathBuf| path.strip_prefix(&from).map_or(path.clone(), |it| root.join(it));
        if from != root {
            opinion.problems =
                opinion.problems.into_iter().map(|(path, all)| (moved(path), all)).collect();
            opinion.read = opinion.read.into_iter().map(moved).collect();
            opinion.unread = opinion.unread.into_iter().map(moved).collect();
        }
        Some((entry.file_name().to_str()?.parse().ok()?, Arc::new(opinion)))
    };
    entries(folder).filter_map(read).collect()
}
