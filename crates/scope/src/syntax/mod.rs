//! From a file's text to its outline.

mod component;
mod draft;
mod grammar;
pub(crate) mod notebook;
mod specifiers;
mod tags;
mod walk;

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

pub(crate) use self::component::{hyphenated_tags, tag_name};
use self::draft::Draft;
use self::grammar::Grammar;
pub(crate) use self::grammar::Syntax;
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

    /// The grammar for a file that is code from its first byte to its last.
    pub(crate) fn syntax(self, text: &str) -> Option<Syntax> {
        match self {
            Self::Source(syntax) => Some(syntax),
            Self::JavaScript => Some(Syntax::Tsx),
            Self::Declarations => Some(Syntax::TypeScript),
            Self::Header => Some(if is_cpp(text) { Syntax::Cpp } else { Syntax::C }),
            Self::Component | Self::Notebook | Self::Unknown => None,
        }
    }

    /// `None` if the deadline passes.
    pub(crate) fn outline(self, text: &str, deadline: Instant) -> Option<Outline> {
        let read = |syntax, text: &str| draft(syntax, self, text, deadline);
        let mut outline = match self {
            Self::Source(_) | Self::JavaScript | Self::Header => {
                read(self.syntax(text)?, text)?.finish()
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
    const PARTS: [&str; 7] =
        ["::", "auto ", "constexpr ", "consteval ", "decltype(", "enum class ", " : public "];
    let mut lines = text.lines().map(str::trim_start).filter(|it| !it.starts_with(['/', '*']));
    lines.any(|line| {
        OPENINGS.iter().any(|it| line.starts_with(it))
            || PARTS.iter().any(|it| line.contains(it))
            || (line.starts_with("struct ")
                && line.split('{').next().is_some_and(|it| it.contains(':')))
    })
}

/// `None` if the deadline passes.
fn draft(syntax: Syntax, dialect: Dialect, text: &str, deadline: Instant) -> Option<Draft> {
    match parse(syntax, text, deadline) {
        Some((grammar, tree)) => draft_of(grammar, &tree, dialect, text, deadline),
        None => (Instant::now() < deadline).then(|| Draft::unread(syntax)),
    }
}

fn draft_of(
    grammar: &Grammar,
    tree: &Tree,
    dialect: Dialect,
    text: &str,
    deadline: Instant,
) -> Option<Draft> {
    let tagged = tags::tag(grammar, tree, text, deadline)?;
    let reads_docs = dialect == Dialect::JavaScript || grammar.syntax == Syntax::Php;
    Some(walk::walk(grammar, tree, text, tagged, reads_docs))
}

/// `None` if the text is too long, or the deadline passes.
pub(crate) fn parse(
    syntax: Syntax,
    text: &str,
    deadline: Instant,
) -> Option<(&'static Grammar, Tree)> {
    (Instant::now() < deadline && text.len() <= MAX_PARSED_BYTES).then_some(())?;
    let (mut parser, grammar) = (Parser::new(), syntax.grammar()?);
    parser.set_language(&grammar.language).ok()?;
    let mut progress = |_: &ParseState| match Instant::now() >= deadline {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let bytes = match syntax {
        Syntax::C | Syntax::Cpp => Cow::from(specifiers::joined(text)),
        _ => text.as_bytes().into(),
    };
    let mut source = |at: usize, _| bytes.get(at..).unwrap_or_default();
    Some((grammar, parser.parse_with_options(&mut source, None, Some(options))?))
}

/// A text's tree and outline, for the questions that the outline alone cannot answer. `None` where
/// there is no grammar, the text is too long, or the deadline passes.
pub(crate) fn tree_of(path: &Path, text: &str, deadline: Instant) -> Option<(Tree, Outline)> {
    let family = Family::of_name(path).or_else(|| Family::of_head(text.as_bytes()))?;
    let dialect = Dialect::of(family, path);
    let (syntax, code) = match dialect {
        Dialect::Component if text.len() <= MAX_PARSED_BYTES => {
            let (syntax, code) = component::script(text);
            (syntax, Cow::from(code))
        }
        _ => (dialect.syntax(text)?, text.into()),
    };
    let (grammar, tree) = parse(syntax, &code, deadline)?;
    let outline = draft_of(grammar, &tree, dialect, &code, deadline)?.finish();
    (!outline.is_unread()).then_some((tree, outline))
}

/// A node's named children, without its comments.
pub(crate) fn parts(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|it| !it.is_extra()).collect()
}
