//! One checkout as a call sees it: its files, its configuration of the moment, and its servers.

mod extents;
mod files;
mod project;
mod servers;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use extents::Known;
pub(crate) use files::{Definition, Definitions};
pub use files::{Files, Repositories};
use tokio::time::Instant;
use warden_catalog::resolved;
use warden_check::{Baseline, Check, Panel, Reason, Repository, Uncovered};
use warden_judges::Judges;
use warden_scope::Language;

use crate::Error;
use crate::phrase::display_path;

/// What an action can read and ask. It gives no way to write.
pub struct Checkout {
    /// Its servers and checkers.
    pub judges: Judges,
    /// What all sessions share of it.
    pub files: Arc<Files>,
    /// The session's working directory, which may lie in another checkout.
    pub cwd: PathBuf,
}

/// Nearly every action needs the configuration, the deadline and the servers.
impl std::ops::Deref for Checkout {
    type Target = Judges;

    fn deref(&self) -> &Judges {
        &self.judges
    }
}

impl Checkout {
    /// A check of this checkout against a session's baseline.
    pub fn check<'a>(&'a self, baseline: &'a Baseline) -> Result<Check<'a>, Error> {
        self.files.repository()?;
        Ok(self.judges.check(baseline)?)
    }

    /// The session's working directory.
    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// The checkout's files, with every change up to now accounted for.
    pub async fn repository(&self) -> Result<&Repository, Error> {
        let repository = self.files.repository()?;
        repository.inventory().refresh(self.deadline).await.map_err(warden_check::Error::from)?;
        Ok(repository)
    }

    /// The files that hold one of these words, that could use `file`, and that a sparse checkout
    /// leaves out. Any code can use a file that is none.
    pub async fn left_out(&self, file: &Path, words: &[&str]) -> Result<Vec<Uncovered>, Error> {
        let inventory = self.files.repository()?.inventory();
        let words = Vec::from_iter(words.iter().map(|&word| word.to_owned()));
        let mut files = inventory.left_out_with(&words, self.deadline).await;
        let group = (!files.is_empty()).then(|| self.group_of(file)).flatten();
        files.retain(|path| {
            group.as_ref().map_or(Language::of_name(path).is_some(), |it| it.has(path))
        });
        Ok(files
            .into_iter()
            .map(|path| Uncovered { path, reason: Reason::NotCheckedOut })
            .collect())
    }

    /// [`Judges::with_reserve`] for work on another thread, by the system's clock.
    pub fn search_limit(&self) -> std::time::Instant {
        std::time::Instant::now() + self.with_reserve().saturating_duration_since(Instant::now())
    }

    /// See [`resolve`].
    pub fn resolve(&self, file: impl AsRef<Path>) -> PathBuf {
        resolve(&self.cwd, file)
    }

    /// [`resolve`](Self::resolve) for a file that must be fit for a server, so that a wrong path is
    /// refused before any server starts.
    pub fn source_file(&self, file: &str) -> Result<PathBuf, Error> {
        let path = self.resolve(file);
        let fit =
            |data: std::fs::Metadata| data.is_file() && data.len() <= warden_files::MAX_FILE_BYTES;
        if !std::fs::metadata(&path).is_ok_and(fit) {
            warden_files::read_source(&path)?;
        }
        Ok(path)
    }

    /// A path as a message shows it.
    pub fn show(&self, path: &Path) -> String {
        crate::one_line(&self.name(path))
    }

    /// A path as `details` has it.
    pub fn name(&self, path: &Path) -> String {
        display_path(&self.cwd, path)
    }
}

/// An argument as an absolute path, with symlinks resolved as far as it exists.
pub fn resolve(cwd: &Path, file: impl AsRef<Path>) -> PathBuf {
    let from_uri = file.as_ref().to_str().and_then(warden_lsp_proto::uri_to_path);
    resolved(&from_uri.unwrap_or_else(|| cwd.join(file)))
}
