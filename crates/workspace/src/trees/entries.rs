//! A snapshot's entries by path. The sessions in a checkout note nearly the same of each file, so
//! they share one copy of it.

use std::borrow::Borrow;
use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::snapshot::Entry;
use crate::lock;

/// A path with its entry, which a set finds by the path alone.
#[derive(Clone, Debug)]
struct Keyed(Arc<(Box<Path>, Entry)>);

impl Borrow<Path> for Keyed {
    fn borrow(&self) -> &Path {
        &self.0.0
    }
}

impl PartialEq for Keyed {
    fn eq(&self, other: &Self) -> bool {
        self.0.0 == other.0.0
    }
}

impl Eq for Keyed {}

impl Hash for Keyed {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.0.hash(state);
    }
}

/// The latest entry that any snapshot of a checkout has made for each file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pool(Arc<Mutex<HashSet<Keyed>>>);

#[derive(Debug, Default)]
pub(super) struct Entries {
    own: HashSet<Keyed>,
    pool: Pool,
}

impl Entries {
    /// Shares the entries so far, and all later ones, with the other users of a pool.
    pub(super) fn join(&mut self, pool: &Pool) {
        self.pool = pool.clone();
        for Keyed(known) in std::mem::take(&mut self.own) {
            self.insert(&known.0, known.1.clone());
        }
    }

    pub(super) fn get(&self, path: &Path) -> Option<&Entry> {
        self.own.get(path).map(|known| &known.0.1)
    }

    pub(super) fn contains_key(&self, path: &Path) -> bool {
        self.own.contains(path)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (PathBuf, &Entry)> {
        self.own.iter().map(|known| (known.0.0.to_path_buf(), &known.0.1))
    }

    pub(super) fn insert(&mut self, path: &Path, entry: Entry) {
        let mut pool = lock(&self.pool.0);
        let shared =
            pool.get(path).filter(|known| known.0.1 == entry).cloned().unwrap_or_else(|| {
                let new = Keyed(Arc::new((path.into(), entry)));
                pool.replace(new.clone());
                new
            });
        self.own.replace(shared);
    }

    pub(super) fn remove(&mut self, path: &Path) {
        self.own.remove(path);
        lock(&self.pool.0).remove(path);
    }

    pub(super) fn clear(&mut self) {
        self.own.clear();
    }
}
