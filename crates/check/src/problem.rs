//! One diagnostic, whether from a server or from a checker.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use warden_lsp_proto::Severity;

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
    /// In a verdict, its line as it was judged, unless the file may hold secrets. It is never stored.
    #[serde(skip)]
    pub line_text: Option<Arc<str>>,
}

impl Problem {
    /// A problem with no code, source or fix. Lines and columns count from 1.
    pub fn new(path: &str, line: u32, column: u32, severity: Severity, message: String) -> Self {
        let (code, source, fix, line_text) = Default::default();
        Self {
            path: path.to_owned(),
            line,
            column,
            severity,
            message,
            code,
            source,
            fix,
            line_text,
        }
    }
}
