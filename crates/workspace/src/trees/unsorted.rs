//! The files that differ from what was last seen, each with its old and new content.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::time::Instant;
use warden_files::{Changes, Stamp, Watch};

use super::Trees;
use super::snapshot::{Entry, Kept};
use crate::{Content, Edit, Error};

const MAX_READ_IN_PLACE: usize = 4;
/// Past this many bytes in one look, what further files hold is unknown.
const MAX_READ_BYTES: usize = 256 << 20;

/// A change that has not been recorded yet.
#[derive(Clone, Debug)]
pub struct Change {
    /// The file.
    pub path: PathBuf,
    /// From what was last seen to what is there.
    pub edit: Edit,
    /// The file's stamp when it was read, or `None` where it is gone.
    pub stamp: Option<Stamp>,
}

impl Trees {
    /// The changes since each file was last recorded, and a subscription to those that follow.
    pub async fn unsorted(&mut self, deadline: Instant) -> Result<(Vec<Change>, Changes), Error> {
        // The listing gets a second of its own, since an earlier wait may have used up the time.
        let deadline = deadline.max(Instant::now() + Duration::from_secs(1));
        let later = self.inventory.watch().subscribe();
        self.inventory.refresh(deadline).await?;
        later.take();
        for change in self.changes.take() {
            let path = change.path;
            if self.snapshot.files.contains_key(&path)
                || self.adopted.contains(&path)
                || self.is_followed(&path)
            {
                self.suspects.insert(path);
            } else {
                let stamp = self.stamp_of(&path);
                self.note_asset(path, stamp, &self.inventory.units());
            }
        }
        let paths = Vec::from_iter(self.suspects.iter().cloned());
        let entries: Vec<_> = paths.iter().map(|path| self.snapshot.entry(path)).collect();
        let old = self.contents(entries.iter().map(|entry| &entry.kept), deadline).await;
        let mut changes = Vec::new();
        let describe =
            |path: PathBuf| (self.is_asset(&path), self.inventory.is_withheld(&path), path);
        let paths = paths.into_iter().map(describe).collect();
        for (((path, new, stamp), entry), old) in
            read_all(self.inventory.watch().clone(), paths).await.into_iter().zip(entries).zip(old)
        {
            let old = self.own.get(&path).map_or(old, |own| own.new.clone());
            let is_known = old != Content::Unknown && new != Content::Unknown;
            let has_changed = match &entry.kept {
                _ if is_known => old != new,
                _ if stamp.is_none() => true,
                _ if entry.stamp == stamp => false,
                kept => {
                    !matches!(kept, Kept::Hashed(_)) || self.hashed(&path).as_ref() != Some(kept)
                }
            };
            if has_changed {
                let edit = Edit { old, new, ignored: self.is_ignored(&path) };
                changes.push(Change { path, edit, stamp });
            } else {
                self.suspects.remove(&path);
                self.snapshot.put(path, Entry { stamp, ..entry });
            }
        }
        Ok((changes, later))
    }

    /// Whether git ignores a file, which may be gone.
    pub fn git_ignores(&self, path: &Path) -> bool {
        let watch = self.inventory.watch();
        watch.is_ignored(path).unwrap_or_else(|| watch.would_ignore(path))
    }

    pub(super) fn is_ignored(&self, path: &Path) -> bool {
        (self.git_ignores(path) || self.is_asset(path))
            && !self.adopted.contains(path)
            && !path.is_symlink()
    }

    /// What was kept, from the pack or from git.
    pub(super) async fn contents<'a>(
        &self,
        all: impl Iterator<Item = &'a Kept> + Clone,
        deadline: Instant,
    ) -> Vec<Content> {
        let blob = |kept: &Kept| if let Kept::Blob(id) = kept { Some(id.clone()) } else { None };
        let ids: Vec<_> = all.clone().filter_map(blob).collect();
        let mut blobs =
            self.inventory.git(deadline).contents(&ids).await.unwrap_or_default().into_iter();
        let content = |kept: &Kept| match kept {
            Kept::Blob(_) => {
                blobs.next().filter(|it| *it != Content::Absent).unwrap_or(Content::Unknown)
            }
            other => self.snapshot.content(other),
        };
        all.map(content).collect()
    }

    pub(super) fn stamp_of(&self, path: &Path) -> Option<Stamp> {
        read(self.inventory.watch(), path, true).1
    }
}

/// What is on disk now under just this spelling, and its stamp. Like the watcher, it follows no link.
pub(super) fn read(watch: &Watch, path: &Path, is_withheld: bool) -> (Content, Option<Stamp>) {
    if watch.respelled(path).is_some() {
        return (Content::Absent, None);
    }
    if !is_withheld {
        return Content::read(path);
    }
    let found = path.symlink_metadata().ok().filter(|data| !data.is_dir());
    found.map_or((Content::Absent, None), |data| (Content::Unknown, Some(Stamp::from(&data))))
}

/// The files as they are now, each given with whether it is an asset, which counts as empty, and
/// whether it is withheld. Many are read on another thread, since that takes a while.
async fn read_all(
    watch: Watch,
    paths: Vec<(bool, bool, PathBuf)>,
) -> Vec<(PathBuf, Content, Option<Stamp>)> {
    let is_short = paths.len() <= MAX_READ_IN_PLACE;
    let work = move || {
        let mut room = MAX_READ_BYTES;
        let read_one = |(is_asset, is_withheld, path): (bool, bool, PathBuf)| {
            let (mut content, stamp) = read(&watch, &path, is_asset || is_withheld);
            if is_asset && stamp.is_some() {
                content = "".into();
            }
            if let Content::Bytes(bytes) = &content {
                room = room.saturating_sub(bytes.len());
                content = if room == 0 { Content::Unknown } else { content };
            }
            (path, content, stamp)
        };
        paths.into_iter().map(read_one).collect()
    };
    // The task fails only as the runtime ends, and the files then stay under suspicion.
    if is_short { work() } else { tokio::task::spawn_blocking(work).await.unwrap_or_default() }
}
