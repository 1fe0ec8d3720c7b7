//! The questions that an index takes, and its answers.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// One file's text before and after an edit, without a byte order mark.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The file, which need not be in the index, or be code.
    pub path: PathBuf,
    /// `None` if the file was absent, or its text is unknown.
    pub old: Option<Arc<str>>,
    /// `None` if the file is gone, or its text is unknown.
    pub new: Option<Arc<str>>,
}

/// The files that a change may have broken.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reach {
    /// The nearest ring first, and the likeliest first within a ring. Never a changed file.
    pub files: Vec<Dependent>,
    /// The declarations that the edit itself changed. A member is `Class.member`.
    pub names: Vec<String>,
    /// Whether anything differs that is visible outside the changed files.
    pub surface_changed: bool,
    /// False if the deadline cut the search short.
    pub complete: bool,
}

/// A file that a change can reach.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dependent {
    /// The file.
    pub path: PathBuf,
    /// 1 if the file mentions a changed name, and more for each declaration in between. A ring may
    /// be empty while a later one is not.
    pub ring: u32,
    /// A few of the lines that mention what changed, from 0.
    pub lines: Vec<u32>,
    /// Whether the default build may leave out any of the code that is reached.
    pub conditional: bool,
    /// Whether it only handles a class, and never names the changed method, which is the only one
    /// of its name in the repository. It can then break only if a dependency's type asks for that.
    pub remote: bool,
}

/// The places that could refer to a declaration.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mentions {
    /// In order of path.
    pub files: Vec<FileMentions>,
    /// False if the deadline cut the search short.
    pub complete: bool,
    /// Whether no other file can refer to the declaration.
    pub is_local: bool,
}

/// The mentions in one file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileMentions {
    /// The file.
    pub path: PathBuf,
    /// Its text without a byte order mark, and with invalid UTF-8 replaced.
    pub text: Arc<str>,
    /// In order of position. Never empty.
    pub mentions: Vec<Mention>,
}

/// One occurrence of a name as a whole word.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mention {
    /// The bytes of the name in the file's text.
    pub span: Range<usize>,
    /// What the name does there.
    pub role: Role,
    /// Whether the default build may leave this code out.
    pub conditional: bool,
}

/// What a name does where it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// It is in a string or a comment.
    Prose,
    /// It is being declared, at the top level or as a member.
    Declaration,
    /// It is in an import statement.
    Import,
    /// `export { a }`, `export { a } from`, `module.exports = { a }`, or an entry of `__all__`.
    Export,
    /// `{ a }` as a literal or a pattern, in JavaScript or Rust.
    Shorthand,
    /// `x.a`, `x->a`, a keyword argument or an object's key.
    Member,
    /// Any other use.
    Name,
}

/// Which declarations to find.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search<'a> {
    /// Those with this name.
    Exact(&'a str),
    /// Those whose name holds this text, in any case.
    Containing(&'a str),
}

/// The declarations that a search found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Declarations {
    /// In order of path and position.
    pub found: Vec<Declaration>,
    /// The files that hold the name and have no outline, as for their size.
    pub unread: Vec<PathBuf>,
    /// False if the deadline cut the search short.
    pub complete: bool,
}

/// A declaration at the top level, or a member. Never a local or an import.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Declaration {
    /// The file.
    pub path: PathBuf,
    /// The declared name.
    pub name: String,
    /// The protocol's word for it, such as `function` or `enum member`.
    pub kind: &'static str,
    /// The namespaces and types around it, outermost first.
    pub containers: Vec<String>,
    /// The line of the name, from 0.
    pub line: u32,
    /// The column of the name, from 0, in code points.
    pub column: u32,
    /// The bytes of the whole declaration, in the text without a byte order mark.
    pub span: Range<usize>,
    /// Whether it belongs to a type.
    pub member: bool,
}

/// One declaration, whole. Offsets are bytes of the text without a byte order mark.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Extent {
    /// The declared name.
    pub name: String,
    /// Where that is written: once, or once in each signature of an overload set.
    pub name_starts: Vec<usize>,
    /// The protocol's word for it, such as `function`.
    pub kind: &'static str,
    /// The namespaces and types around it, outermost first.
    pub containers: Vec<String>,
    /// Whether it belongs to a type.
    pub member: bool,
    /// All of it, from the first comment, decorator or attribute above it.
    pub span: Range<usize>,
    /// Whether no other code shares its lines. The span then holds those lines whole.
    pub has_own_lines: bool,
    /// Its head up to the body, on one line.
    pub signature: String,
    /// Where the names of the types that it extends or implements are written.
    pub bases: Vec<usize>,
    /// Whether it stands in one of Rust's `impl Trait for` blocks.
    pub implements_trait: bool,
    /// Whether the grammar met something in it that it could not read, so that its end is a guess.
    pub misread: bool,
}

impl Extent {
    /// Where its name is first written.
    pub fn name_start(&self) -> usize {
        self.name_starts.first().copied().unwrap_or_default()
    }
}
