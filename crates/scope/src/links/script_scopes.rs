//! Whether JavaScript uses a name that nothing declares.

use std::path::Path;
use std::time::Instant;

use tree_sitter::Node;

use crate::syntax::tree_of;

/// What runtimes and test runners provide, and old code imports all the same.
const GLOBALS: &str = "AbortController AbortSignal Blob Buffer Event EventTarget File FormData \
    Headers Map Promise ReadableStream Request Response Set Symbol TextDecoder TextEncoder URL \
    URLSearchParams WeakMap WebSocket afterAll afterEach atob beforeAll beforeEach btoa \
    clearInterval clearTimeout console crypto describe expect fetch it jest performance process \
    queueMicrotask setImmediate setInterval setTimeout structuredClone test vi";

/// Those of `names` that are used where no declaration holds. A declaration in a block is taken to
/// hold in its whole function.
pub(crate) fn undeclared<'a>(
    path: &Path,
    text: &str,
    mut names: Vec<&'a str>,
    deadline: Instant,
) -> Vec<&'a str> {
    names.retain(|name| GLOBALS.split(' ').all(|it| it != *name));
    let parsed = names.first().and_then(|_| tree_of(path, text, deadline));
    let Some((tree, _)) = parsed else { return Vec::new() };
    names.retain(|name| {
        let (mut scopes, mut uses) = (Vec::new(), Vec::new());
        for (start, _) in text.match_indices(name).take_while(|_| Instant::now() < deadline) {
            let span = start..start + name.len();
            let node = tree.root_node().descendant_for_byte_range(span.start, span.end);
            let Some(node) = node.filter(|it| it.byte_range() == span) else { continue };
            if declares(node) {
                scopes.push(scope_of(node).map_or(0..text.len(), |it| it.byte_range()));
            } else if refers(node) {
                uses.push(start);
            }
        }
        uses.iter().any(|at| scopes.iter().all(|scope| !scope.contains(at)))
    });
    names
}

fn is_field(node: Node, field: &str) -> bool {
    node.parent().and_then(|it| it.child_by_field_name(field)) == Some(node)
}

fn declares(node: Node) -> bool {
    let around = node.parent().map_or("", |it| it.kind());
    match (node.kind(), around) {
        ("shorthand_property_identifier_pattern", _) => true,
        ("type_identifier", _) => is_field(node, "name"),
        ("identifier", "import_clause" | "namespace_import" | "import_specifier") => true,
        ("identifier", "for_in_statement") => is_field(node, "left"),
        ("identifier", _) if around.ends_with("_pattern") => !is_field(node, "right"),
        ("identifier", _) if around.starts_with("jsx") || around == "export_specifier" => false,
        ("identifier", _) => ["name", "pattern", "parameter"].iter().any(|it| is_field(node, it)),
        _ => false,
    }
}

fn refers(node: Node) -> bool {
    let is_passed_on = |specifier: Node| {
        let statement = specifier.parent().and_then(|list| list.parent());
        is_field(node, "alias")
            || statement.is_some_and(|it| it.child_by_field_name("source").is_some())
    };
    match node.parent() {
        Some(around) if around.kind() == "export_specifier" => !is_passed_on(around),
        _ => matches!(node.kind(), "identifier" | "shorthand_property_identifier"),
    }
}

/// The function in which a declared name holds. A function statement's name holds around it.
fn scope_of(name: Node) -> Option<Node> {
    let is_function =
        |it: &Node| it.kind().contains("function") || it.kind() == "method_definition";
    let around = std::iter::successors(name.parent(), Node::parent);
    let is_named = |it: &Node| it.kind().ends_with("_declaration") && name.parent() == Some(*it);
    around.filter(is_function).find(|it| !is_named(it))
}
