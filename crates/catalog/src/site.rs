//! What an ecosystem is told of the checkout that it looks at.

use std::path::{Path, PathBuf};

use crate::disk::{read_text, rebased, resolved, up_to, within_checkout};
use crate::{Environment, Folders};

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

/// A checkout, and what its tools are run with.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    /// Its top, with symlinks resolved.
    pub workspace: PathBuf,
    pub environment: Environment,
    pub folders: Folders,
    pub trusted: bool,
    /// A linked worktree starts without the ignored folders of its repository, such as `.venv`. It
    /// borrows those of this checkout.
    pub main_checkout: Option<MainCheckout>,
}

impl Site {
    /// A folder and those above it, as far as the top of the checkout that holds it.
    pub(crate) fn above<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        within_checkout(folder, &self.workspace)
    }

    /// The folders whose programs may be run for the files in a folder: none without trust. In a
    /// worktree those of the main checkout follow, where either of the two is trusted.
    pub(crate) fn project_folders<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = PathBuf> {
        let may_borrow = self.trusted || self.main_checkout.as_ref().is_some_and(|it| it.trusted);
        let own = up_to(folder, &self.workspace).filter(move |_| self.trusted);
        let borrowed = self.folders_in_main_checkout(folder).filter(move |_| may_borrow);
        own.map(Path::to_owned).chain(borrowed)
    }

    /// The main checkout's counterparts of a folder and of those above it, the nearest first.
    pub(crate) fn folders_in_main_checkout<'a>(
        &'a self,
        folder: &'a Path,
    ) -> impl Iterator<Item = PathBuf> + 'a {
        up_to(folder, &self.workspace).map_while(|folder| self.in_main_checkout(folder))
    }

    pub(crate) fn in_main_checkout(&self, path: &Path) -> Option<PathBuf> {
        rebased(path, &self.workspace, &self.main_checkout.as_ref()?.folder)
    }

    /// The workspace's counterpart of a path in the main checkout.
    pub(crate) fn in_worktree(&self, path: &Path) -> Option<PathBuf> {
        let main = &self.main_checkout.as_ref()?.folder;
        rebased(path, main, &self.workspace).filter(|_| !path.starts_with(&self.workspace))
    }
}
