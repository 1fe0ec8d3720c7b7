//! A checkout's files, which are not listed until a call needs them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use warden_catalog::Environment;
use warden_check::Repository;
use warden_judges::{Fleet, SharedCheckout};
use warden_lsp_proto::{Encoding, Range};
use warden_server_manager::Manager;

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

/// The checkouts that some session uses, and what those share.
#[derive(Debug, Default)]
pub struct Repositories(Mutex<HashMap<PathBuf, Weak<Files>>>, Arc<Fleet>);

/// What the sessions in one checkout share.
#[derive(Debug)]
pub struct Files {
    /// The top of the checkout.
    pub root: PathBuf,
    /// Its watcher, index and builds.
    pub shared: Arc<SharedCheckout>,
    pub(super) outlines: super::extents::Outlines,
    definitions: Mutex<Known>,
}

/// What the name at each file and byte was found to mean, in one generation of the inventory.
#[derive(Debug, Default)]
struct Known {
    generation: u64,
    places: HashMap<(PathBuf, usize), Definitions>,
}

impl Repositories {
    /// The files of a checkout, which are kept for as long as any session holds them.
    pub fn get(&self, root: &Path, manager: &Manager, environment: &Environment) -> Arc<Files> {
        let mut all = lock(&self.0);
        all.retain(|_, files| files.strong_count() > 0);
        let slot = all.entry(root.to_owned()).or_default();
        let files = slot.upgrade().unwrap_or_else(|| {
            let shared = Arc::new(SharedCheckout::new(root, manager, &self.1, environment));
            let (outlines, definitions) = Default::default();
            Arc::new(Files { root: root.to_owned(), shared, outlines, definitions })
        });
        *slot = Arc::downgrade(&files);
        files
    }
}

impl Files {
    /// Whether it can be followed, as a home folder cannot.
    pub fn is_workspace(&self) -> bool {
        self.shared.is_workspace()
    }

    /// The files as of their last refresh.
    pub fn repository(&self) -> Result<&Repository, Error> {
        self.is_workspace().then_some(()).ok_or(Error::NoWorkspace)?;
        Ok(self.shared.repository()?)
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
