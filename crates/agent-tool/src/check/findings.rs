//! What one judge found, and how that is set against the ledger.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use warden_lsp_proto::LineIndex;
use warden_server_manager::Certainty;

use super::baseline::{Edits, Text};
use super::ledger::{Ledger, Marks, Origin, Record, Renamed, kind_of};
use super::matching::pair;
use crate::{Problem, Verdict};

/// What a file's errors are compared with.
#[derive(Clone, Debug)]
pub(super) enum Prior {
    /// Its errors before the changes.
    Known(Marks),
    /// Its errors with the old texts in memory, while files with these stems were deleted.
    /// A server that looks for files on disk was then not wholly back in the old state.
    Rebuilt(Marks, Arc<[String]>),
    /// Nothing has changed, so all its errors are old.
    Unchanged,
    Unknown,
}

#[derive(Clone, Debug)]
pub(super) struct FileFindings {
    pub(super) errors: Vec<Problem>,
    pub(super) text: Arc<str>,
    pub(super) prior: Prior,
    /// Whether the judge finished with it. If not, it is shown but not recorded.
    pub(super) finished: bool,
}

#[derive(Debug)]
pub(super) struct Findings {
    pub(super) id: String,
    /// The judge's key in the ledger.
    pub(super) key: String,
    /// The changed files that it answers for.
    pub(super) covers: Vec<PathBuf>,
    pub(super) files: BTreeMap<PathBuf, FileFindings>,
    /// Whether it finished its whole project, so that a file which is not listed is clean.
    pub(super) whole: bool,
    pub(super) certainty: Certainty,
    /// Files that an earlier, unfinished check of the same state already judged.
    pub(super) carried: usize,
    pub(super) left: usize,
    pub(super) names: Vec<String>,
    pub(super) gaps: Vec<String>,
    /// The files that its build does not come to. Asking again would not change that.
    pub(super) unread: Vec<PathBuf>,
    /// Why it passed over some files for good.
    pub(super) skipped: Vec<String>,
}

/// How an error stands to the baseline.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Introduced,
    Unattributed,
    Before(Origin),
}

impl Findings {
    /// Nothing yet, and so incomplete.
    pub(super) fn new(id: &str, key: String, covers: Vec<PathBuf>) -> Self {
        let (files, whole, carried, left, names, gaps, unread, skipped) = Default::default();
        let certainty = Certainty::Incomplete;
        Self {
            id: id.to_owned(),
            key,
            covers,
            files,
            whole,
            certainty,
            carried,
            left,
            names,
            gaps,
            unread,
            skipped,
        }
    }

    /// Gives each file the prior that the ledger has. `edits` are those that this judge can see.
    pub(super) fn look_up(&mut self, record: Option<&Record>, edits: &Edits) {
        let deleted =
            || edits.iter().filter(|(_, edit)| edit.new == Text::Absent).map(|(path, _)| path);
        for (path, file) in &mut self.files {
            let known = |path| record.and_then(|record| record.get(path));
            file.prior = if edits.get(path).is_some_and(|edit| edit.old == Text::Absent) {
                // A new file may be a deleted one under another name.
                let sources: Option<Vec<_>> = deleted().map(|path| known(path)).collect();
                sources.map_or(Prior::Unknown, |sources| Prior::Known(pooled(sources)))
            } else if let Some(mut marks) = known(path) {
                let old = edits.get(path).map_or(Some(&file.text), |edit| edit.old.known());
                marks.text = marks.text.or_else(|| old.cloned());
                Prior::Known(marks)
            } else if edits.is_empty() {
                Prior::Unchanged
            } else {
                Prior::Unknown
            };
        }
    }

    /// The errors of a kind that their file is known not to have had.
    pub(super) fn unseen(&mut self) -> Vec<&mut Problem> {
        let mut unseen = Vec::new();
        for file in self.files.values_mut() {
            let (Prior::Known(old) | Prior::Rebuilt(old, _)) = &file.prior else { continue };
            let kinds: HashSet<_> = old.errors.iter().map(|mark| mark.kind).collect();
            let is_new = |error: &&mut Problem| !kinds.contains(&kind_of(error, &error.message));
            unseen.extend(file.errors.iter_mut().filter(is_new));
        }
        unseen
    }

    /// Adds these findings to a verdict, uncapped, and moves the ledger on.
    pub(super) fn settle(
        self,
        ledger: &mut Ledger,
        generation: u64,
        renamed: Option<&Renamed>,
        verdict: &mut Verdict,
    ) {
        let record = ledger.entry(self.key).or_default();
        let mark = |file: &FileFindings| {
            let mut marks = Marks::new(&file.errors, &file.text);
            for (mark, error) in marks.errors.iter_mut().zip(&file.errors) {
                mark.former_kind = renamed.and_then(|renamed| renamed.former_kind(error));
            }
            marks
        };
        let marks: Vec<_> = self.files.values().map(mark).collect();
        let pairs: Vec<_> = (self.files.values().zip(&marks))
            .map(|(file, marks)| match &file.prior {
                Prior::Known(old) | Prior::Rebuilt(old, _) => pair(old, marks),
                _ => vec![None; marks.errors.len()],
            })
            .collect();
        // An error about a missing file that is there with the old texts too shows that the server
        // did not take them, and then no match can be relied on.
        let misled = self.files.values().zip(&pairs).any(|(file, pairs)| {
            file.errors
                .iter()
                .zip(pairs)
                .any(|(error, pair)| pair.is_some() && file.names_moved_file(error))
        });

        let mut inherited = 0;
        for (path, _) in record.files_with(|_| true) {
            if !self.files.contains_key(&path) && (self.whole || !path.exists()) {
                verdict.resolved += record.remove(&path);
            }
        }
        for (((path, file), mut marks), pairs) in self.files.into_iter().zip(marks).zip(pairs) {
            let matched = pairs.iter().flatten().count();
            match &file.prior {
                Prior::Known(old) if old.text.is_none() => inherited += matched,
                Prior::Known(old) | Prior::Rebuilt(old, _)
                    if file.finished && old.text.is_some() =>
                {
                    verdict.resolved += old.errors.len() - matched;
                }
                _ => {}
            }
            for ((error, mark), pair) in file.errors.iter().zip(&mut marks.errors).zip(pairs) {
                if let (Prior::Known(old), Some(at)) = (&file.prior, pair) {
                    mark.former_kind = mark.former_kind.or(old.errors[at].former_kind);
                }
                match file.standing(error, pair, misled) {
                    Standing::Introduced => {
                        mark.origin = Origin::Ours;
                        verdict.introduced.push(error.clone());
                    }
                    Standing::Unattributed | Standing::Before(Origin::Unreported) => {
                        verdict.unattributed.push(error.clone());
                    }
                    Standing::Before(origin) => {
                        mark.origin = origin;
                        verdict.preexisting += 1;
                    }
                }
            }
            if file.finished {
                record.set(&path, Marks { generation, ..marks });
            }
        }
        verdict.resolved = verdict.resolved.saturating_sub(inherited);
        record.whole |= self.whole;

        verdict.certainty = verdict.certainty.min(self.certainty);
        verdict.gaps.extend(self.gaps);
        verdict.skipped.extend(self.skipped);
        let scope = &mut verdict.scope;
        scope.whole_project |= self.whole;
        scope.left += self.left;
        scope.names.extend(self.names);
        if !scope.judges.contains(&self.id) {
            scope.judges.push(self.id);
        }
    }

    /// Records the errors without reporting them, for a baseline from before an edit.
    pub(super) fn record(self, ledger: &mut Ledger, origin: Origin) {
        let record = ledger.entry(self.key).or_default();
        for (path, file) in self.files.into_iter().filter(|(_, file)| file.finished) {
            if record.get(&path).is_none() {
                let mut marks = Marks::new(&file.errors, &file.text);
                marks.errors.iter_mut().for_each(|mark| mark.origin = origin);
                record.set(&path, marks);
            }
        }
        record.whole |= self.whole;
    }
}

impl FileFindings {
    fn standing(&self, error: &Problem, pair: Option<usize>, misled: bool) -> Standing {
        match (&self.prior, pair) {
            (Prior::Unchanged, _) => Standing::Before(Origin::Old),
            (Prior::Unknown, _) => Standing::Unattributed,
            (_, None) => Standing::Introduced,
            (Prior::Rebuilt(..), Some(_)) if self.names_moved_file(error) => Standing::Introduced,
            (Prior::Rebuilt(..), Some(_)) if misled => Standing::Unattributed,
            (Prior::Known(old) | Prior::Rebuilt(old, _), Some(index)) => {
                Standing::Before(old.errors[index].origin)
            }
        }
    }

    /// Whether the error stands at the name of a deleted file, as an import that fails does.
    fn names_moved_file(&self, error: &Problem) -> bool {
        let Prior::Rebuilt(_, stems) = &self.prior else { return false };
        let has = |text: &str, stem: &str| {
            text.split(|c: char| !(c.is_alphanumeric() || "_-".contains(c)))
                .any(|word| word == stem)
        };
        stems.iter().any(|stem| {
            let line = || LineIndex::new(self.text.as_bytes()).line(error.line.saturating_sub(1));
            has(&error.message, stem) && line().is_some_and(|span| has(&self.text[span], stem))
        })
    }
}

/// The errors of several files as one list. It has no text, which marks it as not this file's own.
pub(super) fn pooled(sources: Vec<Marks>) -> Marks {
    Marks {
        errors: sources.into_iter().flat_map(|marks| marks.errors).collect(),
        ..Marks::default()
    }
}
