//! Which folders are worth following.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::read_source;

const SKIPPED_FOLDERS: [&str; 7] =
    [".git", ".hg", ".svn", ".jj", ".cache", "node_modules", "__pycache__"];
/// A folder with one of these in it is a cache or an environment.
pub(super) const SKIP_MARKERS: [&str; 3] = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];
/// An ignored or linked folder with more entries than this, at any depth, is left out.
const MAX_SMALL_ENTRIES: usize = 5_000;

/// Whether a folder holds dependencies, a cache, or another worktree of the repository.
pub(super) fn is_skipped(folder: &Path, name: &OsStr) -> bool {
    SKIPPED_FOLDERS.iter().any(|skipped| name == *skipped)
        || SKIP_MARKERS.iter().any(|marker| folder.join(marker).exists())
        || (name == "target" && folder.with_file_name("Cargo.toml").exists())
        || read_source(&folder.join(".git")).is_ok_and(|link| link.contains("/worktrees/"))
}

/// Whether sources may import from an ignored folder, as they do from generated code or a
/// package's `dist`. Dot folders hold tools' state, and another repository is followed by itself.
pub(super) fn may_hold_inputs(folder: &Path, name: &OsStr) -> bool {
    !name.as_encoded_bytes().starts_with(b".") && !folder.join(".git").exists() && is_small(folder)
}

/// The real path of the folder that a link leads to, where that lies beside `root` and is small.
pub(super) fn outside_target(link: &Path, root: &Path) -> Option<PathBuf> {
    let target = dunce::canonicalize(link).ok().filter(|target| target.is_dir())?;
    let is_beside = !target.starts_with(root) && !root.starts_with(&target);
    let is_wanted =
        !is_skipped(link, link.file_name()?) && !is_skipped(&target, target.file_name()?);
    (is_beside && is_wanted && is_small(&target)).then_some(target)
}

fn is_small(folder: &Path) -> bool {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false);
    walk.filter_entry(|entry| !SKIPPED_FOLDERS.iter().any(|name| entry.file_name() == *name));
    walk.build().nth(MAX_SMALL_ENTRIES).is_none()
}
