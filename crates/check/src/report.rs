//! The outcome of a check.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rustc_hash::FxHashMap;
use warden_server_manager::Certainty;

use crate::{Gap, Problem, Uncovered};

/// What the changes broke. No list is capped.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// Errors that were not there before, the nearest first.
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
    /// Those of them that a judge found again, unless the session has just been reminded.
    pub reminders: Vec<Problem>,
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
    /// How many files are left to a sweep. They are not in the report's certainty.
    pub sweeping: usize,
    /// Whether this is the first report to leave files to that sweep.
    pub sweep_is_new: bool,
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
    pub fn new(certainty: Certainty) -> Self {
        let (introduced, unattributed, preexisting, resolved, standing) = Default::default();
        let (warnings, reminders, extent, uncovered, gaps, skipped) = Default::default();
        Self {
            introduced,
            unattributed,
            warnings,
            preexisting,
            resolved,
            standing,
            reminders,
            certainty,
            extent,
            uncovered,
            gaps,
            skipped,
        }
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
        let (ours, theirs) = (&mut self.extent, &mut other.extent);
        ours.whole_project &= theirs.judges.is_empty();
        ours.baseline_set &= theirs.baseline_set;
        ours.sweep_is_new |= theirs.sweep_is_new;
        ours.changed += theirs.changed;
        ours.left += theirs.left;
        ours.sweeping += theirs.sweeping;
        ours.foreign += theirs.foreign;
        ours.other_changes += theirs.other_changes;
        ours.names.append(&mut theirs.names);
        self.standing.append(&mut other.standing);
        self.reminders.append(&mut other.reminders);
        self.add_later(other);
        Self { certainty, ..self }
    }

    /// Adds what was found in further files.
    pub(crate) fn add_later(&mut self, other: Self) {
        self.certainty = match self.certainty {
            Certainty::Skipped => other.certainty,
            certainty => certainty.min(other.certainty),
        };
        self.introduced.extend(other.introduced);
        self.unattributed.extend(other.unattributed);
        self.warnings.extend(other.warnings);
        self.preexisting += other.preexisting;
        self.resolved += other.resolved;
        self.uncovered.extend(other.uncovered);
        self.gaps.extend(other.gaps);
        self.skipped.extend(other.skipped);
        let (ours, theirs) = (&mut self.extent, other.extent);
        ours.files += theirs.files;
        ours.whole_units.retain(|unit| !theirs.whole_units.contains(unit));
        ours.whole_units.extend(theirs.whole_units);
        ours.judges.retain(|judge| !theirs.judges.contains(judge));
        ours.judges.extend(theirs.judges);
    }

    /// Takes the errors that this very check found out of those that stand from earlier ones.
    pub(crate) fn count_as_new(&mut self, introduced: &[(PathBuf, Problem)]) {
        let mut new = FxHashMap::<_, usize>::default();
        introduced.iter().for_each(|(path, _)| *new.entry(path).or_default() += 1);
        self.standing.retain(|path, count| {
            *count = count.saturating_sub(new.get(path).copied().unwrap_or(0));
            *count > 0
        });
    }

    pub(crate) fn add_gap(&mut self, gap: Gap) {
        self.certainty = Certainty::Incomplete;
        self.gaps.push(gap);
    }
}
