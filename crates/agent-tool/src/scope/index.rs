//! Which files hold which words.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::outline::Outline;
use super::word::{Word, extension, module_name, specifiers, words};
use super::{c, python};

const MAX_FILE_BYTES: u64 = 16 << 20;
/// How many postings or dropped files may pile up before the main list is rebuilt.
const MAX_PENDING: usize = 1 << 15;
/// How much source text the cached outlines may stand for.
const MAX_OUTLINED_BYTES: usize = 4 << 20;

/// The words of one language's files. The owner keeps it current through [`Self::update`].
#[derive(Default)]
pub(crate) struct WordIndex {
    /// By id. A file that is read again gets a new id, which retires its postings at no cost.
    paths: Vec<Option<Arc<Path>>>,
    ids: HashMap<Arc<Path>, u32>,
    /// Sorted pairs of a word and a file id.
    settled: Vec<(Word, u32)>,
    /// The same for files read lately, so that an update need not move the long list.
    recent: Vec<(Word, u32)>,
    outlines: HashMap<Arc<Path>, (Arc<Outline>, usize)>,
    outlined_bytes: usize,
}

impl WordIndex {
    /// Reads each file again. One that is missing, unreadable or over 16 MB is dropped.
    pub(crate) fn update(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            if let Some(id) = self.ids.remove(path.as_path()) {
                self.paths[id as usize] = None;
            }
            if let Some((_, bytes)) = self.outlines.remove(path.as_path()) {
                self.outlined_bytes -= bytes;
            }
            let Some(text) = read(&path) else { continue };
            let id = self.paths.len() as u32;
            let postings = keys(&path, &text).into_iter().map(|word| (word, id));
            self.recent.extend(postings);
            let path = Arc::<Path>::from(path);
            self.ids.insert(path.clone(), id);
            self.paths.push(Some(path));
        }
        if self.recent.len().max(self.paths.len() - self.ids.len()) > MAX_PENDING {
            self.settle();
        } else {
            self.recent.sort();
        }
    }

    fn settle(&mut self) {
        let mut postings = std::mem::take(&mut self.recent);
        postings.extend(std::mem::take(&mut self.settled));
        let mut renumbered = Vec::with_capacity(self.paths.len());
        for path in std::mem::take(&mut self.paths) {
            let id = self.paths.len() as u32;
            renumbered.push(path.as_ref().map(|_| id));
            if let Some(path) = path {
                self.ids.insert(path.clone(), id);
                self.paths.push(Some(path));
            }
        }
        postings.retain_mut(|(_, id)| renumbered[*id as usize].map(|new| *id = new).is_some());
        postings.sort_unstable();
        postings.shrink_to_fit();
        self.settled = postings;
    }

    pub(super) fn len(&self) -> usize {
        self.ids.len()
    }

    pub(super) fn files_with(&self, word: Word) -> impl Iterator<Item = &Arc<Path>> {
        [&self.settled, &self.recent]
            .into_iter()
            .flat_map(move |list| {
                let rest = &list[list.partition_point(|(it, _)| *it < word)..];
                rest.iter().take_while(move |(it, _)| *it == word)
            })
            .filter_map(|(_, id)| self.paths[*id as usize].as_ref())
    }

    /// The outline of a file as it is on disk.
    pub(super) fn outline(
        &mut self,
        path: &Arc<Path>,
        parse: fn(&Path, &str) -> Outline,
    ) -> Option<Arc<Outline>> {
        if let Some((outline, _)) = self.outlines.get(path) {
            return Some(outline.clone());
        }
        let text = read(path)?;
        let outline = Arc::new(parse(path, &text));
        if self.outlined_bytes + text.len() > MAX_OUTLINED_BYTES {
            self.outlines.clear();
            self.outlined_bytes = 0;
        }
        self.outlined_bytes += text.len();
        let entry = (outline.clone(), text.len());
        self.outlines.insert(path.clone(), entry);
        Some(outline)
    }
}

pub(super) fn read(path: &Path) -> Option<String> {
    // Opening a named pipe would block.
    fs::metadata(path).ok().filter(|it| it.is_file() && it.len() <= MAX_FILE_BYTES)?;
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
}

/// A file's words, and the names of the modules that it may import, which need not be words
/// (`my-file.h`) or be written at all (`from . import x`).
fn keys(path: &Path, text: &str) -> Vec<Word> {
    let mut keys: Vec<_> = words(text).map(Word::of).collect();
    if matches!(extension(path), "py" | "pyi") {
        keys.extend(python::implied_packages(path, text));
    } else {
        keys.extend(specifiers(text).map(|it| Word::of(module_name(path, it))));
        keys.extend(text.contains(c::PASTE).then_some(Word::of(c::PASTE)));
    }
    keys.sort_unstable();
    keys.dedup();
    keys
}
