//! Reading a file as the text that a server gets.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Error;

/// Larger files are refused before they are read: 16 MB.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// A file's text as servers see it. See [`decode_source`].
pub fn read_source(path: &Path) -> Result<Arc<str>, Error> {
    let refuse = |cause: String| Error::File { path: path.to_owned(), cause };
    let unreadable = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => refuse("no such file. Check the path.".to_owned()),
        _ => refuse(format!("cannot be read: {error}")),
    };
    let metadata = std::fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(refuse("not a regular file. Name a source file.".to_owned()));
    }
    if metadata.len() > MAX_FILE_BYTES {
        let size = metadata.len().div_ceil(1 << 20);
        return Err(refuse(format!("{size} MB is over the limit of 16 MB. Use a text search.")));
    }
    let bytes = std::fs::read(path).map_err(unreadable)?;
    if bytes.starts_with(b"\xFF\xFE") || bytes.starts_with(b"\xFE\xFF") {
        return Err(refuse("it is saved as UTF-16. Save it as UTF-8.".to_owned()));
    }
    Ok(decode_source(&bytes))
}

/// Bytes as text, without a BOM and with U+FFFD for what is not UTF-8.
pub fn decode_source(bytes: &[u8]) -> Arc<str> {
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    // The strict check is many times faster than the lossy one.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into(), Arc::from)
}

/// A digest of a file's size, times and identity. Where it differs, the file may have changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp(u64);

impl Stamp {
    /// The stamp of a file, or `None` where there is none.
    pub fn of(path: &Path) -> Option<Self> {
        std::fs::metadata(path).ok().as_ref().map(Self::from)
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        let mut hasher = DefaultHasher::new();
        (metadata.len(), metadata.modified().ok()).hash(&mut hasher);
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()).hash(&mut hasher);
        }
        Self(hasher.finish())
    }
}
