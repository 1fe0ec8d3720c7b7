//! What a language has to say for its declarations to be moved.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::file::{Entry, File, Import, Module, Reach};
use super::module::Rehomed;
use super::text::Change;
use super::tree::Tree;
use crate::syntax::{Reader, parse};

/// What is the same in all of a language's files.
pub(crate) struct Manner {
    /// What stands between a module and a name in it.
    pub joint: &'static str,
    /// The blank lines between two declarations.
    pub gap: usize,
    /// Whether a blank line parts the imports of dependencies from the project's own.
    pub parts_imports: bool,
    pub naming: Naming,
    pub loading: Loading,
    /// Whether one module can use a name that another has only imported for itself.
    pub shows_imports: bool,
    /// A file that takes all of a module's names without spelling them has one of these.
    pub wholesale: &'static [&'static str],
}

/// How code gets at a name in another module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Naming {
    /// It imports the name or the module.
    Imports,
    /// It imports the module, and puts that before each use.
    Qualifiers,
    /// It imports the name, or writes a path to it. An import's source is such a path.
    Paths,
}

/// What becomes of modules that import each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loading {
    /// Nothing is loaded, so they work.
    Never,
    /// They do not compile.
    Acyclic,
    /// One sees those names of the other whose statements have run.
    InOrder,
    /// One sees none of the other's names until all of that has run.
    Whole,
}

/// An entry whose reach cannot grow, and why that is in the way.
pub(crate) type Narrow = (Entry, &'static str);

pub(crate) const UNSEEN: &str = "this could not be seen from where it would be used";

/// How a language's files get names from each other.
pub(crate) trait Modules: Reader + crate::Rules {
    fn manner(&self) -> &'static Manner;

    /// What a file with this syntax tree has. The answer may depend on nothing else.
    fn model(
        &self,
        path: &Path,
        text: &Arc<str>,
        root: tree_sitter::Node,
        deadline: Instant,
    ) -> File;

    /// The same from its text. `None` for a file that cannot be parsed.
    fn read(&self, path: &Path, text: &Arc<str>, deadline: Instant) -> Option<File> {
        let (syntax, code) = self.code(path, text)?;
        Some(self.model(path, text, parse(syntax, &code, deadline)?.root_node(), deadline))
    }

    fn module_of(&self, file: &File) -> Module {
        Module::at(&file.path)
    }

    /// The files that make up a module, which need not exist.
    fn files_of(&self, _: &Tree, module: &Module) -> Vec<PathBuf> {
        vec![module.path.clone()]
    }

    /// A word that a file must hold to import a module.
    fn word_for(&self, _: &Tree, module: &Module) -> String;

    /// The project's own module that an import's source stands for. Under [`Naming::Paths`] the
    /// source is one name that needs no import.
    fn resolve(&self, _: &Tree, file: &File, inner: &str, source: &str) -> Option<Module>;

    /// The module that goes by a name in another.
    fn submodule(&self, _: &Tree, _: &Module, _name: &str) -> Option<Module> {
        None
    }

    /// The modules that are loaded before this one, outermost first.
    fn packages_of(&self, _: &Tree, _: &Module) -> Vec<Module> {
        Vec::new()
    }

    /// The source by which a file would import a module, in the manner of the first of `models`
    /// that fits, or why it cannot.
    fn spell(
        &self,
        _: &Tree,
        file: &File,
        module: &Module,
        models: &[&str],
    ) -> Result<String, String>;

    /// One name, from any file, for a source that is none of the project's modules.
    fn outside_name(&self, _: &File, source: &str) -> String {
        source.to_owned()
    }

    /// What `source` in one file must become in another, where it is none of the project's modules.
    fn respell(&self, _: &Tree, source: &str, _from: &File, _to: &File) -> Result<String, String> {
        Ok(source.to_owned())
    }

    /// An import of a name, or without one of the module under its usual name, as a file would
    /// write it.
    fn import(&self, _: &Tree, file: &File, source: String, name: Result<&str, &Module>) -> Import;

    /// The lines of some imports that have one source and differ only in what they take.
    fn write(&self, file: &File, imports: &[Import]) -> String;

    /// The entry for an import in the list that holds another, if it can stand there.
    fn entry(&self, beside: &Import, new: &Import) -> Option<String>;

    /// Whether imports that a type checker alone reads need a block, and how a file would open one.
    fn typing_block(&self, _: &File) -> Option<String> {
        None
    }

    /// The new texts that make `to` a module, with no declarations, or why it cannot be one.
    fn make(&self, _: &Tree, from: &File, to: &Path) -> Result<Vec<(PathBuf, String)>, String>;

    /// What it takes for a file or folder to be a module at another path. `None` where that is no
    /// more than its move, and the mending of imports.
    fn rehome(&self, _: &Tree, _from: &Path, _to: &Path) -> Result<Option<Rehomed>, String> {
        Ok(None)
    }

    /// Why code from one file would not be compiled, or not seen, in the same way in another.
    fn objection(&self, _: &Tree, _from: &File, _to: &File, _names: &[&str]) -> Option<String> {
        None
    }

    /// Whether code outside the repository knows the names of this file as its package's.
    fn is_entry(&self, _: &Tree, _: &File) -> bool {
        false
    }

    /// Whether a framework may load a file by its name, and take what it declares.
    fn is_loaded_by_name(&self, _: &File) -> bool {
        false
    }

    /// Whether the project keeps track of the subclasses of a declaration with this name and code.
    fn watches_subclasses(&self, _: &Tree, _name: &str, _code: &str) -> bool {
        false
    }

    /// Whether a dependency costs nothing to load.
    fn is_free(&self, _name: &str) -> bool {
        false
    }

    /// Whether loading a dependency's module is known to have an effect.
    fn has_effect(&self, _source: &str) -> bool {
        false
    }

    /// Whether a file is no part of its module when another imports that.
    fn is_test(&self, _: &File) -> bool {
        false
    }

    /// The methods of the trait whose name is at a byte of a dependency's text. None for anything else.
    fn methods_at(&self, _text: &str, _at: usize) -> Vec<String> {
        Vec::new()
    }

    /// Whether a name needs no declaration. `None` where that cannot be told from the name.
    fn is_built_in(&self, _name: &str) -> Option<bool> {
        None
    }

    /// The least reach with which what `owner` declares is seen from `user`.
    fn reach_needed(&self, _: &Tree, owner: &Module, user: &Module) -> Reach {
        if owner == user { Reach::Module } else { Reach::All }
    }

    /// The files whose private members a module can see, or that can see its own.
    fn neighbours(&self, _: &Tree, _: &Module) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The name under which other modules could use a declaration, where its own does not do.
    fn public_name(&self, _name: &str) -> Option<String> {
        None
    }

    /// The changes that give entries a reach, or the first that cannot have it.
    fn widen(&self, _: &Tree, _: &File, entries: &[(Entry, Reach)]) -> Result<Vec<Change>, Narrow> {
        entries.first().map_or(Ok(Vec::new()), |(entry, _)| Err((*entry, UNSEEN)))
    }

    /// What a file that has lost declarations needs, to be a module still.
    fn finish(&self, _old: &File, _new: &File) -> Option<Change> {
        None
    }

    /// What gives a member a reach.
    fn modifier(&self, _: Reach) -> Option<&'static str> {
        None
    }
}
