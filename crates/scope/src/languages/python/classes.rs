//! Python's classes at any depth, for following inheritance from one to the next.

use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use tree_sitter::Node;

use super::Python;
use crate::Class;
use crate::syntax::{Reader, parts};

/// The classes of a Python text, each before those inside it. Empty where it cannot be parsed.
pub(super) fn classes(path: &Path, text: &str, deadline: Instant) -> Vec<Class> {
    let Some((tree, _)) = Python.tree(path, text, deadline) else { return Vec::new() };
    let (mut classes, mut waiting) = (Vec::<Class>::new(), vec![(tree.root_node(), None)]);
    while let Some((node, mut owner)) = waiting.pop() {
        let field = |name| node.child_by_field_name(name);
        match (node.kind(), field("name").or(field("left"))) {
            ("class_definition", Some(name)) => {
                let bases = field("superclasses").into_iter().flat_map(parts).filter_map(last_name);
                let body = field("body").map(|it| it.byte_range()).unwrap_or_default();
                let (name, bases) = (name.byte_range(), bases.collect());
                owner = Some(classes.len());
                classes.push(Class { name, body, bases, methods: Vec::new() });
            }
            ("function_definition", Some(name)) => {
                owner.take().into_iter().for_each(|at| classes[at].methods.push(name.byte_range()));
            }
            ("assignment", Some(name)) if name.kind() == "identifier" => {
                classes.extend(field("right").and_then(last_name).map(|value| Class {
                    name: name.byte_range(),
                    body: 0..0,
                    bases: vec![value],
                    methods: Vec::new(),
                }));
            }
            _ => {}
        }
        waiting.extend(parts(node).into_iter().rev().map(|part| (part, owner)));
    }
    classes
}

/// `b` of `b`, `a.b` and `a.b[c]`.
fn last_name(mut node: Node) -> Option<Range<usize>> {
    loop {
        node = match node.kind() {
            "identifier" => return Some(node.byte_range()),
            "attribute" => node.child_by_field_name("attribute")?,
            "subscript" => node.child_by_field_name("value")?,
            _ => return None,
        };
    }
}
