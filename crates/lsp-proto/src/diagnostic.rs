//! Diagnostics, with the server's own JSON kept for code actions.

use lsp_types::Range;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// How serious a diagnostic is, most serious first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The code is broken.
    Error,
    /// The code is suspect.
    Warning,
    /// Worth knowing.
    Information,
    /// A suggestion.
    Hint,
}

impl std::fmt::Display for Severity {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Information => "information",
            Self::Hint => "hint",
        })
    }
}

/// One finding of a server in one document.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Where it is, in the server's position encoding.
    pub range: Range,
    /// How serious it is. A server that does not say means an error.
    pub severity: Severity,
    /// The server's code for this kind of finding.
    pub code: Option<String>,
    /// The tool behind the server that found it.
    pub source: Option<String>,
    /// What is wrong.
    pub message: String,
    /// The diagnostic exactly as it came, which is how a code action request must quote it.
    pub raw: Value,
}

impl Diagnostic {
    /// Decodes one diagnostic. A damaged one is kept with what can be read, at the top of the file
    /// if need be: dropping it could make a broken file look clean.
    pub fn from_json(raw: Value) -> Self {
        let text = |value: &Value| match value {
            Value::String(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            other => other["value"].as_str().map(str::to_owned),
        };
        Self {
            range: Range::deserialize(&raw["range"]).unwrap_or_default(),
            severity: match raw["severity"].as_u64() {
                Some(2) => Severity::Warning,
                Some(3) => Severity::Information,
                Some(4) => Severity::Hint,
                _ => Severity::Error,
            },
            code: text(&raw["code"]),
            source: text(&raw["source"]),
            message: text(&raw["message"]).unwrap_or_default(),
            raw,
        }
    }
}
