//! The files of one language: their words at once, and their outlines on demand.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};

use super::links::Links;
use crate::notes::Notes;
use crate::outline::Outline;
use crate::text::{Fingerprint, file_name, read};
use crate::word_index::WordIndex;

/// Enough for the outlines of about a thousand files.
const MAX_OUTLINE_BYTES: usize = 10 << 20;

/// The deadline has passed.
pub(crate) struct Late;

/// The kind of a file, and its text.
type Key = (Fingerprint, Fingerprint);

pub(crate) struct Files {
    pub links: &'static dyn Links,
    pub words: WordIndex,
    pub notes: Notes,
    /// Each with the time of its last use.
    outlines: FxHashMap<Key, (Arc<Outline>, u64)>,
    outline_bytes: usize,
    clock: u64,
}

impl Files {
    pub(crate) fn new(links: &'static dyn Links) -> Self {
        let (words, notes, outlines) = Default::default();
        Self { links, words, notes, outlines, outline_bytes: 0, clock: 0 }
    }

    pub(crate) fn update(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            let Some(text) = read(&path) else {
                self.words.remove(&path);
                continue;
            };
            let content = Fingerprint::of(&text);
            if self.words.content(&path) != Some(content) {
                let keys = self.links.keys(&mut self.notes, &path, &text);
                self.words.insert(path.into(), content, keys);
            }
        }
        self.words.finish();
    }

    /// The outline of a file on disk.
    pub(crate) fn outline(&mut self, path: &Path, deadline: Instant) -> Result<Arc<Outline>, Late> {
        let key = self.words.content(path).map(|it| (kind_of(path), it));
        if let Some(known) = key.and_then(|key| self.recall(key)) {
            return Ok(known);
        }
        match read(path) {
            Some(text) => self.outline_of(path, &text, deadline),
            None => Ok(Arc::new(Outline::unread())),
        }
    }

    /// The outline of a text that a file has or had.
    pub(crate) fn outline_of(
        &mut self,
        path: &Path,
        text: &str,
        deadline: Instant,
    ) -> Result<Arc<Outline>, Late> {
        let key = (kind_of(path), Fingerprint::of(text));
        if let Some(known) = self.recall(key) {
            return Ok(known);
        }
        let mut outline = self.links.outline(path, text, deadline).ok_or(Late)?;
        if !outline.is_unread() {
            outline.line_ends = line_ends(text.as_bytes());
        }
        let outline = Arc::new(outline);
        self.outline_bytes += outline.bytes();
        if self.outline_bytes > MAX_OUTLINE_BYTES {
            self.drop_oldest();
        }
        self.outlines.insert(key, (outline.clone(), self.clock));
        Ok(outline)
    }

    fn recall(&mut self, key: Key) -> Option<Arc<Outline>> {
        self.clock += 1;
        let (outline, used) = self.outlines.get_mut(&key)?;
        *used = self.clock;
        Some(outline.clone())
    }

    /// Drops outlines until an eighth of the room is free.
    fn drop_oldest(&mut self) {
        let mut by_age: Vec<_> = self.outlines.iter().map(|(key, it)| (it.1, *key)).collect();
        by_age.sort_unstable_by_key(|it| it.0);
        for (_, key) in by_age {
            if self.outline_bytes <= MAX_OUTLINE_BYTES / 8 * 7 {
                break;
            }
            self.outline_bytes -= self.outlines.remove(&key).map_or(0, |it| it.0.bytes());
        }
    }

    /// Some files, and those that seem to import them, directly or through others. Parses nothing.
    /// `None` in a language that can use a name without importing its file.
    pub(crate) fn importers(
        &mut self,
        paths: impl IntoIterator<Item = Arc<Path>>,
        deadline: Instant,
    ) -> Result<Option<FxHashSet<Arc<Path>>>, Late> {
        if !self.links.naming().imports_names {
            return Ok(None);
        }
        if !self.links.catch_up(self, deadline) {
            return Err(Late);
        }
        let mut waiting = Vec::from_iter(paths);
        let (mut found, mut followed) =
            (FxHashSet::from_iter(waiting.clone()), FxHashSet::default());
        while let Some(path) = waiting.pop() {
            for key in self.keys_of_importers(&path).into_iter().filter(|&it| followed.insert(it)) {
                waiting.extend(
                    self.words.files_with(key).filter(|&it| found.insert(it.clone())).cloned(),
                );
            }
        }
        Ok(Some(found))
    }

    /// The files that seem to import this one themselves. Parses nothing.
    pub(crate) fn direct_importers(&mut self, path: &Path, deadline: Instant) -> Vec<PathBuf> {
        if !self.links.naming().imports_names || !self.links.catch_up(self, deadline) {
            return Vec::new();
        }
        let keys = self.keys_of_importers(path).into_iter();
        let ids: BTreeSet<_> = keys.flat_map(|key| self.words.ids_with(key)).collect();
        ids.into_iter().filter_map(|id| Some(self.words.path(id)?.to_path_buf())).collect()
    }

    /// Whether any file seems to import this one. Parses nothing.
    pub(crate) fn seems_imported(&mut self, path: &Path) -> bool {
        self.keys_of_importers(path)
            .into_iter()
            .any(|key| self.words.ids_with(key).next().is_some())
    }

    pub(crate) fn keys_of_importers(&mut self, path: &Path) -> Vec<crate::word::Word> {
        self.links.keys_of_importers(&mut self.notes, path)
    }

    /// Whether the default build may leave out a whole file, for a reason outside its text.
    pub(crate) fn is_conditional(&mut self, path: &Path, deadline: Instant) -> Result<bool, Late> {
        self.links.is_conditional(self, path, deadline)
    }
}

/// Stands for a file's name from its first dot on, which decides how it is read.
fn kind_of(path: &Path) -> Fingerprint {
    Fingerprint::of(file_name(path).split_once('.').unwrap_or_default().1)
}

fn line_ends(bytes: &[u8]) -> Vec<u32> {
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes);
    let ends = ends.filter(|&at| !bytes[at..].starts_with(b"\r\n"));
    Box::<[_]>::from_iter(ends.map(|at| at as u32)).into()
}
