//! Diagnostics, under a line that says how sure they are.

use warden_lsp_proto::Certainty;

use super::count;
use crate::phrase::{excerpt, rest_of_list};
use crate::{Diagnostics, Problem, one_line};
use warden_refactor::printable::{quoted, report};

pub(super) const SETTLED: &str = " (the server gives no sign of having finished, but went quiet)";

pub(super) fn text(found: &Diagnostics) -> String {
    let Diagnostics { diagnostics, total, errors, subject, .. } = found;
    let others = match total - errors {
        0 => String::new(),
        others => format!(" and {}", count(others, "lesser problem")),
    };
    let tally = format!("{}{others} in {subject}", count(*errors, "error"));
    let doubt = if found.certainty == Certainty::Settled { SETTLED } else { "" };
    let mut lines = vec![match (found.certainty, total) {
        (Certainty::Skipped, _) => format!("Skipped: {subject} was not checked."),
        (Certainty::Incomplete, 0) => {
            format!("Incomplete: it is not known whether {subject} has errors.")
        }
        (Certainty::Incomplete, _) => format!("Incomplete: so far {tally}, and there may be more."),
        (_, 0) => format!("No errors or warnings in {subject}{doubt}."),
        _ => format!("{tally}{doubt}:"),
    }];
    lines.extend(found.gaps.iter().flat_map(|gap| quoted(gap)));
    lines.extend(diagnostics.iter().map(line));
    lines.extend(rest_of_list(found.offset, diagnostics.len(), *total));
    report(lines)
}

/// Under the last problem of each line stands that line's text, as long as `room` bytes last.
pub(super) fn list(lines: &mut Vec<String>, problems: &[Problem], total: usize, room: &mut usize) {
    for run in problems.chunk_by(|a, b| (&a.path, a.line) == (&b.path, b.line)) {
        lines.extend(run.iter().map(line));
        let text = run[0].line_text.as_deref().filter(|it| *room > 0 && !it.trim().is_empty());
        if let Some(text) = text {
            let column = run[0].column.saturating_sub(1) as usize;
            let quote = format!("  | {}", one_line(&excerpt(text, column)));
            let left = room.checked_sub(quote.len() + 1);
            lines.extend(left.map(|_| quote));
            *room = left.unwrap_or(*room);
        }
    }
    if total > problems.len() {
        lines.push(format!("… and {} more.", total - problems.len()));
    }
}

fn line(problem: &Problem) -> String {
    let Problem { path, line, column, severity, message, .. } = problem;
    let code = problem.code.as_ref().map(|code| format!("[{code}]")).unwrap_or_default();
    let fix = problem
        .fix
        .as_ref()
        .map(|fix| format!(" (fix with code_actions: {fix})"))
        .unwrap_or_default();
    format!("{path}:{line}:{column} {severity}{code}: {message}{fix}")
}
