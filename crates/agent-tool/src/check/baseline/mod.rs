//! What a session knew at its last check: the files' text, and their errors.

mod folder;
mod git;
mod snapshot;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use folder::{Held, Opened, Place};
use git::Git;
use serde::{Deserialize, Serialize};
use snapshot::{Entry, Kept, Snapshot};
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::time::{Instant, timeout, timeout_at};
use warden_catalog::{Catalog, Folders};
use warden_server_manager::{ChangeKind, Changes, FileChange, Stamp, Watch, read_source};

use super::dependents::SharedIndex;
use super::ledger::Ledger;
use crate::call::Call;
use crate::{Error, Session, SessionOptions, blocking};

/// Opening a session waits this long for its baseline, which then goes on in the background.
const OPENING_WAIT: Duration = Duration::from_secs(2);
const BUILD_LIMIT: Duration = Duration::from_secs(120);

/// A file's text at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Text {
    Absent,
    Known(Arc<str>),
    /// The file was there, but its text was not kept or cannot be read.
    Unknown,
}

impl Text {
    pub(super) fn known(&self) -> Option<&Arc<str>> {
        match self {
            Self::Known(text) => Some(text),
            _ => None,
        }
    }
}

/// A file that differs from the baseline.
#[derive(Clone, Debug)]
pub(super) struct Edit {
    pub(super) old: Text,
    pub(super) new: Text,
    stamp: Option<Stamp>,
}

pub(super) type Edits = BTreeMap<PathBuf, Edit>;

/// The part of a baseline that is saved whole.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Memory {
    /// Whether any check has run, or any edit has been prepared for.
    pub(super) begun: bool,
    pub(super) ledger: Ledger,
    /// The `lsp_diagnostics` tool's own, which checks do not move on.
    pub(super) local_tool: Ledger,
    /// How often a check of each changed file has ended unfinished with no progress.
    pub(super) tries: HashMap<String, u8>,
    /// What post-edit reports have said of missing tools, and do not repeat.
    pub(super) told: BTreeSet<String>,
}

#[derive(Debug)]
pub(super) struct Baseline {
    pub(super) watch: Watch,
    changes: Changes,
    snapshot: Snapshot,
    held: Option<Held>,
    pub(super) memory: Memory,
    /// Files that may differ from the snapshot.
    suspects: BTreeSet<PathBuf>,
    /// Rises whenever a followed file changes.
    pub(super) generation: u64,
    /// The snapshot was made just now, for this very call.
    pub(super) fresh: bool,
    /// Keeps the indexes that this session uses alive.
    pub(super) indexes: Vec<Arc<SharedIndex>>,
}

/// A conversation's baseline, made on first need. One check has it at a time.
#[derive(Clone, Debug)]
pub(crate) struct BaselineSlot {
    baseline: Arc<Mutex<Option<Baseline>>>,
    place: Place,
    /// Written files whose check has not come to any end, not even an incomplete one.
    pub(super) owed: Arc<std::sync::Mutex<BTreeSet<PathBuf>>>,
}

impl BaselineSlot {
    pub(crate) fn new(options: &SessionOptions, workspace: &Path, folders: &Folders) -> Self {
        let id = options.durable.then_some(options.id.as_str());
        Self {
            baseline: Arc::default(),
            owed: Arc::default(),
            place: Place::new(&folders.state, workspace, id),
        }
    }

    pub(crate) async fn delete(&self) {
        if let Ok(mut baseline) = timeout(BUILD_LIMIT, self.baseline.lock()).await {
            *baseline = None;
        }
        self.place.remove();
    }
}

impl Session {
    /// A failure here is met again, and reported, by the first check.
    pub(crate) async fn start_baseline(&self) {
        let slot = &self.conversation.baseline;
        let empty = Arc::clone(&slot.baseline).try_lock_owned().ok().filter(|slot| slot.is_none());
        let Some(mut empty) = empty.filter(|_| !self.options.defer_baseline) else { return };
        let Ok(catalog) = self.warden.catalog(self.cwd(), self.environment()) else { return };
        let Ok(watch) = self.warden.0.manager.watch(&self.conversation.workspace) else { return };
        let place = slot.place.clone();
        let build = tokio::spawn(async move {
            let built = Baseline::build(place, watch, &catalog, Instant::now() + BUILD_LIMIT).await;
            *empty = built.ok().map(|baseline| Baseline { fresh: false, ..baseline });
        });
        let _ = timeout(OPENING_WAIT, build).await;
    }
}

impl Baseline {
    /// The session's baseline, with every change up to now noted.
    pub(super) async fn acquire<'a>(call: &Call<'a>) -> Result<MappedMutexGuard<'a, Self>, Error> {
        let conversation = &call.session.conversation;
        let locked = timeout_at(call.deadline, conversation.baseline.baseline.lock()).await;
        let mut slot = locked.map_err(|_| Error::Timeout("this session's earlier check"))?;
        match slot.as_mut() {
            Some(baseline) => baseline.fresh = false,
            None => {
                let watch = call.session.warden.0.manager.watch(&conversation.workspace)?;
                let place = conversation.baseline.place.clone();
                *slot = Some(Self::build(place, watch, &call.catalog, call.deadline).await?);
            }
        }
        let lost = |_| Error::Internal("the baseline vanished".to_owned());
        let mut baseline = MutexGuard::try_map(slot, Option::as_mut).map_err(lost)?;
        baseline.catch_up(call).await?;
        Ok(baseline)
    }

    async fn build(
        place: Place,
        watch: Watch,
        catalog: &Catalog,
        deadline: Instant,
    ) -> Result<Self, Error> {
        let (changes, started) = (watch.subscribe(), SystemTime::now());
        let Opened { mut snapshot, memory, held } =
            blocking(move || place.open()).await?.map_err(Error::Baseline)?;
        watch.barrier(deadline).await?;
        // Until its opening returns, whatever is written was there before the session.
        let is_late = |change: &FileChange| {
            let written = std::fs::metadata(&change.path).and_then(|data| data.modified());
            written.is_ok_and(|written| written > started + OPENING_WAIT / 2)
        };
        let late: Vec<_> = changes.take().into_iter().filter(is_late).collect();
        let files = watch.files(|path| matters(catalog, path));
        let (fresh, mut suspects) = (memory.is_none(), BTreeSet::new());
        if fresh {
            let git = Git { workspace: watch.root(), environment: catalog.environment(), deadline };
            let mut blobs = git.unchanged_blobs().await.unwrap_or_default();
            let fill = move || {
                for (path, stamp) in files {
                    let blob = blobs.remove(&path);
                    snapshot.add(path, stamp, blob)?;
                }
                Ok(snapshot)
            };
            snapshot = blocking(fill).await?.map_err(Error::Baseline)?;
            watch.barrier(deadline).await?;
            // A copy made while its file was being changed may be of either text.
            for change in late
                .into_iter()
                .chain(changes.take())
                .filter(|change| !change.ignored && matters(catalog, &change.path))
            {
                if change.kind == ChangeKind::Created {
                    snapshot.put(change.path.clone(), None);
                } else if snapshot
                    .files
                    .get(&change.path)
                    .is_none_or(|entry| !matches!(entry.kept, Kept::Blob(_)))
                {
                    snapshot
                        .put(change.path.clone(), Some(Entry { stamp: None, kept: Kept::Nothing }));
                }
                suspects.insert(change.path);
            }
        } else {
            let mut stamps: HashMap<_, _> = files.into_iter().collect();
            for (path, entry) in &snapshot.files {
                if stamps.remove(path).or_else(|| Stamp::of(path)) != entry.stamp {
                    suspects.insert(path.clone());
                }
            }
            suspects.extend(stamps.into_keys());
        }
        let (memory, indexes) = (memory.unwrap_or_default(), Vec::new());
        let mut baseline = Self {
            watch,
            changes,
            snapshot,
            held,
            memory,
            suspects,
            generation: 1,
            fresh,
            indexes,
        };
        baseline.save()?;
        Ok(baseline)
    }

    /// Notes the changes up to now, and returns their paths.
    pub(super) async fn catch_up(&mut self, call: &Call<'_>) -> Result<Vec<PathBuf>, Error> {
        // This also runs after a wait that took all the time there was.
        self.watch.barrier(call.deadline.max(Instant::now() + Duration::from_secs(1))).await?;
        let changes = self.changes.take();
        if changes.is_empty() {
            return Ok(Vec::new());
        }
        let followed = changes.into_iter().filter(|change| {
            self.snapshot.files.contains_key(&change.path)
                || (!change.ignored && matters(&call.catalog, &change.path))
        });
        let paths: Vec<_> = followed.map(|change| change.path).collect();
        self.generation += u64::from(!paths.is_empty());
        for path in &paths {
            self.memory.tries.remove(&*path.to_string_lossy());
        }
        self.suspects.extend(paths.iter().cloned());
        Ok(paths)
    }

    /// Whether the baseline knows what a file held, or that it was absent.
    pub(super) fn follows(&self, path: &Path) -> bool {
        self.snapshot.files.contains_key(path) || self.suspects.contains(path)
    }

    /// Starts to follow a file that the watcher may not, such as an ignored one. Unless it is known
    /// to be `unchanged`, what it held before is unknown.
    pub(super) fn follow(&mut self, path: &Path, unchanged: bool) -> Result<(), Error> {
        let stamp = Stamp::of(path);
        if !self.follows(path) && stamp.is_some() {
            let text = read_source(path).ok().filter(|_| unchanged);
            self.snapshot
                .set(path, stamp.filter(|_| unchanged), text.as_deref())
                .map_err(Error::Baseline)?;
        }
        let differs = self.snapshot.files.get(path).is_some_and(|entry| entry.stamp != stamp);
        if differs && self.suspects.insert(path.to_owned()) {
            self.generation += 1;
        }
        Ok(())
    }

    /// For a file that is said to be just written. If no write was seen, that came before the
    /// snapshot, which then does not hold the old text.
    pub(super) fn doubt_text(&mut self, path: &Path) {
        if self.suspects.contains(path) || !path.exists() {
            return;
        }
        self.snapshot.put(path.to_owned(), Some(Entry { stamp: None, kept: Kept::Nothing }));
        self.suspects.insert(path.to_owned());
    }

    /// Up to `limit` of the files that differ from the snapshot, `first` among them, and how many
    /// more may differ.
    pub(super) async fn edits(
        &mut self,
        call: &Call<'_>,
        first: &[PathBuf],
        limit: usize,
    ) -> (Edits, usize) {
        let named = first.iter().filter(|path| self.suspects.contains(*path));
        let others = self.suspects.iter().filter(|path| !first.contains(path));
        let suspects: Vec<PathBuf> = named.chain(others).cloned().collect();
        let (mut edits, mut rest) = (Edits::new(), &suspects[..]);
        // Files that were only touched do not count against the limit.
        while !rest.is_empty() && edits.len() < limit {
            let (batch, later) = rest.split_at(rest.len().min(limit - edits.len()));
            self.compare(call, batch, &mut edits).await;
            rest = later;
            if Instant::now() >= call.deadline {
                break;
            }
        }
        (edits, rest.len())
    }

    /// Adds those of the files that differ to `edits`, and clears the others of suspicion.
    async fn compare(&mut self, call: &Call<'_>, paths: &[PathBuf], edits: &mut Edits) {
        let blob = |path| match &self.snapshot.files.get(path)?.kept {
            Kept::Blob(id) => Some(id.as_str()),
            _ => None,
        };
        let git = Git {
            workspace: self.watch.root(),
            environment: call.catalog.environment(),
            deadline: call.deadline,
        };
        let blobs = git.texts(&paths.iter().filter_map(blob).collect::<Vec<_>>()).await;

        for path in paths.iter().cloned() {
            let stamp = Stamp::of(&path).filter(|_| path.is_file());
            let new = stamp
                .map_or(Text::Absent, |_| read_source(&path).map_or(Text::Unknown, Text::Known));
            let entry = self.snapshot.files.get(&path).cloned();
            let old = entry.as_ref().map_or(Text::Absent, |entry| {
                let text = match &entry.kept {
                    Kept::Blob(id) => blobs.get(id).cloned(),
                    other => self.snapshot.text(other),
                };
                text.map_or(Text::Unknown, Text::Known)
            });
            if old != new
                || (old == Text::Unknown
                    && entry.as_ref().is_some_and(|entry| entry.stamp != stamp))
            {
                edits.insert(path, Edit { old, new, stamp });
            } else {
                self.suspects.remove(&path);
                self.snapshot.put(path, entry.map(|entry| Entry { stamp, ..entry }));
            }
        }
    }

    /// Whether anything about the files has to be saved.
    pub(super) fn is_dirty(&self) -> bool {
        self.snapshot.is_dirty()
    }

    /// Makes a file's new text the baseline's.
    pub(super) fn advance(&mut self, path: &Path, edit: &Edit) -> Result<(), Error> {
        match &edit.new {
            Text::Absent => self.snapshot.put(path.to_owned(), None),
            new => self
                .snapshot
                .set(path, edit.stamp, new.known().map(|text| &**text))
                .map_err(Error::Baseline)?,
        }
        // It may have been written again since it was read.
        if Stamp::of(path) == edit.stamp {
            self.suspects.remove(path);
        }
        self.memory.tries.remove(&*path.to_string_lossy());
        Ok(())
    }

    pub(super) fn save(&mut self) -> Result<(), Error> {
        // The errors go first: should the texts not follow, a change is merely checked again.
        let saved = self
            .held
            .as_ref()
            .filter(|_| !self.fresh)
            .map_or(Ok(()), |held| held.save(&self.memory));
        saved.and_then(|()| self.snapshot.flush()).map_err(Error::Baseline)?;
        // For a new snapshot it is the other way round: the errors file says that it is whole.
        self.held
            .as_ref()
            .filter(|_| self.fresh)
            .map_or(Ok(()), |held| held.save(&self.memory))
            .map_err(Error::Baseline)
    }
}

fn matters(catalog: &Catalog, path: &Path) -> bool {
    catalog.is_source(path) || catalog.is_project_file(path)
}
