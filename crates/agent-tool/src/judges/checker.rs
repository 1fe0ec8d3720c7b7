//! Local checkers as a judge, for files that no server can judge.

use std::iter::repeat;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use rustc_hash::FxHashMap;
use warden_check::{Due, FileOpinion, Judge, Opinion, Problem, Question};
use warden_lsp_proto::Severity;
use warden_server_manager::{Certainty, read_source};
use warden_workspace::BaselineTree;

use super::old_state;
use crate::checkout::Checkout;
use crate::local::{Checkers, Run, Runner};
use crate::{blocking, cores};

/// Fewer files are read in less time than it takes to hand them to a further thread.
const MIN_FILES_OF_THREAD: usize = 200;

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
            let runner =
                Runner { checkout: self.checkout, tree: None, deadline: question.deadline };
            let run = self.checkers.run(runner, &files).await;
            opinion_of_run(&self.checkers, run, &files).await
        })
    }

    fn judge_before<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Option<Opinion>> {
        Box::pin(async move {
            let (tree, _turn) = old_state::lay_out(self.checkout, question).await?;
            let moved = self.checkers.moved(&self.checkout.files.root, tree.root());
            let files: Vec<_> = question.due.iter().map(|due| tree.inside(&due.path)).collect();
            let (checkout, deadline) = (self.checkout, question.deadline);
            let run = moved.run(Runner { checkout, tree: Some(&tree), deadline }, &files).await;
            Some(opinion_in(Some(&tree), self.seat(), run, &files).await)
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
pub(crate) async fn opinion_of_run(checkers: &Checkers, run: Run, asked: &[PathBuf]) -> Opinion {
    opinion_in(None, (checkers.id(), &[unit_of(checkers)]), run, asked).await
}

/// [`opinion_of_run`] for the judge in this seat. Where it ran in the baseline tree, the result
/// speaks of the checkout's paths.
pub(super) async fn opinion_in(
    tree: Option<&BaselineTree>,
    (id, units): (&str, &[PathBuf]),
    run: Run,
    asked: &[PathBuf],
) -> Opinion {
    let finished = run.certainty > Certainty::Incomplete;
    let unit = units.first().cloned().unwrap_or_default();
    let mut opinion = Opinion::new(id, units.to_vec());
    // The problems come in order of path, so that the result needs little sorting.
    let (mut found, mut places) = (Vec::<(_, Vec<_>)>::new(), FxHashMap::default());
    for (path, problem) in run.problems {
        if matches!(problem.severity, Severity::Error | Severity::Warning) {
            let place = places.entry(path).or_insert_with_key(|path| {
                found.push((path.clone(), Vec::new()));
                found.len() - 1
            });
            found[*place].1.push(problem);
        }
    }
    let is_clean = |path: &&PathBuf| !places.contains_key(*path) && path.is_file();
    let clean: Vec<_> = asked.iter().filter(is_clean).map(|it| (it.clone(), Vec::new())).collect();
    let texts = read_all(&Vec::from_iter(found.iter().map(|(path, _)| &**path))).await;
    let file = |((path, problems), text): ((PathBuf, Vec<Problem>), _)| {
        let (errors, warnings) =
            problems.into_iter().partition(|it| it.severity == Severity::Error);
        let file = FileOpinion { unit: unit.clone(), errors, warnings, text, finished };
        (tree.map_or(path.clone(), |tree| tree.outside(&path)), file)
    };
    opinion.files = found
        .into_iter()
        .chain(clean)
        .zip(texts.into_iter().chain(repeat(Arc::default())))
        .map(file)
        .collect();
    (opinion.certainty, opinion.whole) = (run.certainty, finished && run.whole_project);
    opinion.gaps.extend(run.gap);
    opinion.unread.extend(run.unread.into_iter().filter(|_| finished));
    opinion
}

/// Reads a long list on every core. A file that cannot be read has an empty text.
async fn read_all(paths: &[&Path]) -> Vec<Arc<str>> {
    let read = |part: &[&Path]| {
        let (count, part) = (part.len(), Vec::from_iter(part.iter().map(PathBuf::from)));
        let texts = blocking(move || {
            Vec::from_iter(part.iter().map(|it| read_source(it).unwrap_or_default()))
        });
        texts.map(move |texts| texts.unwrap_or_else(|_| vec![Arc::default(); count]))
    };
    let parts = paths.chunks(paths.len().div_ceil(cores()).max(MIN_FILES_OF_THREAD));
    join_all(Vec::from_iter(parts.map(read))).await.into_iter().flatten().collect()
}
