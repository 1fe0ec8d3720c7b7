//! Why a file cannot be read, or a folder followed.

use std::path::PathBuf;

/// A failure to read or to watch.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A file cannot be read as source text.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A folder cannot be followed for changes.
    #[error("cannot tell what changed under {}: {cause}", root.display())]
    Watch {
        /// The folder.
        root: PathBuf,
        /// What went wrong.
        cause: String,
    },
}
