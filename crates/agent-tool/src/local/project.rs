//! All the runs that a checker of a project needs for some files.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashSet;
use tokio::time::{Instant, sleep_until};
use warden_catalog::ProjectChecker;
use warden_workspace::{BaselineTree, Edits};

use super::{Run, Runner};
use crate::{Problem, blocking};

impl Runner<'_> {
    /// Has a checker judge some files of the checkout, and gives with its findings those of the
    /// files that it answers for. In the baseline tree, all these paths are the tree's.
    pub(crate) async fn run_project(
        self,
        checker: &ProjectChecker,
        files: &[PathBuf],
        edits: &Edits,
    ) -> (Run, Vec<PathBuf>) {
        let checker = self.tree.map_or_else(|| checker.clone(), |tree| moved_into(tree, checker));
        let files: Vec<_> = files.iter().map(|path| self.inside(path)).collect();
        let runs = checker.runs(&files);
        if runs.counts_whole_seconds() {
            let edited = edits.keys().map(|path| self.inside(path));
            let end = Instant::now() + rest_of_second(edited.chain(files.iter().cloned()));
            sleep_until(end.min(self.deadline)).await;
        }
        let whole_project = runs.files.is_none();
        let mut asked = runs.files.clone().unwrap_or(files);
        asked.retain(|path| checker.judges(path));
        let mut all = Run { whole_project, ..Run::empty() };
        let mut unread: FxHashSet<_> = asked.iter().cloned().collect();
        for (index, command) in runs.commands.iter().enumerate() {
            let own = if whole_project { asked.clone() } else { runs.given(index) };
            let mut run = self.run(command, &checker.root, &own).await;
            let mut named: Vec<_> = run.problems.iter().map(|(path, _)| path.as_path()).collect();
            named.dedup();
            if runs.is_cache_stale(index, &named) {
                let cache = checker.cache.clone();
                let _ = blocking(move || std::fs::remove_dir_all(cache)).await;
                run = self.run(command, &checker.root, &own).await;
            }
            let own: FxHashSet<_> = own.into_iter().collect();
            // Which other files it comes to depends on the list, so their errors would come and go.
            run.problems.retain(|(path, _)| whole_project || own.contains(path));
            let passed_over: FxHashSet<_> = run.unread.into_iter().collect();
            unread.retain(|path| !own.contains(path) || passed_over.contains(path));
            all.problems.extend(run.problems);
            (all.certainty, all.gap) = (run.certainty, run.gap);
            if all.gap.is_some() {
                break;
            }
        }
        all.unread.extend(unread);
        (all.tidied(), asked)
    }

    /// The errors that a compiler finds in its project's options, and not in a source.
    pub(crate) async fn read_options(self, checker: &ProjectChecker) -> Vec<Problem> {
        let checker = self.tree.map_or_else(|| checker.clone(), |tree| moved_into(tree, checker));
        let Some(command) = checker.option_reader() else { return Vec::new() };
        let problems = self.run(&command, &checker.root, &[]).await.problems.into_iter();
        problems.filter(|(path, _)| !checker.judges(path)).map(|(_, it)| it).collect()
    }
}

/// A checker as it runs in the tree. It has a cache of its own there, as the two would keep
/// replacing each other's.
fn moved_into(tree: &BaselineTree, checker: &ProjectChecker) -> ProjectChecker {
    let mut moved = checker.clone();
    moved.root = tree.inside(&checker.root);
    moved.cache = checker.cache.with_added_extension("before");
    let inherited =
        checker.environment.get("PYTHONPATH").into_iter().flat_map(std::env::split_paths);
    let own = checker.python_path.iter().cloned().chain(inherited).map(|it| tree.inside(&it));
    moved.python_path =
        own.chain(tree.python_path(checker.python_environment.as_slice())).collect();
    moved
}

/// How long it is until the second in which any of these files was written has ended. A cache that
/// counts whole seconds, and is filled before then, would miss a further write of the same size.
fn rest_of_second(files: impl Iterator<Item = PathBuf>) -> Duration {
    let since_epoch = |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).ok();
    let now = since_epoch(SystemTime::now()).unwrap_or_default();
    let mut written = files.filter_map(|path| since_epoch(path.metadata().ok()?.modified().ok()?));
    match written.any(|time| time.as_secs() == now.as_secs()) {
        // A file's time lags the clock by up to a tick of the kernel.
        true => Duration::from_millis(1020 - u64::from(now.subsec_millis())),
        false => Duration::ZERO,
    }
}
