//! The files that changes have reached, and that no judge has finished with since.
//!
//! It lives in memory only. A change stays out of the snapshot until all its files are judged, so
//! a later process works the agenda out again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use warden_workspace::{Edit, Edits};

use crate::Due;
use crate::stages::reach::FarSearch;

/// Past this many, the two oldest batches become one.
const MAX_BATCHES: usize = 64;

/// Changes that were followed together, and the files that are still due because of them.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    /// The changed files, or the folder that an install changed.
    pub(crate) causes: BTreeSet<PathBuf>,
    pub(crate) due: Vec<Due>,
    pub(crate) names: Vec<String>,
    /// Whether the search for its files ran out of time, so that it has to be made again.
    pub(crate) cut_short: bool,
    /// The searches for its further rings, which a hook does not wait for.
    pub(crate) far: Vec<Arc<FarSearch>>,
    /// How many of its files earlier checks have judged.
    pub(crate) judged: usize,
}

/// What one check takes from the agenda.
#[derive(Debug, Default)]
pub(crate) struct Work {
    /// Each file once, the nearest first.
    pub(crate) due: Vec<Due>,
    /// For each batch, its causes and its files.
    batches: Vec<(BTreeSet<PathBuf>, FxHashSet<PathBuf>)>,
    pub(crate) names: Vec<String>,
    pub(crate) cut_short: bool,
    pub(crate) has_far_search: bool,
    /// How many files earlier checks have judged for the same changes.
    pub(crate) judged: usize,
}

/// How far the judges came.
#[derive(Debug, Default)]
pub(crate) struct Progress {
    /// The files that are due no longer: judged, or beyond every judge for good.
    pub(crate) done: FxHashSet<PathBuf>,
    /// For each file, the judges that have just finished with it.
    pub(crate) finished_by: FxHashMap<PathBuf, Vec<String>>,
}

impl Work {
    /// Adds files that no change made due.
    pub(crate) fn add(&mut self, more: impl IntoIterator<Item = Due>) {
        let mut more = more.into_iter().peekable();
        if more.peek().is_some() {
            self.due = distinct(std::mem::take(&mut self.due).into_iter().chain(more));
        }
    }

    /// The changes that made any of these files due.
    pub(crate) fn causes_of<'a>(&'a self, due: &[Due]) -> BTreeSet<&'a PathBuf> {
        let concerned =
            self.batches.iter().filter(|(_, files)| due.iter().any(|it| files.contains(&it.path)));
        concerned.flat_map(|(causes, _)| causes).collect()
    }

    pub(crate) fn causes(&self) -> impl Iterator<Item = &PathBuf> {
        self.batches.iter().flat_map(|(causes, _)| causes)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Agenda {
    /// Each changed file as it was when its change was last followed.
    followed: Edits,
    batches: Vec<Batch>,
}

impl Agenda {
    pub(crate) fn followed(&self) -> &Edits {
        &self.followed
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    /// Takes the batches that came of following these edits.
    pub(crate) fn add(&mut self, edits: &Edits, batches: Vec<Batch>) {
        for batch in batches {
            let followed = batch.causes.iter().filter(|_| !batch.cut_short);
            self.followed
                .extend(followed.filter_map(|it| Some((it.clone(), edits.get(it)?.clone()))));
            match self.batches.iter_mut().find(|known| known.causes == batch.causes) {
                Some(known) => {
                    known.judged = 0;
                    known.absorb(batch);
                }
                None => self.batches.push(batch),
            }
        }
        while self.batches.len() > MAX_BATCHES {
            let second = self.batches.remove(1);
            self.batches[0].absorb(second);
        }
    }

    pub(crate) fn far_searches(&self) -> Vec<Arc<FarSearch>> {
        self.batches.iter().flat_map(|batch| batch.far.iter().cloned()).collect()
    }

    /// Takes the files of a search that is done, unless another call has done it meanwhile.
    pub(crate) fn add_far(&mut self, search: &Arc<FarSearch>, due: Vec<Due>) {
        for batch in &mut self.batches {
            if batch.far.extract_if(.., |it| Arc::ptr_eq(it, search)).count() > 0 {
                batch.due = distinct(std::mem::take(&mut batch.due).into_iter().chain(due));
                return;
            }
        }
    }

    /// Notes that a file has become part of the snapshot by another way.
    pub(crate) fn unfollow(&mut self, path: &Path) {
        self.followed.remove(path);
    }

    /// The files of the batches whose causes `wanted` accepts.
    pub(crate) fn work(&self, wanted: impl Fn(&BTreeSet<PathBuf>) -> bool) -> Work {
        let batches: Vec<_> = self.batches.iter().filter(|batch| wanted(&batch.causes)).collect();
        let files = |batch: &Batch| batch.due.iter().map(|due| due.path.clone()).collect();
        Work {
            // The latest change is the one that the caller waits to hear of.
            due: distinct(batches.iter().rev().flat_map(|batch| batch.due.iter().cloned())),
            batches: batches.iter().map(|batch| (batch.causes.clone(), files(batch))).collect(),
            names: batches.iter().flat_map(|batch| batch.names.iter().cloned()).collect(),
            cut_short: batches.iter().any(|batch| batch.cut_short),
            has_far_search: batches.iter().any(|batch| !batch.far.is_empty()),
            judged: batches.iter().map(|batch| batch.judged).sum(),
        }
    }

    /// How many files of those batches are `open`, and at least one while a search is left. Every
    /// hook asks, so it copies nothing.
    pub(crate) fn count(
        &self,
        wanted: impl Fn(&BTreeSet<PathBuf>) -> bool,
        open: impl Fn(&Path) -> bool,
    ) -> usize {
        let batches = || self.batches.iter().filter(|batch| wanted(&batch.causes));
        let files = batches().flat_map(|batch| &batch.due).filter(|due| open(&due.path));
        let count = match batches().count() {
            1 => files.count(),
            _ => files.map(|due| due.path.as_os_str()).collect::<FxHashSet<_>>().len(),
        };
        count.max(batches().any(|batch| !batch.far.is_empty()).into())
    }

    /// Strikes out the files that are done, and returns the changes that are now wholly judged.
    pub(crate) fn strike(
        &mut self,
        Progress { done, finished_by }: &Progress,
    ) -> Vec<(PathBuf, Edit)> {
        for batch in &mut self.batches {
            for due in &mut batch.due {
                due.finished_by.extend(finished_by.get(&due.path).into_iter().flatten().cloned());
            }
            let before = batch.due.len();
            batch.due.retain(|due| !done.contains(&due.path));
            batch.judged += before - batch.due.len();
        }
        self.batches.retain(|batch| !batch.due.is_empty() || !batch.far.is_empty());
        let open: FxHashSet<_> = self.batches.iter().flat_map(|batch| &batch.causes).collect();
        self.followed.extract_if(.., |path, _| !open.contains(path)).collect()
    }

    /// Whether files are still due because of a change.
    pub(crate) fn is_open(&self, cause: &Path) -> bool {
        self.batches.iter().any(|batch| batch.causes.contains(cause))
    }
}

impl Batch {
    fn absorb(&mut self, later: Self) {
        self.causes.extend(later.causes);
        self.due = distinct(later.due.into_iter().chain(std::mem::take(&mut self.due)));
        self.names.retain(|name| !later.names.contains(name));
        self.names.extend(later.names);
        self.cut_short = later.cut_short;
        self.far.extend(later.far);
    }
}

/// Each file once, by ring, and within one ring in the order given.
fn distinct(all: impl Iterator<Item = Due>) -> Vec<Due> {
    let (mut due, mut places) = (Vec::<Due>::new(), FxHashMap::default());
    for next in all {
        let place = *places.entry(next.path.clone()).or_insert(due.len());
        let Some(known) = due.get_mut(place) else {
            due.push(next);
            continue;
        };
        (known.cause, known.ring) = (known.cause.min(next.cause), known.ring.min(next.ring));
        known.lines.retain(|line| !next.lines.contains(line));
        known.lines.extend(next.lines);
        known.conditional |= next.conditional;
        known.remote &= next.remote;
        known.dangling.retain(|name| !next.dangling.contains(name));
        known.dangling.extend(next.dangling);
        known.had_errors |= next.had_errors;
        known.irreversible |= next.irreversible;
        known.finished_by.retain(|judge| next.finished_by.contains(judge));
    }
    due.sort_by_key(|due| due.ring);
    due
}
