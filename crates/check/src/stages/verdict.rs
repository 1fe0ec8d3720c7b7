//! Last stage: one report from all judges, with whatever none of them can tell.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use warden_catalog::NoServer;
use warden_scope::Family;
use warden_server_manager::Certainty;
use warden_workspace::{Edits, Text};

use super::attribution::Attribution;
use super::hearing::Findings;
use crate::baseline::{Progress, Work};
use crate::{Cause, Due, Gap, Problem, Reason, Report, Uncovered};

/// What the earlier stages came to.
pub(crate) struct Evidence<'a> {
    pub(crate) edits: &'a Edits,
    pub(crate) work: &'a Work,
    pub(crate) serverless: &'a [(Due, NoServer)],
    pub(crate) left_out: &'a [PathBuf],
    pub(crate) findings: &'a [Findings],
    pub(crate) waiting: &'a FxHashSet<PathBuf>,
}

/// What came of one hearing.
pub(crate) struct Heard {
    pub(crate) findings: Vec<Findings>,
    pub(crate) serverless: Vec<(Due, NoServer)>,
    pub(crate) left_out: Vec<PathBuf>,
    /// The files that some judge was not given this time.
    pub(crate) waiting: FxHashSet<PathBuf>,
}

impl Heard {
    pub(crate) fn evidence<'a>(&'a self, edits: &'a Edits, work: &'a Work) -> Evidence<'a> {
        let Self { findings, serverless, left_out, waiting } = self;
        Evidence { edits, work, serverless, left_out, findings, waiting }
    }
}

impl Evidence<'_> {
    pub(crate) fn report(&self, attribution: &Attribution) -> Report {
        let mut report = Report::new(Certainty::Final);
        report.introduced = self.nearest_first(&attribution.introduced);
        report.unattributed = self.nearest_first(&attribution.unattributed);
        report.reminders = self.nearest_first(&attribution.standing);
        (report.preexisting, report.resolved) = (attribution.preexisting, attribution.resolved);
        for findings in self.findings {
            self.add_opinion(findings, &mut report);
        }
        self.add_serverless(&mut report);
        let outside =
            |path: &PathBuf| Uncovered { path: path.clone(), reason: Reason::OutsideBuild };
        report.uncovered.extend(self.left_out.iter().map(outside));
        let heard = self.work.due.iter().filter(|due| !self.waiting.contains(&due.path));
        let dangling: Vec<_> = heard
            .flat_map(|due| due.dangling.iter().map(|it| (due.path.clone(), it.clone())))
            .collect();
        report.gaps.extend((!dangling.is_empty()).then_some(Gap::Dangling(dangling)));
        self.count(&mut report);

        if self.is_nothing_read(&report) {
            report.certainty = Certainty::Skipped;
        } else if !report.uncovered.is_empty() || !report.gaps.is_empty() {
            report.certainty = Certainty::Incomplete;
        }
        report
    }

    pub(crate) fn progress(&self) -> Progress {
        let (mut progress, mut left) = (Progress::default(), FxHashSet::default());
        for findings in self.findings {
            let own: FxHashSet<_> =
                left_of(findings).filter(|_| self.is_unfinished(findings)).collect();
            for due in findings.due.iter().filter(|due| !own.contains(&due.path)) {
                progress
                    .finished_by
                    .entry(due.path.clone())
                    .or_default()
                    .push(findings.seat.clone());
            }
            left.extend(own);
        }
        let due = self.work.due.iter().map(|due| &due.path);
        progress.done =
            due.filter(|it| !left.contains(it) && !self.waiting.contains(*it)).cloned().collect();
        progress
    }

    fn is_unfinished(&self, findings: &Findings) -> bool {
        findings.opinion.certainty == Certainty::Incomplete && !self.is_made_up_for(findings)
    }

    /// Only a checker of the whole project makes up for a server that is there and fails to start.
    fn is_made_up_for(&self, failed: &Findings) -> bool {
        if !failed.opinion.failed_to_start {
            return false;
        }
        let mut read = FxHashSet::default();
        for other in self.findings.iter().filter(|it| it.opinion.covers_units()) {
            let unread: FxHashSet<_> = other.opinion.unread.iter().collect();
            read.extend(other.due.iter().map(|due| &due.path).filter(|it| !unread.contains(it)));
        }
        failed.due.iter().all(|due| read.contains(&due.path))
    }

    fn add_opinion(&self, findings: &Findings, report: &mut Report) {
        let Findings { opinion, due, stood_in, .. } = findings;
        let judge = opinion.judge.clone();
        if opinion.certainty == Certainty::Skipped || self.is_made_up_for(findings) {
            report.skipped.extend(opinion.gaps.iter().cloned());
            return;
        }
        report.certainty = report.certainty.min(opinion.certainty);
        report.warnings.extend(findings.warnings.iter().cloned());
        for gap in opinion.gaps.iter().cloned() {
            let is_note = matches!(gap, Gap::Hidden { .. });
            if is_note { &mut report.skipped } else { &mut report.gaps }.push(gap);
        }
        let unread: FxHashSet<_> = opinion.unread.iter().collect();
        let unread = due.iter().filter(|due| unread.contains(&due.path));
        let changed = unread.clone().filter(|due| due.cause == Cause::Changed);
        let files: Vec<_> = changed.map(|due| due.path.clone()).collect();
        report
            .skipped
            .extend((!files.is_empty()).then(|| Gap::OutsideBuild { judge: judge.clone(), files }));
        // A new file that nothing includes yet is no part of the project.
        let is_new = |due: &Due| self.edits.get(&due.path).is_some_and(|it| it.old == Text::Absent);
        let missed = unread.filter(|due| due.cause <= Cause::Reached && !is_new(due));
        report.uncovered.extend(
            missed.map(|due| Uncovered { path: due.path.clone(), reason: Reason::OutsideBuild }),
        );
        if *stood_in {
            let own = self.serverless.iter().find(|(other, _)| due.contains(other));
            let reason = own.map(|(_, reason)| reason.clone());
            report.skipped.push(Gap::CheckerOnly {
                judge: judge.clone(),
                whole: opinion.whole,
                reason,
            });
        }
        let extent = &mut report.extent;
        extent.whole_units.extend(opinion.units.iter().filter(|_| opinion.covers_units()).cloned());
        extent.left += if self.is_unfinished(findings) {
            left_of(findings).filter(|it| it.exists()).count()
        } else {
            0
        };
        if !extent.judges.contains(&judge) {
            extent.judges.push(judge);
        }
    }

    /// A changed file of prose or data that has no judge is only mentioned, and so is a remote
    /// dependent. Other code is uncovered.
    fn add_serverless(&self, report: &mut Report) {
        let checkers = self.findings.iter().filter(|it| it.opinion.certainty != Certainty::Skipped);
        let checked: FxHashSet<_> =
            checkers.filter(|it| it.stood_in).flat_map(|it| &it.due).map(|due| &due.path).collect();
        let mut mentioned = Vec::new();
        let is_unchecked = |due: &Due| {
            !checked.contains(&due.path)
                && !self.waiting.contains(&due.path)
                && due.finished_by.is_empty()
        };
        for (due, reason) in self.serverless.iter().filter(|(due, _)| is_unchecked(due)) {
            let is_code = Family::of_name(&due.path).is_some() && due.path.exists();
            let is_uncovered = match due.cause {
                Cause::Reached | Cause::Sample => !due.remote,
                Cause::Changed | Cause::Survey => is_code,
                Cause::Outstanding | Cause::Standing => false,
            };
            let uncovered =
                || Uncovered { path: due.path.clone(), reason: Reason::NoServer(reason.clone()) };
            report.uncovered.extend(is_uncovered.then(uncovered));
            let is_mentioned = due.cause == Cause::Changed || due.remote;
            mentioned.extend(is_mentioned.then(|| (due.path.clone(), reason.clone())));
        }
        report.skipped.extend((!mentioned.is_empty()).then_some(Gap::NoServer(mentioned)));
    }

    /// Whether nothing could check the changed files, and nothing else is in doubt.
    fn is_nothing_read(&self, report: &Report) -> bool {
        if report.extent.judges.is_empty() {
            return !report.skipped.is_empty();
        }
        let unread: FxHashSet<_> = self.findings.iter().flat_map(|it| &it.opinion.unread).collect();
        let is_unread = |due: &Due| unread.contains(&due.path);
        let mut changed = self.work.due.iter().filter(|due| due.cause == Cause::Changed).peekable();
        changed.peek().is_some()
            && changed.all(is_unread)
            && report.certainty > Certainty::Incomplete
            && report.introduced.is_empty()
            && report.unattributed.is_empty()
    }

    fn count(&self, report: &mut Report) {
        let heard = || self.findings.iter().filter(|it| it.opinion.certainty != Certainty::Skipped);
        let files = heard().flat_map(|findings| &findings.opinion.files);
        let mut judged: FxHashSet<_> =
            files.filter(|(_, it)| it.finished).map(|(path, _)| path).collect();
        let causes = heard().flat_map(|findings| self.work.causes_of(&findings.due));
        let changed: FxHashSet<_> = causes.filter(|path| self.edits.contains_key(*path)).collect();
        // A deleted file, a setting or an ignored file is judged through its dependents.
        let is_left = |path: &PathBuf| {
            heard().any(|it| self.is_unfinished(it) && left_of(it).any(|left| left == path))
        };
        judged
            .extend(changed.iter().copied().filter(|path| self.work.judged == 0 && !is_left(path)));
        let extent = &mut report.extent;
        (extent.changed, extent.files) = (changed.len(), judged.len() + self.work.judged);
        extent.names.clone_from(&self.work.names);
    }

    fn nearest_first(&self, errors: &[(PathBuf, Problem)]) -> Vec<Problem> {
        let due =
            self.work.due.iter().enumerate().take(if errors.is_empty() { 0 } else { usize::MAX });
        let places: FxHashMap<&Path, usize> = due.map(|(at, due)| (&*due.path, at)).collect();
        let mut errors: Vec<_> = errors.iter().collect();
        errors.sort_by_cached_key(|(path, _)| places.get(&**path).copied().unwrap_or(usize::MAX));
        errors.into_iter().map(|(_, error)| error.clone()).collect()
    }
}

/// The files that an unfinished judge did not finish with.
fn left_of(findings: &Findings) -> impl Iterator<Item = &PathBuf> {
    let is_finished =
        |path: &PathBuf| findings.opinion.files.get(path).is_some_and(|it| it.finished);
    findings.due.iter().map(|due| &due.path).filter(move |path| !is_finished(path))
}
