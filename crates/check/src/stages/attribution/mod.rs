//! Fifth stage: which errors are new, and what the ledger is to remember.

mod hidden;

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use warden_lsp_proto::LineIndex;

use super::faults::Faults;
use super::hearing::{Findings, Prior};
use super::matching::pair;
use crate::baseline::{Ledger, Mark, Marks, Origin, Update, judge_key};
use crate::{FileOpinion, Problem, Renamed};

#[derive(Debug, Default)]
pub(crate) struct Attribution {
    pub(crate) introduced: Vec<(PathBuf, Problem)>,
    pub(crate) unattributed: Vec<(PathBuf, Problem)>,
    /// The session's errors from earlier edits.
    pub(crate) standing: Vec<(PathBuf, Problem)>,
    pub(crate) preexisting: usize,
    pub(crate) resolved: usize,
    pub(crate) updates: Vec<Update>,
}

/// How an error stands to the baseline.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Introduced,
    Unattributed,
    Before(Origin),
}

/// One judge's errors in one file, each with the index of the old error that it is.
struct Paired<'a> {
    key: String,
    path: &'a PathBuf,
    file: &'a FileOpinion,
    prior: &'a Prior,
    marks: Marks,
    pairs: Vec<Option<usize>>,
    is_edited: bool,
    /// Whether the judge did not take the old texts, so that no match can be relied on.
    misled: bool,
    /// The old errors that are now reported in another place, by their index.
    departed: Vec<usize>,
    /// The origins of the errors that were reported in another place before, or were hidden, by
    /// their index.
    arrived: FxHashMap<usize, Origin>,
    /// The hidden errors that have not come back.
    still_hidden: Vec<Mark>,
}

pub(crate) fn attribute(
    all: &[Findings],
    ledger: &Ledger,
    renamed: Option<&Renamed>,
) -> Attribution {
    let mut attribution = Attribution::default();
    let mut files: Vec<_> = all.iter().flat_map(|findings| paired(findings, renamed)).collect();
    files.iter_mut().for_each(hidden::recognize);
    attribution.count_resolved(all, &files, ledger);
    attribution.sort_out(&mut files, ledger);
    hidden::keep(&mut attribution, &mut files, ledger);
    let finished = files.into_iter().filter(|it| it.file.finished);
    attribution.updates.extend(finished.map(|it| Update::Set(it.key, it.path.clone(), it.marks)));
    attribution
}

fn paired<'a>(findings: &'a Findings, renamed: Option<&Renamed>) -> Vec<Paired<'a>> {
    let opinion = &findings.opinion;
    let pair = |(path, file)| Paired::new(findings, path, file, renamed);
    let mut files: Vec<_> = opinion.files.iter().map(pair).collect();
    // An error about a missing file that is there with the old texts too gives such a judge away.
    let misled = files.iter().any(|it| {
        let mut errors = it.file.errors.iter().zip(&it.pairs);
        errors.any(|(error, pair)| pair.is_some() && it.names_deleted_module(error))
    });
    files.iter_mut().for_each(|it| it.misled = misled);
    follow_wanderers(&mut files, &opinion.wandering_codes);
    files
}

/// Pairs each error with one of these codes that has appeared in an unchanged file with a like one
/// that is gone from an unchanged file. Only the order of the judge's work has changed.
fn follow_wanderers(files: &mut [Paired<'_>], codes: &[String]) {
    let wanders = |error: &Problem| error.code.as_ref().is_some_and(|code| codes.contains(code));
    let (mut gone, mut come) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
    for (place, it) in files.iter().enumerate() {
        let (Prior::Known(old) | Prior::Rebuilt(old, _)) = it.prior else { continue };
        if !it.file.finished || it.is_edited {
            continue;
        }
        for (index, mark) in it.unmatched(old) {
            gone.entry(mark.kind).or_default().push((place, index, mark.origin));
        }
        let errors = it.file.errors.iter().zip(&it.pairs).enumerate();
        let new = errors.filter(|(_, (error, pair))| pair.is_none() && wanders(error));
        come.extend(new.map(|(index, _)| (place, index, it.marks.errors[index].kind)));
    }
    for (place, index, kind) in come {
        if let Some((from, old, origin)) = gone.get_mut(&kind).and_then(Vec::pop) {
            files[from].departed.push(old);
            files[place].arrived.insert(index, origin);
        }
    }
}

impl Attribution {
    /// Counts the known errors that are gone, and takes the files that have none left off the ledger.
    fn count_resolved(&mut self, all: &[Findings], files: &[Paired<'_>], ledger: &Ledger) {
        let mut gone = Faults::default();
        let is_told = |mark: &&Mark| mark.origin != Origin::Echo;
        for Findings { opinion, .. } in all {
            for key in opinion.units.iter().map(|unit| judge_key(&opinion.judge, unit)) {
                let is_gone = |path: &Path| {
                    !opinion.files.contains_key(path) && (opinion.whole || !path.exists())
                };
                for (path, old) in ledger.files_with_errors(&key).filter(|it| is_gone(it.0)) {
                    old.errors.iter().filter(is_told).for_each(|it| _ = gone.add(&key, path, it));
                    self.updates.push(Update::Remove(key.clone(), path.to_owned()));
                }
                self.updates.extend(opinion.whole.then_some(Update::Whole(key)));
            }
        }
        // The errors that came along with a moved file were counted as resolved at its old place.
        let mut inherited = Faults::default();
        for it @ Paired { key, path, file, prior, marks, pairs, .. } in files {
            match prior {
                Prior::Known(old) if old.text.is_none() => {
                    let matched = marks.errors.iter().zip(pairs).filter(|it| it.1.is_some());
                    matched.for_each(|(mark, _)| _ = inherited.add(key, path, mark));
                }
                Prior::Known(old) | Prior::Rebuilt(old, _)
                    if file.finished && old.text.is_some() =>
                {
                    let left = it.unmatched(old);
                    left.map(|it| it.1).filter(is_told).for_each(|it| _ = gone.add(key, path, it));
                }
                _ => {}
            }
        }
        self.resolved = gone.count().saturating_sub(inherited.count());
    }

    /// Lists or counts each fault once, and gives each error its origin.
    fn sort_out<'a>(&mut self, files: &mut [Paired<'a>], ledger: &Ledger) {
        let mut errors = Vec::new();
        for (place, it) in files.iter().enumerate() {
            errors.extend((0..it.pairs.len()).map(|index| (it.standing(index), place, index)));
        }
        // Of the errors for one fault, that which was told already counts, else the surest.
        errors.sort_by_key(|(standing, ..)| match standing {
            Standing::Before(Origin::Ours | Origin::Old) => 0,
            Standing::Introduced | Standing::Before(Origin::Echo) => 1,
            _ => 2,
        });
        let mut new = told_by_others(files, ledger);
        let (mut old, mut unsure) = (Faults::default(), Faults::default());
        for (standing, place, index) in errors {
            let Paired { key, path, file, marks, .. } = &mut files[place];
            let (path, mark): (&'a PathBuf, _) = (path, &mut marks.errors[index]);
            let listed = || (path.clone(), file.errors[index].clone());
            match standing {
                Standing::Before(Origin::Ours) => {
                    let is_further = new.add(key, path, mark);
                    mark.origin = if is_further { Origin::Ours } else { Origin::Echo };
                    self.preexisting += usize::from(is_further);
                    self.standing.extend((is_further && file.finished).then(listed));
                }
                // An echo that outlasts the error which stood for it was another fault after all.
                Standing::Introduced | Standing::Before(Origin::Echo) => {
                    let is_further = new.add(key, path, mark);
                    mark.origin = if is_further { Origin::Ours } else { Origin::Echo };
                    self.introduced.extend(is_further.then(listed));
                }
                Standing::Unattributed | Standing::Before(Origin::Unreported) => {
                    if !new.covers(key, path, mark) && unsure.add(key, path, mark) {
                        self.unattributed.push(listed());
                    }
                }
                Standing::Before(origin) => {
                    mark.origin = origin;
                    self.preexisting += usize::from(old.add(key, path, mark));
                }
            }
        }
    }
}

/// The errors in these files that were told as new by judges which have not been heard on them now.
fn told_by_others<'a>(files: &[Paired<'a>], ledger: &Ledger) -> Faults<'a> {
    let heard: FxHashSet<_> = files.iter().map(|it| (it.key.as_str(), it.path)).collect();
    let with_errors = files.iter().filter(|it| !it.file.errors.is_empty()).map(|it| it.path);
    let mut told = Faults::default();
    for path in with_errors.collect::<FxHashSet<_>>() {
        for (key, marks) in ledger.of_file(path).filter(|(key, _)| !heard.contains(&(key, path))) {
            let ours = marks.errors.iter().filter(|mark| mark.origin == Origin::Ours);
            ours.for_each(|mark| _ = told.add(key, path, mark));
        }
    }
    told
}

impl<'a> Paired<'a> {
    fn new(
        findings: &'a Findings,
        path: &'a PathBuf,
        file: &'a FileOpinion,
        renamed: Option<&Renamed>,
    ) -> Self {
        let prior = findings.priors.get(path).unwrap_or(&Prior::Unknown);
        let mut marks = Marks::new(&file.errors, &file.text);
        for (mark, error) in marks.errors.iter_mut().zip(&file.errors) {
            mark.former_kind = renamed.and_then(|renamed| renamed.former_kind(error));
        }
        let pairs = match prior {
            Prior::Known(old) | Prior::Rebuilt(old, _) => pair(old, &marks),
            _ => vec![None; marks.errors.len()],
        };
        for (mark, pair) in marks.errors.iter_mut().zip(&pairs) {
            if let (Prior::Known(old), Some(at)) = (prior, pair) {
                mark.former_kind = mark.former_kind.or(old.errors[*at].former_kind);
            }
        }
        Self {
            key: judge_key(&findings.opinion.judge, &file.unit),
            path,
            file,
            prior,
            marks,
            pairs,
            is_edited: findings.edited.contains(path),
            misled: false,
            departed: Vec::new(),
            still_hidden: Vec::new(),
            arrived: FxHashMap::default(),
        }
    }

    /// The old errors that are found no more, each with its index.
    fn unmatched<'m>(&self, old: &'m Marks) -> impl Iterator<Item = (usize, &'m Mark)> + use<'m> {
        let matched: FxHashSet<_> =
            self.pairs.iter().flatten().chain(&self.departed).copied().collect();
        old.errors.iter().enumerate().filter(move |(index, _)| !matched.contains(index))
    }

    /// How the error with this index stands.
    fn standing(&self, index: usize) -> Standing {
        let error = &self.file.errors[index];
        match (self.prior, self.pairs[index]) {
            (Prior::Unchanged, _) => Standing::Before(Origin::Old),
            (Prior::Unknown, _) => Standing::Unattributed,
            (_, None) => {
                self.arrived.get(&index).map_or(Standing::Introduced, |it| Standing::Before(*it))
            }
            (Prior::Rebuilt(..), Some(_)) if self.names_deleted_module(error) => {
                Standing::Introduced
            }
            (Prior::Rebuilt(..), Some(_)) if self.misled => Standing::Unattributed,
            (Prior::Known(old) | Prior::Rebuilt(old, _), Some(index)) => {
                Standing::Before(old.errors[index].origin)
            }
        }
    }

    fn names_deleted_module(&self, error: &Problem) -> bool {
        matches!(self.prior, Prior::Rebuilt(_, names) if names_module(error, &self.file.text, names))
    }
}

/// Whether an error stands at the name of one of these modules, as an import that fails does.
pub(super) fn names_module(error: &Problem, text: &str, names: &[String]) -> bool {
    let has = |text: &str, name: &str| {
        text.split(|c: char| !(c.is_alphanumeric() || "_-".contains(c))).any(|word| word == name)
    };
    names.iter().any(|name| {
        let line = || LineIndex::new(text.as_bytes()).line(error.line.saturating_sub(1));
        has(&error.message, name) && line().is_some_and(|span| has(&text[span], name))
    })
}
