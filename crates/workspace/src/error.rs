//! Why a checkout cannot be followed.

/// A failure to list a checkout's files, or to keep their earlier text.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The files cannot be listed or watched.
    #[error(transparent)]
    Watch(#[from] warden_files::Error),
    /// The state folder cannot be written.
    #[error("the earlier text of the files cannot be kept: {0}")]
    Store(#[from] std::io::Error),
    /// Git knows no commit that this revision shares with the checkout.
    #[error("git finds no commit that HEAD shares with {0}")]
    Revision(String),
    /// Git does not work in the checkout, for this reason of its own.
    #[error("git cannot read the checkout: {0}")]
    Git(String),
}
