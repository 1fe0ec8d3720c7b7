//! What servers say unasked, for whoever subscribes.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::{Notify, broadcast};
use warden_lsp_proto::{Diagnostic, Encoding};

use crate::PoolKey;

/// A subscriber that falls further behind than this is told that it lagged.
const BACKLOG: usize = 256;

/// Diagnostics that a server pushed or was asked for. They may be for older text: only
/// [`Server::diagnose`](crate::Server::diagnose) waits until a server has finished.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Published {
    /// The server.
    pub server: PoolKey,
    /// The file.
    pub path: PathBuf,
    /// What the server now reports there.
    pub diagnostics: Arc<[Diagnostic]>,
    /// What the ranges count in.
    pub encoding: Encoding,
}

/// What a server is busy with, as a line for a progress display.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Activity {
    /// The server.
    pub server: PoolKey,
    /// Such as `starting` or `Indexing 40%`.
    pub text: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Events {
    pub(crate) published: broadcast::Sender<Published>,
    pub(crate) activity: broadcast::Sender<Activity>,
    /// Tells the pool that something which took up room no longer has to.
    pub(crate) freed: Arc<Notify>,
}

impl Default for Events {
    fn default() -> Self {
        Self {
            published: broadcast::Sender::new(BACKLOG),
            activity: broadcast::Sender::new(16),
            freed: Arc::default(),
        }
    }
}
