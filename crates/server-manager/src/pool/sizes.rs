//! What servers and checkers have needed so far, from which the next one's need is foreseen.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// So many peaks are kept of a kind, so that one that was unusually large is soon forgotten.
const RECENT: usize = 4;
const MAX_KINDS: usize = 1_000;

/// One program on one project, in whichever worktree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Kind(u64);

impl Kind {
    pub(crate) fn of(program: impl Hash, checkout: &Path, folder: &Path) -> Self {
        let (mut hasher, repository) =
            (DefaultHasher::new(), warden_catalog::repository_of(checkout));
        (program, repository, folder.strip_prefix(checkout).ok()).hash(&mut hasher);
        Self(hasher.finish())
    }
}

/// By kind, the number and the peak of the process trees that worked last. The latest comes last.
#[derive(Debug, Default)]
pub(super) struct Sizes(HashMap<Kind, Vec<(u64, u64)>>);

impl Sizes {
    /// Takes the peak of one that has finished a piece of work. Zero is one that no reading has seen.
    pub(super) fn note(&mut self, kind: Kind, tenant: u64, peak: u64) {
        if peak == 0 {
            return;
        }
        if self.0.len() >= MAX_KINDS {
            self.0.clear();
        }
        let recent = self.0.entry(kind).or_default();
        recent.retain(|it| it.0 != tenant);
        recent.push((tenant, peak));
        recent.drain(..recent.len().saturating_sub(RECENT));
    }

    /// Takes the size of one that is still at work, where that is more than its kind was known to need.
    pub(super) fn raise(&mut self, kind: Kind, tenant: u64, bytes: u64) {
        if self.largest(kind).is_some_and(|it| bytes > it) {
            self.note(kind, tenant, bytes);
        }
    }

    /// A tenth is added, since a peak mostly lies between two readings.
    pub(super) fn expected(&self, kind: Kind) -> Option<u64> {
        self.largest(kind).map(|it| it + it / 10)
    }

    fn largest(&self, kind: Kind) -> Option<u64> {
        self.0.get(&kind)?.iter().map(|it| it.1).max()
    }
}
