//! Diagnostics as the session's servers report them.

use std::sync::Weak;

use serde::Serialize;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use warden_files::read_source;
use warden_judges::problems_of;
use warden_server_manager::Published;

use super::Conversation;
use crate::Problem;
use crate::phrase::display_path;

/// What one server now reports for one file. It may be for older text: only a `diagnostics` or
/// `check` call waits until a server has finished.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FileDiagnostics {
    /// The server's id.
    pub server: String,
    /// The file, relative to the working directory where it lies inside that.
    pub path: String,
    /// All that the server reports there, which replaces what it reported before.
    pub diagnostics: Vec<Problem>,
    /// How many reports before this one were dropped, because the subscriber was too slow.
    pub missed: u64,
}

/// From [`Session::subscribe`](crate::Session::subscribe).
#[derive(Debug)]
pub struct DiagnosticsSubscription {
    pub(super) receiver: Receiver<Published>,
    pub(super) conversation: Weak<Conversation>,
    pub(super) cwd: std::path::PathBuf,
    pub(super) ended: tokio_util::sync::CancellationToken,
}

impl DiagnosticsSubscription {
    /// The next report of a server that the session holds, or `None` once the session is gone.
    pub async fn next(&mut self) -> Option<FileDiagnostics> {
        let mut missed = 0;
        loop {
            let published = match self.ended.run_until_cancelled(self.receiver.recv()).await? {
                Ok(published) => published,
                Err(RecvError::Closed) => return None,
                Err(RecvError::Lagged(count)) => {
                    missed += count;
                    continue;
                }
            };
            let conversation = self.conversation.upgrade()?;
            if conversation.leases.holds(&published.server) {
                let path = display_path(&self.cwd, &published.path);
                let text = read_source(&published.path).unwrap_or_default();
                let server = published.server.id().to_owned();
                let diagnostics =
                    problems_of(&path, &text, published.diagnostics.iter(), published.encoding);
                return Some(FileDiagnostics { server, path, diagnostics, missed });
            }
        }
    }
}
