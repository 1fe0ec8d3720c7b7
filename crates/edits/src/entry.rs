//! What one path holds. Every edit comes down to a list of paths with an entry before and after.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::Digest;

/// The SHA-256 of a file's raw bytes.
pub type Sha256 = [u8; 32];

/// Hashes a file's raw bytes, BOM included.
pub fn sha256(bytes: &[u8]) -> Sha256 {
    sha2::Sha256::digest(bytes).into()
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

/// Extended attributes: each name with its value, as bytes.
pub(crate) type Attributes = Vec<(Vec<u8>, Vec<u8>)>;

/// Unix permissions and extended attributes. An entry without any gets those of a new file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Access {
    pub(crate) mode: u32,
    pub(crate) uid: u32,
    pub(crate) gid: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) attributes: Attributes,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Entry {
    #[default]
    Missing,
    File {
        size: u64,
        sha256: String,
        access: Option<Access>,
    },
    Link {
        #[serde(with = "stored_path")]
        target: PathBuf,
    },
    Folder {
        access: Option<Access>,
    },
}

impl Entry {
    pub(crate) fn exists(&self) -> bool {
        *self != Self::Missing
    }

    pub(crate) fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    pub(crate) fn is_file(&self) -> bool {
        matches!(self, Self::File { .. })
    }

    /// A file or a link: what one rename puts in place.
    pub(crate) fn is_leaf(&self) -> bool {
        self.exists() && !self.is_folder()
    }

    pub(crate) fn access(&self) -> Option<&Access> {
        match self {
            Self::File { access, .. } | Self::Folder { access } => access.as_ref(),
            Self::Missing | Self::Link { .. } => None,
        }
    }

    /// Equal but for permissions.
    pub(crate) fn same_content(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File { sha256: one, .. }, Self::File { sha256: two, .. }) => one == two,
            (Self::Folder { .. }, Self::Folder { .. }) => true,
            _ => self == other,
        }
    }

    /// The same content and, for files where both modes are known, the same mode.
    pub(crate) fn matches(&self, other: &Self) -> bool {
        let modes = self.access().zip(other.access()).filter(|_| self.is_leaf());
        self.same_content(other) && modes.is_none_or(|(a, b)| a.mode & 0o777 == b.mode & 0o777)
    }
}

/// An entry with the bytes to write it again.
#[derive(Clone, Debug, Default)]
pub(crate) struct Snapshot {
    pub(crate) entry: Entry,
    pub(crate) bytes: Arc<[u8]>,
}

impl Snapshot {
    pub(crate) fn file(bytes: impl Into<Arc<[u8]>>, access: Option<Access>) -> Self {
        let bytes = bytes.into();
        let entry = Entry::File { size: bytes.len() as u64, sha256: hex(&sha256(&bytes)), access };
        Self { entry, bytes }
    }
}

impl From<Entry> for Snapshot {
    fn from(entry: Entry) -> Self {
        Self { entry, bytes: Arc::default() }
    }
}

/// The net effect of a batch on one path. Lists of these are sorted, so a folder precedes its contents.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    /// Relative to the workspace, with no link among its parents.
    pub(crate) path: PathBuf,
    pub(crate) before: Snapshot,
    pub(crate) after: Snapshot,
    pub(crate) moved_from: Option<PathBuf>,
}

/// A path as a string, or as a list of bytes where it is not UTF-8.
pub(crate) mod stored_path {
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serializer};

    use crate::system::{path_from_bytes, path_to_bytes};

    pub(crate) fn serialize<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
        match (path.to_str(), path_to_bytes(path)) {
            (Some(text), _) => to.serialize_str(text),
            (None, Some(bytes)) => to.collect_seq(bytes),
            _ => Err(serde::ser::Error::custom(format!("{} is not Unicode", path.display()))),
        }
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Stored {
            Text(String),
            Bytes(Vec<u8>),
        }
        match Stored::deserialize(from)? {
            Stored::Text(text) => Ok(text.into()),
            Stored::Bytes(bytes) => path_from_bytes(bytes)
                .ok_or_else(|| serde::de::Error::custom("a path is not Unicode")),
        }
    }
}
