//! The small parts of every message: paths, counts, lists and words.

use std::path::Path;

pub(crate) use warden_refactor::phrase::{count, display_path, shorten, some_of, words};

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
