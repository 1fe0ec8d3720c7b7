//! How a command that is no tool call ends.

use std::io::Write;
use std::process::ExitCode;

use serde::Serialize;
use serde_json::{Value, json};

/// The exit status of a command that failed.
pub(crate) const FAILED: u8 = 2;

/// A result, in the shape of a tool's.
#[derive(Serialize)]
pub(crate) struct Outcome {
    pub(crate) success: bool,
    pub(crate) text: String,
    pub(crate) details: Value,
}

/// Prints a result on stdout, and a failure on stderr unless JSON is wanted.
pub(crate) fn print(outcome: anyhow::Result<Outcome>, as_json: bool) -> ExitCode {
    let outcome = outcome.unwrap_or_else(|error| Outcome {
        success: false,
        text: format!("error: {error:#}"),
        details: json!({}),
    });
    // A reader that has left does not undo the work.
    let _ = match (as_json, outcome.success) {
        (true, _) => writeln!(std::io::stdout(), "{}", json!(outcome)),
        (false, true) => writeln!(std::io::stdout(), "{}", outcome.text),
        (false, false) => writeln!(std::io::stderr(), "{}", outcome.text),
    };
    if outcome.success { ExitCode::SUCCESS } else { FAILED.into() }
}
