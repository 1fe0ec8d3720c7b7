//! Why a symbol or a plan cannot be had, in words that tell a model what to do next.

use warden_catalog::NoServer;

/// A failed search or plan.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What was asked for is not there, or is ambiguous; the text says what to send instead.
    #[error("{0}")]
    Arguments(String),
    /// No server is there for the file.
    #[error(transparent)]
    NoServer(#[from] NoServer),
    /// A server failed, or a file cannot be given to one.
    #[error(transparent)]
    Server(#[from] warden_server_manager::Error),
    /// The server does not do what was asked.
    #[error("{server} does not support {method}")]
    Unsupported {
        /// The server's id.
        server: String,
        /// What was asked.
        method: String,
    },
    /// An edit cannot be made.
    #[error(transparent)]
    Edit(#[from] warden_edits::Error),
    /// An edit cannot be had, or cannot be trusted.
    #[error("{0}")]
    Refused(String),
    /// The checkout's files cannot be listed or searched.
    #[error(transparent)]
    Check(#[from] warden_check::Error),
    /// The folder is the home folder, or one above it.
    #[error("the home folder is no workspace")]
    NoWorkspace,
    /// The deadline came while it waited for something other than a server.
    #[error("timed out waiting for {0}")]
    Timeout(&'static str),
    /// A fault in this library.
    #[error("{0}")]
    Internal(String),
}

impl From<warden_files::Error> for Error {
    fn from(error: warden_files::Error) -> Self {
        Self::Server(error.into())
    }
}

pub(crate) fn wrong(message: impl Into<String>) -> Error {
    Error::Arguments(message.into())
}
