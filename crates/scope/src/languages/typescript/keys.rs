//! TypeScript's string types that stand for a property, as in `Omit<Options, 'name'>`.
//!
//! A string that gets there through an alias, or is a value as in `'name' in x`, is left and
//! listed.

use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use tree_sitter::Node;

use super::TypeScript;
use crate::syntax::{Reader, parts};
use crate::word::is_word_character;
use crate::{Key, Probe};

/// Which of these names in a text are keys. The text is parsed only if one of them is in quotes.
pub(super) fn keys(path: &Path, text: &str, names: &[Range<usize>], deadline: Instant) -> Vec<Key> {
    let is_quoted = |name: &&Range<usize>| {
        text.get(..name.start).is_some_and(|before| before.ends_with(['\'', '"']))
            && text.get(name.end..).is_some_and(|after| after.starts_with(['\'', '"']))
    };
    let quoted: Vec<_> = names.iter().filter(is_quoted).collect();
    if quoted.is_empty() {
        return Vec::new();
    }
    let Some((tree, _)) = TypeScript.tree(path, text, deadline) else { return Vec::new() };
    quoted.into_iter().filter_map(|name| key_at(tree.root_node(), text, name)).collect()
}

fn key_at(root: Node, text: &str, name: &Range<usize>) -> Option<Key> {
    let string = root.descendant_for_byte_range(name.start - 1, name.end + 1)?;
    let literal = string.parent().filter(|it| it.kind() == "literal_type")?;
    let argument = outermost(literal, "union_type");
    let arguments = argument.parent().filter(|it| it.kind() == "type_arguments")?;
    let (all, applied) = (parts(arguments), arguments.parent()?);
    let (first, position) = (all.first()?, all.iter().position(|&it| it == argument)?);
    let generic = applied.child_by_field_name("name").and_then(|it| text.get(it.byte_range()));
    let (owner, generic) = match (generic, first.kind(), position) {
        (_, _, 0) => return None,
        (Some("Pick" | "Omit"), _, 1) => (*first, None),
        (Some("Exclude" | "Extract"), "index_type_query", 1) => (first.named_child(0)?, None),
        _ => (*first, Some((arguments.start_byte().checked_sub(1)?, position))),
    };

    let bodies = bodies_beside(applied);
    let members =
        bodies.into_iter().flat_map(parts).filter_map(|it| it.child_by_field_name("name"));
    let namesakes = members.filter(|it| text.get(it.byte_range()) == text.get(name.clone()));
    let restated = namesakes.map(|it| it.start_byte()).collect();
    // No server resolves such a string, but each resolves `Options['name']`.
    let code = format!(" | never & ({})['{}']", text.get(owner.byte_range())?, &text[name.clone()]);
    let probe = Probe { at: name.end + 1, asked: code.len() - 2, code };
    Some(Key { name: name.clone(), probe, generic, restated })
}

/// Whether the generic that is declared at a byte of a text uses its parameter at `position` as a
/// key of its first one.
pub(super) fn takes_keys(
    path: &Path,
    text: &str,
    at: usize,
    position: usize,
    deadline: Instant,
) -> bool {
    let Some((tree, _)) = TypeScript.tree(path, text, deadline) else { return false };
    let code = |node: Node| text.get(node.byte_range()).unwrap_or_default();
    let uses_as_key = || {
        let declaration = tree.root_node().descendant_for_byte_range(at, at + 1)?.parent()?;
        let parameters = parts(declaration.child_by_field_name("type_parameters")?);
        let (first, own) = (*parameters.first()?, *parameters.get(position)?);
        let [owner, key] = [first, own].map(|it| it.child_by_field_name("name").map_or("", code));
        let (bound, whole) = (tokens(code(own)), tokens(code(declaration)));
        let has = |all: &[&str], run: &[&str]| all.windows(run.len()).any(|it| it == run);
        let uses: [&[&str]; 4] = [
            &["Pick", "<", owner, ",", key, ">"],
            &["Omit", "<", owner, ",", key, ">"],
            &["<", "keyof", owner, ",", key, ">"],
            &[owner, "[", key, "]"],
        ];
        Some(has(&bound, &["keyof", owner]) || uses.iter().any(|run| has(&whole, run)))
    };
    uses_as_key().unwrap_or(false)
}

/// The words and signs of some code.
fn tokens(code: &str) -> Vec<&str> {
    let pieces = code.split_inclusive(|it| !is_word_character(it)).flat_map(|piece| {
        let word = piece.trim_end_matches(|it| !is_word_character(it));
        [word, piece[word.len()..].trim()]
    });
    pieces.filter(|it| !it.is_empty()).collect()
}

/// The lists of members that are added to a type, by `&` or by an interface that extends it. There
/// are none where a second base joins in, since a member may then be meant for that one.
fn bodies_beside(base: Node) -> Vec<Node> {
    if let Some(clause) = base.parent().filter(|it| it.kind() == "extends_type_clause") {
        let interface = clause.parent().filter(|_| parts(clause) == [base]);
        return Vec::from_iter(interface.and_then(|it| it.child_by_field_name("body")));
    }
    let (mut waiting, mut bodies) = (vec![outermost(base, "intersection_type")], Vec::new());
    while let Some(node) = waiting.pop() {
        match node.kind() {
            "intersection_type" | "parenthesized_type" => waiting.extend(parts(node)),
            "object_type" => bodies.push(node),
            _ if node == base => {}
            _ => return Vec::new(),
        }
    }
    bodies
}

/// The whole union or intersection that a type is an operand of, or else that type.
fn outermost<'a>(mut node: Node<'a>, kind: &str) -> Node<'a> {
    while let Some(around) =
        node.parent().filter(|it| it.kind() == kind || it.kind() == "parenthesized_type")
    {
        node = around;
    }
    node
}
