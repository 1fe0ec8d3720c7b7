//! The small parts of every message: paths, counts, lists and words.

use std::path::Path;

pub(crate) use warden_refactor::phrase::{count, display_path, shorten, some_of, words};

const EXCERPT_CHARS: usize = 160;

/// A message from a lower layer, with its paths made relative.
pub(crate) fn relative(message: &str, cwd: &Path) -> String {
    if cwd.parent().is_none() {
        return message.to_owned();
    }
    message.replace(&format!("{}{}", cwd.display(), std::path::MAIN_SEPARATOR), "")
}

/// The last line of a list that `offset` can page through, unless its end is shown.
pub(crate) fn rest_of_list(offset: usize, shown: usize, total: usize) -> Option<String> {
    let next = offset.saturating_add(shown);
    match total.saturating_sub(next) {
        0 if shown == 0 && total > 0 => Some(format!("None is left after `offset` {offset}.")),
        0 => None,
        more => Some(format!("… and {more} more. For the next, send `offset: {next}`.")),
    }
}

/// The line, or of a long one the part around the column.
pub(crate) fn excerpt(line: &str, column: usize) -> String {
    let skipped = if column > EXCERPT_CHARS * 3 / 4 { column - EXCERPT_CHARS / 2 } else { 0 };
    match line.char_indices().nth(skipped).filter(|_| skipped > 0) {
        Some((start, _)) => format!("…{}", shorten(line[start..].trim(), EXCERPT_CHARS)),
        None => shorten(line.trim(), EXCERPT_CHARS),
    }
}
