//! Diagnostics, whether from a server or from a local checker.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use warden_lsp_proto::{Diagnostic, Encoding, LineIndex, Severity};
use warden_server_manager::Certainty;

use crate::render::shorten;

const MAX_MESSAGE_CHARS: usize = 400;

/// One diagnostic.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Problem {
    /// The file.
    pub path: String,
    /// Its line.
    pub line: u32,
    /// Its column.
    pub column: u32,
    /// How serious it is.
    pub severity: Severity,
    /// What is wrong, on one line of at most 400 characters.
    pub message: String,
    /// The tool's code for this kind of problem.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// The tool that found it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The title of the server's quick fix, for `code_actions`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

impl Problem {
    pub(crate) fn new(
        path: &str,
        line: u32,
        column: u32,
        severity: Severity,
        message: &str,
    ) -> Self {
        let lines: Vec<_> =
            message.lines().map(str::trim).filter(|line| !line.is_empty()).take(8).collect();
        let message = shorten(&lines.join(" | "), MAX_MESSAGE_CHARS);
        Self {
            path: path.to_owned(),
            line,
            column,
            severity,
            message,
            code: None,
            source: None,
            fix: None,
        }
    }

    /// Sorts by place, and keeps the most serious within both caps.
    pub(crate) fn cap(problems: &mut Vec<Self>, per_file: usize, in_all: usize) {
        problems.sort();
        // Each file's first problem comes before any file's second, so every file gets named.
        let mut counts: HashMap<String, usize> = HashMap::new();
        problems.sort_by_key(|problem| problem.severity);
        let mut ranked: Vec<_> = (problems.drain(..))
            .map(|problem| {
                let count = counts.entry(problem.path.clone()).or_default();
                *count += 1;
                (*count, problem)
            })
            .filter(|(rank, _)| *rank <= per_file)
            .collect();
        ranked.sort_by_key(|(rank, problem)| (problem.severity, *rank));
        problems.extend(ranked.into_iter().take(in_all).map(|(_, problem)| problem));
        problems.sort();
    }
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
        Problem {
            code: short(&diagnostic.code),
            source: short(&diagnostic.source),
            ..Problem::new(path, line, column, diagnostic.severity, &diagnostic.message)
        }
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
}

impl Diagnostics {
    pub(crate) fn new(subject: String, mut problems: Vec<Problem>, in_all: usize) -> Self {
        let total = problems.len();
        let errors = problems.iter().filter(|problem| problem.severity == Severity::Error).count();
        Problem::cap(&mut problems, 100, in_all);
        let (certainty, gaps) = (Certainty::Incomplete, Vec::new());
        Self { diagnostics: problems, total, errors, files: 0, certainty, gaps, subject }
    }
}
