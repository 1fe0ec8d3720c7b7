//! Fifth stage: which errors are new, and what the ledger is to remember.

use std::path::{Path, PathBuf};

use warden_lsp_proto::LineIndex;

use super::hearing::{Findings, Prior};
use super::matching::pair;
use crate::baseline::{Ledger, Marks, Origin, Update, judge_key};
use crate::{FileOpinion, Problem, Renamed};

#[derive(Debug, Default)]
pub(crate) struct Attribution {
    pub(crate) introduced: Vec<(PathBuf, Problem)>,
    pub(crate) unattributed: Vec<(PathBuf, Problem)>,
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

/// One file's errors, each with the index of the old error that it is.
struct Paired<'a> {
    path: &'a PathBuf,
    file: &'a FileOpinion,
    prior: &'a Prior,
    marks: Marks,
    pairs: Vec<Option<usize>>,
}

pub(crate) fn attribute(
    all: &[Findings],
    ledger: &Ledger,
    renamed: Option<&Renamed>,
) -> Attribution {
    let mut attribution = Attribution::default();
    for findings in all {
        attribution.add(findings, ledger, renamed);
    }
    attribution
}

impl Attribution {
    fn add(&mut self, findings: &Findings, ledger: &Ledger, renamed: Option<&Renamed>) {
        let opinion = &findings.opinion;
        let mut resolved = 0;
        for key in opinion.units.iter().map(|unit| judge_key(&opinion.judge, unit)) {
            let is_gone = |path: &Path| {
                !opinion.files.contains_key(path) && (opinion.whole || !path.exists())
            };
            for (path, count) in ledger.files_with_errors(&key).filter(|(path, _)| is_gone(path)) {
                resolved += count;
                self.updates.push(Update::Remove(key.clone(), path.to_owned()));
            }
            self.updates.extend(opinion.whole.then_some(Update::Whole(key)));
        }
        let prior = |path| findings.priors.get(path).unwrap_or(&Prior::Unknown);
        let files: Vec<_> = opinion
            .files
            .iter()
            .map(|(path, file)| Paired::new(path, file, prior(path), renamed))
            .collect();
        // An error about a missing file that is there with the old texts too shows that the server
        // did not take them, and then no match can be relied on.
        let misled = files.iter().any(|it| {
            let mut errors = it.file.errors.iter().zip(&it.pairs);
            errors.any(|(error, pair)| pair.is_some() && it.names_deleted_module(error))
        });
        // The errors that came along with a moved file were counted as resolved at its old place.
        let mut inherited = 0;
        for paired in files {
            let matched = paired.pairs.iter().flatten().count();
            match paired.prior {
                Prior::Known(old) if old.text.is_none() => inherited += matched,
                Prior::Known(old) | Prior::Rebuilt(old, _)
                    if paired.file.finished && old.text.is_some() =>
                {
                    resolved += old.errors.len() - matched;
                }
                _ => {}
            }
            self.add_file(paired, &opinion.judge, misled);
        }
        self.resolved += resolved.saturating_sub(inherited);
    }

    fn add_file(&mut self, paired: Paired<'_>, judge: &str, misled: bool) {
        let Paired { path, file, prior, ref pairs, .. } = paired;
        let mut marks = paired.marks.clone();
        for ((error, mark), &pair) in file.errors.iter().zip(&mut marks.errors).zip(pairs) {
            if let (Prior::Known(old), Some(at)) = (prior, pair) {
                mark.former_kind = mark.former_kind.or(old.errors[at].former_kind);
            }
            match paired.standing(error, pair, misled) {
                Standing::Introduced => {
                    mark.origin = Origin::Ours;
                    self.introduced.push((path.clone(), error.clone()));
                }
                Standing::Unattributed | Standing::Before(Origin::Unreported) => {
                    self.unattributed.push((path.clone(), error.clone()));
                }
                Standing::Before(origin) => {
                    mark.origin = origin;
                    self.preexisting += 1;
                }
            }
        }
        if file.finished {
            self.updates.push(Update::Set(judge_key(judge, &file.unit), path.clone(), marks));
        }
    }
}

impl<'a> Paired<'a> {
    fn new(
        path: &'a PathBuf,
        file: &'a FileOpinion,
        prior: &'a Prior,
        renamed: Option<&Renamed>,
    ) -> Self {
        let mut marks = Marks::new(&file.errors, &file.text);
        for (mark, error) in marks.errors.iter_mut().zip(&file.errors) {
            mark.former_kind = renamed.and_then(|renamed| renamed.former_kind(error));
        }
        let pairs = match prior {
            Prior::Known(old) | Prior::Rebuilt(old, _) => pair(old, &marks),
            _ => vec![None; marks.errors.len()],
        };
        Self { path, file, prior, marks, pairs }
    }

    fn standing(&self, error: &Problem, pair: Option<usize>, misled: bool) -> Standing {
        match (self.prior, pair) {
            (Prior::Unchanged, _) => Standing::Before(Origin::Old),
            (Prior::Unknown, _) => Standing::Unattributed,
            (_, None) => Standing::Introduced,
            (Prior::Rebuilt(..), Some(_)) if self.names_deleted_module(error) => {
                Standing::Introduced
            }
            (Prior::Rebuilt(..), Some(_)) if misled => Standing::Unattributed,
            (Prior::Known(old) | Prior::Rebuilt(old, _), Some(index)) => {
                Standing::Before(old.errors[index].origin)
            }
        }
    }

    /// Whether the error stands at the name of a deleted file, as an import that fails does.
    fn names_deleted_module(&self, error: &Problem) -> bool {
        let Prior::Rebuilt(_, names) = self.prior else { return false };
        let text = &self.file.text;
        let has = |text: &str, name: &str| {
            text.split(|c: char| !(c.is_alphanumeric() || "_-".contains(c)))
                .any(|word| word == name)
        };
        names.iter().any(|name| {
            let line = || LineIndex::new(text.as_bytes()).line(error.line.saturating_sub(1));
            has(&error.message, name) && line().is_some_and(|span| has(&text[span], name))
        })
    }
}
