//! From a file's text to its outline.

mod component;
mod draft;
mod grammar;
pub(crate) mod notebook;
mod tags;
mod walk;

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use tree_sitter::{ParseOptions, ParseState, Parser};

use self::draft::Draft;
use self::grammar::Syntax;
use self::notebook::Notebook;
use crate::Family;
use crate::outline::{Kind, Outline, Visibility};
use crate::text::{extension, file_name};

/// A syntax tree takes some thirty times the memory of its text, so a longer text stays unread.
const MAX_PARSED_BYTES: usize = 1 << 20;

/// How a file is read. Two files of one dialect and one text have the same outline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Dialect {
    Source(Syntax),
    /// Takes its types from comments.
    JavaScript,
    /// A `.d.ts` file, which exports even what it does not mark.
    Declarations,
    /// C or C++, as the text shows.
    Header,
    Component,
    Notebook,
    /// Has no grammar here.
    Unknown,
}

impl Dialect {
    pub(crate) fn of(family: Family, path: &Path) -> Self {
        Self::Source(match (family, extension(path)) {
            (Family::Python, "ipynb") => return Self::Notebook,
            (Family::Python, _) => Syntax::Python,
            (Family::Script, "vue" | "svelte" | "astro") => return Self::Component,
            (Family::Script, "ts" | "mts" | "cts") if file_name(path).contains(".d.") => {
                return Self::Declarations;
            }
            (Family::Script, "ts" | "mts" | "cts") => Syntax::TypeScript,
            (Family::Script, "tsx") => Syntax::Tsx,
            (Family::Script, "js" | "jsx" | "mjs" | "cjs" | "") => return Self::JavaScript,
            (Family::Go, _) => Syntax::Go,
            (Family::Rust, _) => Syntax::Rust,
            (Family::C, "c") => Syntax::C,
            (Family::C, "h" | "inc") => return Self::Header,
            (Family::C, "m" | "mm") | (Family::Script | Family::Plain, _) => return Self::Unknown,
            (Family::C, _) => Syntax::Cpp,
            (Family::Java, _) => Syntax::Java,
            (Family::CSharp, _) => Syntax::CSharp,
            (Family::Php, _) => Syntax::Php,
            (Family::Ruby, _) => Syntax::Ruby,
        })
    }

    /// `None` if the deadline passes.
    pub(crate) fn outline(self, text: &str, deadline: Instant) -> Option<Outline> {
        let read = |syntax, text: &str| draft(syntax, self, text, deadline);
        let mut outline = match self {
            Self::Source(syntax) => read(syntax, text)?.finish(),
            Self::JavaScript => read(Syntax::Tsx, text)?.finish(),
            Self::Header => {
                read(if is_cpp(text) { Syntax::Cpp } else { Syntax::C }, text)?.finish()
            }
            Self::Declarations => {
                let mut outline = read(Syntax::TypeScript, text)?.finish();
                for name in outline.names.iter_mut().filter(|it| it.kind != Kind::Alias) {
                    name.visibility = name.visibility.max(Visibility::Importers);
                }
                outline
            }
            Self::Component if text.len() > MAX_PARSED_BYTES => Outline::unread(),
            Self::Component => component::outline(text, read)?,
            Self::Notebook => match Notebook::read(text) {
                Some(notebook) => notebook.place(read(Syntax::Python, &notebook.code)?.finish()),
                None => Outline::unread(),
            },
            Self::Unknown => Outline::unread(),
        };
        if !outline.is_unread() {
            let bytes = text.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes);
            let ends = ends.filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            outline.line_ends = ends.map(|at| at as u32).collect();
            outline.line_ends.shrink_to_fit();
        }
        Some(outline)
    }
}

/// Whether a header has a line that only C++ can have.
fn is_cpp(text: &str) -> bool {
    const OPENINGS: [&str; 7] =
        ["class ", "namespace ", "template<", "template <", "using ", "public:", "virtual "];
    text.lines().any(|line| OPENINGS.iter().any(|it| line.trim_start().starts_with(it)))
}

/// `None` if the deadline passes.
fn draft(syntax: Syntax, dialect: Dialect, text: &str, deadline: Instant) -> Option<Draft> {
    if Instant::now() >= deadline {
        return None;
    }
    let mut parser = Parser::new();
    let grammar = (text.len() <= MAX_PARSED_BYTES).then(|| syntax.grammar()).flatten();
    let Some(grammar) = grammar.filter(|it| parser.set_language(&it.language).is_ok()) else {
        return Some(Draft::unread(syntax));
    };
    let mut progress = |_: &ParseState| match Instant::now() >= deadline {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let mut source = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut source, None, Some(options))?;
    let tagged = tags::tag(grammar, &tree, text, deadline)?;
    let reads_docs = dialect == Dialect::JavaScript || syntax == Syntax::Php;
    Some(walk::walk(grammar, &tree, text, tagged, reads_docs))
}
