//! A linked git worktree starts without the ignored folders of its repository, such as `.venv`.
//! It borrows those of the main checkout.

use std::path::{Path, PathBuf};

use crate::Catalog;
use crate::config::read_text;
use crate::folders::resolved;
use crate::roots::up_to;

/// The checkout from which the workspace was added as a worktree.
#[derive(Clone, Debug)]
pub(crate) struct MainCheckout {
    pub folder: PathBuf,
    pub trusted: bool,
}

/// Any folder can claim to be a worktree, so the repository must name it in return.
pub(crate) fn main_checkout_of(worktree: &Path) -> Option<PathBuf> {
    let link = worktree.join(".git");
    let record = resolved(&worktree.join(read_text(&link)?.strip_prefix("gitdir:")?.trim()));
    let is_named_back = resolved(&record.join(read_text(&record.join("gitdir"))?.trim())) == link;
    let main = record.ancestors().nth(3)?;
    (is_named_back && record.parent()? == main.join(".git").join("worktrees")).then(|| main.into())
}

impl Catalog {
    /// The main checkout's counterparts of a folder and of those above it, the nearest first.
    pub(crate) fn folders_in_main_checkout<'a>(
        &'a self,
        folder: &'a Path,
    ) -> impl Iterator<Item = PathBuf> + 'a {
        up_to(folder, self.workspace()).map_while(|folder| self.in_main_checkout(folder))
    }

    pub(crate) fn in_main_checkout(&self, path: &Path) -> Option<PathBuf> {
        moved(path, self.workspace(), &self.main_checkout.as_ref()?.folder)
    }

    /// The workspace's counterpart of a path in the main checkout.
    pub(crate) fn in_worktree(&self, path: &Path) -> Option<PathBuf> {
        let main = &self.main_checkout.as_ref()?.folder;
        moved(path, main, self.workspace()).filter(|_| !path.starts_with(self.workspace()))
    }
}

fn moved(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    Some(to.iter().chain(path.strip_prefix(from).ok()?).collect())
}
