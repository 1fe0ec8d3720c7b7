//! How sure a verdict is: the files that were due, less those that a judge has read.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};
use warden_lsp_proto::Certainty;

use crate::{Basis, Cause, Due, Gap, Opinion, Reason, Report, Role, Uncovered};

/// What is known of a file that no judge read.
#[derive(Clone, Debug)]
pub(crate) enum Unread {
    /// Its text shows that it cannot reach what changed.
    Unrelated,
    /// It is a setting or data, which is judged through the sources that read it.
    Input,
    /// It is prose or data, which breaks no build.
    NotCode(Reason),
    /// The changes may have broken it.
    Exposed(Reason),
    /// A judge has it, and did not finish with it.
    Left,
}

/// The files that a judge whose word is enough has read, in all the lines that matter.
pub(crate) fn read_files<'a>(opinions: &[(Role, &'a Opinion)]) -> FxHashSet<&'a PathBuf> {
    let full =
        || opinions.iter().filter(|(role, _)| *role == Role::Full).map(|(_, opinion)| *opinion);
    let mut read: FxHashSet<_> = full().flat_map(|opinion| &opinion.read).collect();
    full().flat_map(|opinion| &opinion.inactive).for_each(|path| _ = read.remove(path));
    read
}

/// A report with no errors in it yet. `due` has the files that exist, and `unread` those of them
/// that were not read. This is the one place that derives a certainty.
pub(crate) fn coverage(
    basis: Basis,
    due: &[Due],
    opinions: &[(Role, &Opinion)],
    unread: &FxHashMap<PathBuf, Unread>,
) -> Report {
    let mut report = Report::new(basis, Certainty::Final);
    let (mut unserved, mut outside) = (Vec::new(), Vec::new());
    for Due { path, cause, .. } in due {
        let reason = match unread.get(path) {
            None => {
                report.extent.files += 1;
                continue;
            }
            Some(Unread::Input) => continue,
            Some(Unread::Unrelated) => {
                report.extent.unrelated += 1;
                continue;
            }
            Some(Unread::Left) => {
                report.extent.left += 1;
                continue;
            }
            Some(Unread::NotCode(reason)) => reason,
            Some(Unread::Exposed(reason)) => {
                report.uncovered.push(Uncovered { path: path.clone(), reason: reason.clone() });
                reason
            }
        };
        match reason {
            Reason::NoServer(why) if *cause == Cause::Changed => {
                unserved.push((path.clone(), why.clone()))
            }
            Reason::OutsideBuild if *cause == Cause::Changed => outside.push(path.clone()),
            _ => {}
        }
    }
    let (mut untrusted, all): (Vec<_>, FxHashSet<_>) =
        (Vec::new(), due.iter().map(|due| &due.path).collect());
    for (role, opinion) in opinions {
        // Nothing is lost by a server that cannot start, where another judge has read its files.
        let is_made_up_for =
            opinion.failed_to_start && (*role != Role::Full || report.extent.left == 0);
        if is_made_up_for { &mut report.skipped } else { &mut report.gaps }
            .extend(opinion.gaps.iter().cloned());
        report.skipped.extend(opinion.notes.iter().cloned());
        untrusted.extend(opinion.untrusted.iter().filter(|it| all.contains(it)).cloned());
        let has_spoken =
            !(opinion.read.is_empty() && opinion.unread.is_empty() && opinion.problems.is_empty());
        report.extent.has_loose_types |= has_spoken && *role == Role::LooseTypes;
        if (has_spoken || opinion.is_whole) && !report.extent.judges.contains(&opinion.judge) {
            report.extent.judges.push(opinion.judge.clone());
        }
    }
    let judge = opinions.iter().rfind(|(_, it)| {
        outside.iter().any(|path| it.unread.contains(path) || it.inactive.contains(path))
    });
    report
        .skipped
        .extend(judge.map(|(_, it)| Gap::OutsideBuild { judge: it.judge.clone(), files: outside }));
    report.skipped.extend((!unserved.is_empty()).then_some(Gap::NoServer(unserved)));
    report.gaps.extend((!untrusted.is_empty()).then_some(Gap::Untrusted(untrusted)));

    report.is_unfinished = !report.gaps.iter().all(Gap::is_lasting);
    let has_failed = !report.gaps.is_empty() || report.extent.left > 0;
    let is_nothing_read = opinions.iter().all(|(_, it)| {
        it.read.iter().all(|path| unread.contains_key(path)) && it.problems.is_empty()
    });
    let is_extra_read =
        opinions.iter().any(|(role, it)| *role != Role::Full && !it.read.is_empty());
    report.certainty = match () {
        () if !has_failed && is_nothing_read && !is_extra_read && !report.skipped.is_empty() => {
            Certainty::Skipped
        }
        () if has_failed || !report.uncovered.is_empty() => Certainty::Incomplete,
        () if opinions.iter().any(|(_, opinion)| opinion.is_settled) => Certainty::Settled,
        () => Certainty::Final,
    };
    report
}
