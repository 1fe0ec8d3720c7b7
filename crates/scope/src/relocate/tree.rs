//! A project's files as they are or would be, each parsed once.

use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::FileType;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::Obstacle;
use super::file::{File, Module, Use};
use super::language::Modules;
use super::meaning::Meaning;
use super::text::{line_end, line_start, with_line_ends};
use crate::Index;
use crate::notes::Notes;
use crate::text::{Fingerprint, folder, read};

/// How much text stays parsed from one call to the next. That takes some six times the memory.
const MAX_KEPT_BYTES: usize = 6 << 20;

/// What outlasts a call.
#[derive(Default)]
pub(crate) struct Memory {
    /// With the texts that plans have made, since a preview is followed by its write.
    files: FxHashMap<(OsString, Fingerprint), Arc<File>>,
    bytes: usize,
    /// For the path of a name in a dependency, its methods if it is a trait.
    pub traits: FxHashMap<String, Vec<String>>,
}

/// What all the trees of one call share.
pub(crate) struct Project<'a> {
    pub language: &'static dyn Modules,
    pub index: &'a Index,
    /// The top of the checkout.
    pub root: &'a Path,
    /// The files that the call is about, the nearest first. They show where modules are looked for.
    pub near: Vec<PathBuf>,
    pub deadline: Instant,
    pub memory: RefCell<Memory>,
    /// What is at each path on disk that was asked about.
    pub kinds: RefCell<FxHashMap<OsString, Option<FileType>>>,
    pub phrases: RefCell<FxHashMap<String, Vec<PathBuf>>>,
    /// The imported names that may be traits, each with a place on disk that spells it.
    pub questions: RefCell<BTreeMap<String, (PathBuf, usize)>>,
}

/// What a source means, by its file and block.
type Sources = FxHashMap<(OsString, String, String), Option<Module>>;

/// The disk, with other texts for some files.
pub(crate) struct Tree<'a> {
    pub project: &'a Project<'a>,
    /// `None` is for a file that is gone.
    pub texts: BTreeMap<PathBuf, Option<Arc<str>>>,
    files: RefCell<FxHashMap<OsString, Option<Arc<File>>>>,
    modules: RefCell<FxHashMap<OsString, Arc<[Arc<File>]>>>,
    /// It is shared by the trees that have the same files.
    sources: Rc<RefCell<Sources>>,
    /// The source of each import of all, by its file and position.
    pub(super) wholesale: RefCell<FxHashMap<(PathBuf, usize), Meaning>>,
    pub(super) implied: RefCell<FxHashMap<OsString, Rc<[Use]>>>,
    notes: RefCell<Notes>,
}

impl<'a> std::ops::Deref for Tree<'a> {
    type Target = Project<'a>;

    fn deref(&self) -> &Project<'a> {
        self.project
    }
}

impl<'a> Tree<'a> {
    pub(crate) fn on_disk(project: &'a Project<'a>) -> Self {
        let (texts, files, modules, sources, wholesale, implied, notes) = Default::default();
        Self { project, texts, files, modules, sources, wholesale, implied, notes }
    }

    /// The same tree with further texts.
    pub(crate) fn with(&self, texts: impl IntoIterator<Item = (PathBuf, Option<String>)>) -> Self {
        let mut tree = Self::on_disk(self.project);
        (tree.texts, tree.files) = (self.texts.clone(), self.files.clone());
        tree.sources = self.sources.clone();
        for (path, text) in texts {
            if self.has(&path) != text.is_some() {
                tree.sources = Rc::default();
            }
            let is_same =
                |file: &Option<Arc<File>>| file.as_ref().map(|it| &*it.text) == text.as_deref();
            if !tree.files.get_mut().get(path.as_os_str()).is_some_and(is_same) {
                tree.files.get_mut().remove(path.as_os_str());
            }
            tree.texts.insert(path, text.map(Arc::from));
        }
        tree
    }

    /// What the language has learnt of this tree.
    pub(crate) fn notes<T: Default + Send + 'static>(&self) -> RefMut<'_, T> {
        RefMut::map(self.notes.borrow_mut(), Notes::get)
    }

    fn kind(&self, path: &Path) -> Option<FileType> {
        let known = self.kinds.borrow().get(path.as_os_str()).copied();
        known.unwrap_or_else(|| {
            *self
                .kinds
                .borrow_mut()
                .entry(path.into())
                .or_insert(path.metadata().ok().map(|it| it.file_type()))
        })
    }

    pub(crate) fn has(&self, path: &Path) -> bool {
        self.texts
            .iter()
            .find(|it| it.0.as_os_str() == path.as_os_str())
            .map(|it| it.1)
            .map_or_else(|| self.kind(path).is_some_and(|it| it.is_file()), Option::is_some)
    }

    pub(crate) fn has_folder(&self, path: &Path) -> bool {
        self.kind(path).is_some_and(|it| it.is_dir())
            || self.texts.keys().any(|it| {
                it.as_os_str().as_encoded_bytes().starts_with(path.as_os_str().as_encoded_bytes())
                    && folder(it).starts_with(path)
            })
    }

    /// The files in a folder, in order.
    pub(crate) fn list(&self, path: &Path) -> Vec<PathBuf> {
        let on_disk = std::fs::read_dir(path).into_iter().flatten().flatten().map(|it| it.path());
        let new = self.texts.keys().filter(|it| folder(it) == path).cloned();
        let mut all = Vec::from_iter(on_disk.chain(new).filter(|it| self.has(it)));
        all.sort();
        all.dedup();
        all
    }

    pub(crate) fn text(&self, path: &Path) -> Option<Arc<str>> {
        self.texts.get(path).cloned().unwrap_or_else(|| read(path).map(Arc::from))
    }

    pub(crate) fn file(&self, path: &Path) -> Option<Arc<File>> {
        if let Some(known) = self.files.borrow().get(path.as_os_str()) {
            return known.clone();
        }
        let file = self.text(path).and_then(|text| self.parse(path, &text));
        self.files.borrow_mut().insert(path.into(), file.clone());
        file
    }

    fn parse(&self, path: &Path, text: &Arc<str>) -> Option<Arc<File>> {
        let mut memory = self.memory.borrow_mut();
        let key = (path.into(), Fingerprint::of(text));
        if let Some(kept) = memory.files.get(&key) {
            return Some(kept.clone());
        }
        let mut file = self.language.read(path, text, self.deadline)?.finish();
        file.module = self.language.module_of(&file).path;
        memory.bytes += text.len();
        if memory.bytes > MAX_KEPT_BYTES {
            (memory.files, memory.bytes) = (FxHashMap::default(), text.len());
        }
        Some(memory.files.entry(key).or_insert(Arc::new(file)).clone())
    }

    pub(crate) fn files_of(&self, module: &Module) -> Arc<[Arc<File>]> {
        if let Some(known) = self.modules.borrow().get(module.path.as_os_str()) {
            return known.clone();
        }
        let files =
            self.language.files_of(self, module).into_iter().filter_map(|it| self.file(&it));
        let files = Arc::<[_]>::from_iter(files.filter(|it| it.module == module.path));
        self.modules.borrow_mut().insert(module.path.clone().into(), files.clone());
        files
    }

    pub(crate) fn module(&self, file: &File, inner: &str) -> Module {
        Module { path: file.module.clone(), inner: inner.to_owned() }
    }

    /// The files that may import a module.
    pub(crate) fn importers(&self, module: &Module) -> Vec<PathBuf> {
        self.index.files_with(&self.language.word_for(self, module))
    }

    /// Those of them that hold a name.
    pub(crate) fn holders(&self, module: &Module, name: &str) -> Vec<PathBuf> {
        let (mut files, importers) = (self.index.files_with(name), self.importers(module));
        files.retain(|it| importers.binary_search(it).is_ok());
        files
    }

    /// The files on disk that hold a word in a certain phrase.
    pub(crate) fn declaring(&self, word: &str, phrase: &str) -> Vec<Arc<File>> {
        let find = || {
            self.index
                .files_with(word)
                .into_iter()
                .filter(|it| read(it).is_some_and(|it| it.contains(phrase)))
                .collect()
        };
        let paths = self.phrases.borrow_mut().entry(phrase.to_owned()).or_insert_with(find).clone();
        paths.iter().filter_map(|it| self.file(it)).collect()
    }

    /// Each file whose text differs from the disk's, with both.
    pub(crate) fn changes(&self) -> BTreeMap<PathBuf, (Option<Arc<str>>, Arc<str>)> {
        let texts = self.texts.iter().filter_map(|(path, text)| Some((path, text.clone()?)));
        let both = texts.map(|(path, text)| {
            let old = read(path);
            // A text that had no line end for a while has lost the manner of its file.
            let model = old
                .clone()
                .filter(|it| it.contains('\n'))
                .or_else(|| read(self.near.first()?))
                .unwrap_or_default();
            let is_crlf = model.contains('\n')
                && model.matches('\n').count() == model.matches("\r\n").count();
            let new = if is_crlf && !text.is_empty() {
                with_line_ends(&text, &model).into()
            } else {
                text
            };
            (path.clone(), (old.map(Arc::from), new))
        });
        both.filter(|(_, (old, new))| old.as_ref() != Some(new)).collect()
    }

    /// A path from the top of the checkout.
    pub(crate) fn show(&self, path: &Path) -> String {
        let path = path.strip_prefix(self.root).unwrap_or(path).to_string_lossy();
        if path.is_empty() { "the root".to_owned() } else { path.replace('\\', "/") }
    }

    /// The byte on disk that is nearest to one in a file of this tree.
    pub(crate) fn place_on_disk(&self, file: &File, at: usize) -> usize {
        let Some(old) = self.texts.get(&file.path).and_then(|_| read(&file.path)) else {
            return at;
        };
        let start = line_start(&file.text, at);
        let number = file.text[..start].matches('\n').count();
        let diff =
            similar::TextDiff::configure().deadline(self.deadline).diff_lines(&*old, &*file.text);
        let step = diff.ops().iter().find(|it| it.new_range().contains(&number));
        let line = step.map_or(0, |it| {
            it.old_range().start + (number - it.new_range().start).min(it.old_range().len())
        });
        let line_start: usize = old.split_inclusive('\n').take(line).map(str::len).sum();
        (line_start + at - start).min(line_end(&old, line_start).saturating_sub(1).max(line_start))
    }

    pub(crate) fn obstacle(&self, file: &File, at: usize, why: impl Into<String>) -> Obstacle {
        let old = self.texts.get(&file.path).and_then(|_| read(&file.path));
        // A line that has moved is told where it stands now.
        let line = &file.text[line_start(&file.text, at)..line_end(&file.text, at)];
        if self.texts.contains_key(&file.path)
            && old.as_ref().is_none_or(|it| !it.contains(line))
            && let Some((path, text)) = self.near.first().and_then(|it| Some((it, read(it)?)))
            && let Some(number) =
                text.lines().position(|it| it == line.trim_end_matches(['\r', '\n']))
        {
            return Obstacle { path: path.clone(), line: number + 1, why: why.into() };
        }
        let text = old.as_deref().unwrap_or(&file.text).as_bytes();
        let before = &text[..self.place_on_disk(file, at).min(text.len())];
        Obstacle {
            path: file.path.clone(),
            line: memchr::memchr_iter(b'\n', before).count() + 1,
            why: why.into(),
        }
    }

    /// [`Modules::resolve`], asked once.
    pub(crate) fn resolve(&self, file: &File, inner: &str, source: &str) -> Option<Module> {
        let key = (file.path.clone().into(), inner.to_owned(), source.to_owned());
        if let Some(known) = self.sources.borrow().get(&key) {
            return known.clone();
        }
        let module = self.language.resolve(self, file, inner, source);
        self.sources.borrow_mut().insert(key, module.clone());
        module
    }
}
