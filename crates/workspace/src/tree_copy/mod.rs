//! One of the two trees, laid out in the state folder for a judge that reads the disk.

mod copier;
mod embeds;
mod links;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};
use warden_catalog::{rebased, resolved};
use warden_files::{Caches, FileLock};

use self::copier::Copier;
use self::links::Linker;
pub use self::links::Links;
use crate::{Edits, Inventory};

/// The format's version is in the name of the folder that holds all trees.
const TREES: &str = "trees-v2";
const STAMPS: &str = "stamps.json";

/// A copy of a checkout with the old text of the edited files, and its dependencies linked in.
///
/// Each checkout has one of each name, which is updated in place so that a compiler's cache in it stays warm.
/// It is held alone until this value is dropped.
#[derive(Debug)]
pub struct TreeCopy {
    name: &'static str,
    checkout: PathBuf,
    root: PathBuf,
    /// It comes before the lock, so that it is dropped while the tree is still held.
    linker: Linker,
    _lock: FileLock,
}

impl TreeCopy {
    /// The copies of all checkouts.
    pub const ALL: Caches = Caches { name: TREES, max_idle: Duration::from_hours(7 * 24) };

    /// Lays the tree out. This blocks. It fails with [`WouldBlock`](io::ErrorKind::WouldBlock)
    /// while someone else holds it. A file whose old text is unknown stays as it is, or else is empty.
    pub fn lay_out(
        state: &Path,
        name: &'static str,
        inventory: &Inventory,
        edits: &Edits,
        deadline: Instant,
    ) -> io::Result<Self> {
        Self::lay_out_with(None, state, name, inventory, edits, deadline)
    }

    /// The same, with these links and not the best that the user may make.
    #[doc(hidden)]
    pub fn lay_out_with(
        links: Option<Links>,
        state: &Path,
        name: &'static str,
        inventory: &Inventory,
        edits: &Edits,
        deadline: Instant,
    ) -> io::Result<Self> {
        let checkout = inventory.root().to_owned();
        let digest = Sha256::digest(checkout.as_os_str().as_encoded_bytes());
        let digest: String = digest.iter().take(8).map(|byte| format!("{byte:02x}")).collect();
        let folder = format!("{digest}-{name}");
        let mut folders = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        folders.recursive(true).create(state.join(TREES).join(&folder))?;
        let own = resolved(&state.join(TREES).join(folder));
        let lock = FileLock::try_hold(File::create(own.join("lock"))?)?;
        Self::ALL.claim(&own, &checkout);

        let root = own.join("tree").join(checkout.file_name().unwrap_or_default());
        let linker = Linker::new(links.unwrap_or_else(|| Links::allowed_in(&own)));
        let tree = Self { name, checkout, root, linker, _lock: lock };
        let stamps =
            fs::read(own.join(STAMPS)).ok().and_then(|it| serde_json::from_slice(&it).ok());
        // After an interruption nothing is known of any copy.
        let _ = fs::remove_file(own.join(STAMPS));
        let copier = Copier { tree: &tree, inventory, edits, state, deadline };
        let stamps = copier.copy_all(&stamps.unwrap_or_default())?;
        fs::write(own.join(STAMPS), serde_json::to_vec(&stamps)?)?;
        Ok(tree)
    }

    /// Its name among the checkout's copies.
    pub fn name(&self) -> &str {
        self.name
    }

    /// Empties the counterpart of a folder, so that what a compiler writes there stays in the tree.
    pub fn clear(&self, folder: &Path) -> io::Result<()> {
        let inside = self.inside(folder);
        let climbs = inside.components().any(|it| it == std::path::Component::ParentDir);
        if climbs || !inside.starts_with(&self.root) || inside == self.root {
            return Err(io::Error::other("the folder lies outside the checkout"));
        }
        copier::make_folder(&self.root, &inside)?;
        fs::remove_dir_all(&inside)?;
        fs::create_dir(inside)
    }

    /// The tree's counterpart of the checkout's top.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The tree's counterpart of a path in the checkout. Any other path stays as it is.
    pub fn inside(&self, path: &Path) -> PathBuf {
        rebased(path, &self.checkout, &self.root).unwrap_or_else(|| path.to_owned())
    }

    /// The checkout's counterpart of a path in the tree.
    pub fn outside(&self, path: &Path) -> PathBuf {
        rebased(path, &self.root, &self.checkout).unwrap_or_else(|| path.to_owned())
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = (PathBuf, String)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))
}
