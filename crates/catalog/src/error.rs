//! What can go wrong while loading a catalog.

use std::io;
use std::path::{Path, PathBuf};

/// Why a catalog could not be loaded, or trust not recorded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A config file is wrong.
    #[error("{}:{line}: {}{message}. Correct the file and try again", path.display(), about(key))]
    Config {
        /// The file.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// The dotted key, or for bad syntax the start of the line.
        key: String,
        /// What is wrong with it.
        message: String,
    },
    /// A file or folder could not be used.
    #[error("cannot use {}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The environment names no home folder.
    #[error("there is no home folder to keep state in: set HOME or LSP_WARDEN_HOME")]
    NoHome,
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

fn about(key: &str) -> String {
    if key.is_empty() { String::new() } else { format!("`{key}`: ") }
}
