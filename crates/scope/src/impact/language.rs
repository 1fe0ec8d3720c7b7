//! What a language has to say for its tests to be found.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::layout::Layout;
use crate::relocate::Modules;
use crate::relocate::file::{File, Met};
use crate::text::Fingerprint;

/// What a node of a syntax tree is, as far as that bears on what runs.
pub(crate) enum Mark<'t> {
    None,
    /// It changes nothing, as a comment does.
    Remark,
    /// Code that runs when it is called. One without a name is part of what is around it.
    Function {
        name: Option<&'t str>,
        span: Range<usize>,
        body: usize,
    },
    /// A class, a trait or an `impl`, with where it names what it builds on.
    Class {
        name: &'t str,
        span: Range<usize>,
        body: usize,
        bases: Range<usize>,
    },
    /// A statement that offers a value under this name, where [`ANY_NAME`] is for all of its module.
    Offer(&'static str),
    Call,
    /// It hands a declaration to code that may keep it, and call any part of it.
    Decorator,
    /// A decorator that does neither.
    Blind,
    /// The name of a member, of whatever type.
    Member,
    /// The content of a string, or other words that are no code.
    Text,
    /// It loads the module with this source, and may use all of it.
    Module(&'t str),
    Opens(Opening),
    /// It runs only where its file is the program.
    Main,
}

/// The name of a value that stands for its module, and of an import of all.
pub(crate) const ANY_NAME: &str = "*";

/// What code can get at without naming it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Opening {
    /// Any member of any value.
    Members,
    /// All of its own module.
    Module,
    /// It starts a program, which in the code of tests may be the project's.
    Program,
    /// Any module.
    Project,
}

/// How a declaration comes to run, other than by its name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    #[default]
    Plain,
    /// A method that no dependency would call.
    Private,
    /// A method that the language or its library may call.
    Implicit,
    /// A method that runs for every value of its class.
    Constructor,
    /// It runs wherever its module is loaded.
    Loaded,
    Test,
    /// Where its module is loaded, this word is enough to run it, as for a fixture.
    Requested(String),
    /// It is another name for a type, whose values can be made without it.
    Alias,
    /// Code knows it by this name too.
    Also(String),
}

/// A declaration whose role is asked for.
pub(crate) struct Declared<'a> {
    pub file: &'a File,
    pub name: &'a str,
    /// Its text before its body, with its decorators or attributes.
    pub head: &'a str,
    pub is_member: bool,
}

/// What a whole file is to the tests.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Standing {
    /// Its text has what a runner would take for tests.
    pub has_tests: bool,
    /// The modules that its examples import, where it has some whose code is not read.
    pub examples: Option<Vec<String>>,
    /// It may be loaded for any test, though no import leads to it.
    pub is_plugin: bool,
    /// A framework may use all of it for any test.
    pub is_found_by_name: bool,
    /// Where it is a runner's config, a digest of its text.
    pub config: Option<Fingerprint>,
    /// It lists the subclasses of some class.
    pub lists_subclasses: bool,
}

/// What the source of an import stands for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Source {
    /// The project's modules that it may be.
    pub modules: Vec<u32>,
    pub outside: Option<Dependency>,
    /// It may be any other module of the project too.
    pub is_unsure: bool,
}

impl Source {
    pub(crate) fn own(modules: impl IntoIterator<Item = u32>) -> Self {
        Self { modules: Vec::from_iter(modules), ..Self::default() }
    }

    pub(crate) fn outside(dependency: Dependency) -> Self {
        Self { outside: Some(dependency), ..Self::default() }
    }
}

/// What code that is not read here may do with the values that it gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Dependency {
    /// As a base class it brings no behaviour.
    Marker,
    /// It calls only [implicit](Role::Implicit) methods.
    Known,
    /// It may call any public method, and keep the classes that are built on it.
    Unknown,
    /// The same, and it starts programs.
    Starter,
}

/// How a language's code runs, and which of it are tests.
pub(crate) trait Suites: Modules {
    fn mark<'t>(&self, met: Met<'_>, text: &'t str) -> Mark<'t>;

    fn role(&self, declared: Declared) -> Role;

    fn standing(&self, file: &File) -> Standing;

    /// Whether a runner takes the file for one with tests.
    fn is_test_file(&self, _: &Layout, _: &Path, standing: &Standing) -> bool {
        standing.has_tests
    }

    /// Whether a name is sure to need no declaration.
    fn is_global(&self, _name: &str) -> bool {
        false
    }

    /// Whether the code in a block of a file is an example in its documentation, and so a test.
    fn is_example(&self, _inner: &str) -> bool {
        false
    }

    /// A path as the top level of its file would write it.
    fn at_top_level<'p>(&self, path: Vec<&'p str>, _inner: &str) -> Vec<&'p str> {
        path
    }

    /// The path that stands for a file's module.
    fn module_path(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    /// Where paths need no import, `source` is the first name of one, or that of a submodule.
    fn source(&self, _: &Layout, importer: &Path, source: &str) -> Source;

    /// The module that goes by a name in another, with no import.
    fn child(&self, _: &Layout, _module: &Path, _name: &str) -> Vec<u32> {
        Vec::new()
    }

    /// Whether a file is part of its module only for that module's own tests.
    fn is_loaded_apart(&self, _: &Path) -> bool {
        false
    }

    /// The modules that are loaded whenever this file is, though it does not import them.
    fn loaded_with(&self, _: &Layout, _: &Path) -> Vec<u32> {
        Vec::new()
    }

    /// The modules that a runner loads for the tests under a folder by what lies in that, and those
    /// that it runs whole.
    fn set_up(&self, _: &Layout, _folder: &Path) -> [Vec<u32>; 2] {
        Default::default()
    }
}

/// A function, by the fields that all grammars give one.
pub(crate) fn function<'t>(met: Met, name: Option<&'t str>, span: Range<usize>) -> Mark<'t> {
    let body = met.node.child_by_field_name("body");
    body.map_or(Mark::None, |it| Mark::Function { name, span, body: it.start_byte() })
}

/// The text of a node's field.
pub(crate) fn field<'t>(node: tree_sitter::Node, name: &str, text: &'t str) -> Option<&'t str> {
    text.get(node.child_by_field_name(name)?.byte_range())
}
