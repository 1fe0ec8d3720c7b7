//! The files of one family: their words at once, and their outlines on demand.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Family;
use crate::links::resolver::Resolver;
use crate::links::{c, go, importing, importing_package, python, rust, script};
use crate::outline::{Kind, Outline};
use crate::syntax::notebook::Notebook;
use crate::syntax::{Dialect, hyphenated_tags};
use crate::text::{Fingerprint, extension, read};
use crate::word::{Word, words};
use crate::word_index::WordIndex;

/// Enough for the outlines of about a thousand files.
const MAX_OUTLINE_BYTES: usize = 10 << 20;

/// The deadline has passed.
pub(crate) struct Late;

pub(crate) struct Files {
    pub family: Family,
    pub words: WordIndex,
    pub resolver: Resolver,
    pub finder: python::Finder,
    /// Each with the time of its last use.
    outlines: FxHashMap<(Dialect, Fingerprint), (Arc<Outline>, u64)>,
    outline_bytes: usize,
    clock: u64,
}

impl Files {
    pub(crate) fn new(family: Family) -> Self {
        let (words, resolver, finder, outlines) = Default::default();
        Self { family, words, resolver, finder, outlines, outline_bytes: 0, clock: 0 }
    }

    pub(crate) fn update(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            let Some(text) = read(&path) else {
                self.words.remove(&path);
                continue;
            };
            let content = Fingerprint::of(&text);
            if self.words.content(&path) != Some(content) {
                let keys = self.keys(&path, &text);
                self.words.insert(path.into(), content, keys);
            }
        }
        self.words.finish();
    }

    fn keys(&mut self, path: &Path, text: &str) -> Vec<Word> {
        let dialect = Dialect::of(self.family, path);
        let notebook = (dialect == Dialect::Notebook).then(|| Notebook::read(text)).flatten();
        let text = notebook.as_ref().map_or(text, |it| &it.code);
        let mut keys: Vec<_> = words(text).map(Word::of).collect();
        if dialect == Dialect::Component {
            keys.extend(hyphenated_tags(text).map(|(_, word)| word));
        }
        match self.family {
            Family::Python => python::add_keys(path, text, &mut keys),
            Family::Script => script::add_keys(path, text, &mut keys, |it| self.resolver.note(it)),
            Family::C => c::add_keys(text, &mut keys),
            _ => {}
        }
        keys
    }

    /// The outline of a file on disk.
    pub(crate) fn outline(&mut self, path: &Path, deadline: Instant) -> Result<Arc<Outline>, Late> {
        let key = self.words.content(path).map(|it| (Dialect::of(self.family, path), it));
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
        let key = (Dialect::of(self.family, path), Fingerprint::of(text));
        if let Some(known) = self.recall(key) {
            return Ok(known);
        }
        let outline = Arc::new(key.0.outline(text, deadline).ok_or(Late)?);
        self.outline_bytes += outline.bytes();
        if self.outline_bytes > MAX_OUTLINE_BYTES {
            self.drop_oldest();
        }
        self.outlines.insert(key, (outline.clone(), self.clock));
        Ok(outline)
    }

    fn recall(&mut self, key: (Dialect, Fingerprint)) -> Option<Arc<Outline>> {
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
    /// `None` in a family that can use a name without importing its file.
    pub(crate) fn importers(
        &mut self,
        paths: impl IntoIterator<Item = Arc<Path>>,
        deadline: Instant,
    ) -> Result<Option<FxHashSet<Arc<Path>>>, Late> {
        if !self.family.imports_names() {
            return Ok(None);
        }
        if !self.resolver.catch_up(&self.words, deadline) {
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
        if !self.family.imports_names() || !self.resolver.catch_up(&self.words, deadline) {
            return Vec::new();
        }
        let keys = self.keys_of_importers(path).into_iter();
        let ids: BTreeSet<_> = keys.flat_map(|key| self.words.ids_with(key)).collect();
        ids.into_iter().filter_map(|id| Some(self.words.path(id)?.to_path_buf())).collect()
    }

    /// See [`Index::displaced_by`](crate::Index::displaced_by).
    pub(crate) fn displaced_by(&self, path: &Path) -> Vec<Arc<Path>> {
        match self.family {
            Family::Python => self.modules_displaced_by(path),
            Family::Script if matches!(extension(path), "ts" | "tsx") => {
                let id = self.words.id(&path.with_extension("d.ts"));
                Vec::from_iter(id.and_then(|id| self.words.path(id)).cloned())
            }
            _ => Vec::new(),
        }
    }

    /// The modules in the folder of this one's name. Outside any package, that can be under another
    /// import root.
    fn modules_displaced_by(&self, path: &Path) -> Vec<Arc<Path>> {
        let module = python::module_of(path);
        let name = python::name_of(&module);
        let is_top = |it: &Path| self.words.id(&it.with_file_name("__init__.py")).is_none();
        let has_rivals =
            is_top(&module) && self.words.ids_with(importing_package(name)).next().is_some();
        if !has_rivals && !module.is_dir() {
            return Vec::new();
        }
        let is_displaced = |folder: &Path| {
            folder.ends_with(name) && (folder == module || (has_rivals && is_top(folder)))
        };
        let others = self.words.paths().filter(|it| ***it != *path);
        others.filter(|it| it.ancestors().skip(1).any(is_displaced)).cloned().collect()
    }

    /// Whether any file seems to import this one. Parses nothing.
    pub(crate) fn seems_imported(&mut self, path: &Path) -> bool {
        self.keys_of_importers(path)
            .into_iter()
            .any(|key| self.words.ids_with(key).next().is_some())
    }

    pub(crate) fn keys_of_importers(&mut self, path: &Path) -> Vec<Word> {
        if self.family == Family::Python {
            return python::keys_of_importers(path);
        }
        self.resolver.names_for(&script::module_of(path)).into_iter().map(importing).collect()
    }

    /// Whether the default build may leave out a whole file, for a reason outside its text.
    pub(crate) fn is_conditional(&mut self, path: &Path, deadline: Instant) -> Result<bool, Late> {
        match self.family {
            Family::Go => Ok(go::is_for_one_platform(path)),
            Family::Rust => self.is_conditional_module(path, deadline),
            _ => Ok(false),
        }
    }

    fn is_conditional_module(&mut self, path: &Path, deadline: Instant) -> Result<bool, Late> {
        let word = Word::of(rust::name_of(path));
        for parent in rust::parents(path) {
            if !self.words.id(&parent).is_some_and(|id| self.words.holds(id, word)) {
                continue;
            }
            let outline = self.outline(&parent, deadline)?;
            // Inside a macro such as `cfg_if!`, the `mod` line is only words.
            let mut lines = outline
                .names
                .iter()
                .filter(|it| it.word == word && matches!(it.kind, Kind::Module | Kind::Other));
            if let Some(first) = lines.next() {
                let is_under_cfg =
                    std::iter::once(first).chain(lines).any(|it| outline.is_conditional(it.start));
                return Ok(is_under_cfg || self.is_conditional_module(&parent, deadline)?);
            }
        }
        Ok(false)
    }
}
