//! Why a check could not be made at all.

/// A failed check. The changes are kept for the next one.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The files cannot be listed, or one that was named cannot be read.
    #[error(transparent)]
    Files(#[from] warden_files::Error),
    /// The state folder cannot be written.
    #[error("the baseline cannot be kept: {0}")]
    Store(#[from] std::io::Error),
    /// An earlier check held the baseline until the deadline.
    #[error("the session is busy with an earlier check, or with noting its files. Try again.")]
    Busy,
    /// Git knows no commit that this revision shares with the checkout.
    #[error("git finds no commit that HEAD shares with {0}")]
    Revision(String),
    /// Git does not work in the checkout, for this reason of its own.
    #[error("git cannot read the checkout: {0}")]
    Git(String),
    /// A fault in this library.
    #[error("{0}")]
    Internal(String),
}

impl From<warden_workspace::Error> for Error {
    fn from(error: warden_workspace::Error) -> Self {
        match error {
            warden_workspace::Error::Watch(error) => Self::Files(error),
            warden_workspace::Error::Store(error) => Self::Store(error),
            warden_workspace::Error::Revision(revision) => Self::Revision(revision),
            warden_workspace::Error::Git(reason) => Self::Git(reason),
        }
    }
}
