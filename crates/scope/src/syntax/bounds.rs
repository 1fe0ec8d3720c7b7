//! From the node that declares a name to the text that belongs with it.

use std::ops::Range;

use tree_sitter::Node;

use crate::word::is_word_character;

/// Nodes that add keywords or decorators to the declaration in them.
const WRAPPERS: [&str; 15] = [
    "ambient_declaration",
    "const_declaration",
    "declaration",
    "decorated_definition",
    "export_statement",
    "expression_statement",
    "field_declaration",
    "friend_declaration",
    "lexical_declaration",
    "linkage_specification",
    "template_declaration",
    "type_declaration",
    "type_definition",
    "var_declaration",
    "variable_declaration",
];
/// How comments begin that are about the file, though a declaration follows at once.
const FILE_COMMENTS: [&str; 3] = ["#!", "//!", "/*!"];
/// The same for their first words. Most of these tell a tool how to treat the whole file.
const FILE_REMARKS: [&str; 23] = [
    "-*-",
    "<reference",
    "@flow",
    "@jest-environment",
    "@jsx",
    "@ts-check",
    "@ts-nocheck",
    "@vitest-environment",
    "Copyright",
    "SPDX",
    "biome-ignore-all",
    "coding:",
    "coding=",
    "eslint-disable ",
    "eslint-env",
    "flake8: noqa",
    "frozen_string_literal:",
    "mypy:",
    "pylint: skip-file",
    "pyright:",
    "ruff: noqa",
    "type: ignore",
    "typed:",
];
/// How a line of comment or an annotation begins, in the languages that have no grammar here.
const PLAIN_COMMENTS: [&str; 8] = ["//", "# ", "--", ";", "/*", "* ", "*/", "@"];

pub(crate) fn holds_statements(node: Node) -> bool {
    let kind = node.kind();
    node.parent().is_none()
        || ["block", "body", "_list", "compound_statement", "body_statement"]
            .iter()
            .any(|it| kind.ends_with(it))
}

/// A statement with what is attached to it, and whether that is whole lines.
pub(crate) fn statement(root: Node, node: Node, text: &str) -> (Range<usize>, bool) {
    whole(Some(root), text, code_of(node, text))
}

/// The statement that a name stands in.
pub(crate) fn statement_of(name: Node) -> Option<Node> {
    let is_list = |node: Node| holds_statements(node) && !node.kind().ends_with("_list");
    std::iter::successors(Some(name), Node::parent).find(|it| it.parent().is_some_and(is_list))
}

/// A declaration with the keywords that are its alone, and the `;` or `,` that ends it.
pub(crate) fn code_of(node: Node, text: &str) -> Range<usize> {
    let wraps_one = |outer: &Node| {
        let mut cursor = outer.walk();
        WRAPPERS.contains(&outer.kind())
            && !outer.children(&mut cursor).any(|child| matches!(child.kind(), "," | "("))
    };
    let mut whole = node;
    while let Some(outer) = whole.parent().filter(wraps_one) {
        whole = outer;
    }
    let is_shared = whole.parent().is_some_and(|outer| WRAPPERS.contains(&outer.kind()));
    let end = whole.next_sibling().filter(|next| !is_shared && matches!(next.kind(), ";" | ","));
    whole.start_byte()..end_before_guard(end.unwrap_or(whole), text)
}

/// Code without semicolons puts one at the start of a line such as `;[a].map(f)`. The grammar gives
/// it to the statement above, but it is there for the one that follows.
fn end_before_guard(node: Node, text: &str) -> usize {
    let leaves = std::iter::successors(Some(node), |it| it.children(&mut it.walk()).last());
    let is_guard = |it: &Node| {
        it.kind() == ";"
            && indentation_at(text, it.start_byte()).is_some()
            && text[it.end_byte()..].trim_start_matches(' ').starts_with(['[', '(', '`'])
    };
    let guard = leaves.last().filter(is_guard);
    let mut before = std::iter::successors(guard, Node::prev_sibling).skip(1);
    before.find(|it| !it.is_extra()).unwrap_or(node).end_byte()
}

/// The code with what is attached above it, and whether that is whole lines. It then has their
/// indentation, a comment at the end of the last, and its line end.
pub(crate) fn whole(root: Option<Node>, text: &str, code: Range<usize>) -> (Range<usize>, bool) {
    let mut start = text.floor_char_boundary(code.start);
    let end = text[..text.floor_char_boundary(code.end)].trim_end().len().max(start);
    while let Some(earlier) = attached_before(root, text, start) {
        start = earlier;
    }
    let line_end = text[end..].find('\n').map_or(text.len(), |at| end + at + 1);
    let rest = text[end..line_end].trim();
    let rest_start = line_end - text[end..line_end].trim_start().len();
    let is_remark =
        |comment: Range<usize>| (rest_start + rest.len()..=line_end).contains(&comment.end);
    let ends_line = match root {
        _ if rest.is_empty() => true,
        Some(root) => enclosing(root, rest_start, is_comment).is_some_and(is_remark),
        None => rest == "," || rest == ";" || PLAIN_COMMENTS.iter().any(|it| rest.starts_with(it)),
    };
    match indentation_at(text, start).filter(|_| ends_line) {
        Some(indentation) => (start - indentation.len()..line_end, true),
        None => (start..end, false),
    }
}

/// Whether code that a parser has recovered from an error runs on into what follows it: a later
/// line is back at the level of the name's, and does not merely open or close the body.
pub(crate) fn overruns(text: &str, name: usize, end: usize) -> bool {
    let depth = |line: &str| line.len() - line.trim_start().len();
    let first = text[..name].rfind('\n').map_or(0, |at| at + 1);
    let mut lines = text.get(first..end).unwrap_or_default().lines();
    let level = lines.next().map_or(0, depth);
    let belongs = |line: &str| {
        let is_label = line.strip_suffix(':').is_some_and(|it| it.chars().all(is_word_character));
        is_label
            || matches!(line, "end" | "where")
            || line.starts_with(['{', '}', ')', ']', '#', '/', '*'])
    };
    lines.any(|line| depth(line) <= level && !line.trim().is_empty() && !belongs(line.trim()))
}

/// The blanks before an offset, where nothing else is on its line before it.
fn indentation_at(text: &str, at: usize) -> Option<&str> {
    let before = text[..at].trim_end_matches([' ', '\t']);
    (before.is_empty() || before.ends_with(['\n', '\r'])).then(|| &text[before.len()..at])
}

/// The start of the comment, decorator or attribute that belongs to the code at `start`.
fn attached_before(root: Option<Node>, text: &str, start: usize) -> Option<usize> {
    let before = text[..start].trim_end();
    let last = before.len().checked_sub(1)?;
    let is_attribute = |kind: &str| matches!(kind, "attribute_item" | "decorator");
    if let Some(attribute) = root.and_then(|root| enclosing(root, last, is_attribute)) {
        return Some(attribute.start).filter(|_| attribute.end <= start);
    }
    let comment = match root {
        Some(root) => enclosing(root, last, is_comment)?.start,
        None => {
            let line = before.rsplit('\n').next()?.trim_start();
            PLAIN_COMMENTS
                .iter()
                .any(|it| line.starts_with(it))
                .then_some(before.len() - line.len())?
        }
    };
    // Rust's and Java's `///` documents the next declaration, however far below.
    let is_doc = text[comment..].starts_with("///")
        && !text[comment..].starts_with("////")
        && root.and_then(|root| enclosing(root, last, |kind| kind == "line_comment")).is_some();
    let is_adjacent = is_doc || text[before.len()..start].matches('\n').count() <= 1;
    // One that is indented further ends the body above.
    let is_level =
        |own: &str| indentation_at(text, start).is_some_and(|it| own.len() <= it.len() + 1);
    let words = text[comment..].trim_start_matches(['/', '*', '#', ' ', '\t', '\r', '\n']);
    let is_about_file = FILE_COMMENTS.iter().any(|it| text[comment..].starts_with(it))
        || FILE_REMARKS.iter().any(|it| words.starts_with(it));
    (is_adjacent && !is_about_file && indentation_at(text, comment).is_some_and(is_level))
        .then_some(comment)
}

fn is_comment(kind: &str) -> bool {
    kind.ends_with("comment")
}

/// The outermost node of some kind around a byte.
fn enclosing(root: Node, at: usize, is_kind: impl Fn(&str) -> bool) -> Option<Range<usize>> {
    let leaf = root.descendant_for_byte_range(at, at + 1)?;
    // The search for a parent starts at the root, and these kinds are never far above a leaf.
    let around = std::iter::successors(Some(leaf), Node::parent).take(5);
    around.filter(|node| is_kind(node.kind())).last().map(|node| node.byte_range())
}
