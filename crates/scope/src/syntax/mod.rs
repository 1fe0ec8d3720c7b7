//! From a file's text to its outline.

pub(crate) mod bounds;
pub(crate) mod draft;
mod grammar;
mod tags;
mod walk;

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use self::draft::Draft;
#[cfg(test)]
pub(crate) use self::grammar::Grammar;
pub(crate) use self::grammar::{DocTypes, Syntax};
pub(crate) use self::walk::role_after;
use crate::outline::Outline;

/// A syntax tree takes some thirty times the memory of its text, so a longer text stays unread.
pub(crate) const MAX_PARSED_BYTES: usize = 1 << 20;

/// How a language's files are read. Two files with one text, and one name from the first dot on,
/// must have the same outline.
pub(crate) trait Reader: Sync {
    /// The grammar for a file that is code from its first byte to its last.
    fn syntax(&self, path: &Path, text: &str) -> Option<&'static Syntax>;

    /// The code in a file, with the file's offsets, and the grammar that reads it.
    fn code<'t>(&self, path: &Path, text: &'t str) -> Option<(&'static Syntax, Cow<'t, str>)> {
        Some((self.syntax(path, text)?, text.into()))
    }

    /// An outline without its line ends. `None` if the deadline passes.
    fn outline(&self, path: &Path, text: &str, deadline: Instant) -> Option<Outline> {
        whole(self.syntax(path, text), text, deadline)
    }

    /// A text's tree and outline, for the questions that the outline alone cannot answer. `None`
    /// where there is no grammar, the text is too long, or the deadline passes.
    fn tree(&self, path: &Path, text: &str, deadline: Instant) -> Option<(Tree, Outline)> {
        let (syntax, code) = (text.len() <= MAX_PARSED_BYTES).then(|| self.code(path, text))??;
        let tree = parse(syntax, &code, deadline)?;
        let outline = draft_of(syntax, &tree, &code, deadline)?.finish();
        (!outline.is_unread()).then_some((tree, outline))
    }
}

/// The outline of a text that one grammar reads whole, or that none does. `None` if the deadline passes.
pub(crate) fn whole(
    syntax: Option<&'static Syntax>,
    text: &str,
    deadline: Instant,
) -> Option<Outline> {
    syntax.map_or(Some(Outline::unread()), |syntax| Some(draft(syntax, text, deadline)?.finish()))
}

/// `None` if the deadline passes.
pub(crate) fn draft(syntax: &'static Syntax, text: &str, deadline: Instant) -> Option<Draft> {
    match parse(syntax, text, deadline) {
        Some(tree) => draft_of(syntax, &tree, text, deadline),
        None => (Instant::now() < deadline).then(|| Draft::unread(syntax)),
    }
}

fn draft_of(syntax: &'static Syntax, tree: &Tree, text: &str, deadline: Instant) -> Option<Draft> {
    let grammar = syntax.grammar()?;
    Some(walk::walk(syntax, grammar, tree, text, tags::tag(grammar, tree, text, deadline)?))
}

/// `None` if the text is too long, or the deadline passes.
pub(crate) fn parse(syntax: &Syntax, text: &str, deadline: Instant) -> Option<Tree> {
    (Instant::now() < deadline && text.len() <= MAX_PARSED_BYTES).then_some(())?;
    let mut parser = Parser::new();
    parser.set_language(&syntax.grammar()?.language).ok()?;
    let mut progress = |_: &ParseState| Halt::when(Instant::now() >= deadline);
    let options = ParseOptions::new().progress_callback(&mut progress);
    let bytes = syntax.respelled.map_or(Cow::from(text.as_bytes()), |it| it(text).into());
    let mut source = |at: usize, _| bytes.get(at..).unwrap_or_default();
    parser.parse_with_options(&mut source, None, Some(options))
}

/// The answer of a progress callback, which is a `bool` before tree-sitter 0.26.
trait Halt {
    fn when(is_late: bool) -> Self;
}

impl Halt for bool {
    fn when(is_late: bool) -> Self {
        is_late
    }
}

impl Halt for ControlFlow<()> {
    fn when(is_late: bool) -> Self {
        if is_late { Self::Break(()) } else { Self::Continue(()) }
    }
}

/// A node's named children, without its comments.
pub(crate) fn parts(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|it| !it.is_extra()).collect()
}

/// The parameters of a function that declares its result.
pub(crate) fn typed_parameters(function: Node) -> Option<Vec<Node>> {
    function.child_by_field_name("return_type")?;
    function.child_by_field_name("parameters").map(parts)
}

/// Whether a node, or any inside it, is as wanted.
pub(crate) fn holds<'t>(node: Node<'t>, wanted: impl Fn(Node<'t>) -> bool) -> bool {
    let mut waiting = vec![node];
    while let Some(node) = waiting.pop() {
        if wanted(node) {
            return true;
        }
        waiting.extend(node.children(&mut node.walk()));
    }
    false
}

/// A node and those inside it, as far as they are of these kinds, in the order of the text.
pub(crate) fn all_of<'t>(node: Node<'t>, kinds: &[&str]) -> Vec<Node<'t>> {
    let (mut waiting, mut found) = (vec![node], Vec::new());
    while let Some(node) = waiting.pop() {
        found.extend(kinds.contains(&node.kind()).then_some(node));
        waiting.extend(parts(node).into_iter().rev());
    }
    found
}
