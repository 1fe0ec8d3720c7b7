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

/// What a server is busy with, for a progress display.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Activity {
    /// The server.
    pub server: PoolKey,
    /// What it does.
    pub stage: Stage,
}

/// Where a server is in its work. It is displayed as `starting`, or like `Indexing 40%`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Its process is being started.
    Starting,
    /// It has reported on a task.
    Working {
        /// Its own name for the task.
        title: String,
        /// How much is done, where it says.
        percent: Option<u8>,
    },
}

impl std::fmt::Display for Stage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Starting => write!(formatter, "starting"),
            Self::Working { title, percent: None } => write!(formatter, "{title}"),
            Self::Working { title, percent: Some(it) } => write!(formatter, "{title} {it}%"),
        }
    }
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
