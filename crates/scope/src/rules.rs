//! What a language tells those who find, rename, move and delete its declarations.
//!
//! These make up for what its servers leave out. The defaults add nothing to a server's answers.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::{Extent, Index, Sources};

/// How a language's names are used, as far as that is the same in every file.
#[derive(Debug)]
#[non_exhaustive]
pub struct Usage {
    /// Whether a grammar tells its code from its comments.
    pub is_parsed: bool,
    /// What it shows that a server finds no definition for a name.
    pub typing: Typing,
    /// Whether an entry in a list of exports means whatever its module binds that name to.
    pub exports_by_name: bool,
    /// Whether a local name can get out of its function as a property, as in `return { save }`.
    pub infers_properties: bool,
    /// Whether a server searches only the files that a project's config lists.
    pub has_listed_projects: bool,
    /// Whether a function can be declared apart from its definition.
    pub has_prototypes: bool,
    /// Whether a server leaves the calls in a macro's arguments out of a function's callees.
    pub hides_calls_in_macros: bool,
    /// What stands before a variable's name in some places, and is no part of it.
    pub sigil: Option<char>,
    /// The words that a server takes for a module's name, and that a rename must leave.
    pub never_renamed: &'static [&'static str],
    /// A text has one of these words if it declares what a framework binds by name.
    pub binding_words: &'static [&'static str],
    /// Whether its type checkers can have [blind spots](Rules::blind_spots).
    pub has_blind_spots: bool,
    /// How a type comes to have another as its supertype.
    pub subtyping: Subtyping,
    /// How much of a type's or a member's implementations a server lists.
    pub implementations: Implementations,
    /// Who rewrites the imports of a file that moves.
    pub moves: Moves,
}

impl Usage {
    pub(crate) const USUAL: Self = Self {
        is_parsed: true,
        typing: Typing::Mixed,
        exports_by_name: false,
        infers_properties: false,
        has_listed_projects: false,
        has_prototypes: false,
        hides_calls_in_macros: false,
        sigil: None,
        never_renamed: &[],
        binding_words: &[],
        has_blind_spots: false,
        subtyping: Subtyping::InHead,
        implementations: Implementations::All,
        moves: Moves::Server,
    };
}

/// How many of a language's values have a type that a server knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typing {
    /// All, so that a file in which nothing resolves is outside the build.
    Static,
    /// Most.
    Mixed,
    /// Few enough that an unresolved member says nothing of the build.
    Dynamic,
}

/// How a type comes to have another as its supertype.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subtyping {
    /// Its head names that.
    InHead,
    /// A block elsewhere says so, as `impl Trait for` does. Only an interface's head names others.
    InBlocks,
    /// It has methods of the same names, and nothing says so.
    ByShape,
    /// Only a server knows.
    Unknown,
}

/// How much of a type's or a member's implementations a server lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Implementations {
    /// All.
    All,
    /// The direct ones.
    Direct,
    /// Those in the projects that it has loaded.
    Loaded,
    /// Too few to be of use.
    None,
}

/// Who rewrites the imports of a file that moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moves {
    /// Its server, if that can.
    Server,
    /// [`Rules::import_edits`], where its server cannot.
    ServerElseOwn,
    /// Both. Files of no language count too, since its sources import assets.
    ServerAndOwn,
}

/// A class, or a variable that may stand for one, as in `Numbers = Base[int]`. Offsets are bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Class {
    /// Its name.
    pub name: Range<usize>,
    /// What follows its head. A variable has nothing there.
    pub body: Range<usize>,
    /// The last name of each base, or of the variable's value.
    pub bases: Vec<Range<usize>>,
    /// The names of its own methods.
    pub methods: Vec<Range<usize>>,
}

/// A string among a type's arguments, which may name a property of the first of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Key {
    /// The bytes of the name, without its quotes.
    pub name: Range<usize>,
    /// Code that changes no type, and in which a server resolves the name.
    pub probe: Probe,
    /// A byte of the generic's name, and the key's position among its arguments, for
    /// [`Rules::takes_keys`](crate::Rules::takes_keys). `None` for `Pick` and its like, which are known to.
    pub generic: Option<(usize, usize)>,
    /// Where the type around it declares that name anew, as `Omit<A, 'b'> & { b: C }` does.
    pub restated: Vec<usize>,
}

/// A name in a string or a comment that a tool takes for code, as a doctest is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Quoted {
    /// The bytes of the name.
    pub name: Range<usize>,
    /// Code in which the name means the same, and in which a server resolves it.
    pub probe: Probe,
}

/// Code to put into a text for a moment, so as to ask a server about it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Probe {
    /// The byte of the text before which it goes.
    pub at: usize,
    /// The code.
    pub code: String,
    /// The byte of the code to ask about.
    pub asked: usize,
}

/// One word that is both a key and a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shorthand {
    /// It gives the key the variable's value, as in `return { a }`.
    Literal,
    /// It gives the variable the key's value, as in `const { a } = b`.
    Pattern,
}

/// The changes for one imported module. Offsets are bytes of the text without a byte order mark.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImportEdit {
    /// Each range, with what takes its place.
    pub changes: Vec<(Range<usize>, String)>,
    /// For an absolute import, where the module's name is written. The search path is unknown here,
    /// so a server should confirm that this leads to what moves.
    pub unconfirmed: Option<usize>,
}

/// What a move means for one file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MoveEdits {
    /// The imports that change.
    pub imports: Vec<ImportEdit>,
    /// The offsets at which the old path may be written in some other way.
    pub doubts: Vec<usize>,
}

/// A word that a rename replaces, with the text around it.
#[derive(Clone, Copy, Debug)]
pub struct Replaced<'a> {
    /// The file's text before it.
    pub before: &'a str,
    /// The word.
    pub old: &'a str,
    /// The file's text after it.
    pub after: &'a str,
    /// What the server puts in its place.
    pub written: &'a str,
    /// The new name.
    pub new: &'a str,
}

/// What a rename must write for a word that stands for two names, and how many bytes of ASCII
/// after the word that replaces too.
pub type LongForm = fn(&Replaced<'_>) -> Option<(String, usize)>;

/// A name in a file.
#[derive(Clone, Copy, Debug)]
pub struct Named<'a> {
    /// The file.
    pub path: &'a Path,
    /// Its text.
    pub text: &'a str,
    /// Where the name starts.
    pub start: usize,
    /// The name.
    pub name: &'a str,
}

/// A place where a framework binds a name, which no server follows.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bound {
    /// The file.
    pub path: PathBuf,
    /// The bytes of the name.
    pub span: Range<usize>,
    /// False where it may mean something else of that name.
    pub is_sure: bool,
    /// For one that is not sure, code in a source file by which a server can tell.
    pub probe: Option<(PathBuf, Probe)>,
}

/// A use by name whose declaration is gone.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unbound {
    /// The file.
    pub path: PathBuf,
    /// Where the name starts.
    pub start: usize,
    /// The framework, which stands as the error's source.
    pub framework: &'static str,
    /// What is wrong.
    pub message: String,
}

/// An error that a type checker found.
#[derive(Clone, Copy, Debug)]
pub struct Complaint<'a> {
    /// The text of its file.
    pub text: &'a str,
    /// The line, counted from 1.
    pub line: u32,
    /// The checker's code for it.
    pub code: &'a str,
    /// Its words.
    pub message: &'a str,
}

/// What a language tells those who find, rename, move and delete its declarations.
pub trait Rules: Sync {
    /// What is the same in every file.
    fn usage(&self) -> &'static Usage {
        &Usage::USUAL
    }

    /// Whether the name at an offset is declared there, though it is local and so in no outline.
    fn is_local_declaration(&self, _text: &str, _start: usize) -> bool {
        false
    }

    /// Where the text of a class first sets a member that it does not declare.
    fn assigned_member(&self, _class: &str, _name: &str) -> Option<Range<usize>> {
        None
    }

    /// Whether other files can use a name by the name of its module alone.
    fn is_default_export(&self, _text: &str, _name: &str) -> bool {
        false
    }

    /// Whether a type with a base of this name is also fitted by types that do not name it.
    fn is_structural_base(&self, _name: &str) -> bool {
        false
    }

    /// Whether a server finds some uses of this name only when it is asked to rename it.
    fn is_found_by_rename(&self, _: Named<'_>) -> bool {
        false
    }

    /// The uses of a declaration that a framework binds by its name.
    fn bound_uses(&self, _: &Sources<'_>, _: Named<'_>) -> Vec<Bound> {
        Vec::new()
    }

    /// Such uses that had a declaration in one of the `changed` files `before`, and `now` have none.
    fn lost_bindings(
        &self,
        _before: &Sources<'_>,
        _now: &Sources<'_>,
        _changed: &[PathBuf],
    ) -> Vec<Unbound> {
        Vec::new()
    }

    /// For each of a type checker's errors, whether a framework makes the code right when it runs.
    fn blind_spots(&self, _: &Sources<'_>, errors: &[Complaint<'_>]) -> Vec<bool> {
        vec![false; errors.len()]
    }

    /// For an edit, words in lower case. An error that it takes out of a blind spot has one in its message.
    fn clues_to_blind_spots(&self, _old: &str, _new: &str) -> Vec<String> {
        Vec::new()
    }

    /// The offsets of the names that are called in the macros of a function's text.
    fn calls_in_macros(&self, _function: &str) -> Vec<usize> {
        Vec::new()
    }

    /// Whether a server renames a member of this name without the members that override it.
    fn leaves_overrides(&self, _name: &str) -> bool {
        false
    }

    /// For such a language, the classes of a text at any depth, each before those inside it.
    fn classes(&self, _: &Path, _text: &str, _: Instant) -> Vec<Class> {
        Vec::new()
    }

    /// Which of these names in the strings of a text may stand for a property.
    fn keys(&self, _: &Path, _text: &str, _names: &[Range<usize>], _: Instant) -> Vec<Key> {
        Vec::new()
    }

    /// Whether the generic that is declared at a byte of a text uses its parameter at `position`
    /// as a key of its first one.
    fn takes_keys(&self, _: &Path, _text: &str, _at: usize, _position: usize, _: Instant) -> bool {
        false
    }

    /// Which of these names in the strings and comments of a text are code to some tool.
    fn quoted(&self, _: &Path, _text: &str, _names: &[Range<usize>], _: Instant) -> Vec<Quoted> {
        Vec::new()
    }

    /// Which of the words at these offsets are short for `key: variable`.
    fn shorthands(
        &self,
        _: &Path,
        _text: &str,
        _starts: &[usize],
        _: Instant,
    ) -> Vec<(usize, Shorthand)> {
        Vec::new()
    }

    /// For a file that only states the types of another, the path of that one.
    fn source_of_stub(&self, _: &Path) -> Option<PathBuf> {
        None
    }

    /// Where the types of a file would be stated apart from it.
    fn stub_of(&self, _: &Path) -> Option<PathBuf> {
        None
    }

    /// Where the stub of a file would be, or the file of a stub.
    fn twin_of(&self, path: &Path) -> Option<PathBuf> {
        self.source_of_stub(path).or_else(|| self.stub_of(path))
    }

    /// Whether a declaration is found by the name of its file, which must then change with it.
    fn is_found_by_file_name(&self, _: &Sources<'_>, _: &Path, _: &Extent) -> bool {
        false
    }

    /// `Some` for a file in which one word can stand for two names.
    fn long_form(&self, _: &Path) -> Option<LongForm> {
        None
    }

    /// The files that may import a file or folder.
    fn importers_of(&self, _: &mut Index, _moved: &Path, _: Instant) -> Vec<PathBuf> {
        Vec::new()
    }

    /// What has to change in a file when the first path, a file or a folder, becomes the second.
    /// The file may itself be among what moves. `None` where it cannot be parsed in time.
    fn import_edits(
        &self,
        _: &Path,
        _text: &str,
        _: (&Path, &Path),
        _: Instant,
    ) -> Option<MoveEdits> {
        Some(MoveEdits::default())
    }

    /// Why the first path cannot become the second by a change of imports alone.
    fn fault_in_move(&self, _: &Sources<'_>, _: (&Path, &Path)) -> Option<String> {
        None
    }

    /// Why no import can name a module at this path.
    fn fault_in_name(&self, _: &Path) -> Option<String> {
        None
    }

    /// Whether the language calls this declaration by itself, beyond `main` and constructors.
    fn is_called_by_language(&self, _: &Extent) -> bool {
        false
    }

    /// How else a declaration can be reached by code that never names it, going by the attributes
    /// and comments before its name.
    fn registration(&self, _head: &str) -> Option<String> {
        None
    }
}

/// What [`Rules::registration`] says of a head with one of these marks.
pub(crate) fn marked(head: &str, marks: &[&str]) -> Option<String> {
    let is_marked = marks.iter().any(|mark| head.contains(mark));
    is_marked.then(|| "it is marked to be called from outside".to_owned())
}
