//! Which files hold which words.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::text::Fingerprint;
use crate::word::Word;

/// How many postings or dropped files may pile up before the main lists are rebuilt.
const MAX_PENDING: usize = 1 << 15;

/// A file's place in the index, which holds until the next update.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileId(u32);

#[derive(Default)]
pub(crate) struct WordIndex {
    /// By id. A file that changes gets a new id, which retires its postings at no cost.
    files: Vec<Option<(Arc<Path>, Fingerprint)>>,
    ids: FxHashMap<Arc<Path>, FileId>,
    /// In order, each word and where its files end in `holders`.
    words: Vec<(Word, u32)>,
    holders: Vec<FileId>,
    /// The postings of files read lately, so that an update need not move the long lists.
    recent: Vec<(Word, FileId)>,
}

impl WordIndex {
    pub(crate) fn remove(&mut self, path: &Path) {
        if let Some(id) = self.ids.remove(path) {
            self.files[id.0 as usize] = None;
        }
    }

    /// Adds or replaces a file. Lookups are right again after [`Self::finish`].
    pub(crate) fn insert(&mut self, path: Arc<Path>, content: Fingerprint, mut words: Vec<Word>) {
        self.remove(&path);
        words.sort_unstable();
        words.dedup();
        let id = FileId(self.files.len() as u32);
        self.recent.extend(words.into_iter().map(|word| (word, id)));
        self.ids.insert(path.clone(), id);
        self.files.push(Some((path, content)));
        // Settling as the lists grow keeps the peak of a first, large update low.
        if self.recent.len() > (8 * MAX_PENDING).max(self.holders.len() / 2) {
            self.settle();
        }
    }

    pub(crate) fn finish(&mut self) {
        if self.recent.len().max(self.files.len() - self.ids.len()) > MAX_PENDING {
            self.settle();
        } else {
            // The stable sort merges runs, and all but the newest postings are one run.
            self.recent.sort();
        }
    }

    /// Merges the recent postings into the main lists, and drops those of retired ids.
    fn settle(&mut self) {
        let mut next = (0..).map(FileId);
        let renumbered: Vec<_> =
            self.files.iter().map(|file| file.as_ref().and_then(|_| next.next())).collect();
        let renumber = |id: FileId| renumbered[id.0 as usize];
        self.files.retain(Option::is_some);
        self.ids.retain(|_, id| renumber(*id).map(|new| *id = new).is_some());

        let mut recent = std::mem::take(&mut self.recent);
        recent.sort_unstable();
        let mut words: Vec<(Word, u32)> = Vec::with_capacity(self.words.len());
        let mut holders = Vec::with_capacity(self.holders.len() + recent.len());
        let mut push = |word, id| {
            let Some(id) = renumber(id) else { return };
            holders.push(id);
            words.pop_if(|last| last.0 == word);
            words.push((word, holders.len() as u32));
        };
        let (mut recent, mut start) = (recent.into_iter().peekable(), 0);
        for &(word, end) in &self.words {
            while let Some((earlier, id)) = recent.next_if(|it| it.0 < word) {
                push(earlier, id);
            }
            self.holders[start..end as usize].iter().for_each(|&id| push(word, id));
            start = end as usize;
        }
        recent.for_each(|(word, id)| push(word, id));
        words.shrink_to_fit();
        (self.words, self.holders) = (words, holders);
    }

    pub(crate) fn len(&self) -> usize {
        self.ids.len()
    }

    pub(crate) fn id(&self, path: &Path) -> Option<FileId> {
        self.ids.get(path).copied()
    }

    pub(crate) fn path(&self, id: FileId) -> Option<&Arc<Path>> {
        Some(&self.files.get(id.0 as usize)?.as_ref()?.0)
    }

    pub(crate) fn content(&self, path: &Path) -> Option<Fingerprint> {
        Some(self.files[self.id(path)?.0 as usize].as_ref()?.1)
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Arc<Path>> {
        self.files.iter().flatten().map(|it| &it.0)
    }

    fn postings(&self, word: Word) -> (&[FileId], &[(Word, FileId)]) {
        let settled = self.words.binary_search_by_key(&word, |it| it.0).map_or(0..0, |at| {
            let start = at.checked_sub(1).map_or(0, |before| self.words[before].1);
            start as usize..self.words[at].1 as usize
        });
        let rest = &self.recent[self.recent.partition_point(|it| it.0 < word)..];
        (&self.holders[settled], &rest[..rest.partition_point(|it| it.0 == word)])
    }

    pub(crate) fn ids_with(&self, word: Word) -> impl Iterator<Item = FileId> {
        let (settled, recent) = self.postings(word);
        let ids = settled.iter().copied().chain(recent.iter().map(|it| it.1));
        ids.filter(|&id| self.path(id).is_some())
    }

    pub(crate) fn files_with(&self, word: Word) -> impl Iterator<Item = &Arc<Path>> {
        self.ids_with(word).filter_map(|id| self.path(id))
    }

    pub(crate) fn holds(&self, id: FileId, word: Word) -> bool {
        let (settled, recent) = self.postings(word);
        settled.binary_search(&id).is_ok() || recent.binary_search(&(word, id)).is_ok()
    }

    /// The files that hold every word of `name`, such as both parts of `valid-name?`, by path.
    pub(crate) fn files_naming(&self, name: &str) -> Vec<Arc<Path>> {
        let parts: Vec<_> = crate::word::words(name).map(Word::of).collect();
        let holders = parts.first().into_iter().flat_map(|&first| self.ids_with(first));
        let holders = holders.filter(|&id| parts[1..].iter().all(|&it| self.holds(id, it)));
        let mut paths: Vec<_> = holders.filter_map(|id| self.path(id).cloned()).collect();
        paths.sort_unstable();
        paths
    }
}
