//! The files of one checkout, kept current.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tokio::time::Instant;
use warden_catalog::Environment;
use warden_files::{ChangeKind, Changes, Stamp, Watch, git_folder};

use crate::git::Git;
use crate::packages::Listings;
use crate::trees::Pool;
use crate::units::is_manifest;
use crate::{Content, Error, Units, lock};

/// The files that git tracks or would track, the ignored ones that sources may import, and the
/// build units that the manifests among them declare.
#[derive(Debug)]
pub struct Inventory {
    watch: Watch,
    pub(crate) environment: Environment,
    changes: Changes,
    /// Git's index file, and its stamp when git was last asked, once it has been.
    git_index: Option<(PathBuf, tokio::sync::Mutex<Option<Option<Stamp>>>)>,
    derived: Mutex<Derived>,
    /// The ignored files that are code of the project's all the same.
    admitted: Mutex<Arc<HashSet<PathBuf>>>,
    pub(crate) entries: Pool,
    pub(crate) packages: Mutex<Listings>,
}

/// What follows from the files, and is worked out again after they change.
#[derive(Debug, Default)]
struct Derived {
    generation: u64,
    units: Option<Arc<Units>>,
}

impl Inventory {
    /// The inventory of a watched folder. Git is run with this environment.
    pub fn new(watch: Watch, environment: Environment) -> Self {
        let git_index = git_folder(watch.root()).map(|git| (git.join("index"), Default::default()));
        let (changes, (derived, admitted, entries, packages)) =
            (watch.subscribe(), Default::default());
        Self { watch, environment, changes, git_index, derived, admitted, entries, packages }
    }

    /// The top of the checkout.
    pub fn root(&self) -> &Path {
        self.watch.root()
    }

    /// The watcher, which lists the files and reports their changes.
    pub fn watch(&self) -> &Watch {
        &self.watch
    }

    pub(crate) fn git(&self, deadline: Instant) -> Git<'_> {
        Git { workspace: self.root(), environment: &self.environment, deadline }
    }

    /// Brings `positions` up to date, and says what git did meanwhile to the `changed` files, and to
    /// those that were committed and then taken away. The error is git's own reason.
    pub async fn git_moves(
        &self,
        positions: &mut crate::GitPositions,
        changed: &[&Path],
        deadline: Instant,
    ) -> Result<crate::GitMoves, String> {
        self.git(deadline).all_moves(positions, changed).await
    }

    /// Whether git may have left tracked files out of the checkout.
    pub fn is_sparse(&self) -> bool {
        git_folder(self.root()).is_some_and(|git| git.join("info/sparse-checkout").exists())
    }

    /// The files that a sparse checkout leaves out, and that may hold one of these words.
    pub async fn left_out_with(&self, words: &[String], deadline: Instant) -> Vec<PathBuf> {
        if words.is_empty() || !self.is_sparse() {
            return Vec::new();
        }
        self.git(deadline).left_out(words).await
    }

    /// What `HEAD` has for each of these files, or `None` where git cannot say.
    pub async fn in_head(&self, files: &[PathBuf], deadline: Instant) -> Option<Vec<Content>> {
        git_folder(self.root())?;
        let object = |path: &PathBuf| {
            let name =
                path.strip_prefix(self.root()).ok()?.to_str().filter(|it| !it.contains('\n'))?;
            Some(format!("HEAD:{}", name.replace(std::path::MAIN_SEPARATOR, "/")))
        };
        self.git(deadline)
            .contents(&files.iter().map(object).collect::<Option<Vec<_>>>()?)
            .await
            .ok()
    }

    /// The files that are new or have changed since the last commit, where git can say.
    pub async fn uncommitted(&self, deadline: Instant) -> Option<Vec<PathBuf>> {
        self.git(deadline).uncommitted().await
    }

    /// Whether any file that `wanted` accepts is new or has changed since the last commit.
    pub async fn has_uncommitted(&self, wanted: impl Fn(&Path) -> bool, deadline: Instant) -> bool {
        let uncommitted = self.git(deadline).uncommitted().await;
        uncommitted.is_some_and(|all| all.iter().any(|path| wanted(path)))
    }

    /// Whether git vouches that every file that `wanted` accepts is as it was committed.
    pub async fn is_committed(&self, wanted: impl Fn(&Path) -> bool, deadline: Instant) -> bool {
        let uncommitted = self.git(deadline).uncommitted().await;
        uncommitted.is_some_and(|all| !all.iter().any(|path| wanted(path)))
    }

    /// Takes in every change that was made before this call.
    pub async fn refresh(&self, deadline: Instant) -> Result<(), Error> {
        if let Some((index, read)) = &self.git_index {
            let (mut read, stamp) = (read.lock().await, Stamp::of(index));
            if *read != Some(stamp) {
                let git = self.git(deadline);
                let rules = async { if read.is_none() { git.user_rules().await } else { None } };
                let (tracked, rules) = tokio::join!(git.tracked_though_ignored(), rules);
                tracked.iter().for_each(|files| self.watch.set_tracked(files));
                rules.into_iter().for_each(|file| self.watch.set_user_rules(file));
                *read = Some(stamp);
            }
        }
        Ok(self.watch.barrier(deadline).await?)
    }

    /// A number that rises with every change of a file.
    pub fn generation(&self) -> u64 {
        self.derived().generation
    }

    /// The build units. The manifests are read on first need, and again after a change.
    pub fn units(&self) -> Arc<Units> {
        Arc::clone(self.derived().units.get_or_insert_with(|| Arc::new(Units::read(&self.watch))))
    }

    /// The project's own files that `wanted` accepts, sorted.
    pub fn files(&self, wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        self.watch.files(wanted).into_iter().map(|(path, _)| path).collect()
    }

    /// Whether a file is the project's own: there, and neither ignored nor a dependency's.
    pub fn owns(&self, path: &Path) -> bool {
        self.watch.is_ignored(path) == Some(false)
    }

    /// Lets these ignored files be read and copied, as code that the project builds on.
    pub fn admit(&self, files: impl IntoIterator<Item = PathBuf>) {
        let mut admitted = lock(&self.admitted);
        for path in files.into_iter().filter(|path| !is_environment(path)) {
            Arc::make_mut(&mut admitted).insert(path);
        }
    }

    pub(crate) fn admitted(&self) -> Arc<HashSet<PathBuf>> {
        Arc::clone(&lock(&self.admitted))
    }

    pub(crate) fn is_admitted(&self, path: &Path) -> bool {
        lock(&self.admitted).contains(path)
    }

    /// Whether a file's lines may be shown unasked. A link could lead to a file whose lines may not.
    pub fn is_quotable(&self, path: &Path) -> bool {
        self.owns(path) && !is_environment(path) && !path.is_symlink()
    }

    /// Whether a file may hold secrets. Its text is then never kept or copied.
    pub(crate) fn is_withheld(&self, path: &Path) -> bool {
        (is_environment(path) || !self.owns(path)) && !self.is_admitted(path) && !path.is_symlink()
    }

    fn derived(&self) -> std::sync::MutexGuard<'_, Derived> {
        let mut derived = lock(&self.derived);
        for change in self.changes.take() {
            derived.generation += 1;
            let units = derived.units.as_ref();
            let outdates = is_manifest(&change.path)
                || (change.kind != ChangeKind::Changed
                    && units.is_some_and(|units| units.may_resample(&change.path)));
            derived.units.take_if(|_| outdates && !change.ignored);
        }
        derived
    }
}

/// Not every project ignores these.
fn is_environment(path: &Path) -> bool {
    path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b".env"))
}
