//! Which files can import which.
//!
//! To find a module's importers without parsing every file, the word index also holds keys for
//! what each text seems to import. A quick scan makes them, and may make too many, as from a
//! comment. The outline of a candidate then decides.

use std::path::{Component, Path, PathBuf};

use crate::word::Word;

/// The key of the files that import anything from a module with this name.
pub(crate) fn importing(module: Word) -> Word {
    module.marked("imported from")
}

/// The key of the files that take such a module whole, and so need not name what they use of it.
pub(crate) fn importing_whole(module: Word) -> Word {
    module.marked("imported whole")
}

/// The key of the files that import from an installed package.
pub(crate) fn importing_package(name: &str) -> Word {
    Word::of(name).marked("package")
}

/// A relative path from a folder, without `.` and `..`.
pub(crate) fn join(folder: &Path, relative: &str) -> PathBuf {
    let mut path = folder.to_owned();
    for component in Path::new(relative).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(path.pop()),
            other => path.push(other),
        }
    }
    path
}
