//! What an ecosystem is told of the checkout that it looks at.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use crate::checkouts::{is_source, own_counterpart, repository_of};
use crate::disk::{rebased, up_to, within_checkout, written};
use crate::{Environment, Folders};

/// The checkout from which the workspace was added as a worktree.
#[derive(Clone, Debug)]
pub(crate) struct MainCheckout {
    pub folder: PathBuf,
    pub trusted: bool,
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
    pub memory: Arc<Mutex<HashMap<Question, Vec<PathBuf>>>>,
}

/// What was looked for, where, and when that place had last been written.
type Question = (&'static str, PathBuf, Option<SystemTime>);

impl Site {
    /// Makes a search once for as long as a file or folder is not written, since every folder of
    /// sources asks for the same ones.
    pub(crate) fn remembered(
        &self,
        what: &'static str,
        place: &Path,
        search: impl FnOnce() -> Vec<PathBuf>,
    ) -> Vec<PathBuf> {
        let question = (what, place.to_owned(), written(place));
        let memory = || self.memory.lock().unwrap_or_else(PoisonError::into_inner);
        let known = memory().get(&question).cloned();
        let found = known.unwrap_or_else(search);
        memory().entry(question).or_insert(found).clone()
    }

    /// What takes the place of a path in another checkout. Only ignored files and submodules are
    /// borrowed from there, so a source that this checkout has lost stays lost.
    pub(crate) fn in_place_of(&self, path: &Path) -> Option<PathBuf> {
        let source = || {
            Vec::from_iter(
                is_source(path, &repository_of(&self.workspace)).then(|| path.to_owned()),
            )
        };
        own_counterpart(path, &self.workspace)
            .filter(|own| own.exists() || !self.remembered("source", path, source).is_empty())
    }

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
}
