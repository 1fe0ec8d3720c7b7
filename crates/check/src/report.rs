//! The outcome of a check.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use warden_lsp_proto::Certainty;

use crate::{Doubt, Gap, Problem, Tested, Uncovered};

/// How much a verdict rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// The first word: a server read the changed files, and those that are predicted to break.
    Near,
    /// The last word: the project's own build read every unit that the changes can reach.
    Whole,
}

/// What the changes broke. No list is capped, and paths are absolute.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The session's errors that the model has not been told of, the nearest first.
    pub introduced: Vec<Problem>,
    /// Errors that may be new or old, the nearest first.
    pub unattributed: Vec<Problem>,
    /// Warnings that were not there before, where those were asked for.
    pub warnings: Vec<Problem>,
    /// How many errors in the judged files were there before.
    pub preexisting: usize,
    /// How many known errors are gone.
    pub resolved: usize,
    /// By file, how many errors from earlier edits still stand.
    pub standing: BTreeMap<PathBuf, usize>,
    /// How much it rests on.
    pub basis: Basis,
    /// How sure this is.
    pub certainty: Certainty,
    /// What was covered.
    pub extent: Extent,
    /// The files that may be broken, and that no judge read.
    pub uncovered: Vec<Uncovered>,
    /// What else keeps it from being sure.
    pub gaps: Vec<Gap>,
    /// What was passed over for good, without bearing on the rest.
    pub skipped: Vec<Gap>,
    /// What else may explain the session's errors.
    pub doubts: Vec<Doubt>,
    /// Whether an earlier report of this turn has said that judges are [late](Gap::Late), and none was in time since.
    pub is_still_late: bool,
    /// What the tests found, where they were part of the end of a turn.
    pub tests: Option<Arc<Tested>>,
    /// The id of the tree that it is about, and whether asking again could tell more.
    pub(crate) tree: u64,
    pub(crate) is_unfinished: bool,
}

/// What a check covered.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Extent {
    /// How many changed files it was about.
    pub changed: usize,
    /// How many files were judged, changed or not.
    pub files: usize,
    /// The roots of the units that were judged whole.
    pub whole_units: Vec<PathBuf>,
    /// Whether those are all that the checkout builds.
    pub whole_project: bool,
    /// The changed declarations, whose users were followed.
    pub names: Vec<String>,
    /// How many files that should be judged were not reached.
    pub left: usize,
    /// How many files of the reached units nobody read, since their text shows no way to the changes.
    pub unrelated: usize,
    /// Whether JavaScript was judged whose project does not check its types.
    pub has_loose_types: bool,
    /// How many changed files came from git or from another session, and were taken as they are.
    pub foreign: usize,
    /// How many other files have changed, and wait for a check that names them or no file.
    pub other_changes: usize,
    /// The servers and checkers that judged.
    pub judges: Vec<String>,
    /// Whether this is the first check, and nothing has changed since the baseline was taken.
    pub baseline_set: bool,
}

impl Report {
    /// A report of nothing.
    pub fn new(basis: Basis, certainty: Certainty) -> Self {
        let (introduced, unattributed, preexisting, resolved, standing) = Default::default();
        let (warnings, extent, uncovered, gaps, skipped, doubts) = Default::default();
        Self {
            introduced,
            unattributed,
            warnings,
            preexisting,
            resolved,
            standing,
            basis,
            certainty,
            extent,
            uncovered,
            gaps,
            skipped,
            doubts,
            is_still_late: false,
            tests: None,
            tree: 0,
            is_unfinished: false,
        }
    }

    /// The report of a check that failed with this message.
    pub fn failed(message: String) -> Self {
        let mut report = Self::new(Basis::Near, Certainty::Incomplete);
        report.add_gap(Gap::ServerFailed(message));
        report
    }

    /// Adds the report on another checkout.
    #[must_use]
    pub fn merged(mut self, mut other: Self) -> Self {
        let is_idle =
            |it: &Self| it.extent.judges.is_empty() && it.certainty != Certainty::Incomplete;
        let certainty = match (is_idle(&self), is_idle(&other)) {
            (true, false) => other.certainty,
            (false, true) => self.certainty,
            _ => self.certainty.min(other.certainty),
        };
        let is_news = |it: &Self| it.is_late() && !it.is_still_late;
        self.is_still_late = !is_news(&self) && !is_news(&other);
        let (ours, mut theirs) = (&mut self.extent, other.extent);
        ours.whole_project &= theirs.judges.is_empty();
        ours.baseline_set &= theirs.baseline_set;
        ours.changed += theirs.changed;
        ours.files += theirs.files;
        ours.left += theirs.left;
        ours.unrelated += theirs.unrelated;
        ours.has_loose_types |= theirs.has_loose_types;
        ours.foreign += theirs.foreign;
        ours.other_changes += theirs.other_changes;
        ours.names.append(&mut theirs.names);
        ours.whole_units.append(&mut theirs.whole_units);
        ours.judges.retain(|judge| !theirs.judges.contains(judge));
        ours.judges.append(&mut theirs.judges);
        self.standing.append(&mut other.standing);
        self.introduced.extend(other.introduced);
        self.unattributed.extend(other.unattributed);
        self.warnings.extend(other.warnings);
        self.preexisting += other.preexisting;
        self.resolved += other.resolved;
        self.uncovered.extend(other.uncovered);
        self.gaps.extend(other.gaps);
        self.skipped.extend(other.skipped);
        self.doubts.extend(other.doubts);
        Self { certainty, basis: self.basis.min(other.basis), ..self }
    }

    /// Whether a part of the verdict is yet to follow.
    pub fn is_late(&self) -> bool {
        self.gaps.iter().any(|gap| matches!(gap, Gap::Late { .. }))
    }

    /// Adds something that went wrong, which makes it incomplete.
    pub(crate) fn add_gap(&mut self, gap: Gap) {
        self.certainty = Certainty::Incomplete;
        self.is_unfinished |= !gap.is_lasting();
        self.gaps.push(gap);
    }
}
