//! Why a call failed, in words that tell a model what to do next.

use warden_catalog::NoServer;

/// A failed call. The session stays usable.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The arguments are wrong; the text says what to send instead.
    #[error("{0}")]
    Arguments(String),
    /// The configuration cannot be read.
    #[error(transparent)]
    Config(#[from] warden_catalog::Error),
    /// No server is there for the file.
    #[error(transparent)]
    NoServer(#[from] NoServer),
    /// A server failed, or a file cannot be given to one.
    #[error(transparent)]
    Server(#[from] warden_server_manager::Error),
    /// The server does not do what was asked.
    #[error("{server} does not support {method}. The `capabilities` action lists what it does.")]
    Unsupported {
        /// The server's id.
        server: String,
        /// What was asked.
        method: String,
    },
    /// An edit was refused, or checkpoints cannot be read.
    #[error(transparent)]
    Edit(#[from] warden_edits::Error),
    /// An edit cannot be had, or cannot be trusted.
    #[error("{0}")]
    Refused(String),
    /// The host did not approve a write or a run of tests, for this reason.
    #[error("It was not approved. {0}")]
    Declined(String),
    /// A call that was to write failed, perhaps after some of its batches.
    #[error("{cause}")]
    Write {
        /// What stopped it.
        cause: Box<Error>,
        /// What it left on disk.
        receipt: Box<crate::Written>,
    },
    /// The session's baseline cannot be kept.
    #[error(
        "The session's baseline cannot be kept: {0}. Check that the state folder is writable, \
         or use `check --since HEAD`, which needs none."
    )]
    Baseline(#[source] std::io::Error),
    /// The session's folder is the home folder or one above it.
    #[error("The home folder is no workspace. Name a file inside a project, or start there.")]
    NoWorkspace,
    /// The deadline came while the call waited for something other than a server.
    #[error("Timed out waiting for {0}. Try again, with a longer `timeout`.")]
    Timeout(&'static str),
    /// The host cancelled the call.
    #[error("The call was cancelled.")]
    Cancelled,
    /// A fault in this library.
    #[error("Internal fault in lsp-warden: {0}. Please report it.")]
    Internal(String),
}

impl From<warden_check::Error> for Error {
    fn from(error: warden_check::Error) -> Self {
        match error {
            warden_check::Error::Files(error) => error.into(),
            warden_check::Error::Store(error) => Self::Baseline(error),
            warden_check::Error::Busy => Self::Timeout("this session's earlier check"),
            warden_check::Error::Revision(range) if range.contains("..") => Self::Arguments(
                "`since` takes one revision, such as `main` or `HEAD~1`, and no range. The changes \
                 are those from there to the files as they are now."
                    .to_owned(),
            ),
            warden_check::Error::Revision(revision) => Self::Arguments(format!(
                "Git finds no commit that HEAD shares with `{}`. Check the name; a shallow clone \
                 must fetch that branch and its history first.",
                crate::one_line(&crate::phrase::shorten(&revision, 80))
            )),
            warden_check::Error::Git(reason) => Self::Arguments(format!(
                "`since` needs git, which cannot read this checkout: {}",
                crate::one_line(&crate::phrase::shorten(&reason, 1_000))
            )),
            warden_check::Error::Internal(fault) => Self::Internal(fault),
        }
    }
}

impl From<warden_refactor::Error> for Error {
    fn from(error: warden_refactor::Error) -> Self {
        use warden_refactor::Error as Lower;
        match error {
            Lower::Arguments(message) => Self::Arguments(message),
            Lower::NoServer(error) => error.into(),
            Lower::Server(error) => error.into(),
            Lower::Unsupported { server, method } => Self::Unsupported { server, method },
            Lower::Edit(error) => error.into(),
            Lower::Refused(message) => Self::Refused(message),
            Lower::Check(error) => error.into(),
            Lower::NoWorkspace => Self::NoWorkspace,
            Lower::Timeout(waiting_for) => Self::Timeout(waiting_for),
            Lower::Internal(fault) => Self::Internal(fault),
        }
    }
}

impl From<warden_files::Error> for Error {
    fn from(error: warden_files::Error) -> Self {
        Self::Server(error.into())
    }
}
