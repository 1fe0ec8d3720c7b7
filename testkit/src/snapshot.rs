//! A folder's exact contents.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

/// Everything under a folder except `.git`, by relative path with forward slashes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot(pub BTreeMap<String, Entry>);

/// One name in a [`Snapshot`].
#[derive(Clone, PartialEq, Eq)]
pub enum Entry {
    /// A folder.
    Folder,
    /// A file's bytes and permissions.
    File(Vec<u8>, fs::Permissions),
    /// A symbolic link's target. It is not followed.
    Link(PathBuf),
}

impl Snapshot {
    /// Reads the folder.
    pub fn of(dir: &Path) -> Self {
        let mut snapshot = Self(BTreeMap::new());
        snapshot.read(dir, "").expect("the folder can be read");
        snapshot
    }

    /// The paths that differ between the two, sorted.
    pub fn changed(&self, other: &Self) -> Vec<String> {
        let paths: BTreeSet<_> = self.0.keys().chain(other.0.keys()).collect();
        paths.into_iter().filter(|path| self.0.get(*path) != other.0.get(*path)).cloned().collect()
    }

    fn read(&mut self, dir: &Path, prefix: &str) -> std::io::Result<()> {
        for entry in fs::read_dir(dir)? {
            let entry = entry?;
            let (path, metadata) = (entry.path(), entry.metadata()?);
            let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
            let entry = if name == ".git" {
                continue;
            } else if metadata.is_symlink() {
                Entry::Link(fs::read_link(path)?)
            } else if metadata.is_dir() {
                self.read(&path, &format!("{name}/"))?;
                Entry::Folder
            } else {
                Entry::File(fs::read(path)?, metadata.permissions())
            };
            self.0.insert(name, entry);
        }
        Ok(())
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Folder => write!(f, "folder"),
            Self::File(bytes, mode) => write!(f, "\"{}\" {mode:?}", bytes.escape_ascii()),
            Self::Link(target) => write!(f, "link to {target:?}"),
        }
    }
}
