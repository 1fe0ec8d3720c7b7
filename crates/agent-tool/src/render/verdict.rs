//! A verdict: one line when it is clean.

use warden_lsp_proto::Certainty;

use super::problems::{self, SETTLED};
use super::{count, shorten, some_of};
use crate::{LocalReport, Scope, Verdict, one_line};
use warden_refactor::printable::{quoted, report};

const FROM_HERE: &str =
    "Checks report what changes break from here on; `diagnostics` lists the errors already there.";

/// The report after an edit stays under this size, since the model did not ask for it.
const BRIEF_BYTES: usize = 1_800;
/// The errors' lines fill a text up to these sizes: such a report, which notes may follow, and an answer.
const BRIEF_WITH_LINES: usize = 1_600;
const ANSWER_WITH_LINES: usize = 8_000;

/// [`text`], cut down where that is long: to each file's first error, and then to the first files'.
pub(crate) fn brief(verdict: &Verdict) -> String {
    cut_down(verdict, worded)
}

/// What sends a model back at the end of its turn.
pub(crate) fn reminder(verdict: &Verdict) -> String {
    cut_down(verdict, |verdict, room| {
        let mut lines = vec![
            "Errors from this session's changes still stand. Fix them, or tell the user why they stay."
                .to_owned(),
        ];
        list_errors(&mut lines, verdict, room);
        report(lines)
    })
}

/// One line for the user, on a turn that is not known to be clean.
pub(crate) fn unconfirmed(verdict: &Verdict) -> Option<String> {
    let files: Vec<_> = verdict.uncovered.iter().map(|it| it.path.clone()).collect();
    let cause = match (verdict.standing, verdict.unattributed_total, verdict.uncovered.first()) {
        (1.., ..) => still_there(verdict.standing, &verdict.standing_files),
        (_, unsure @ 1.., _) => format!("{} may be new or old.", count(unsure, "error")),
        _ if verdict.gaps.len() > usize::from(!files.is_empty()) || files.is_empty() => {
            verdict.gaps.first()?.clone()
        }
        (.., first) => format!("Nothing read {}. {}", some_of(&files, 3), first?.reason),
    };
    let cause = cause.trim_end_matches(" Ask again, with a longer `timeout`.").replace('\n', " ");
    let cause = one_line(&cause);
    Some(format!("lsp-warden could not confirm this turn's changes: {}", shorten(&cause, 300)))
}

pub(crate) fn mended_in_batch(mended: usize, last: &Verdict) -> String {
    let left = match last.standing {
        0 => "None of them is left.".to_owned(),
        standing => still_there(standing, &last.standing_files),
    };
    format!("Later calls of this batch mended {} reported above. {left}", count(mended, "error"))
}

fn still_there(errors: usize, files: &[String]) -> String {
    format!("Still there from earlier edits: {} in {}.", count(errors, "error"), some_of(files, 5))
}

fn list_errors(lines: &mut Vec<String>, verdict: &Verdict, mut room: usize) {
    let total = verdict.introduced_total + verdict.warnings_total;
    problems::list(lines, &verdict.introduced, total, &mut room);
    lines.extend(verdict.hints.iter().cloned());
    if verdict.unattributed_total > 0 {
        lines.push(format!(
            "{} that may be new or old (no baseline from before the change):",
            count(verdict.unattributed_total, "error")
        ));
        problems::list(lines, &verdict.unattributed, verdict.unattributed_total, &mut room);
    }
}

/// `text` takes the bytes that the errors' lines may add. They get none where errors are left out.
fn cut_down(verdict: &Verdict, text: impl Fn(&Verdict, usize) -> String) -> String {
    let bare = text(verdict, 0).len();
    if bare <= BRIEF_BYTES {
        return text(verdict, BRIEF_WITH_LINES.saturating_sub(bare));
    }
    let mut short = verdict.clone();
    short.gaps.iter_mut().chain(&mut short.skipped).for_each(|line| *line = shorten(line, 300));
    short.unattributed.truncate(2);
    short.introduced.dedup_by(|a, b| a.path == b.path);
    for problem in short.introduced.iter_mut().chain(&mut short.unattributed) {
        problem.message = shorten(problem.message.split(" | ").next().unwrap_or_default(), 140);
    }
    let places: Vec<_> =
        short.introduced.iter().map(|it| format!("{}:{}", it.path, it.line)).collect();
    let mut named = places.len();
    loop {
        let others = &places[short.introduced.len()..];
        let others = (!others.is_empty()).then(|| format!(" Also in {}.", some_of(others, named)));
        let text = format!(
            "{}\n`diagnostics` on a file lists all of its errors.{}",
            text(&short, 0),
            others.unwrap_or_default()
        );
        match (text.len() > BRIEF_BYTES, short.introduced.len()) {
            (true, 4..) => short.introduced.truncate(short.introduced.len().min(12) - 1),
            (true, _) if named > 1 => named -= 1,
            _ => return text,
        }
    }
}

pub(crate) fn text(verdict: &Verdict) -> String {
    worded(verdict, ANSWER_WITH_LINES.saturating_sub(worded(verdict, 0).len()))
}

/// The text, in which the errors' lines take at most `room` bytes.
fn worded(verdict: &Verdict, room: usize) -> String {
    let Verdict { introduced_total, warnings_total, unattributed_total: unsure, scope, .. } =
        verdict;
    let new = &(introduced_total + warnings_total);
    let found = match (*introduced_total, *warnings_total) {
        (errors, 0) => count(errors, "new error"),
        (0, warnings) => format!("No new errors, and {}", count(warnings, "new warning")),
        (errors, warnings) => {
            format!("{} and {}", count(errors, "new error"), count(warnings, "new warning"))
        }
    };
    let covered = covered(verdict);
    let doubt = if verdict.certainty == Certainty::Settled { SETTLED } else { "" };
    let mut lines = vec![match verdict.certainty {
        Certainty::Skipped if !scope.judges.is_empty() => {
            "Skipped: this is outside the build.".to_owned()
        }
        Certainty::Skipped => "Skipped: nothing installed can check this.".to_owned(),
        Certainty::Incomplete if *new == 0 && scope.left == 0 && verdict.uncovered_total > 0 => {
            format!("Incomplete: no new errors in the files that were covered ({covered}).")
        }
        Certainty::Incomplete if *new == 0 => {
            format!("Incomplete: it is not known what broke ({covered}).")
        }
        Certainty::Incomplete => {
            format!("Incomplete: {found} so far, and there may be more ({covered}).")
        }
        _ if *new > 0 => format!("{found} ({covered}){doubt}:"),
        _ if *unsure > 0 => format!("No error is known to be new ({covered}){doubt}."),
        _ if scope.baseline_set && scope.judges.is_empty() => format!("Baseline set. {FROM_HERE}"),
        _ if scope.baseline_set => format!("Baseline set ({covered}). {FROM_HERE}"),
        _ if scope.changed == 0 && scope.judges.is_empty() && scope.foreign > 0 => {
            format!("No change of this session's since the last check ({covered}).")
        }
        _ if scope.changed + verdict.resolved == 0 && scope.judges.is_empty() => {
            "No source file changed since the last check.".to_owned()
        }
        _ => format!("No new errors ({covered}){doubt}."),
    }];
    lines.extend(verdict.gaps.iter().flat_map(|gap| quoted(gap)));
    list_errors(&mut lines, verdict, room);
    if verdict.standing > 0 {
        lines.push(still_there(verdict.standing, &verdict.standing_files));
    }
    lines.extend(verdict.skipped.iter().flat_map(|gap| quoted(gap)));
    report(lines)
}

fn covered(verdict: &Verdict) -> String {
    let Scope { changed, files, left, unrelated, other_changes, .. } = verdict.scope;
    let name =
        |root: &String| if root == "." { "the unit at the top".into() } else { format!("{root}/") };
    let whole_units: Vec<_> = verdict.scope.whole_units.iter().map(name).collect();
    let mut parts = vec![match (changed, files.saturating_sub(changed)) {
        _ if verdict.scope.whole_project => "checked the whole project".to_owned(),
        _ if !whole_units.is_empty() => format!("checked all of {}", some_of(&whole_units, 3)),
        (0, 0) if verdict.resolved > 0 => "the changes are undone".to_owned(),
        (0, 0) => "no file checked".to_owned(),
        (0, _) => format!("checked {}, unchanged", count(files, "file")),
        _ if files < changed && left > 0 => {
            format!("checked {files} of {}", count(changed, "changed file"))
        }
        (_, 0) => format!("checked {}", count(changed, "changed file")),
        (_, others) => {
            format!("checked {} and {}", count(changed, "changed file"), count(others, "dependent"))
        }
    }];
    let old = verdict.preexisting.saturating_sub(verdict.standing);
    let foreign = verdict.scope.foreign;
    let counts = [
        (unrelated, format!("{} not read", count(unrelated, "unrelated file"))),
        (
            usize::from(verdict.scope.has_loose_types),
            "types in plain JavaScript not checked".into(),
        ),
        (left, format!("{} left for a later check", count(left, "file"))),
        (
            foreign,
            format!("{} from git or another session not checked", count(foreign, "changed file")),
        ),
        (verdict.resolved, format!("{} resolved", count(verdict.resolved, "error"))),
        (old, format!("{} not shown", count(old, "older error"))),
        (other_changes, format!("{} not checked", count(other_changes, "other changed file"))),
    ];
    parts.extend(counts.into_iter().filter(|(number, _)| *number > 0).map(|(_, part)| part));
    parts.join("; ")
}

pub(super) fn local(report: &LocalReport) -> String {
    match &report.delta {
        Some(delta) if delta.introduced_total + delta.resolved + delta.scope.changed > 0 => {
            text(delta)
        }
        _ => problems::text(&report.found),
    }
}
