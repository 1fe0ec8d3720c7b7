//! Paths, lists and words in messages.

use std::path::Path;

pub use warden_judges::shorten;
pub(crate) use warden_scope::is_word_character;

/// A path relative to the working directory, where it lies inside that.
pub fn display_path(cwd: &Path, path: &Path) -> String {
    match path.strip_prefix(cwd) {
        Ok(relative) if relative.as_os_str().is_empty() => ".".to_owned(),
        Ok(relative) => relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
        Err(_) => path.to_string_lossy().into_owned(),
    }
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a, b and 3 more`.
pub fn some_of(names: &[String], limit: usize) -> String {
    let shown = crate::one_line(&names[..names.len().min(limit)].join(", "));
    match names.len().saturating_sub(limit) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// The words of a text.
pub fn words(text: &str) -> Vec<&str> {
    text.split(|character| !is_word_character(character)).filter(|word| !word.is_empty()).collect()
}

/// Servers spell a method `total`, `total(int)`, `Cart.total` or `(*Cart).total`.
pub(crate) fn own_words(name: &str) -> Vec<&str> {
    let suffix =
        name.char_indices().find(|&(at, character)| at > 0 && matches!(character, '(' | '<'));
    words(&name[..suffix.map_or(name.len(), |(at, _)| at)])
}

/// At most `cap` lines, and one more that counts the rest.
pub fn capped(lines: &[String], cap: usize) -> Vec<String> {
    let more = (lines.len() > cap).then(|| format!("and {} more", lines.len() - cap));
    lines.iter().take(cap).cloned().chain(more).collect()
}
