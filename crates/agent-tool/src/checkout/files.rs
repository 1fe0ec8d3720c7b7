//! A checkout's files, which are not listed until a call needs them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use warden_catalog::Environment;
use warden_check::Repository;
use warden_lsp_proto::{Encoding, Range};
use warden_server_manager::Manager;
use warden_workspace::{Inventory, is_workspace};

use crate::{Error, lock};

const MAX_DEFINITIONS: usize = 50_000;

/// A place where a name is defined, by its real path.
#[derive(Debug, Clone)]
pub(crate) struct Definition {
    pub(crate) path: PathBuf,
    pub(crate) range: Range,
    pub(crate) encoding: Encoding,
}

pub(crate) type Definitions = Arc<[Definition]>;

/// The checkouts that some session uses.
#[derive(Debug, Default)]
pub(crate) struct Repositories(Mutex<HashMap<PathBuf, Weak<Files>>>);

/// What the sessions in one checkout share.
#[derive(Debug)]
pub(crate) struct Files {
    pub(crate) root: PathBuf,
    /// Held while a judge works in the checkout's baseline tree.
    pub(crate) tree_turn: tokio::sync::Mutex<()>,
    pub(super) outlines: super::extents::Outlines,
    manager: Manager,
    environment: Environment,
    repository: OnceLock<Repository>,
    definitions: Mutex<Known>,
}

/// What the name at each file and byte was found to mean, in one generation of the inventory.
#[derive(Debug, Default)]
struct Known {
    generation: u64,
    places: HashMap<(PathBuf, usize), Definitions>,
}

impl Repositories {
    pub(crate) fn get(
        &self,
        root: &Path,
        manager: &Manager,
        environment: &Environment,
    ) -> Arc<Files> {
        let mut all = lock(&self.0);
        all.retain(|_, files| files.strong_count() > 0);
        let slot = all.entry(root.to_owned()).or_default();
        let files = slot.upgrade().unwrap_or_else(|| {
            let (root, manager, environment) =
                (root.to_owned(), manager.clone(), environment.clone());
            let (tree_turn, outlines, repository, definitions) = Default::default();
            Arc::new(Files {
                root,
                tree_turn,
                outlines,
                manager,
                environment,
                repository,
                definitions,
            })
        });
        *slot = Arc::downgrade(&files);
        files
    }
}

impl Files {
    pub(crate) fn is_workspace(&self) -> bool {
        self.repository.get().is_some() || is_workspace(&self.root, &self.environment)
    }

    /// The files as of their last refresh.
    pub(crate) fn repository(&self) -> Result<&Repository, Error> {
        if let Some(repository) = self.repository.get() {
            return Ok(repository);
        } else if !self.is_workspace() {
            return Err(Error::NoWorkspace);
        }
        let inventory = Inventory::new(self.manager.watch(&self.root)?, self.environment.clone());
        Ok(self.repository.get_or_init(|| Repository::new(inventory)))
    }

    /// The definitions of the name at a place, if a server has given them in this generation.
    pub(crate) fn definitions(
        &self,
        generation: u64,
        path: &Path,
        at: usize,
    ) -> Option<Definitions> {
        let known = lock(&self.definitions);
        known.places.get(&(path.to_owned(), at)).filter(|_| known.generation == generation).cloned()
    }

    pub(crate) fn keep_definitions(
        &self,
        generation: u64,
        path: &Path,
        at: usize,
        found: Definitions,
    ) {
        let mut known = lock(&self.definitions);
        if known.generation < generation || known.places.len() >= MAX_DEFINITIONS {
            *known = Known { generation, places: HashMap::new() };
        }
        if known.generation == generation {
            known.places.insert((path.to_owned(), at), found);
        }
    }
}
