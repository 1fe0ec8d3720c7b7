//! Which files hold which words.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::postings::{List, Postings};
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
    settled: Postings,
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
        if self.recent.len() > (4 * MAX_PENDING).max(self.settled.len() / 16) {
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
        let added = recent.into_iter().map(|(word, id)| (word, id.0));
        self.settled.merge(added, |number| renumber(FileId(number)).map(|it| it.0));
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

    pub(crate) fn contents(&self) -> impl Iterator<Item = &(Arc<Path>, Fingerprint)> {
        self.files.iter().flatten()
    }

    fn postings(&self, word: Word) -> (List<'_>, &[(Word, FileId)]) {
        let rest = &self.recent[self.recent.partition_point(|it| it.0 < word)..];
        (self.settled.get(word), &rest[..rest.partition_point(|it| it.0 == word)])
    }

    /// In ascending order.
    pub(crate) fn ids_with(&self, word: Word) -> impl Iterator<Item = FileId> {
        let (settled, recent) = self.postings(word);
        let ids = settled.map(FileId).chain(recent.iter().map(|it| it.1));
        ids.filter(|&id| self.path(id).is_some())
    }

    /// The files that hold every one of some words, in ascending order.
    pub(crate) fn ids_with_all(&self, words: &[Word]) -> Vec<FileId> {
        let mut words = words.to_vec();
        words.sort_by_cached_key(|&word| {
            let (settled, recent) = self.postings(word);
            settled.weight() + recent.len()
        });
        let mut ids = Vec::from_iter(words.first().into_iter().flat_map(|&it| self.ids_with(it)));
        words.iter().skip(1).for_each(|&word| self.keep_holders(&mut ids, word));
        ids
    }

    /// Keeps those of some ascending ids whose files hold a word.
    fn keep_holders(&self, ids: &mut Vec<FileId>, word: Word) {
        let mut holders = self.ids_with(word).peekable();
        ids.retain(|id| {
            while holders.next_if(|it| it < id).is_some() {}
            holders.peek() == Some(id)
        });
    }

    pub(crate) fn files_with(&self, word: Word) -> impl Iterator<Item = &Arc<Path>> {
        self.ids_with(word).filter_map(|id| self.path(id))
    }

    /// Takes time in proportion to how common the word is.
    pub(crate) fn holds(&self, id: FileId, word: Word) -> bool {
        self.ids_with(word).find(|&it| it >= id) == Some(id)
    }

    /// The files that hold every word of `name`, such as both parts of `valid-name?`, by path.
    pub(crate) fn files_naming(&self, name: &str) -> Vec<Arc<Path>> {
        let parts: Vec<_> = crate::word::words(name).map(Word::of).collect();
        let holders = self.ids_with_all(&parts).into_iter();
        let mut paths: Vec<_> = holders.filter_map(|id| self.path(id).cloned()).collect();
        paths.sort_unstable();
        paths
    }
}
