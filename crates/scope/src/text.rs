//! Reading source files.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::path::{Path, PathBuf};

pub(crate) const MAX_FILE_BYTES: usize = 16 << 20;

/// A file's text without a byte order mark. `None` if it is missing, unreadable or over 16 MB.
pub(crate) fn read(path: &Path) -> Option<String> {
    // Opening a named pipe would block.
    fs::metadata(path).ok().filter(|it| it.is_file() && it.len() <= MAX_FILE_BYTES as u64)?;
    let mut text = String::from_utf8(fs::read(path).ok()?)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Some(text)
}

/// Identifies a text by its content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fingerprint(u64);

impl Fingerprint {
    pub(crate) fn of(text: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        hasher.write(text.as_bytes());
        Self(hasher.finish())
    }
}

pub(crate) fn extension(path: &Path) -> &str {
    path.extension().and_then(|it| it.to_str()).unwrap_or_default()
}

pub(crate) fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|it| it.to_str()).unwrap_or_default()
}

pub(crate) fn stem(path: &Path) -> &str {
    path.file_stem().and_then(|it| it.to_str()).unwrap_or_default()
}

/// A path whose name ends otherwise, if it has the `old` ending.
pub(crate) fn with_ending(path: &Path, old: &str, new: &str) -> Option<PathBuf> {
    Some(path.with_file_name(file_name(path).strip_suffix(old)?.to_owned() + new))
}

pub(crate) fn folder(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The places after the tags of a comment, such as `@param`. `length` says how far each goes.
pub(crate) fn after_tags(text: &str, length: fn(&str) -> Option<usize>) -> Vec<Range<usize>> {
    let mut found = Vec::<Range<usize>>::new();
    for (tag, _) in text.match_indices('@') {
        if found.last().is_none_or(|it| it.end <= tag) {
            let rest =
                text[tag + 1..].trim_start_matches(|it: char| it.is_alphabetic() || it == '-');
            let rest = rest.trim_start_matches(' ');
            let start = text.len() - rest.len();
            found.extend(length(rest).map(|length| start..start + length));
        }
    }
    found
}
