//! What evaluating a TypeScript expression does.

use std::collections::HashSet;

use tree_sitter::Node;

use super::head::{FUNCTION_VALUES, FUNCTIONS, binds};
use crate::signature::{Act, Source, is_constant_name};
use crate::syntax::parts;
use crate::word::is_among;

/// The built-in functions and classes that change nothing.
const PURE_FUNCTIONS: &str = "String Number Boolean BigInt Symbol Object.keys Object.values \
    Object.entries Array.isArray JSON.stringify Math.min Math.max Math.abs Math.floor Math.ceil \
    Math.round parseInt parseFloat Map Set WeakMap Error TypeError RegExp URL";
/// The same among the methods of strings and arrays.
const PURE_METHODS: &str = "toString toLowerCase toUpperCase trim slice split join concat includes \
    startsWith endsWith indexOf bind";

pub(super) fn act<'t>(source: &Source, node: Node<'t>) -> Act<'t> {
    let field = |name| node.child_by_field_name(name);
    match node.kind() {
        "identifier" | "shorthand_property_identifier" | "this" => Act::Name,
        kind if FUNCTION_VALUES.contains(&kind) || kind == "method_definition" => Act::Inert,
        "member_expression" if is_constant_name(source.field(node, "property")) => Act::Name,
        "member_expression"
        | "subscript_expression"
        | "spread_element"
        | "template_substitution" => Act::Reads(parts(node)),
        "call_expression" | "new_expression" => {
            let function = field("function").or(field("constructor"));
            let is_pure = function.is_some_and(|it| {
                is_among(PURE_FUNCTIONS, source.code(it))
                    || is_among(PURE_METHODS, source.field(it, "property"))
            });
            if is_pure { Act::Reads(parts(node)) } else { Act::Runs }
        }
        "await_expression" | "yield_expression" => Act::Runs,
        "unary_expression" if source.field(node, "operator") == "delete" => Act::Runs,
        "assignment_expression" | "augmented_assignment_expression" | "update_expression" => {
            field("left").or(field("argument")).map_or(Act::Runs, Act::Changes)
        }
        _ => Act::Nothing,
    }
}

/// Those that a function assigns without declaring them.
pub(super) fn rebound(source: &Source) -> HashSet<String> {
    let kinds = ["assignment_expression", "augmented_assignment_expression", "update_expression"];
    let mut found = HashSet::new();
    let (mut waiting, mut declared, mut assigned) =
        (vec![(source.root(), 0)], HashSet::new(), Vec::new());
    while let Some((node, mut function)) = waiting.pop() {
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            kind if kind == "arrow_function" || is_among(FUNCTIONS, kind) => function = node.id(),
            "variable_declarator" | "required_parameter" | "optional_parameter" => {
                let names = field("name").or(field("pattern")).map(|it| binds(source, it));
                declared.extend(names.into_iter().flatten().map(|name| (function, name)));
            }
            kind if kinds.contains(&kind) && function != 0 => {
                let names = field("left").or(field("argument")).map(|it| binds(source, it));
                assigned.extend(names.into_iter().flatten().map(|name| (function, name)));
            }
            _ => {}
        }
        waiting.extend(parts(node).into_iter().map(|it| (it, function)));
    }
    found.extend(assigned.into_iter().filter(|it| !declared.contains(it)).map(|it| it.1));
    found
}
