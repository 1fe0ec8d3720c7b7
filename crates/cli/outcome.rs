//! How a command ends: what it prints, and its exit status.

use std::io::Write;
use std::process::ExitCode;

use anstream::ColorChoice;
use serde::Serialize;
use serde_json::{Value, json};
use warden_agent_tool::ToolResult;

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

/// A tool's result for a job that went well.
pub(crate) fn success(text: impl Into<String>, details: Value) -> ToolResult {
    let mut result = ToolResult::failure(text);
    (result.success, result.details) = (true, details);
    result
}

/// Prints a tool's result as [`print()`] does, in colour on a terminal.
pub(crate) fn print_result(result: anyhow::Result<ToolResult>, as_json: bool) -> ExitCode {
    let result = result.unwrap_or_else(|error| ToolResult::failure(format!("error: {error:#}")));
    let _ = match (as_json, result.success) {
        (true, _) => writeln!(std::io::stdout(), "{}", json!(result)),
        (false, true) if anstream::stdout().current_choice() == ColorChoice::Never => {
            // Not through the stream, which would strip control characters from a diff.
            writeln!(std::io::stdout(), "{}", result.text)
        }
        (false, true) => write!(anstream::stdout(), "{}", crate::colour::paint(&result.text)),
        (false, false) => writeln!(std::io::stderr(), "{}", result.text),
    };
    (result.outcome() as u8).into()
}
