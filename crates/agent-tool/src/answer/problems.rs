//! Diagnostics, whether from a server or from a local checker.

use std::collections::HashMap;

use serde::Serialize;
use warden_check::Problem;
use warden_lsp_proto::{Certainty, Severity};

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
