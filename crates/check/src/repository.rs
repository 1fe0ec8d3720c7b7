//! One checkout's files with an index of their words, shared by all sessions.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tokio::time::Instant;
use warden_catalog::{Build, Dependents, Language, Languages, Launch};
use warden_files::{ChangeKind, Changes};
use warden_scope::{Index, needs_no_import};
use warden_workspace::Inventory;

use crate::results::Results;
use crate::{Error, blocking, lock};

/// Larger ignored files are bundles, which nothing imports by name.
const MAX_INPUT_BYTES: u64 = 1 << 20;

/// The files whose declarations can refer to each other, wherever in the checkout they lie.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Group {
    /// `None` for one that the catalog knows only by its server.
    language: Option<Language>,
    /// The further kinds of file that its server takes.
    served: Languages,
}

impl From<Language> for Group {
    fn from(language: Language) -> Self {
        Self { language: Some(language), served: Languages::default() }
    }
}

impl From<Languages> for Group {
    fn from(served: Languages) -> Self {
        Self { language: None, served }
    }
}

impl Group {
    /// The group of a file that this server takes, or that has none.
    pub fn of(path: &Path, server: Option<&Launch>) -> Option<Self> {
        if server.is_some_and(|launch| launch.behaviour.dependents == Dependents::None) {
            return None;
        }
        let by_server = |launch: &Launch| Self {
            language: launch.behaviour.dependents.language(),
            served: launch.languages.clone(),
        };
        let is_named = server.is_some_and(|launch| launch.languages.id_of(path).is_some());
        let by_content = || Language::of_content(path).filter(|_| !is_named);
        Language::of_name(path)
            .or_else(by_content)
            .map(Self::from)
            .or_else(|| server.map(by_server))
    }

    /// The language of its files.
    pub fn language(&self) -> Option<Language> {
        self.language
    }

    pub(crate) fn build(&self) -> Build {
        self.language.map_or(Build::Whole, |it| it.facts().build)
    }

    /// Whether the file's name makes it a member, or `None` where only its first line can tell.
    fn has_name(&self, path: &Path) -> Option<bool> {
        let own = Language::of_name(path);
        let is_member =
            (own.is_some() && own == self.language) || self.served.id_of(path).is_some();
        let may_be_script = self.language.map(Language::facts).is_some_and(|it| {
            it.opening.is_some() || (!it.interpreters.is_empty() && path.extension().is_none())
        });
        (is_member || own.is_some() || !may_be_script).then_some(is_member)
    }

    /// Whether a file is a member.
    pub fn has(&self, path: &Path) -> bool {
        self.has_name(path).unwrap_or_else(|| Language::of_content(path) == self.language)
    }
}

/// The inventory of a checkout, an index for each group that has been searched, and what judges
/// have found. Clones share them.
#[derive(Clone, Debug)]
pub struct Repository {
    inventory: Arc<Inventory>,
    pub(crate) results: Arc<Results>,
    indexes: Arc<Mutex<Indexes>>,
}

type Indexes = HashMap<Group, Arc<Mutex<Followed>>>;

/// An index, and the changes that it has yet to take in.
struct Followed {
    index: Index,
    changes: Changes,
    /// The watcher's count of relistings when the members were last listed.
    listed: Option<u64>,
    /// Whether the ignored files are in it too. They join when one of them first changes.
    has_inputs: bool,
}

impl std::fmt::Debug for Followed {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Followed").finish_non_exhaustive()
    }
}

impl Repository {
    /// No file is read until a group is searched.
    pub fn new(inventory: Inventory) -> Self {
        Self { inventory: Arc::new(inventory), results: Arc::default(), indexes: Arc::default() }
    }

    /// Its files and units.
    pub fn inventory(&self) -> &Arc<Inventory> {
        &self.inventory
    }

    /// The project's own files in a group, under a folder.
    pub(crate) fn members(&self, group: &Group, folder: &Path) -> Vec<PathBuf> {
        let may_be_one = |it: &Path| it.starts_with(folder) && group.has_name(it) != Some(false);
        self.inventory.files(may_be_one).into_iter().filter(|path| group.has(path)).collect()
    }

    /// Those of some ignored files that the `changed` ones import. With `by_anyone`, also those
    /// that any of the project's sources does, or that need no import.
    pub(crate) async fn imported_among(
        &self,
        ignored: Vec<PathBuf>,
        changed: Vec<PathBuf>,
        by_anyone: bool,
        deadline: Instant,
    ) -> Result<Vec<PathBuf>, Error> {
        let sort = move || ignored.into_iter().partition(|it| by_anyone && needs_no_import(it));
        let (mut imported, open): (Vec<_>, Vec<_>) = blocking(sort).await?;
        let mut by_language = HashMap::<Language, Vec<_>>::new();
        for path in open {
            Language::importing(&path)
                .into_iter()
                .for_each(|it| by_language.entry(it).or_default().push(path.clone()));
        }
        for (language, files) in by_language {
            let mut importers = changed.clone();
            // A build's declarations name its whole output, which no compiler reads for that.
            importers.retain(|path| {
                Language::of_name(path) == Some(language)
                    && (self.inventory.owns(path) || !needs_no_import(path))
            });
            if by_anyone || !importers.is_empty() {
                let search = move |index: &mut Index| {
                    if by_anyone {
                        importers.extend(index.seeming_importers(&files, deadline.into_std()));
                    }
                    index.imported_among(&files, importers)
                };
                imported.extend(self.search(&language.into(), search).await?);
            }
        }
        Ok(imported)
    }

    /// Runs a search, off the runtime, on a group's index as of the inventory's last refresh. It
    /// can find ignored files too, which [`Inventory::owns`] tells apart.
    pub async fn search<T: Send + 'static>(
        &self,
        group: &Group,
        search: impl FnOnce(&mut Index) -> T + Send + 'static,
    ) -> Result<T, Error> {
        self.search_with(group, false, search).await
    }

    /// [`search`](Self::search), with the ignored files in the index where `inputs` asks for them.
    pub(crate) async fn search_with<T: Send + 'static>(
        &self,
        group: &Group,
        inputs: bool,
        search: impl FnOnce(&mut Index) -> T + Send + 'static,
    ) -> Result<T, Error> {
        let new = || Followed {
            index: Index::new(group.language),
            changes: self.inventory.watch().subscribe(),
            listed: None,
            has_inputs: false,
        };
        let followed = Arc::clone(
            lock(&self.indexes).entry(group.clone()).or_insert_with(|| Arc::new(new().into())),
        );
        let (inventory, group) = (Arc::clone(&self.inventory), group.clone());
        blocking(move || {
            let mut followed = lock(&followed);
            followed.catch_up(&inventory, &group, inputs);
            search(&mut followed.index)
        })
        .await
    }
}

impl Followed {
    fn catch_up(&mut self, inventory: &Inventory, group: &Group, inputs: bool) {
        let watch = inventory.watch();
        let is_small = |path: &Path| path.metadata().is_ok_and(|it| it.len() <= MAX_INPUT_BYTES);
        let mut due = Vec::new();
        let mut moves_imports = false;
        for change in self.changes.take() {
            let is_wanted = !change.ignored || (self.has_inputs && is_small(&change.path));
            let is_member = self.index.contains(&change.path);
            let is_setting = change.path.extension().is_some_and(|it| it == "json" || it == "yaml");
            moves_imports |= change.kind != ChangeKind::Changed || is_setting;
            due.extend(
                (is_member || (is_wanted && group.has(&change.path))).then_some(change.path),
            );
        }
        let relistings = Some(watch.relistings());
        if std::mem::replace(&mut self.listed, relistings) != relistings
            || (inputs && !self.has_inputs)
        {
            self.has_inputs |= inputs;
            let mut files = watch.files(|path| group.has_name(path) != Some(false));
            if self.has_inputs {
                let ignored = watch.ignored_files(|path| group.has_name(path) == Some(true));
                files.extend(ignored.into_iter().filter(|(path, _)| is_small(path)));
            }
            let files = files.into_iter().map(|(path, _)| path);
            due.extend(files.filter(|path| !self.index.contains(path) && group.has(path)));
        }
        if moves_imports {
            self.index.forget_resolutions();
        }
        if !due.is_empty() {
            self.index.update(due);
        }
    }
}
