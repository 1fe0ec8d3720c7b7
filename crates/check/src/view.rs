//! The two trees at one moment, for as long as judges work on them.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;
use warden_catalog::{Catalog, Input, Language};
use warden_files::{Changes, FileChange};
use warden_workspace::{Content, Edit, Edits, Inventory, Packages, digest};

/// A judge that took all the time there was is still asked whether the files held still.
const LAST_LOOK: Duration = Duration::from_secs(1);

/// One of the two trees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The checkout.
    Now,
    /// The checkout without the session's changes.
    Without,
}

/// The two trees as of one look.
#[derive(Debug)]
pub struct View {
    /// The session's changes, from the one tree to the other.
    pub edits: Arc<Edits>,
    /// The checkout's files.
    pub inventory: Arc<Inventory>,
    /// By side, the ids of the files' contents.
    pub(crate) trees: [u64; 2],
    /// By side, what is installed. A judge can only be shown the first.
    pub(crate) packages: [Packages; 2],
    pub(crate) catalog: Catalog,
    pub(crate) surroundings: OnceLock<u64>,
    pub(crate) later: Changes,
    pub(crate) is_outdated: watch::Sender<bool>,
}

impl View {
    /// Stands for all that a judge of this side is shown.
    pub fn id(&self, side: Side) -> u64 {
        // A file whose old text is unknown is shown as it is now.
        let is_mixed =
            side == Side::Without && self.edits.values().any(|it| it.old == Content::Unknown);
        digest((
            self.trees[side as usize],
            is_mixed.then_some(self.trees[0]),
            self.packages[0].id(),
        ))
    }

    /// Stands for what a judge may read, and no [`id`](Self::id) shows. A result holds in another
    /// checkout only where this agrees.
    pub fn surroundings(&self) -> u64 {
        *self.surroundings.get_or_init(|| self.inventory.surroundings(self.catalog.environment()))
    }

    /// The ids of the checkout and of the other tree.
    pub(crate) fn ids(&self) -> [u64; 2] {
        [Side::Now, Side::Without].map(|side| self.id(side))
    }

    /// The id that the other tree had when it was the checkout.
    pub(crate) fn original_id(&self) -> u64 {
        digest((self.trees[1], None::<u64>, self.packages[1].id()))
    }

    /// Whether the session has changed the installed packages, which both trees then have.
    pub fn has_new_packages(&self) -> bool {
        self.packages[0].id() != self.packages[1].id()
    }

    /// Whether the session has changed nothing.
    pub(crate) fn is_unchanged(&self) -> bool {
        self.edits.is_empty() && !self.has_new_packages()
    }

    /// Whether no source has changed since the look, so that what a judge found is about this view.
    pub async fn is_current(&self) -> bool {
        let is_listed = self.inventory.refresh(Instant::now() + LAST_LOOK).await.is_ok();
        self.holds_still() && is_listed
    }

    /// Returns once a source has changed.
    pub async fn outdated(&self) {
        // An arrival wakes only one of those who wait.
        let mut told = self.is_outdated.subscribe();
        while self.holds_still() {
            tokio::select! {
                () = self.later.arrived() => {}
                _ = told.changed() => {}
            }
        }
    }

    fn holds_still(&self) -> bool {
        // A build that keeps writing its output would keep every check from ending, and a compiler
        // writes its lock file by itself.
        let matters = |it: &FileChange| {
            let is_setting = || {
                self.catalog.is_project_file(&it.path)
                    && it.path.extension().is_none_or(|it| it != "lock")
            };
            !it.ignored && (self.is_code(&it.path) || is_setting())
        };
        self.is_outdated.send_if_modified(|is_outdated| {
            let is_news = !*is_outdated && self.later.take().iter().any(matters);
            *is_outdated |= is_news;
            is_news
        });
        !*self.is_outdated.borrow()
    }

    /// Whether the checkout has a file under just this spelling.
    pub(crate) fn has(&self, path: &Path) -> bool {
        path.exists() && self.inventory.watch().respelled(path).is_none()
    }

    /// Whether a file is code that others can build on, as prose and data are not.
    pub(crate) fn is_code(&self, path: &Path) -> bool {
        Language::of_name(path).is_some()
            || self.catalog.is_code(path)
            || ((path.extension().is_none() || !self.catalog.is_source(path))
                && Language::of_content(path).is_some())
    }

    /// Whether an edit of another file can alter what a judge finds in this one.
    pub fn bears_on(&self, file: &Path, other: &Path, edit: &Edit) -> bool {
        let Some(language) = Language::of_name(file) else {
            return other.extension() == file.extension();
        };
        let own = Language::of_name(other);
        own == Some(language)
            || self.may_read(language, other, edit).unwrap_or(own.is_none() || is_link(edit))
    }

    /// Whether the build of a language may read a file that is none of its sources, or `None` where
    /// that is not known. A link can stand for any file.
    pub(crate) fn may_read(&self, language: Language, path: &Path, edit: &Edit) -> Option<bool> {
        let files_named = &|name: &str| self.inventory.files(|it| it.ends_with(name));
        let (is_gone, is_ignored) = (edit.new == Content::Absent, edit.ignored);
        if Language::of_name(path) == Some(language) && !is_link(edit) {
            return Some(false);
        }
        let is_read =
            language.ecosystem().may_read(Input { path, is_gone, is_ignored, files_named })?;
        Some(is_read || is_link(edit))
    }

    /// Whether a file configures a project for some judge.
    pub fn is_setting(&self, path: &Path) -> bool {
        self.catalog.is_project_file(path)
    }

    /// Whether some judge takes files of this kind.
    pub(crate) fn is_source(&self, path: &Path) -> bool {
        self.catalog.is_source(path) || self.is_code(path)
    }
}

pub(crate) fn is_link(edit: &Edit) -> bool {
    [&edit.old, &edit.new].iter().any(|it| matches!(it, Content::Link(_)))
}
