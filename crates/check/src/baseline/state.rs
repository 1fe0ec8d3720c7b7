//! A baseline that has been taken, or taken over from an earlier process.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use tokio::time::Instant;
use warden_catalog::Catalog;
use warden_catalog::Language;
use warden_files::Changes;
use warden_workspace::{Change, Content, Edit, Edits, Inventory, Packages, Trees, digest};

use super::claims::Claims;
use super::folder::{LockedFolder, Opened, Place};
use super::memory::Memory;
use super::past::Past;
use crate::findings::Findings;
use crate::{Due, Error, Gap, Occasion, Repository, Tested, View, blocking};

#[derive(Debug)]
pub(crate) struct State {
    pub(crate) trees: Trees,
    /// What is installed in the tree without the session's changes.
    pub(crate) packages: Packages,
    pub(crate) memory: Memory,
    pub(crate) claims: Claims,
    pub(crate) past: Past,
    /// The session's changes since the first word last read their files.
    pub(crate) since_first_word: Edits,
    /// How often the first word has failed on those.
    pub(crate) tries: u8,
    /// Anyone's changes since the last word, while the session has any.
    pub(crate) since_last_word: Edits,
    /// The id of the packages at the last word, and the files in which it found errors or that
    /// nobody read.
    pub(crate) at_last_word: (u64, Vec<Due>),
    pub(crate) last_view: Option<Arc<View>>,
    /// A last word that was had ahead, and whether a report has passed it on.
    pub(crate) ahead: Option<(Arc<Findings>, bool)>,
    /// What the tests found last, with the ids of its trees.
    pub(crate) tested: Option<([u64; 2], Arc<Tested>)>,
    /// Whether a hook went without a first word that no report has made up for, even by failing.
    pub(crate) is_behind: bool,
    /// Whether it has been said in this turn that a judge is late.
    pub(crate) is_lateness_told: bool,
    /// The first word that such a hook went without, and the changes then, until a report passes it on.
    pub(crate) late: Option<(Findings, Arc<Edits>)>,
    /// How many changes of others it has taken in since the last report.
    pub(crate) foreign: usize,
    /// The files that it changed together with another session, until that has been said of an error.
    pub(crate) shared: BTreeSet<PathBuf>,
    /// What the next report must say.
    pub(crate) gaps: Vec<Gap>,
    /// Why the last save failed, if it did. The process goes on with what it has in memory.
    pub(crate) unsaved: Option<String>,
    /// Whether another process keeps this session, so that what this one learns is lost.
    pub(crate) is_borrowed: bool,
    /// Whether the trees began just now, for this very call.
    pub(super) is_fresh: bool,
    held: Option<LockedFolder>,
    /// The digests of the memory and the packages as they were last saved.
    saved: (u64, u64),
}

/// Of the ignored files, these can be imported.
fn is_code(path: &Path) -> bool {
    Language::importing(path).is_some()
}

/// An ignored file of these kinds is mostly a list of keys, though a server takes it for code.
fn sets_variables(path: &Path) -> bool {
    path.extension()
        .is_none_or(|kind| ["sh", "bash", "fish", "tfvars"].iter().any(|it| kind == *it))
}

impl State {
    pub(super) async fn build(
        place: Place,
        repository: &Repository,
        catalog: &Catalog,
        deadline: Instant,
    ) -> Result<Self, Error> {
        let inventory = repository.inventory();
        let (since, claims, began) = (place.since.clone(), place.claims.clone(), SystemTime::now());
        let Opened { snapshot, mut memory, packages, past, held, is_borrowed } =
            blocking(move || place.open()).await??;
        let is_old = memory.as_mut().is_some_and(Memory::upgrade);
        let is_fresh = memory.is_none();
        let (files, mut memory) = (Arc::clone(inventory), memory.unwrap_or_default());
        if is_fresh || is_old {
            let _ = inventory.git_moves(&mut memory.git, &[], deadline).await;
        }
        // Version 1 listed only the files that some judge takes.
        let would_list = |path: &Path| {
            !is_old || (catalog.is_source(path) || is_code(path)) && !path.is_symlink()
        };
        let mut trees = match is_fresh {
            true => Trees::begin(files, snapshot, is_code, deadline).await?,
            false => Trees::resume(files, snapshot, is_code, would_list, deadline).await?,
        };
        if let Some(revision) = &since {
            trees.go_back_to(revision, deadline).await?;
            memory.begun = true;
        }
        let (saved, files) =
            ((0, packages.as_ref().map_or(0, Packages::id)), Arc::clone(inventory));
        let packages = blocking(move || packages.unwrap_or_else(|| files.packages(true))).await?;
        let own = trees.own();
        let unjudged =
            memory.unjudged.iter().filter_map(|path| Some((path.clone(), own.get(path)?.clone())));
        let mut state = Self {
            since_first_word: unjudged.collect(),
            since_last_word: Edits::clone(own),
            at_last_word: (packages.id(), Vec::new()),
            claims: Claims::open(claims, is_fresh.then_some(began)),
            past: Past::new(past, inventory.root()),
            trees,
            packages,
            memory,
            tries: 0,
            last_view: None,
            ahead: None,
            tested: None,
            is_behind: false,
            is_lateness_told: false,
            late: None,
            foreign: 0,
            shared: BTreeSet::new(),
            gaps: Vec::new(),
            unsaved: None,
            is_borrowed,
            is_fresh: is_fresh && since.is_none(),
            held,
            saved,
        };
        if is_fresh || is_old {
            let ignored = state.trees.withheld();
            state
                .trees
                .admit(repository.imported_among(ignored, Vec::new(), true, deadline).await?)?;
        }
        // New trees that are not kept would begin again after the next edit.
        if is_fresh {
            state.write()?;
        }
        Ok(state)
    }

    /// [`Trees::unsorted`], with the text of each ignored file that a source has come to import.
    pub(crate) async fn unsorted(
        &mut self,
        repository: &Repository,
        deadline: Instant,
    ) -> Result<(Vec<Change>, Changes), Error> {
        let (changes, later) = self.trees.unsorted(deadline).await?;
        let code = Vec::from_iter(changes.iter().filter(|it| is_code(&it.path)));
        let ignored = if code.is_empty() { Vec::new() } else { self.trees.withheld() };
        let (unread, read): (Vec<_>, Vec<_>) = code
            .into_iter()
            .map(|it| it.path.clone())
            .partition(|it| ignored.binary_search(it).is_ok());
        let imported = match ignored.is_empty() {
            true => Vec::new(),
            false => repository.imported_among(ignored, read, !unread.is_empty(), deadline).await?,
        };
        self.trees.admit(imported)?;
        match unread.is_empty() {
            true => Ok((changes, later)),
            false => Ok(self.trees.unsorted(deadline).await?),
        }
    }

    /// Notes what an occasion says of the session, before its changes are sorted.
    pub(crate) fn note(&mut self, occasion: Occasion<'_>, is_automatic: bool) {
        self.memory.is_hooked |= is_automatic;
        self.is_lateness_told &= occasion != Occasion::Prompt;
        self.memory.turn.note(occasion);
        if let Occasion::After(files) = occasion {
            self.claims.ensure(files, None);
        }
    }

    /// Has the trees look at the files that an occasion names.
    pub(crate) async fn follow(
        &mut self,
        occasion: Occasion<'_>,
        inventory: &Inventory,
        catalog: &Catalog,
        deadline: Instant,
    ) {
        let (mut files, is_written) =
            (occasion.files().to_vec(), matches!(occasion, Occasion::After(_)));
        files.retain(|path| inventory.owns(path) || catalog.is_source(path) || is_code(path));
        // Code that the session works on is judged like the project's own.
        let is_worked_on = |path: &&PathBuf| {
            !inventory.owns(path)
                && (Language::of_name(path).is_some()
                    || (catalog.is_code(path) && !sets_variables(path)))
        };
        inventory.admit(files.iter().filter(is_worked_on).cloned());
        match occasion {
            Occasion::After(_) => self.recall_early_writes(&files, inventory, deadline).await,
            Occasion::Question(_) => {}
            _ => self.memory.found_late = None,
        }
        files.iter().for_each(|path| self.trees.follow(path, !is_written));
        self.memory.begun |=
            is_written || matches!(occasion, Occasion::Before([_, ..]) | Occasion::Prompt);
    }

    /// The trees may have begun after these files were written. What is left then is what git has.
    /// Tools that ran together are reported one by one, so this holds past the first report.
    async fn recall_early_writes(
        &mut self,
        written: &[PathBuf],
        inventory: &Inventory,
        deadline: Instant,
    ) {
        let Memory { begun, found_late, has_hole, .. } = self.memory;
        let is_before = |path: &Path, time| {
            !path.metadata().and_then(|it| it.modified()).is_ok_and(|modified| modified > time)
        };
        let mut early = written.to_vec();
        early.retain(|path| !begun || found_late.is_some_and(|time| is_before(path, time)));
        if !early.is_empty() {
            let Ok((seen, _)) = self.trees.unsorted(deadline).await else { return };
            early.retain(|path| seen.iter().all(|change| change.path != *path));
        }
        if !begun && (has_hole || !early.is_empty()) {
            self.memory.found_late = Some(SystemTime::now());
        }
        if early.is_empty() {
            return;
        }
        let old = inventory.in_head(&early, deadline).await.unwrap_or_default();
        for (path, old) in early.iter().zip(old.iter().chain(std::iter::repeat(&Content::Unknown)))
        {
            self.trees.suppose(path, old);
        }
        self.memory.has_hole = false;
    }

    /// Takes a sorted change into the trees. See [`Trees::record`].
    pub(crate) fn record(&mut self, change: &Change, without: Option<Content>, is_own: bool) {
        let Change { path, edit, .. } = change;
        let is_unused = self.trees.is_unused(change);
        self.trees.record(change, without);
        if is_unused {
            return;
        }
        let own = self.trees.own().get(path);
        // Git never brings back a file that it ignores.
        if let Some(Edit { old, new, .. }) = own.filter(|_| !self.trees.git_ignores(path)) {
            self.past.add(path, new, old);
        }
        if is_own || own.is_some() || self.since_first_word.contains_key(path) {
            extend(&mut self.since_first_word, path, edit);
            self.tries = 0;
        } else {
            self.foreign += usize::from(!edit.ignored);
        }
        extend(&mut self.since_last_word, path, edit);
        let turn = &mut self.memory.turn;
        turn.note_change(own.is_some() && !edit.ignored && !turn.is_between());
    }

    /// A project's first install breaks nothing that worked.
    pub(crate) fn note_packages(&mut self, installed: &Packages, is_foreign: bool) {
        if std::mem::replace(&mut self.memory.seen_packages, installed.id()) != installed.id() {
            self.memory.turn.note_change(false);
            if is_foreign || self.packages.is_empty() {
                self.packages = installed.clone();
            }
        }
        if self.trees.own().is_empty() {
            self.since_last_word.clear();
        }
    }

    pub(crate) fn save(&mut self) {
        self.unsaved = self.write().err().map(|error| error.to_string());
    }

    fn write(&mut self) -> std::io::Result<()> {
        // The trees go first: should the memory not follow, an error is merely told again.
        self.trees.flush()?;
        self.past.flush()?;
        let Some(held) = &self.held else { return Ok(()) };
        if self.saved.1 != self.packages.id() {
            held.save_packages(&self.packages)?;
            self.saved.1 = self.packages.id();
        }
        self.memory.unjudged = self.since_first_word.keys().cloned().collect();
        let json = serde_json::to_vec(&self.memory)?;
        if self.saved.0 != digest(&json) {
            held.save(&json)?;
            self.saved.0 = digest(json);
        }
        Ok(())
    }
}

/// Makes the edit of a file end where a later one does. One that ends where it began is none.
fn extend(edits: &mut Edits, path: &Path, later: &Edit) {
    let old = edits.remove(path).map_or(later.old.clone(), |earlier| earlier.old);
    if old != later.new || old == Content::Unknown {
        edits.insert(path.to_owned(), Edit { old, ..later.clone() });
    }
}
