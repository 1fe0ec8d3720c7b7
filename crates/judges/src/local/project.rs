//! All the runs that a checker of a project needs for some files.

use std::path::PathBuf;

use futures_util::{StreamExt, stream};
use rustc_hash::FxHashSet;
use warden_catalog::{CompileDatabase, Language, LineEnds, LocalCommand, ProjectChecker};
use warden_files::read_source;
use warden_lsp_proto::{Encoding, Position};
use warden_server_manager::recounted;
use warden_workspace::Edits;

use super::{End, Place, Run, second};
use crate::{blocking, cores};

/// The lines of so many problems of one file are put right, as each takes a pass over its text.
const MAX_RECOUNTED: usize = 200;

impl Place<'_> {
    /// Has a checker judge some files of the checkout.
    pub(crate) async fn run_project(
        self,
        checker: &ProjectChecker,
        files: &[PathBuf],
        edits: &Edits,
    ) -> Run {
        let config = checker.config();
        let checker = self
            .tree
            .map_or_else(|| checker.clone(), |tree| checker.in_copy(tree.root(), tree.name()));
        let inside: Vec<_> = files.iter().map(|path| self.inside(path)).collect();
        let runs = checker.runs(&inside);
        let edited = edits.keys().map(|path| self.inside(path));
        if runs.commands.iter().any(|it| it.counts_whole_seconds)
            && second::wrote_any(edited.chain(inside))
        {
            second::wait_for_end(self.deadline).await;
        }
        let (own, planned) = (checker.clone(), runs.clone());
        if let Some(Err(error)) = blocking(move || own.prepare(&planned)).await {
            return Run {
                end: End::Cut(format!("has no room in the state folder: {error}.")),
                ..Run::default()
            };
        }
        let mut all = Run { whole_project: runs.files.is_none(), ..Run::default() };
        let mut unread: FxHashSet<_> = files.iter().cloned().collect();
        for (index, command) in runs.commands.iter().enumerate() {
            let own: Vec<_> = match all.whole_project {
                true => files.iter().filter(|path| checker.judges(path)).cloned().collect(),
                false => runs.given(index).iter().map(|path| self.outside(path)).collect(),
            };
            let mut run = self.run(command, &config, &own).await;
            let mut named: Vec<_> =
                run.problems.iter().map(|(path, _)| self.inside(path)).collect();
            named.dedup();
            if checker.is_cache_stale(
                &runs,
                index,
                &Vec::from_iter(named.iter().map(PathBuf::as_path)),
            ) {
                let cache = checker.cache.clone();
                blocking(move || std::fs::remove_dir_all(cache)).await;
                run = self.run(command, &config, &own).await;
            }
            let (own, passed_over) = (FxHashSet::from_iter(own), FxHashSet::from_iter(run.unread));
            // Which other sources it comes to depends on the list, so their errors would come and go.
            run.problems.retain(|(path, _)| {
                all.whole_project || own.contains(path) || !checker.judges(path)
            });
            unread.retain(|path| !own.contains(path) || passed_over.contains(path));
            all.problems.extend(run.problems);
            all.end = run.end;
            if all.end != End::Done {
                break;
            }
        }
        all.unread.extend(unread);
        let mut all = all.tidied();
        // A checker may report on a file of another kind that it does not check in full.
        all.unread.extend(files.iter().filter(|path| !checker.judges(path)).cloned());
        all
    }

    /// Compilers do not all end lines where the protocol does.
    pub(crate) fn recount_lines(self, run: &mut Run) {
        for problems in run.problems.chunk_by_mut(|a, b| a.0 == b.0) {
            let ends = Language::of_name(&problems[0].0).map(|it| it.facts().line_ends);
            let Some(ends) = ends.filter(|it| *it != LineEnds::Protocol) else { continue };
            let Ok(text) = read_source(&self.inside(&problems[0].0)) else { continue };
            for (_, it) in problems.iter_mut().take(MAX_RECOUNTED) {
                let [line, character] = [it.line, it.column].map(|it| it.saturating_sub(1));
                let at = recounted(ends, &text, Position { line, character }, Encoding::Utf32);
                (it.line, it.column) = (at.line + 1, at.character + 1);
            }
        }
    }

    /// Has the compiler check each source of a database, and with those the headers among `files`.
    pub(crate) async fn run_database(self, database: &CompileDatabase, files: &[PathBuf]) -> Run {
        let check = |(source, command): &(PathBuf, LocalCommand)| {
            let (source, command) = (source.clone(), self.moved(command));
            async move {
                let mut run = self.run(&command, &source, files).await;
                run.unread.retain(|path| *path != source);
                run
            }
        };
        let checks = database.checks.iter().filter(|(source, _)| self.inside(source).is_file());
        let mut runs = stream::iter(Vec::from_iter(checks.map(check))).buffer_unordered(cores());
        let (mut all, mut unread) = (Run::default(), FxHashSet::from_iter(files.iter().cloned()));
        while let Some(run) = runs.next().await {
            if run.end != End::Done {
                return run;
            }
            unread = run.unread.into_iter().filter(|path| unread.contains(path)).collect();
            all.problems.extend(run.problems);
        }
        all.unread.extend(unread);
        all.tidied()
    }
}
