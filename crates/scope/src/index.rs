//! One family's files, and the questions that can be asked of them.

use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::text::{Fingerprint, read};
use crate::word::{Word, occurrences, words};
use crate::word_index::WordIndex;
use crate::*;

/// The files of one family in a whole repository, by their real, absolute paths.
pub struct Index {
    words: WordIndex,
}

impl Index {
    /// An index with no files.
    pub fn new(_family: Family) -> Self {
        Self { words: WordIndex::default() }
    }

    /// Reads each file again. One that is missing, unreadable or over 16 MB is dropped.
    pub fn update(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            match read(&path) {
                Some(text) => {
                    let keys = words(&text).map(Word::of).collect();
                    self.words.insert(path.into(), Fingerprint::of(&text), keys);
                }
                None => self.words.remove(&path),
            }
        }
        self.words.finish();
    }

    /// Forgets where imports lead.
    pub fn forget_resolutions(&mut self) {}

    /// The files that `changes` may have broken.
    pub fn dependents(&mut self, changes: &[Change], deadline: Instant) -> Reach {
        clues::search(changes, &self.words, deadline)
    }

    /// The files that name these packages.
    pub fn importers_of_packages(&mut self, names: &[String], _deadline: Instant) -> Reach {
        let files = names.iter().flat_map(|name| self.words.files_naming(name));
        let files = files.map(|it| clues::by_word_alone(&it)).collect();
        Reach { files, names: Vec::new(), surface_changed: true, complete: true }
    }

    /// Every whole-word mention of `name`.
    pub fn mentions(&mut self, name: &str, _: Option<(&Path, usize)>, _: Instant) -> Mentions {
        let files = self.files_with(name).into_iter().filter_map(|path| {
            let text = read(&path)?;
            let mention =
                |at| Mention { span: at..at + name.len(), role: Role::Name, conditional: false };
            let mentions = occurrences(&text, name).map(mention).collect();
            Some(FileMentions { path, text: text.into(), mentions })
        });
        Mentions { files: files.collect(), complete: true }
    }

    /// The files that hold `name` as a word, in order of path.
    pub fn files_with(&self, name: &str) -> Vec<PathBuf> {
        self.words.files_naming(name).iter().map(|it| it.to_path_buf()).collect()
    }

    /// Finds nothing yet, and says that the answer is incomplete.
    pub fn declarations(&mut self, _search: Search<'_>, _deadline: Instant) -> Declarations {
        Declarations::default()
    }
}
