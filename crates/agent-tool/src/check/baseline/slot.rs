//! A conversation's baseline comes into being: made anew, or taken over from an earlier process.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::time::{Instant, timeout, timeout_at};
use warden_catalog::{Catalog, Folders};
use warden_server_manager::{ChangeKind, FileChange, Stamp, Watch};

use super::folder::{Opened, Place};
use super::git::Git;
use super::snapshot::{Entry, Kept, Snapshot};
use super::{Baseline, matters};
use crate::call::Call;
use crate::{Error, Session, SessionOptions, blocking};

/// Opening a session waits this long for its baseline, which then goes on in the background.
const OPENING_WAIT: Duration = Duration::from_secs(2);
const BUILD_LIMIT: Duration = Duration::from_secs(120);

/// A conversation's baseline, made on first need. One check has it at a time.
#[derive(Clone, Debug)]
pub(crate) struct BaselineSlot {
    baseline: Arc<Mutex<Option<Baseline>>>,
    place: Place,
    /// Written files whose check has not come to any end, not even an incomplete one.
    pub(in crate::check) owed: Arc<std::sync::Mutex<BTreeSet<PathBuf>>>,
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
    pub(in crate::check) async fn acquire<'a>(
        call: &Call<'a>,
    ) -> Result<MappedMutexGuard<'a, Self>, Error> {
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
            snapshot =
                fill(snapshot, files, git.unchanged_blobs().await.unwrap_or_default()).await?;
            watch.barrier(deadline).await?;
            let raced = late.into_iter().chain(changes.take());
            for change in raced.filter(|it| !it.ignored && matters(catalog, &it.path)) {
                doubt(&mut snapshot, &change);
                suspects.insert(change.path);
            }
        } else {
            suspects = differing(&snapshot, files);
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
}

async fn fill(
    mut snapshot: Snapshot,
    files: Vec<(PathBuf, Stamp)>,
    mut blobs: HashMap<PathBuf, String>,
) -> Result<Snapshot, Error> {
    let fill = move || {
        for (path, stamp) in files {
            let blob = blobs.remove(&path);
            snapshot.add(path, stamp, blob)?;
        }
        Ok(snapshot)
    };
    blocking(fill).await?.map_err(Error::Baseline)
}

/// A copy that was made while its file was being changed may be of either text.
fn doubt(snapshot: &mut Snapshot, FileChange { path, kind, .. }: &FileChange) {
    let in_git = snapshot.files.get(path).is_some_and(|it| matches!(it.kept, Kept::Blob(_)));
    if *kind == ChangeKind::Created {
        snapshot.put(path.clone(), None);
    } else if !in_git {
        snapshot.put(path.clone(), Some(Entry { stamp: None, kept: Kept::Nothing }));
    }
}

/// The files that may have changed since an earlier process left this snapshot.
fn differing(snapshot: &Snapshot, files: Vec<(PathBuf, Stamp)>) -> BTreeSet<PathBuf> {
    let mut stamps: HashMap<_, _> = files.into_iter().collect();
    let mut suspects = BTreeSet::new();
    for (path, entry) in &snapshot.files {
        if stamps.remove(path).or_else(|| Stamp::of(path)) != entry.stamp {
            suspects.insert(path.clone());
        }
    }
    suspects.extend(stamps.into_keys());
    suspects
}
