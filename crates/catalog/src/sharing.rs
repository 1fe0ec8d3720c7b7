//! Chooses the folder at which one process serves several units.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::Catalog;
use crate::config::Entry;
use crate::roots::within_checkout;
use crate::workspaces::Workspaces;

/// Which units can share a server's process.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sharing {
    None,
    /// All of one checkout: the server finds each file's unit by itself.
    Checkout,
    /// Those of one uv workspace, or under one virtual environment.
    PythonEnvironment,
}

impl Catalog {
    /// The folder above a unit's root where its process runs, if it shares one.
    pub(crate) fn shared_root(&self, entry: &Entry, root: &Path) -> Option<PathBuf> {
        if entry.own_config.iter().flatten().any(|marker| marker.is_in(root)) {
            return None;
        }
        let above = || within_checkout(root, self.workspace());
        let has_environment = |folder: &Path| {
            let borrowed = || self.python_environment_of(&self.in_main_checkout(folder)?);
            self.python_environment_of(folder).or_else(borrowed).is_some()
        };
        let shared = match entry.sharing? {
            Sharing::None => None,
            Sharing::Checkout => above().last(),
            Sharing::PythonEnvironment => (Workspaces::Uv.declaring(root, above()))
                .or_else(|| above().find(|folder| has_environment(folder))),
        };
        shared.filter(|shared| *shared != root).map(Path::to_owned)
    }
}
