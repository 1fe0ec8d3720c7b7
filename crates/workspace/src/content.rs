//! What a path holds at one moment.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use warden_files::{MAX_FILE_BYTES, Stamp, decode_source};

/// What a path holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    /// Nothing, or a folder.
    Absent,
    /// A file with these bytes.
    Bytes(Arc<[u8]>),
    /// A symbolic link with this target.
    Link(PathBuf),
    /// A file that was not kept, or is too large, or cannot be read.
    Unknown,
}

impl Content {
    /// What is on disk now, and its stamp. A link is not followed.
    pub fn read(path: &Path) -> (Self, Option<Stamp>) {
        let Some(data) = fs::symlink_metadata(path).ok().filter(|data| !data.is_dir()) else {
            return (Self::Absent, None);
        };
        let content = if data.is_symlink() {
            fs::read_link(path).ok().map(Self::Link)
        } else {
            let is_readable = data.is_file() && data.len() <= MAX_FILE_BYTES;
            is_readable.then(|| fs::read(path).ok()).flatten().map(|it| Self::Bytes(it.into()))
        };
        (content.unwrap_or(Self::Unknown), Some(Stamp::from(&data)))
    }

    /// A file's text as a server gets it. `None` for anything else, and for UTF-16.
    pub fn text(&self) -> Option<Arc<str>> {
        match self {
            Self::Bytes(bytes) if !matches!(**bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) => {
                Some(decode_source(bytes))
            }
            _ => None,
        }
    }
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        Self::Bytes(text.as_bytes().into())
    }
}

/// A path that differs between two moments.
#[derive(Clone, Debug)]
pub struct Edit {
    /// What it held.
    pub old: Content,
    /// What it holds.
    pub new: Content,
    /// Whether git ignores it, so that it matters only to the sources that import it.
    pub ignored: bool,
}

/// Edits by path.
pub type Edits = BTreeMap<PathBuf, Edit>;

/// A short stand-in for a value. Another build may give another, so a stored one can only miss.
pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
