//! Diagnostics as problems, whether from a server or from a checker.

use warden_check::Problem;
use warden_lsp_proto::{Diagnostic, Encoding, LineIndex, Severity};

const MAX_MESSAGE_CHARS: usize = 400;

/// At most `limit` characters, with an ellipsis where some are left out.
pub fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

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

/// A server's diagnostics for `text`, in their order.
pub fn problems_of<'a>(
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
