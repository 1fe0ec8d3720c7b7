//! Python's classes at any depth, for following inheritance from one to the next.

use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use tree_sitter::Node;

use crate::syntax::{parts, tree_of};

/// A class, or a variable that may stand for one, as in `Numbers = Base[int]`. Offsets are bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PythonClass {
    /// Its name.
    pub name: Range<usize>,
    /// What follows its head. A variable has nothing there.
    pub body: Range<usize>,
    /// The last name of each base, or of the variable's value.
    pub bases: Vec<Range<usize>>,
    /// The names of its own methods.
    pub methods: Vec<Range<usize>>,
}

/// The classes of a Python text, each before those inside it. Empty where it cannot be parsed.
pub fn python_classes(path: &Path, text: &str, deadline: Instant) -> Vec<PythonClass> {
    let Some((tree, _)) = tree_of(path, text, deadline) else { return Vec::new() };
    let (mut classes, mut waiting) = (Vec::<PythonClass>::new(), vec![(tree.root_node(), None)]);
    while let Some((node, mut owner)) = waiting.pop() {
        let field = |name| node.child_by_field_name(name);
        match (node.kind(), field("name").or(field("left"))) {
            ("class_definition", Some(name)) => {
                let bases = field("superclasses").into_iter().flat_map(parts).filter_map(last_name);
                let body = field("body").map(|it| it.byte_range()).unwrap_or_default();
                let (name, bases) = (name.byte_range(), bases.collect());
                owner = Some(classes.len());
                classes.push(PythonClass { name, body, bases, methods: Vec::new() });
            }
            ("function_definition", Some(name)) => {
                owner.take().into_iter().for_each(|at| classes[at].methods.push(name.byte_range()));
            }
            ("assignment", Some(name)) if name.kind() == "identifier" => {
                classes.extend(field("right").and_then(last_name).map(|value| PythonClass {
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
