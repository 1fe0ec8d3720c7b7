//! The edits that give a function other parameters.
//!
//! A language says what stands at a name: a declaration's [`Head`], a [`Call`], or another [`Site`].
//! All that follows is the same for every language. Which names mean the function is for the caller
//! to find out, who hands their sites to a [`Rewrite`].
//!
//! | Part | Its job |
//! | --- | --- |
//! | `head` | A declaration's parameters, and which other declarations must agree with it |
//! | `change` | Matching the old parameters to the new, for each declaration |
//! | `call` | From a call's arguments to the new ones |
//! | `effects` | Whether an argument can be dropped, or change places with another |
//! | `list` | Writing a list anew, with its layout and comments |
//! | `rewrite` | Collecting the edits, and what stands in their way |

mod call;
mod change;
mod effects;
mod head;
mod list;
mod rewrite;

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tree_sitter::{Node, Parser, Point, Tree};

pub(crate) use self::call::{Argument, Form};
pub use self::call::{Call, Receiver};
pub(crate) use self::effects::{Act, is_constant_name};
pub use self::head::{Head, Kinship};
pub(crate) use self::head::{Kind, Owner, Parameter};
pub(crate) use self::list::{List, children};
pub use self::rewrite::{FileEdits, Obstacle, Rewrite, Rewritten};
use crate::Rules;
use crate::syntax::Syntax;
use crate::text::file_name;

/// How a language writes its parameters and its calls.
pub(crate) trait Calls: Rules {
    /// What is the same in every file.
    fn dialect(&self) -> &'static Dialect;

    /// What the name of a function does that starts at a byte of a token.
    fn site(&self, source: &Source, token: Node, at: usize) -> Site;

    /// What the name of a class does there, to that class's constructor.
    fn class_site(&self, _: &Source, _token: Node, _at: usize) -> Site {
        Site::Harmless
    }

    /// The class that a token declares.
    fn class(&self, _: &Source, _token: Node) -> Option<Class> {
        None
    }

    /// Whether a token declares a type, or a variable that is seen to hold one.
    fn is_type(&self, _: &Source, _token: Node) -> bool {
        false
    }

    /// The names of the types in a file that take on the methods of one with this name.
    fn embedders(&self, _: &Source, _name: &str) -> Vec<Range<usize>> {
        Vec::new()
    }

    /// What a file does with the modules that it imports whole, and whose specifiers have a word.
    /// Each site comes after a byte of its specifier.
    fn module_sites(&self, _: &Source, _word: &str, _is_class: bool) -> Vec<(usize, Site)> {
        Vec::new()
    }

    /// Where the macro that a token declares declares functions of a name.
    fn generated(&self, _: &Source, _token: Node, _name: &str) -> Vec<usize> {
        Vec::new()
    }

    /// What evaluating a node does, apart from evaluating its parts.
    fn act<'t>(&self, source: &Source, node: Node<'t>) -> Act<'t>;

    /// The variables of a file that a call may give another value.
    fn rebound(&self, _: &Source) -> HashSet<String> {
        HashSet::new()
    }

    /// A parameter as a declaration has to write it, among `all` its new ones.
    fn spell(&self, _: &Source, _: &Head, parameter: &Parameter, _all: &[&Parameter]) -> String {
        parameter.text.clone()
    }

    /// An optional parameter as it is written before a required one, where that takes the same values.
    fn required(&self, _: &Parameter) -> Option<Parameter> {
        None
    }

    /// New code as it has to be written at a byte. `None` where it cannot stand there.
    fn fit(&self, _: &Source, _at: usize, code: &str) -> Option<String> {
        Some(code.to_owned())
    }

    /// The imports that a file lacks for some `written` code, each after the byte at which it goes.
    /// `origin` is the file that the code was written for.
    fn imports(&self, _: &Source, _written: &str, _origin: &Source) -> Vec<(usize, String)> {
        Vec::new()
    }

    /// The extensions of the files that may be templates which call a method of this name.
    fn templates(&self, _name: &str) -> &'static [&'static str] {
        &[]
    }

    /// Where the types are named that a parameter or a field owns, and that may have a destructor.
    fn owned(&self, _: &Source, _holder: Node) -> Vec<usize> {
        Vec::new()
    }

    /// The same for the type that a token declares. `None` where its declaration does not tell.
    fn owned_by_type(&self, _: &Source, _token: Node) -> Option<Vec<usize>> {
        None
    }

    /// Whether a file gives a destructor to a type of this name.
    fn has_destructor(&self, _: &Source, _name: &str) -> bool {
        false
    }

    /// What no longer compiles for being unused, once some code is `dropped` and other is `written`.
    fn stranded(&self, _: &Source, _dropped: &[Range<usize>], _written: &str) -> Vec<Stranded> {
        Vec::new()
    }
}

/// How a language passes arguments, as far as that is the same in every file.
pub(crate) struct Dialect {
    /// The code around a list of parameters and a list of arguments that makes a file of them. Each
    /// of the first two parts ends with a name of one letter.
    pub sample: [&'static str; 3],
    /// Whether an argument can be passed by its parameter's name.
    pub has_keywords: bool,
    /// What a parameter gets that a call passes nothing for, where any call may do that.
    pub absent: Option<&'static str>,
    /// Whether a call is likely to reach values that it does not name.
    pub shares_freely: bool,
    /// Whether a class that has all of an interface's members usually says nothing of that. If not,
    /// its checker may still take one class for another that has the same members.
    pub fits_silently: bool,
    /// Parts of the codes and messages with which its checkers object to a call's arguments.
    pub complaints: &'static [&'static str],
}

/// Something that has lost its last use.
pub(crate) enum Stranded {
    /// An import, with the bytes that go with it.
    Import(Range<usize>),
    /// A variable, with the bytes of that use.
    Variable(Range<usize>),
}

/// What a name does where it is written.
#[derive(Clone, Debug)]
pub enum Site {
    /// It declares the function.
    Head(Box<Head>),
    /// It calls it.
    Call(Box<Call>),
    /// It gives it the name that starts at this byte.
    Alias(usize),
    /// It makes it all that its module exports, which each importer names for itself.
    Module,
    /// It is a base of the class whose name starts at this byte.
    Heir(usize),
    /// It hands the function to code that may call it.
    Value {
        /// Whether that code is known to pass more arguments than most functions take.
        gets_more: bool,
    },
    /// It is in a string by which a function is looked up, in the value whose name starts at this byte.
    Lookup(Option<usize>),
    /// It names a member of whatever value a template is given.
    Template,
    /// It is in any other string.
    Text,
    /// It does not depend on the parameters, as an import or a comment does not.
    Harmless,
    /// It is in code that the grammar cannot read.
    Unread,
}

/// A class, as far as its constructor is concerned. Offsets are bytes at which a name starts.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Class {
    /// The constructor that it declares, after any overloads.
    pub constructors: Vec<usize>,
    /// Whether it has a constructor of its own, declared or generated.
    pub constructs: bool,
    /// The bases from which it may inherit one, in order.
    pub bases: Vec<usize>,
    /// Its calls of the constructor of a base that they do not name.
    pub to_base: Vec<Call>,
    /// Its calls that make another object of the same class, which may be a subclass.
    pub to_self: Vec<Call>,
}

/// A parsed file.
pub struct Source {
    /// The file.
    pub path: PathBuf,
    /// Its text, without a byte order mark.
    pub text: Arc<str>,
    tree: Tree,
    syntax: &'static Syntax,
    calls: &'static dyn Calls,
    rebound: OnceLock<HashSet<String>>,
}

impl Source {
    pub(crate) fn new(
        path: &Path,
        text: Arc<str>,
        tree: Tree,
        syntax: &'static Syntax,
        calls: &'static dyn Calls,
    ) -> Self {
        Self { path: path.to_owned(), text, tree, syntax, calls, rebound: OnceLock::new() }
    }

    /// What the name of a function does that starts at a byte.
    pub fn site(&self, at: usize) -> Site {
        self.token(at).map_or(Site::Unread, |token| self.calls.site(self, token, at))
    }

    /// What the name of a class does that starts at a byte, to the constructor of that class.
    pub fn class_site(&self, at: usize) -> Site {
        self.token(at).map_or(Site::Unread, |token| self.calls.class_site(self, token, at))
    }

    /// The class whose name is declared at a byte.
    pub fn class(&self, at: usize) -> Option<Class> {
        let mut class = self.calls.class(self, self.token(at)?)?;
        class.to_self.iter_mut().for_each(|it| it.is_dynamic = true);
        Some(class)
    }

    /// Whether a type is declared at a byte, or a variable that is seen to hold one.
    pub fn is_type(&self, at: usize) -> bool {
        self.token(at).is_some_and(|token| self.calls.is_type(self, token))
    }

    /// The names of the types here that take on the methods of one with this name, by embedding it.
    pub fn embedders(&self, name: &str) -> Vec<Range<usize>> {
        self.calls.embedders(self, name)
    }

    /// What this file does with each module that it imports whole, and that may be this one, which
    /// is a function or a class. Each site comes after a byte of the specifier, for a server to resolve.
    pub fn module_sites(&self, module: &Path, is_class: bool) -> Vec<(usize, Site)> {
        let name = file_name(module).split('.').next().unwrap_or_default();
        self.calls.module_sites(self, if name == "index" { "" } else { name }, is_class)
    }

    /// Where the macro whose name is declared at a byte declares functions of a name.
    pub fn generated(&self, at: usize, name: &str) -> Vec<usize> {
        self.token(at).map(|token| self.calls.generated(self, token, name)).unwrap_or_default()
    }

    /// The extensions of the files that may be templates which call a method of this name.
    pub fn templates(&self, name: &str) -> &'static [&'static str] {
        self.calls.templates(name)
    }

    /// Where the types are named that the type declared at a byte owns, and that may have a
    /// destructor. `None` where its declaration does not tell.
    pub fn owned_by_type(&self, at: usize) -> Option<Vec<usize>> {
        self.calls.owned_by_type(self, self.token(at)?)
    }

    /// Whether this file gives a destructor to a type of this name.
    pub fn has_destructor(&self, name: &str) -> bool {
        self.calls.has_destructor(self, name)
    }

    /// Whether a file can declare a function of this one again: it is the same, or one is a stub.
    pub fn may_share_functions(&self, other: &Path) -> bool {
        let is_stub = |path| self.calls.source_of_stub(path).is_some();
        self.path == other || is_stub(&self.path) != is_stub(other)
    }

    /// Where the stub of this file would be, or the file of this stub.
    pub fn twin(&self) -> Option<PathBuf> {
        self.calls.twin_of(&self.path)
    }

    fn token(&self, at: usize) -> Option<Node<'_>> {
        self.root().descendant_for_byte_range(at, at + 1)
    }

    pub(crate) fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    /// The text of a node.
    pub(crate) fn code(&self, node: Node) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    /// The text of a node's field, or nothing.
    pub(crate) fn field(&self, node: Node, name: &str) -> &str {
        node.child_by_field_name(name).map_or("", |it| self.code(it))
    }

    /// The same file, of which only some stretches are read, and then `ending`. That is for the code
    /// which a grammar takes for a comment, a string or a macro's tokens.
    pub(crate) fn within(&self, stretches: &[Range<usize>], ending: &str) -> Option<Self> {
        let end = stretches.last()?.end;
        let code = [self.text.get(..end)?, ending].concat();
        let as_range = |(row, it): (usize, &Range<usize>)| tree_sitter::Range {
            start_byte: it.start,
            end_byte: if it.end == end { code.len() } else { it.end },
            start_point: Point::new(row, 0),
            end_point: Point::new(row + 1, 0),
        };
        let mut parser = Parser::new();
        parser.set_language(&(self.syntax.language)()).ok()?;
        let ranges = Vec::from_iter(stretches.iter().enumerate().map(as_range));
        parser.set_included_ranges(&ranges).ok()?;
        Some(self.beside(Arc::clone(&self.text), parser.parse(code, None)?))
    }

    /// What the sample of the language holds with these two lists, if it is sound.
    fn sample(&self, parameters: &str, arguments: &str) -> Option<(Head, Call)> {
        let [first, second, third] = self.calls.dialect().sample;
        let text = [first, parameters, second, arguments, third].concat();
        let mut parser = Parser::new();
        parser.set_language(&(self.syntax.language)()).ok()?;
        let tree = parser.parse(&text, None).filter(|it| !it.root_node().has_error())?;
        let (sample, call) = (self.beside(text.into(), tree), first.len() + parameters.len());
        match (sample.site(first.len() - 1), sample.site(call + second.len() - 1)) {
            (Site::Head(head), Site::Call(call))
                if (head.list.span.len(), call.list.span.len())
                    == (parameters.len(), arguments.len()) =>
            {
                Some((*head, *call))
            }
            _ => None,
        }
    }

    fn beside(&self, text: Arc<str>, tree: Tree) -> Self {
        Self::new(&self.path, text, tree, self.syntax, self.calls)
    }
}

/// Whether the word at a byte names a member between double braces, as in `{{.Total 1}}`.
pub fn is_in_template(text: &str, at: usize) -> bool {
    let before = text.get(..at).and_then(|it| it.strip_suffix('.'));
    before.and_then(|it| it.rsplit_once("{{")).is_some_and(|it| !it.1.contains("}}"))
}

/// A node's ancestors, the nearest first.
pub(crate) fn around(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(node.parent(), Node::parent)
}

/// Whether a node is this field of its parent.
pub(crate) fn is_field(parent: Node, name: &str, node: Node) -> bool {
    parent.child_by_field_name(name) == Some(node)
}
