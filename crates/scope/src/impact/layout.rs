//! A language's files, the modules that they make up, and the numbers of their units.

use std::cell::{RefCell, RefMut};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::language::{Source, Suites};
use crate::notes::Notes;
use crate::text::{file_name, folder};
use crate::word::is_among;

pub(crate) struct Placed {
    pub path: Arc<Path>,
    pub module: u32,
    /// Whether its path says that it serves tests.
    pub is_of_tests: bool,
}

pub(crate) struct Module {
    pub path: PathBuf,
    /// It has none where it is only a folder.
    pub files: Vec<usize>,
}

/// It holds for as long as no file comes or goes, and no setting changes.
#[derive(Default)]
pub(crate) struct Layout {
    pub root: PathBuf,
    pub files: Vec<Placed>,
    pub modules: Vec<Module>,
    /// For each file the number of its first unit, and then that of all units.
    pub(super) bases: Vec<u32>,
    by_path: FxHashMap<OsString, u32>,
    by_name: FxHashMap<String, Vec<u32>>,
    sources: RefCell<FxHashMap<(usize, String), Arc<Source>>>,
    notes: RefCell<Notes>,
}

impl Layout {
    pub(super) fn new(language: &dyn Suites, root: &Path, paths: &[Arc<Path>]) -> Self {
        let mut layout = Self { root: root.to_owned(), ..Self::default() };
        for (at, path) in paths.iter().enumerate() {
            let module = layout.add(&language.module_path(path));
            layout.modules[module as usize].files.push(at);
            folder(path)
                .ancestors()
                .take_while(|it| it.starts_with(root))
                .for_each(|it| _ = layout.add(it));
            let below = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
            let mut words = below.split(|it: char| !it.is_alphanumeric());
            let is_of_tests =
                words.any(|it| is_among("test tests testing spec specs conftest e2e", it));
            layout.files.push(Placed { path: path.clone(), module, is_of_tests });
        }
        layout
    }

    fn add(&mut self, path: &Path) -> u32 {
        self.module(path).unwrap_or_else(|| {
            let at = self.modules.len() as u32;
            self.modules.push(Module { path: path.to_owned(), files: Vec::new() });
            self.by_name.entry(file_name(path).to_owned()).or_default().push(at);
            *self.by_path.entry(path.into()).or_insert(at)
        })
    }

    /// The module or the folder of sources at a path.
    pub(crate) fn module(&self, path: &Path) -> Option<u32> {
        self.by_path.get(path.as_os_str()).copied()
    }

    /// The same, if it has code of its own.
    pub(crate) fn filled(&self, path: &Path) -> Option<u32> {
        self.module(path).filter(|&it| !self.modules[it as usize].files.is_empty())
    }

    /// Those whose paths end in this one.
    pub(crate) fn ending_in<'a>(
        &'a self,
        tail: &'a Path,
    ) -> impl Iterator<Item = (u32, &'a Module)> {
        let named = self.by_name.get(file_name(tail)).into_iter().flatten();
        named
            .map(|&it| (it, &self.modules[it as usize]))
            .filter(move |it| it.1.path.ends_with(tail))
    }

    /// A folder and those above it in the checkout.
    pub(crate) fn upward<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        folder.ancestors().take_while(|it| it.starts_with(&self.root))
    }

    /// What the language has learnt of these files.
    pub(crate) fn notes<T: Default + Send + 'static>(&self) -> RefMut<'_, T> {
        RefMut::map(self.notes.borrow_mut(), Notes::get)
    }

    /// [`Suites::source`], asked once.
    pub(super) fn source(&self, language: &dyn Suites, file: usize, source: &str) -> Arc<Source> {
        let mut known = self.sources.borrow_mut();
        let find = || Arc::new(language.source(self, &self.files[file].path, source));
        known.entry((file, source.to_owned())).or_insert_with(find).clone()
    }

    pub(super) fn file_at(&self, path: &Path) -> Option<usize> {
        self.files.binary_search_by(|it| it.path.as_os_str().cmp(path.as_os_str())).ok()
    }

    pub(super) fn node(&self, file: usize, unit: u32) -> u32 {
        self.bases[file] + unit
    }

    /// The file and the unit that a node is, unless it is none.
    pub(super) fn place(&self, node: u32) -> Option<(usize, u32)> {
        let file = self.bases.partition_point(|&it| it <= node).checked_sub(1)?;
        (file < self.files.len()).then(|| (file, node - self.bases[file]))
    }

    /// The name that a node stands for, if it is the hub of one.
    pub(super) fn name_of_hub(&self, node: u32) -> Option<u32> {
        node.checked_sub(self.hub(Hub::Word(0))).filter(|_| node != u32::MAX).map(|it| it / 2)
    }

    /// The node of something that is no unit.
    pub(super) fn hub(&self, hub: Hub) -> u32 {
        self.bases[self.files.len()]
            + match hub {
                Hub::PublicMembers => 0,
                Hub::Members => 1,
                Hub::Project => 2,
                Hub::Surroundings => 3,
                Hub::Word(name) => 4 + 2 * name,
                Hub::Anywhere(name) => 5 + 2 * name,
            }
    }
}

/// What many units lead to, and leads to many.
#[derive(Clone, Copy)]
pub(super) enum Hub {
    /// The name of any method that is not private.
    PublicMembers,
    /// The name of any method.
    Members,
    /// All code but that of tests.
    Project,
    /// What may be loaded for any test.
    Surroundings,
    /// The name of a method or a fixture.
    Word(u32),
    /// Every declaration with this name.
    Anywhere(u32),
}
