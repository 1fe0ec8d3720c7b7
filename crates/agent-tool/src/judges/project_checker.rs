//! A project's own checker as a judge, beside the server.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use futures_util::future::BoxFuture;
use warden_catalog::{NoServer, NotRun, ProjectChecker};
use warden_check::{Assignment, Due, Gap, Judge, Opinion, Question, Stride};
use warden_server_manager::Certainty;

use super::checker::opinion_in;
use super::old_state;
use crate::checkout::Checkout;
use crate::local::Runner;

/// The project's checkers for these files. The files that one of them reads leave `unserved`.
pub(super) fn assign<'a>(
    checkout: &'a Checkout,
    due: &[Due],
    unserved: &mut Vec<(PathBuf, NoServer)>,
) -> Vec<Assignment<'a>> {
    let paths: Vec<_> = due.iter().map(|due| due.path.as_path()).collect();
    let mut assignments = Vec::new();
    for (checker, indices) in checkout.catalog.project_checkers(&paths) {
        let due: Vec<_> = indices.into_iter().filter_map(|at| due.get(at).cloned()).collect();
        let files: Vec<_> = due.iter().map(|due| due.path.clone()).collect();
        let runs = checker.runs(&files);
        // It is heard on a deleted file even with nothing to run, which clears that file's errors.
        if runs.commands.is_empty() && checker.program.is_ok() && files.iter().all(|it| it.exists())
        {
            continue;
        }
        let taken: HashSet<_> = runs.files.as_ref().unwrap_or(&files).iter().collect();
        let is_read = |(path, _): &mut (PathBuf, NoServer)| {
            let stands_in = !runs.commands.is_empty() && !runs.is_reach_unknown();
            stands_in && taken.contains(path) && checker.judges(path)
        };
        let alone = unserved.extract_if(.., is_read).map(|(path, _)| path).collect();
        let units = vec![checker.root.clone()];
        let judge = Box::new(ProjectCheckerJudge { checkout, checker, units, alone });
        assignments.push(Assignment { judge, due });
    }
    assignments
}

/// Those of `files` whose checker is set up by `project_file`.
pub(super) fn configured_by<'a>(
    checkout: &Checkout,
    project_file: &Path,
    files: &'a [PathBuf],
) -> HashSet<&'a Path> {
    let paths: Vec<_> = files.iter().map(PathBuf::as_path).collect();
    let mut checkers = checkout.catalog.project_checkers(&paths);
    checkers.retain(|(it, _)| it.program.is_ok() && it.is_configured_by(project_file));
    checkers.into_iter().flat_map(|it| it.1).filter_map(|at| paths.get(at).copied()).collect()
}

struct ProjectCheckerJudge<'a> {
    checkout: &'a Checkout,
    checker: ProjectChecker,
    units: Vec<PathBuf>,
    /// The files that have no other judge, and so are uncovered if it does not read them.
    alone: HashSet<PathBuf>,
}

impl ProjectCheckerJudge<'_> {
    async fn ask(&self, runner: Runner<'_>, question: Question<'_>) -> Opinion {
        let due: Vec<_> = question.due.iter().map(|due| due.path.clone()).collect();
        let (mut all, asked) = runner.run_project(&self.checker, &due, question.edits).await;
        if all.certainty == Certainty::Skipped && !self.alone.is_empty() {
            all.certainty = Certainty::Incomplete;
        }
        all.unread.retain(|path| self.alone.contains(path));
        let mut opinion = opinion_in(runner.tree, self.seat(), all, &asked).await;
        opinion.adds_only = true;
        opinion
    }

    fn note(&self, reason: &NotRun) -> Opinion {
        let outcome = match reason {
            NotRun::Missing(hint) => format!("is configured, but not installed. {hint}"),
            _ => "is configured, but is not run until you run `lsp-warden trust`.".to_owned(),
        };
        let (judge, outcome) = (self.checker.id.clone(), outcome.trim_end().to_owned());
        let mut opinion = Opinion::new(&judge, Vec::new());
        opinion.certainty = Certainty::Skipped;
        opinion.gaps.push(Gap::CheckerFailed { judge, outcome });
        opinion
    }
}

impl Judge for ProjectCheckerJudge<'_> {
    fn seat(&self) -> (&str, &[PathBuf]) {
        (&self.checker.id, &self.units)
    }

    fn sees(&self, path: &Path) -> bool {
        self.checker.reads(path)
    }

    fn reads_disk(&self) -> bool {
        self.checker.program.is_ok()
    }

    fn stride(&self) -> Stride {
        if self.checker.program.is_ok() { Stride::Batch } else { Stride::Units }
    }

    fn judge<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Opinion> {
        let runner = Runner { checkout: self.checkout, tree: None, deadline: question.deadline };
        match &self.checker.program {
            Ok(_) => Box::pin(self.ask(runner, question)),
            Err(reason) => Box::pin(std::future::ready(self.note(reason))),
        }
    }

    fn judge_before<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Option<Opinion>> {
        Box::pin(async move {
            let (tree, _turn) = old_state::lay_out(self.checkout, question).await?;
            let (checkout, deadline) = (self.checkout, question.deadline);
            Some(self.ask(Runner { checkout, tree: Some(&tree), deadline }, question).await)
        })
    }
}
