//! The small parts of every message: paths, counts, lists and words.

use std::path::Path;

pub(crate) use warden_judges::shorten;

/// A path relative to the working directory, where it lies inside that.
pub(crate) fn display_path(cwd: &Path, path: &Path) -> String {
    match path.strip_prefix(cwd) {
        Ok(relative) if relative.as_os_str().is_empty() => ".".to_owned(),
        Ok(relative) => relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
        Err(_) => path.to_string_lossy().into_owned(),
    }
}

/// A message from a lower layer, with its paths made relative.
pub(crate) fn relative(message: &str, cwd: &Path) -> String {
    if cwd.parent().is_none() {
        return message.to_owned();
    }
    message.replace(&format!("{}{}", cwd.display(), std::path::MAIN_SEPARATOR), "")
}

/// `1 file`, `2 files`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a, b and 3 more`.
pub(crate) fn some_of(names: &[String], limit: usize) -> String {
    let shown = crate::one_line(&names[..names.len().min(limit)].join(", "));
    match names.len().saturating_sub(limit) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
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

pub(crate) fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

pub(crate) fn words(text: &str) -> Vec<&str> {
    text.split(|character| !is_word_character(character)).filter(|word| !word.is_empty()).collect()
}

/// Servers spell a method `total`, `total(int)`, `Cart.total` or `(*Cart).total`.
pub(crate) fn own_words(name: &str) -> Vec<&str> {
    let suffix =
        name.char_indices().find(|&(at, character)| at > 0 && matches!(character, '(' | '<'));
    words(&name[..suffix.map_or(name.len(), |(at, _)| at)])
}
