//! What evaluating a Python expression does.

use std::collections::HashSet;

use tree_sitter::Node;

use super::callee;
use crate::signature::{Act, Source, is_constant_name};
use crate::syntax::{all_of, parts};
use crate::word::is_among;

/// The built-in functions that change nothing, and use up no iterator.
const PURE_FUNCTIONS: &str = "len str int float bool bytes repr type isinstance issubclass abs id \
    range round ord chr hasattr getattr callable super cast Path";
/// The same among the methods of strings and dictionaries.
const PURE_METHODS: &str = "lower upper strip lstrip rstrip split startswith endswith format encode \
    decode keys values items copy";

pub(super) fn act<'t>(source: &Source, node: Node<'t>) -> Act<'t> {
    let field = |name| node.child_by_field_name(name);
    match node.kind() {
        "identifier" => Act::Name,
        "lambda" => Act::Inert,
        "attribute" if is_constant_name(source.field(node, "attribute")) => Act::Name,
        "attribute" => Act::Reads(Vec::from_iter(field("object"))),
        "keyword_argument" => Act::Reads(Vec::from_iter(field("value"))),
        "subscript"
        | "interpolation"
        | "comparison_operator"
        | "list_splat"
        | "dictionary_splat"
        | "for_in_clause" => Act::Reads(parts(node)),
        "binary_operator" if !all_of(node, &["identifier"]).is_empty() => Act::Reads(parts(node)),
        "call" => {
            let is_method = field("function").is_some_and(|it| it.kind() == "attribute");
            let pure = if is_method { PURE_METHODS } else { PURE_FUNCTIONS };
            if is_among(pure, callee(source, node)) { Act::Reads(parts(node)) } else { Act::Runs }
        }
        "await" | "yield" => Act::Runs,
        "named_expression" => field("name").map_or(Act::Runs, Act::Changes),
        _ => Act::Nothing,
    }
}

pub(super) fn rebound(source: &Source) -> HashSet<String> {
    if !source.text.contains("global ") && !source.text.contains("nonlocal ") {
        return HashSet::new();
    }
    let statements = all_of(source.root(), &["global_statement", "nonlocal_statement"]);
    statements.into_iter().flat_map(parts).map(|it| source.code(it).to_owned()).collect()
}
