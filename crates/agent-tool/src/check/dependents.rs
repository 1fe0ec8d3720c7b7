//! The word index of one language in one root, shared by all sessions and kept current from the watcher.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, Weak};

use warden_catalog::Launch;
use warden_server_manager::{Changes, PoolKey, Watch};

use super::baseline::Edits;
use crate::scope::{self, Change, Scope, WordIndex};
use crate::{Error, blocking, lock};

#[derive(Debug, Default)]
pub(crate) struct Indexes(Mutex<HashMap<PoolKey, Weak<SharedIndex>>>);

pub(super) struct SharedIndex {
    launch: Arc<Launch>,
    watch: Watch,
    changes: Changes,
    /// Built by the first search.
    words: Mutex<Option<WordIndex>>,
}

impl std::fmt::Debug for SharedIndex {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("SharedIndex").field(&self.launch.id).finish()
    }
}

impl Indexes {
    pub(super) fn get(&self, launch: &Arc<Launch>, watch: &Watch) -> Arc<SharedIndex> {
        let mut all = lock(&self.0);
        all.retain(|_, index| index.strong_count() > 0);
        let slot = all.entry(PoolKey::of(launch)).or_default();
        let index = slot.upgrade().unwrap_or_else(|| {
            let (launch, words) = (Arc::clone(launch), Mutex::default());
            Arc::new(SharedIndex {
                launch,
                watch: watch.clone(),
                changes: watch.subscribe(),
                words,
            })
        });
        *slot = Arc::downgrade(&index);
        index
    }
}

impl SharedIndex {
    pub(super) fn is_for(&self, other: &Self) -> bool {
        (&self.launch.id, &self.launch.root) == (&other.launch.id, &other.launch.root)
    }

    /// The files that these edits may have broken, the likeliest first.
    pub(super) async fn dependents(
        self: Arc<Self>,
        edits: &Edits,
        deadline: tokio::time::Instant,
    ) -> Result<Scope, Error> {
        let change = |(path, edit): (&std::path::PathBuf, &super::baseline::Edit)| Change {
            path: path.clone(),
            old: edit.old.known().cloned(),
            new: edit.new.known().cloned(),
        };
        let changes: Vec<_> = edits.iter().map(change).collect();
        let limit = std::time::Instant::now()
            + deadline.saturating_duration_since(tokio::time::Instant::now());
        blocking(move || {
            let mut words = lock(&self.words);
            let served = |path: &Path| self.launch.serves(path);
            let changed = self
                .changes
                .take()
                .into_iter()
                .filter(|change| !change.ignored && served(&change.path));
            let paths: Vec<_> = match *words {
                Some(_) => changed.map(|change| change.path).collect(),
                None => self.watch.files(served).into_iter().map(|(path, _)| path).collect(),
            };
            let words = words.get_or_insert_default();
            words.update(paths);
            scope::dependents(self.launch.behaviour.dependents, &changes, words, limit)
        })
        .await
    }
}
