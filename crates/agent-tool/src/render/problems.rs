//! Diagnostics, under a line that says how sure they are.

use warden_lsp_proto::Certainty;

use super::count;
use crate::phrase::rest_of_list;
use crate::{Diagnostics, Problem};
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

pub(super) fn list(lines: &mut Vec<String>, problems: &[Problem], total: usize) {
    lines.extend(problems.iter().map(line));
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
