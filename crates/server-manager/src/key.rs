//! What tells one process of the pool from another.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use warden_catalog::Launch;

/// What decides whether two callers share a process: server id, root and effective configuration.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PoolKey(Arc<(String, PathBuf, u64)>);

impl PoolKey {
    /// The key of a launch.
    pub fn of(launch: &Launch) -> Self {
        Self(Arc::new((launch.id.clone(), launch.root.clone(), launch.fingerprint())))
    }

    /// The server's id.
    pub fn id(&self) -> &str {
        &self.0.0
    }

    /// The server's root.
    pub fn root(&self) -> &Path {
        &self.0.1
    }
}
