//! Local checkers as a judge, for files that no server can judge.

use std::path::{Path, PathBuf};

use futures_util::future::BoxFuture;
use warden_check::{Due, FileOpinion, Judge, Opinion, Question};
use warden_lsp_proto::Severity;
use warden_server_manager::{Certainty, read_source};

use super::old_state;
use crate::checkout::Checkout;
use crate::local::{Checkers, Run};

pub(super) struct CheckerJudge<'a> {
    checkout: &'a Checkout,
    checkers: Checkers,
    units: Vec<PathBuf>,
}

impl<'a> CheckerJudge<'a> {
    pub(super) fn new(checkout: &'a Checkout, checkers: Checkers) -> Self {
        Self { checkout, units: vec![unit_of(&checkers)], checkers }
    }
}

impl Judge for CheckerJudge<'_> {
    fn seat(&self) -> (&str, &[PathBuf]) {
        (self.checkers.id(), &self.units)
    }

    fn sees(&self, path: &Path) -> bool {
        path.extension() == self.checkers.file().extension()
    }

    fn reads_disk(&self) -> bool {
        true
    }

    fn judge<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Opinion> {
        Box::pin(async move {
            let files = paths(question.due);
            let run = self.checkers.run(self.checkout, &files).await;
            opinion_of_run(&self.checkers, run, &files)
        })
    }

    fn judge_before<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Option<Opinion>> {
        Box::pin(async move {
            let (tree, _turn) = old_state::lay_out(self.checkout, question).await?;
            let moved = self.checkers.moved(&self.checkout.files.root, tree.root());
            let files: Vec<_> = question.due.iter().map(|due| tree.inside(&due.path)).collect();
            let mut opinion =
                opinion_of_run(&moved, moved.run(self.checkout, &files).await, &files);
            let files = std::mem::take(&mut opinion.files).into_iter();
            opinion.files = files.map(|(path, file)| (tree.outside(&path), file)).collect();
            Some(opinion)
        })
    }
}

fn paths(due: &[Due]) -> Vec<PathBuf> {
    due.iter().map(|due| due.path.clone()).collect()
}

/// A checker of single files has no unit.
fn unit_of(checkers: &Checkers) -> PathBuf {
    checkers.project().map(PathBuf::from).unwrap_or_default()
}

/// The errors of a run that was to answer for these files.
pub(crate) fn opinion_of_run(checkers: &Checkers, run: Run, asked: &[PathBuf]) -> Opinion {
    let (finished, unit) = (run.certainty > Certainty::Incomplete, unit_of(checkers));
    let mut opinion = Opinion::new(checkers.id(), vec![unit.clone()]);
    let grave = run
        .problems
        .into_iter()
        .filter(|(_, it)| matches!(it.severity, Severity::Error | Severity::Warning));
    let named = asked.iter().filter(|path| path.is_file()).map(|path| (path.clone(), None));
    for (path, problem) in named.chain(grave.map(|(path, problem)| (path, Some(problem)))) {
        let file = opinion.files.entry(path).or_insert_with_key(|path| {
            let text = read_source(path).unwrap_or_default();
            FileOpinion {
                unit: unit.clone(),
                errors: Vec::new(),
                warnings: Vec::new(),
                text,
                finished,
            }
        });
        let is_error = problem.as_ref().is_some_and(|it| it.severity == Severity::Error);
        if is_error { &mut file.errors } else { &mut file.warnings }.extend(problem);
    }
    (opinion.certainty, opinion.whole) = (run.certainty, finished && run.whole_project);
    opinion.gaps.extend(run.gap);
    opinion.unread.extend(run.unread.into_iter().filter(|_| finished));
    opinion
}
