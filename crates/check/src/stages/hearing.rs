//! Fourth stage: each judge's errors, and for each file the errors that it had before.

use std::convert::identity;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::time::Instant;
use warden_server_manager::Certainty;
use warden_workspace::{Edits, Text};

use super::attribution::{attribute, names_module};
use super::plan::needed;
use super::{wandering, wording};
use crate::baseline::{Ledger, Marks, Work, judge_key, kind_of};
use crate::{Assignment, Due, FileOpinion, Judge, Opinion, Panel, Problem, Question};

const CHECKERS_AT_ONCE: usize = 4;
/// A judge is asked for the fixes of this many new errors.
const MAX_FIXES: usize = 3;

/// What a file's errors are compared with.
#[derive(Clone, Debug)]
pub(crate) enum Prior {
    /// Its errors before the changes, from the ledger.
    Known(Marks),
    /// Its errors when it was judged again with the old texts, while modules of these names were
    /// deleted. A server that looks for files on disk was then not wholly back in the old state.
    Rebuilt(Marks, Arc<[String]>),
    /// Nothing has changed, so all its errors are old.
    Unchanged,
    Unknown,
}

/// The prior of each file of an opinion.
pub(crate) type Priors = FxHashMap<PathBuf, Prior>;

/// What one judge found.
#[derive(Debug)]
pub(crate) struct Findings {
    pub(crate) opinion: Opinion,
    pub(crate) due: Vec<Due>,
    pub(crate) priors: Priors,
    /// The changed files that bear on it.
    pub(crate) edited: FxHashSet<PathBuf>,
    /// Whether it is a checker that stood in for a server.
    pub(crate) stood_in: bool,
    /// The id under which it was chosen, which a server that stands in for another does not share.
    pub(crate) seat: String,
    /// Its warnings that were not there before, where those were asked for.
    pub(crate) warnings: Vec<Problem>,
}

/// What the judges are heard against.
#[derive(Clone, Copy)]
pub(crate) struct Hearing<'a> {
    pub(crate) work: &'a Work,
    pub(crate) edits: &'a Edits,
    pub(crate) ledger: &'a Ledger,
    pub(crate) warnings: bool,
    pub(crate) deadline: Instant,
}

impl Hearing<'_> {
    /// Hears the servers side by side, and then the checkers, also for servers that did not start.
    pub(crate) async fn hear_all<'p>(
        self,
        panel: &'p dyn Panel,
        servers: Vec<Assignment<'p>>,
        mut checkers: Vec<Assignment<'p>>,
    ) -> Vec<Findings> {
        let hearings: Vec<_> = servers.into_iter().map(|it| self.hear(it, false)).collect();
        let mut all = join_all(hearings).await;
        let failed = all.iter().filter(|findings| findings.opinion.failed_to_start);
        let orphans: Vec<_> = failed.flat_map(|findings| findings.due.iter().cloned()).collect();
        checkers.extend(needed(panel.checkers(&orphans)));
        let hearings: Vec<_> = checkers.into_iter().map(|it| self.hear(it, true)).collect();
        all.extend(stream::iter(hearings).buffered(CHECKERS_AT_ONCE).collect::<Vec<_>>().await);
        all
    }

    async fn hear(self, Assignment { judge, due }: Assignment<'_>, stood_in: bool) -> Findings {
        let causes = self.work.causes_of(&due);
        let bearing =
            self.edits.iter().filter(|(path, _)| causes.contains(path) || judge.sees(path));
        let edits: Edits = bearing.map(|(path, edit)| (path.clone(), edit.clone())).collect();
        let question = Question { due: &due, edits: &edits, deadline: self.deadline };
        let mut opinion = judge.judge(question).await;
        let mut priors = look_up(&opinion, self.ledger, question);
        rebuild(&*judge, &opinion, question, &mut priors, identity).await;
        wording::refresh(&*judge, &opinion, question, &mut priors).await;
        wandering::add(&*judge, &mut opinion, question, &mut priors).await;
        for (path, file) in &opinion.files {
            if let Some(Prior::Rebuilt(marks, _)) = priors.get_mut(path)
                && let Some(outdated) =
                    self.ledger.listed(&judge_key(&opinion.judge, &file.unit), path)
            {
                marks.inherit_origins(&outdated);
            }
        }
        add_fixes(&*judge, &mut opinion, &priors).await;
        let warnings = if self.warnings {
            new_warnings(&*judge, &opinion, question).await
        } else {
            Vec::new()
        };
        let (seat, edited) = (judge.seat().0.to_owned(), edits.keys().cloned().collect());
        Findings { opinion, due, priors, edited, stood_in, seat, warnings }
    }
}

impl Findings {
    /// The findings of a judge that was heard on its own, with no agenda.
    pub(crate) fn alone(opinion: Opinion, priors: Priors) -> Self {
        let (seat, (due, edited, warnings)) = (opinion.judge.clone(), Default::default());
        Self { opinion, due, priors, edited, stood_in: true, seat, warnings }
    }
}

/// No ledger is kept of warnings, so they are always set against the old texts.
async fn new_warnings(
    judge: &dyn Judge,
    opinion: &Opinion,
    question: Question<'_>,
) -> Vec<Problem> {
    let as_errors = |mut opinion: Opinion| {
        opinion
            .files
            .values_mut()
            .for_each(|file| file.errors = std::mem::take(&mut file.warnings));
        opinion
    };
    let (opinion, none) = (as_errors(opinion.clone()), Ledger::default());
    let mut priors = look_up(&opinion, &none, question);
    rebuild(judge, &opinion, question, &mut priors, as_errors).await;
    let found = attribute(&[Findings::alone(opinion, priors)], &none, None);
    found.introduced.into_iter().map(|(_, warning)| warning).collect()
}

pub(super) fn is_created(edits: &Edits, path: &Path) -> bool {
    edits.get(path).is_some_and(|edit| edit.old == Text::Absent)
}

fn deleted(edits: &Edits) -> impl Iterator<Item = &PathBuf> {
    edits.iter().filter(|(_, edit)| edit.new == Text::Absent).map(|(path, _)| path)
}

/// Gives each file the prior that the ledger has.
pub(crate) fn look_up(
    opinion: &Opinion,
    ledger: &Ledger,
    Question { due, edits, .. }: Question<'_>,
) -> Priors {
    let is_unchanged = edits.is_empty() && !due.iter().any(|due| due.irreversible);
    let prior_of = |path: &PathBuf, file: &FileOpinion| {
        let key = judge_key(&opinion.judge, &file.unit);
        if is_created(edits, path) && ledger.listed(&key, path).is_none() {
            // A new file may be a deleted one under another name.
            let sources: Option<Vec<_>> = deleted(edits).map(|it| ledger.get(&key, it)).collect();
            sources.map_or(Prior::Unknown, |sources| Prior::Known(pooled(sources)))
        } else if let Some(mut marks) = ledger.get(&key, path).filter(|it| !it.outdated) {
            let old = edits.get(path).map_or(Some(&file.text), |edit| edit.old.known());
            marks.text = marks.text.or_else(|| old.cloned());
            Prior::Known(marks)
        } else if is_unchanged && ledger.listed(&key, path).is_none() {
            Prior::Unchanged
        } else if is_unchanged {
            Prior::Rebuilt(Marks::new(&file.errors, &file.text), Arc::default())
        } else {
            Prior::Unknown
        }
    };
    opinion.files.iter().map(|(path, file)| (path.clone(), prior_of(path, file))).collect()
}

/// Tells whether a file can be judged as it was before the edits.
pub(super) fn has_old_state(question: Question<'_>) -> impl Fn(&Path) -> bool {
    let has_old_texts = question.edits.values().all(|edit| edit.old != Text::Unknown);
    let lost: FxHashSet<_> =
        question.due.iter().filter(|it| it.irreversible).map(|it| &*it.path).collect();
    move |path| has_old_texts && !lost.contains(path)
}

/// Asks about the files that have errors and no prior once more, as they were before the edits.
async fn rebuild(
    judge: &dyn Judge,
    opinion: &Opinion,
    question: Question<'_>,
    priors: &mut Priors,
    view: impl Fn(Opinion) -> Opinion,
) {
    let (edits, has_old_state) = (question.edits, has_old_state(question));
    let lacks_prior = |path: &PathBuf| matches!(priors.get(path), Some(Prior::Unknown));
    let wanted = opinion
        .files
        .iter()
        .filter(|(path, file)| !file.errors.is_empty() && lacks_prior(path) && has_old_state(path));
    // Imports of a deleted module are new errors in any case, which spares judging the old state.
    let names: Arc<[String]> = deleted(edits).filter_map(|path| module_name(path)).collect();
    let (plain, wanted): (Vec<_>, Vec<_>) = wanted.partition(|(path, file)| {
        !is_created(edits, path)
            && file.errors.iter().all(|it| names_module(it, &file.text, &names))
    });
    priors
        .extend(plain.into_iter().map(|(path, _)| (path.clone(), Prior::Known(Marks::default()))));
    if wanted.is_empty() {
        return;
    }
    let (created, kept): (Vec<_>, Vec<_>) =
        wanted.into_iter().map(|(path, _)| path).partition(|it| is_created(edits, it));
    let sources = deleted(edits).filter(|_| !created.is_empty());
    let asked = kept.iter().copied().chain(sources);
    let due: Vec<_> = asked.map(|path| Due::new(path.clone(), crate::Cause::Reached, 1)).collect();
    let Some(before) = judge.judge_before(Question { due: &due, ..question }).await.map(view)
    else {
        return;
    };

    let old_files: FxHashMap<_, _> = before.files.iter().collect();
    let marks = |path: &PathBuf| match old_files.get(path) {
        Some(file) if file.finished => Some(Marks {
            text: Some(Arc::clone(&file.text)),
            ..Marks::new(&file.errors, &file.text)
        }),
        None if before.whole && before.certainty > Certainty::Incomplete => Some(Marks::default()),
        _ => None,
    };
    let moved = || deleted(edits).map(marks).collect::<Option<_>>().map(pooled);
    let old = kept
        .into_iter()
        .map(|it| (it, marks(it)))
        .chain(created.into_iter().map(|it| (it, moved())));
    for (path, old) in old {
        let rebuilt = |old| Prior::Rebuilt(old, Arc::clone(&names));
        priors.insert(path.clone(), old.map_or(Prior::Unknown, rebuilt));
    }
}

/// Only errors of a kind that their file is known not to have had get a fix.
async fn add_fixes(judge: &dyn Judge, opinion: &mut Opinion, priors: &Priors) {
    let mut unseen = Vec::new();
    for (path, file) in &mut opinion.files {
        if unseen.len() == MAX_FIXES {
            break;
        }
        let Some(Prior::Known(old) | Prior::Rebuilt(old, _)) = priors.get(path) else { continue };
        let kinds: FxHashSet<_> = old.errors.iter().map(|mark| mark.kind).collect();
        let is_new = |error: &&mut Problem| !kinds.contains(&kind_of(error, &error.message));
        let room = MAX_FIXES - unseen.len();
        unseen.extend(file.errors.iter_mut().filter(is_new).take(room).map(|error| (path, error)));
    }
    let fixes: Vec<_> = unseen.iter().map(|(path, error)| judge.quick_fix(path, error)).collect();
    let fixes = join_all(fixes).await;
    unseen.into_iter().zip(fixes).for_each(|((_, error), fix)| error.fix = fix);
}

/// The errors of several files as one list. It has no text, which marks it as not this file's own.
fn pooled(sources: Vec<Marks>) -> Marks {
    let errors = sources.into_iter().flat_map(|marks| marks.errors).collect();
    Marks { errors, ..Marks::default() }
}

/// The name by which other files import this one.
pub(crate) fn module_name(path: &Path) -> Option<String> {
    let stem = path.file_name()?.to_str()?.split('.').next()?;
    let is_package = matches!(stem, "index" | "__init__" | "mod");
    Some(if is_package { path.parent()?.file_name()?.to_str()? } else { stem }.to_owned())
}
