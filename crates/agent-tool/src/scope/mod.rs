//! Which files an edit may have broken, for servers that judge only open files.
//!
//! A file that is left out is a missed error and an extra one only costs time, so whatever is not
//! understood counts as changed.

mod c;
mod clues;
mod index;
mod outline;
mod python;
mod spread;
#[cfg(test)]
mod tests;
mod token;
mod typescript;
mod word;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use warden_catalog::Dependents;

pub(crate) use index::WordIndex;

/// One file's text before and after an edit. `None` is an absent file, or unknown old text.
pub(crate) struct Change {
    pub path: PathBuf,
    pub old: Option<Arc<str>>,
    pub new: Option<Arc<str>>,
}

/// The files to ask a server about, besides the changed ones.
#[derive(Debug)]
pub(crate) struct Scope {
    /// The likeliest to be broken come first.
    pub files: Vec<PathBuf>,
    /// The declarations that the edit itself touched.
    pub names: Vec<String>,
    /// False if the deadline cut the search short.
    pub complete: bool,
}

/// What a search found, before ranking.
#[derive(Default)]
struct Found {
    /// Each file, with the number of steps between it and the edit.
    files: HashMap<Arc<Path>, usize>,
    names: BTreeSet<String>,
    cut_short: bool,
}

/// Finds the files of `index` that `changes` may have broken.
pub(crate) fn dependents(
    kind: Dependents,
    changes: &[Change],
    index: &mut WordIndex,
    deadline: Instant,
) -> Scope {
    let edits: Vec<_> = changes.iter().filter(|it| it.old != it.new).collect();
    let mut found = match kind {
        Dependents::None | Dependents::Workspace => Found::default(),
        Dependents::Python => spread::search(&python::PYTHON, &edits, index, deadline),
        Dependents::Typescript => spread::search(&typescript::TYPESCRIPT, &edits, index, deadline),
        Dependents::C => c::search(&edits, index, deadline),
        _ => clues::search(&edits, index, deadline),
    };
    for change in changes {
        found.files.remove(change.path.as_path());
    }
    Scope {
        files: clues::rank(found.files, &edits, index, deadline),
        names: found.names.into_iter().collect(),
        complete: !found.cut_short,
    }
}
