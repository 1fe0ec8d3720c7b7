//! One checkout as a call sees it: its files, its configuration of the moment, and its servers.

mod extents;
mod files;
mod leases;
mod project;
mod routes;
mod servers;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub(crate) use extents::Known;
pub(crate) use files::{Definition, Definitions, Files, Repositories};
pub(crate) use leases::{Active, Leases};
pub(crate) use routes::{Linters, Route};
pub(crate) use servers::cannot_start;
use tokio::time::Instant;
use warden_catalog::{Catalog, resolved};
use warden_check::Repository;
use warden_server_manager::Manager;

use crate::phrase::display_path;
use crate::{Error, lock};

/// What an action can read and ask. It gives no way to write, or to move a baseline on.
pub(crate) struct Checkout {
    pub(crate) catalog: Catalog,
    pub(crate) files: Arc<Files>,
    pub(crate) manager: Manager,
    pub(crate) leases: Leases,
    pub(crate) deadline: Instant,
    /// The session's working directory, which may lie in another checkout.
    pub(crate) cwd: PathBuf,
    pub(crate) notes: Notes,
    pub(crate) selections: routes::Selections,
}

/// The lines that are added to whatever a call answers.
#[derive(Clone, Default)]
pub(crate) struct Notes(Arc<Mutex<Vec<String>>>);

impl Notes {
    pub(crate) fn take(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.0))
    }
}

impl Checkout {
    /// The same checkout for work that begins now, and whose notes nobody reads.
    pub(crate) fn later(&self, time_limit: Duration) -> Self {
        let Self { catalog, files, manager, leases, cwd, .. } = self;
        Self {
            catalog: catalog.clone(),
            files: Arc::clone(files),
            manager: manager.clone(),
            leases: leases.clone(),
            deadline: Instant::now() + time_limit,
            cwd: cwd.clone(),
            notes: Notes::default(),
            selections: Default::default(),
        }
    }

    pub(crate) fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// The checkout's files, with every change up to now accounted for.
    pub(crate) async fn repository(&self) -> Result<&Repository, Error> {
        let repository = self.files.repository()?;
        repository.inventory().refresh(self.deadline).await.map_err(warden_check::Error::from)?;
        Ok(repository)
    }

    /// An earlier deadline for a wait, which leaves a fifth of the remaining time for what follows.
    pub(crate) fn with_reserve(&self) -> Instant {
        let left = self.deadline.saturating_duration_since(Instant::now());
        self.deadline - (left / 5).min(Duration::from_secs(5))
    }

    /// [`with_reserve`](Self::with_reserve) for work on another thread, by the system's clock.
    pub(crate) fn search_limit(&self) -> std::time::Instant {
        std::time::Instant::now() + self.with_reserve().saturating_duration_since(Instant::now())
    }

    /// Adds a line to whatever the call answers, once.
    pub(crate) fn note(&self, note: impl Into<String>) {
        let (note, mut notes) = (note.into(), lock(&self.notes.0));
        if notes.len() < 8 && !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// See [`resolve`].
    pub(crate) fn resolve(&self, file: impl AsRef<Path>) -> PathBuf {
        resolve(&self.cwd, file)
    }

    /// [`resolve`](Self::resolve) for a file that must be fit for a server, so that a wrong path is
    /// refused before any server starts.
    pub(crate) fn source_file(&self, file: &str) -> Result<PathBuf, Error> {
        let path = self.resolve(file);
        let fit = |data: std::fs::Metadata| {
            data.is_file() && data.len() <= warden_server_manager::MAX_FILE_BYTES
        };
        if !std::fs::metadata(&path).is_ok_and(fit) {
            warden_server_manager::read_source(&path)?;
        }
        Ok(path)
    }

    /// A path as answers show it.
    pub(crate) fn show(&self, path: &Path) -> String {
        display_path(&self.cwd, path)
    }
}

/// An argument as an absolute path, with symlinks resolved as far as it exists.
pub(crate) fn resolve(cwd: &Path, file: impl AsRef<Path>) -> PathBuf {
    let from_uri = file.as_ref().to_str().and_then(warden_lsp_proto::uri_to_path);
    resolved(&from_uri.unwrap_or_else(|| cwd.join(file)))
}
