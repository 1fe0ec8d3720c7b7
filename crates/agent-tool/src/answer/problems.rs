//! Diagnostics, whether from a server or from a local checker.

use std::collections::HashMap;

use serde::Serialize;
use warden_check::Problem;
use warden_lsp_proto::{Diagnostic, Encoding, LineIndex, Severity};
use warden_server_manager::Certainty;

use crate::phrase::shorten;

const MAX_MESSAGE_CHARS: usize = 400;

/// A problem whose message is cut down to one short line.
pub(crate) fn problem(
    path: &str,
    line: u32,
    column: u32,
    severity: Severity,
    message: &str,
) -> Problem {
    let lines: Vec<_> =
        message.lines().map(str::trim).filter(|line| !line.is_empty()).take(8).collect();
    Problem::new(path, line, column, severity, shorten(&lines.join(" | "), MAX_MESSAGE_CHARS))
}

/// Keeps the most serious problems within both caps, of equals the earlier, and sorts them by place.
pub(crate) fn cap(problems: &mut Vec<Problem>, per_file: usize, in_all: usize) {
    page(problems, per_file, in_all, 0);
}

/// What [`cap`] keeps, or with an offset those that come after so many.
fn page(problems: &mut Vec<Problem>, per_file: usize, in_all: usize, offset: usize) {
    // Each file's first problem comes before any file's second, so every file gets named.
    let mut counts: HashMap<String, usize> = HashMap::new();
    problems.sort_by_key(|problem| problem.severity);
    let mut ranked: Vec<_> = (problems.drain(..))
        .map(|problem| {
            let count = counts.entry(problem.path.clone()).or_default();
            *count += 1;
            (*count, problem)
        })
        .filter(|(rank, _)| *rank <= per_file || offset > 0)
        .collect();
    ranked.sort_by_key(|(rank, problem)| (*rank > per_file, problem.severity, *rank));
    let room = if offset > 0 { per_file.min(in_all) } else { in_all };
    problems.extend(ranked.into_iter().skip(offset).take(room).map(|(_, problem)| problem));
    problems.sort();
}

/// A server's diagnostics for `text`, in their order.
pub(crate) fn problems_of<'a>(
    path: &str,
    text: &str,
    diagnostics: impl Iterator<Item = &'a Diagnostic>,
    encoding: Encoding,
) -> Vec<Problem> {
    let mut lines = None;
    let convert = |diagnostic: &Diagnostic| {
        let lines = lines.get_or_insert_with(|| LineIndex::new(text.as_bytes()));
        let start = diagnostic.range.start;
        let as_is = text.is_empty() || (encoding != Encoding::Utf32 && start.character > 10_000);
        // Counting along a minified file's one line for each of its problems would take minutes.
        let at = if as_is { start } else { lines.convert(start, encoding, Encoding::Utf32) };
        let (line, column) = (at.line.saturating_add(1), at.character.saturating_add(1));
        let short = |text: &Option<String>| text.as_deref().map(|text| shorten(text, 60));
        let mut found = problem(path, line, column, diagnostic.severity, &diagnostic.message);
        (found.code, found.source) = (short(&diagnostic.code), short(&diagnostic.source));
        found
    };
    diagnostics.map(convert).collect()
}

/// The problems in a file or folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostics {
    /// The most serious of them, sorted by place.
    pub diagnostics: Vec<Problem>,
    /// How many there are.
    pub total: usize,
    /// How many of those are errors.
    pub errors: usize,
    /// How many files were judged.
    pub files: usize,
    /// How sure this is.
    pub certainty: Certainty,
    /// What is unknown or was skipped, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<String>,
    /// What was looked at.
    #[serde(skip)]
    pub(crate) subject: String,
    #[serde(skip)]
    pub(crate) offset: usize,
}

impl Diagnostics {
    pub(crate) fn new(
        subject: String,
        mut problems: Vec<Problem>,
        in_all: usize,
        offset: usize,
    ) -> Self {
        let total = problems.len();
        let errors = problems.iter().filter(|problem| problem.severity == Severity::Error).count();
        problems.sort();
        page(&mut problems, 100, in_all, offset);
        let (certainty, gaps) = (Certainty::Incomplete, Vec::new());
        Self { diagnostics: problems, total, errors, files: 0, certainty, gaps, subject, offset }
    }
}
