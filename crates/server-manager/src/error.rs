//! What can go wrong, with the cause and the next step.

use std::path::PathBuf;
use std::time::Duration;

use warden_lsp_proto::ResponseError;

use crate::Lack;

/// A failure of one operation. The manager stays usable after any of them.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The server ended or failed before it was initialized.
    #[error("{server} could not start: {cause}.{}\n{install_hint}", last_words(stderr))]
    Start {
        /// The server's id.
        server: String,
        /// What happened.
        cause: String,
        /// The last 16 KB of its stderr.
        stderr: String,
        /// How to install it.
        install_hint: String,
    },
    /// The server ended unasked. Nothing is replayed.
    #[error("{server} crashed: {cause}.{}\nThe next call starts it again.", last_words(stderr))]
    Crashed {
        /// The server's id.
        server: String,
        /// Its exit status, or what was wrong with its output.
        cause: String,
        /// The last 16 KB of its stderr.
        stderr: String,
    },
    /// The server failed several times in a row, and is not started again just yet.
    #[error(
        "{server} failed {failures} times in a row. Try again in {} s, or at once after `reload`. \
         The last failure: {last}",
        retry_in.as_secs() + 1
    )]
    BackingOff {
        /// The server's id.
        server: String,
        /// How often it failed.
        failures: u32,
        /// When it can be started again.
        retry_in: Duration,
        /// The last failure.
        last: Box<Error>,
    },
    /// The server was stopped on purpose while this operation used it.
    #[error("{server} was stopped because {reason}. The next call starts it again.")]
    Stopped {
        /// The server's id.
        server: String,
        /// Why.
        reason: &'static str,
    },
    /// The deadline came first.
    #[error(
        "{server} timed out on {waiting_for}.{}\nTry again with a longer timeout, or `reload` it.",
        last_words(stderr)
    )]
    Timeout {
        /// The server's id.
        server: String,
        /// A method, or the stage that was not reached.
        waiting_for: String,
        /// The last 16 KB of its stderr.
        stderr: String,
    },
    /// The server had no room to start or to work in the time that there was.
    #[error(
        "{server} is waiting for {lack}. Try again with a longer timeout; `status` shows the queue."
    )]
    Queued {
        /// The server's id.
        server: String,
        /// What it waits for.
        lack: Lack,
    },
    /// The server answered with an error.
    #[error("{server} refused {method}: {error}")]
    Response {
        /// The server's id.
        server: String,
        /// The request's method.
        method: String,
        /// Its answer.
        error: ResponseError,
    },
    /// The server's release is too old to say when it has finished judging a file.
    #[error(
        "This {server} is too old to check files: version {needed} or later is needed. {install_hint}"
    )]
    TooOld {
        /// The server's id.
        server: String,
        /// The first release that is not.
        needed: String,
        /// How to install it.
        install_hint: String,
    },
    /// A file cannot be given to a server.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A workspace cannot be followed for changes.
    #[error("cannot tell what changed under {}: {cause}", root.display())]
    Watch {
        /// The workspace.
        root: PathBuf,
        /// What went wrong.
        cause: String,
    },
    /// The pool failed on this one request, and goes on.
    #[error("the server pool failed on this call, which is a bug in lsp-warden. Try again.")]
    Internal,
    /// The manager is gone.
    #[error("the server manager was shut down. Make a new one.")]
    ShutDown,
}

fn last_words(stderr: &str) -> String {
    match stderr.trim() {
        "" => String::new(),
        text => format!(" Its stderr ended with:\n{text}"),
    }
}

impl From<warden_files::Error> for Error {
    fn from(error: warden_files::Error) -> Self {
        match error {
            warden_files::Error::File { path, cause } => Self::File { path, cause },
            warden_files::Error::Watch { root, cause } => Self::Watch { root, cause },
        }
    }
}
