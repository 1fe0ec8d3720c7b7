//! How a command ends: what it prints, and its exit status.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use anstream::ColorChoice;
use serde_json::{Value, json};
use warden_agent_tool::{ToolResult, printable};

use crate::annotations::Format;

/// The exit status of a command that failed.
pub(crate) const FAILED: u8 = 2;

/// A command's result, in the shape of a tool's.
pub(crate) fn result(success: bool, text: impl Into<String>, details: Value) -> ToolResult {
    let mut result = ToolResult::failure(text);
    (result.success, result.details) = (success, details);
    result
}

pub(crate) fn success(text: impl Into<String>, details: Value) -> ToolResult {
    result(true, text, details)
}

/// Prints a result on stdout, in colour on a terminal, and a failure on stderr unless JSON is wanted.
pub(crate) fn print(result: anyhow::Result<ToolResult>, as_json: bool) -> ExitCode {
    let result = result.unwrap_or_else(|error| ToolResult::failure(format!("error: {error:#}")));
    // What `read` gives a program is written back, so it stays exact.
    let is_exact = result.details.get("source").is_some() && !std::io::stdout().is_terminal();
    let text = if is_exact { result.text.clone() } else { printable(&result.text) };
    let _ = match (as_json, result.success) {
        (true, _) => writeln!(std::io::stdout(), "{}", json!(result)),
        (false, true) if anstream::stdout().current_choice() == ColorChoice::Never => {
            writeln!(std::io::stdout(), "{text}")
        }
        (false, true) => write!(anstream::stdout(), "{}", crate::colour::paint(&text)),
        (false, false) => writeln!(std::io::stderr(), "{text}"),
    };
    (result.outcome() as u8).into()
}

/// Prints a verdict on stdout for a CI system, and a failure on stderr too.
pub(crate) fn print_for_ci(result: &ToolResult, format: Format) -> ExitCode {
    let cwd = std::env::current_dir().and_then(dunce::canonicalize).unwrap_or_default();
    let _ = writeln!(std::io::stdout(), "{}", printable(&format.render(result, &cwd)));
    if !result.success {
        let _ = writeln!(std::io::stderr(), "{}", result.text);
    }
    (result.outcome() as u8).into()
}
