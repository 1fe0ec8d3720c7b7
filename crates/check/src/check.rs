//! What a check works with.

use std::time::Duration;

use tokio::sync::MappedMutexGuard;
use tokio::time::Instant;
use warden_catalog::Catalog;

use crate::baseline::State;
use crate::{Baseline, Error, Panel, Repository};

/// What a check of one checkout works with.
#[derive(Clone, Copy)]
pub struct Check<'a> {
    /// The session's two trees, and what it has been told.
    pub baseline: &'a Baseline,
    /// The files as they are.
    pub repository: &'a Repository,
    /// Says which files are sources and settings.
    pub catalog: &'a Catalog,
    /// The judges.
    pub panel: &'a dyn Panel,
    /// When to answer with what there is.
    pub deadline: Instant,
    /// Whether the last word follows by itself, so that the first need read only the nearest files.
    pub is_hurried: bool,
    /// Whether it reports new warnings too.
    pub warnings: bool,
    /// Whether it follows one of the host's own events, rather than a question.
    pub is_automatic: bool,
}

impl<'a> Check<'a> {
    pub(crate) async fn state(&self) -> Result<MappedMutexGuard<'a, State>, Error> {
        self.baseline.acquire(self.repository, self.catalog, self.deadline).await
    }

    /// The same check, after a wait that may have taken all the time there was.
    pub(crate) fn late(&self) -> Self {
        Self { deadline: self.deadline.max(Instant::now() + Duration::from_millis(500)), ..*self }
    }
}
