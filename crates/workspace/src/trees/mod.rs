//! The checkout as it was last seen, and the same without a session's changes.

mod begin;
mod entries;
mod since;
mod snapshot;
mod unsorted;

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use entries::Pool;
pub use snapshot::Snapshot;
use snapshot::{Entry, Kept};
pub use unsorted::Change;
use warden_files::{Changes, Stamp};

use crate::{Content, Edit, Edits, Inventory, Units};

const MAX_ADOPTED: usize = 1_000;
/// A compiler takes in an ignored file of these kinds only where it is imported. Others it may take
/// by a pattern in its config, or by a flag.
const ONLY_IMPORTED: [&str; 5] = ["js", "mjs", "cjs", "json", "py"];

/// Says by its name whether a source can import a file. Of the ignored files, only those are followed.
pub type IsCode = fn(&Path) -> bool;

/// The two trees of one session in one checkout.
#[derive(Debug)]
pub struct Trees {
    inventory: Arc<Inventory>,
    changes: Changes,
    snapshot: Snapshot,
    is_code: IsCode,
    /// Where the two differ.
    own: Arc<Edits>,
    /// The files that may differ from what was last seen.
    suspects: BTreeSet<PathBuf>,
    /// Ignored files that a call has named, and that count as the project's own from then on.
    adopted: HashSet<PathBuf>,
    /// How many ignored files had been admitted when their texts were last kept.
    admitted: usize,
    /// The files that git took for unchanged at the start, though they have another letter case on
    /// disk. Each has its blob.
    misspelled: Vec<(PathBuf, String)>,
}

impl Trees {
    /// The session's changes: from the tree without them to the checkout as it was last seen.
    pub fn own(&self) -> &Arc<Edits> {
        &self.own
    }

    /// The ids of the checkout and of the tree without the changes. Equal ids mean equal content,
    /// in any checkout.
    pub fn ids(&self) -> [u64; 2] {
        self.snapshot.ids
    }

    /// Takes a change as seen. The other tree stays as it is, or gets `without`.
    pub fn record(&mut self, change: &Change, without: Option<Content>) {
        let Change { path, edit, stamp } = change;
        let (before, entry) = (self.without(change).clone(), self.snapshot.entry(path));
        let is_same = |one: &Content, other: &Content| one == other && *one != Content::Unknown;
        let without = if self.is_unused(change) { Some(edit.new.clone()) } else { without };
        let is_taken = without.as_ref() == Some(&edit.new);
        let without = without.filter(|it| is_taken || *it != before);
        let other = match &without {
            Some(content) if !is_same(content, &before) => self.snapshot.keep(content, *stamp),
            _ => entry.without().clone(),
        };
        let old = without.unwrap_or(before);
        let own = Arc::make_mut(&mut self.own);
        let entry = if is_taken || is_same(&old, &edit.new) {
            own.remove(path);
            Entry { stamp: *stamp, kept: self.hashed(path).unwrap_or(other), without: None }
        } else {
            own.insert(path.clone(), Edit { old, ..edit.clone() });
            let kept = self.hashed(path).unwrap_or_else(|| self.snapshot.keep(&edit.new, *stamp));
            Entry { stamp: *stamp, kept, without: Some(other.into()) }
        };
        self.snapshot.put(path.clone(), entry);
        self.suspects.remove(path);
    }

    /// Whether a change that is not recorded yet is to a file that no build reads, and that was
    /// there before. It can break nothing, so both trees get it.
    pub fn is_unused(&self, change: &Change) -> bool {
        change.edit.ignored
            && *self.without(change) == Content::Unknown
            && is_only_imported(&change.path)
            && self.inventory.is_withheld(&change.path)
    }

    /// What the other tree has for the file of a change that is not recorded yet.
    pub fn without<'a>(&'a self, change: &'a Change) -> &'a Content {
        &self.own.get(&change.path).unwrap_or(&change.edit).old
    }

    /// Gives the other tree these of the session's changes, which then are its own no longer.
    pub fn take_in(&mut self, wanted: impl Fn(&Edit) -> bool) {
        for (path, _) in Arc::make_mut(&mut self.own).extract_if(.., |_, edit| wanted(edit)) {
            let entry = Entry { without: None, ..self.snapshot.entry(&path) };
            self.snapshot.put(path, entry);
        }
    }

    /// Looks at a file that a call names, which the watcher may not: an ignored one, or one that was
    /// written through a hard link. Where it `is_unchanged`, its text is kept if it was not yet.
    pub fn follow(&mut self, path: &Path, is_unchanged: bool) {
        if !self.inventory.owns(path) && self.adopted.len() < MAX_ADOPTED {
            self.adopted.insert(path.to_owned());
        }
        let (entry, stamp) = (self.snapshot.entry(path), self.stamp_of(path));
        let is_unseen =
            matches!(entry, Entry { kept: Kept::Absent | Kept::Present, without: None, .. })
                && !self.is_followed(path)
                && stamp.is_some();
        let is_unkept =
            matches!(entry.kept, Kept::Stamped(_) | Kept::Hashed(_)) && entry.without.is_none();
        if is_unchanged && (is_unseen || (is_unkept && entry.stamp == stamp)) {
            let (content, stamp) =
                unsorted::read(self.inventory.watch(), path, self.inventory.is_withheld(path));
            let kept = self.snapshot.keep(&content, stamp);
            self.snapshot.put(path.to_owned(), Entry { stamp, kept, without: None });
        } else if entry.stamp != stamp {
            self.suspects.insert(path.to_owned());
            if is_unseen {
                self.suppose(path, &Content::Unknown);
            }
        }
    }

    /// Makes a file a change from `old`, for one that was written before the trees began. A change that
    /// has been recorded has its old text already.
    pub fn suppose(&mut self, path: &Path, old: &Content) {
        if self.own.contains_key(path) {
            return;
        }
        let kept = self.snapshot.keep(old, None);
        self.snapshot.put(path.to_owned(), Entry { stamp: None, kept, without: None });
        self.suspects.insert(path.to_owned());
    }

    /// Writes the journal, where there is one.
    pub fn flush(&mut self) -> io::Result<()> {
        self.snapshot.flush()
    }

    /// The digest of withheld code that a compiler may read. Generators mostly write the same again,
    /// and each change to such a file puts the age of errors in doubt.
    fn hashed(&self, path: &Path) -> Option<Kept> {
        let is_wanted = (self.is_code)(path) && !is_only_imported(path);
        match (is_wanted && self.inventory.is_withheld(path)).then(|| Content::read(path).0)? {
            Content::Bytes(bytes) => Some(Kept::Hashed(snapshot::text_id(&bytes))),
            _ => None,
        }
    }

    /// Notes that an ignored file is there, where a compiler may embed it.
    fn note_asset(&mut self, path: PathBuf, stamp: Option<Stamp>, units: &Units) {
        if stamp.is_some() && units.is_in_compiled(&path) {
            self.snapshot.put(path, Entry { stamp, kept: Kept::Present, without: None });
        }
    }

    /// Whether only the file's presence is followed.
    fn is_asset(&self, path: &Path) -> bool {
        let is_noted = |entry: &Entry| *entry.without() == Kept::Present;
        self.snapshot.files.get(path).is_some_and(is_noted) && !self.inventory.owns(path)
    }

    /// Whether the watcher would have shown a change of this file to the trees.
    fn is_followed(&self, path: &Path) -> bool {
        let is_ignored = self.inventory.watch().is_ignored(path);
        is_ignored.is_some_and(|ignored| !ignored || (self.is_code)(path) || path.is_symlink())
    }
}

fn is_only_imported(path: &Path) -> bool {
    path.extension().is_some_and(|kind| ONLY_IMPORTED.iter().any(|it| kind == *it))
}
