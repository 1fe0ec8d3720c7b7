//! The texts of one of two trees, for the rules that read several files.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use crate::Index;
use crate::text::read;
use crate::word::occurrences;

/// The files of an index, where some may have another text or none. Each is read once.
pub struct Sources<'a> {
    index: &'a Index,
    replaced: Vec<PathBuf>,
    texts: RefCell<HashMap<PathBuf, Option<Arc<str>>>>,
    pub(crate) deadline: Instant,
}

impl<'a> Sources<'a> {
    /// No file is parsed after the deadline.
    pub fn new(
        index: &'a Index,
        replaced: impl IntoIterator<Item = (PathBuf, Option<Arc<str>>)>,
        deadline: Instant,
    ) -> Self {
        let texts = HashMap::from_iter(replaced);
        Self { index, replaced: texts.keys().cloned().collect(), texts: texts.into(), deadline }
    }

    /// The text of any file, which is empty where there is none.
    pub fn text(&self, path: &Path) -> Arc<str> {
        let mut texts = self.texts.borrow_mut();
        let text = texts.entry(path.to_owned()).or_insert_with(|| read(path).map(Arc::from));
        text.clone().unwrap_or_default()
    }

    /// The files that may hold a word, in order of path.
    pub(crate) fn files_with(&self, word: &str) -> Vec<PathBuf> {
        let has_it = |path: &&PathBuf| occurrences(&self.text(path), word).next().is_some();
        let mut files = self.index.files_with(word);
        files.extend(self.replaced.iter().filter(has_it).cloned());
        files.sort();
        files.dedup();
        files
    }

    /// Their texts.
    pub(crate) fn texts_with(&self, word: &str) -> impl Iterator<Item = Arc<str>> {
        self.files_with(word).into_iter().map(|path| self.text(&path))
    }
}
