//! TypeScript's string types that stand for a property, as in `Omit<Options, 'name'>`.

use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use tree_sitter::Node;

use crate::Family;
use crate::syntax::tree_of;

/// A string among a type's arguments, which may name a property of the first of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Key {
    /// The bytes of the name, without its quotes.
    pub name: Range<usize>,
    /// The bytes of the type whose property it would be.
    pub owner: Range<usize>,
    /// Where the type around it declares that name anew, as `Omit<A, 'b'> & { b: C }` does.
    pub restated: Vec<usize>,
}

/// Which of these names in a text are keys. The text is parsed only if one of them is in quotes.
pub fn keys(path: &Path, text: &str, names: &[Range<usize>], deadline: Instant) -> Vec<Key> {
    let is_quoted = |name: &&Range<usize>| {
        text.get(..name.start).is_some_and(|before| before.ends_with(['\'', '"']))
            && text.get(name.end..).is_some_and(|after| after.starts_with(['\'', '"']))
    };
    let quoted: Vec<_> = names.iter().filter(is_quoted).collect();
    if quoted.is_empty() || Family::of_name(path) != Some(Family::Script) {
        return Vec::new();
    }
    let Some((tree, _)) = tree_of(path, text, deadline) else { return Vec::new() };
    quoted.into_iter().filter_map(|name| key_at(tree.root_node(), text, name)).collect()
}

fn key_at(root: Node, text: &str, name: &Range<usize>) -> Option<Key> {
    let string = root.descendant_for_byte_range(name.start - 1, name.end + 1)?;
    let literal = string.parent().filter(|it| it.kind() == "literal_type")?;
    let argument = outermost(literal, "union_type");
    let arguments = argument.parent().filter(|it| it.kind() == "type_arguments")?;
    let first = parts(arguments).into_iter().next().filter(|&first| first != argument)?;
    // `Exclude<keyof Options, 'name'>`
    let owner = if first.kind() == "index_type_query" { first.named_child(0)? } else { first };

    let bodies = bodies_beside(arguments.parent()?);
    let members =
        bodies.into_iter().flat_map(parts).filter_map(|it| it.child_by_field_name("name"));
    let namesakes = members.filter(|it| text.get(it.byte_range()) == text.get(name.clone()));
    let restated = namesakes.map(|it| it.start_byte()).collect();
    Some(Key { name: name.clone(), owner: owner.byte_range(), restated })
}

/// The lists of members that are added to a type, by `&` or by an interface that extends it.
fn bodies_beside(base: Node) -> Vec<Node> {
    if let Some(clause) = base.parent().filter(|it| it.kind() == "extends_type_clause") {
        return Vec::from_iter(clause.parent().and_then(|it| it.child_by_field_name("body")));
    }
    let (mut waiting, mut bodies) = (vec![outermost(base, "intersection_type")], Vec::new());
    while let Some(node) = waiting.pop() {
        match node.kind() {
            "intersection_type" | "parenthesized_type" => waiting.extend(parts(node)),
            "object_type" => bodies.push(node),
            _ => {}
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

fn parts(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|it| !it.is_extra()).collect()
}
