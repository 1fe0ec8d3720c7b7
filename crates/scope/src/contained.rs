//! Whether an edit cannot show outside its file.
//!
//! A wrong yes would spare the rest of the project its check. So this compares the two syntax trees
//! whole, and leaves out only what is known to be private: plain comments, and the bodies of Python
//! and TypeScript functions whose types are all declared.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::Instant;

use tree_sitter::Node;

use crate::Family;
use crate::syntax::{Dialect, Syntax, parse, parts};

/// A comment with one of these in it may speak to a compiler or a checker.
const DIRECTIVES: [&str; 16] = [
    "///", "//!", "/**", "/*!", "#!", "@", "type:", "go:", "+build", "//line", "/*line",
    "//export", "coding", "mypy:", "pyright:", "pyrefly:",
];

/// Whether the two texts of a file offer other files exactly the same.
pub fn is_contained(path: &Path, old: &str, new: &str, deadline: Instant) -> bool {
    let surface = |text: &str| {
        let family = Family::of_name(path)?;
        let dialect = Dialect::of(family, path);
        // To cgo, the comment above the import of "C" is C code.
        let is_cgo = family == Family::Go && text.contains("\"C\"");
        let syntax = dialect.syntax(text).filter(|_| !is_cgo)?;
        let (_, tree) = parse(syntax, text, deadline)?;
        (!tree.root_node().has_error()).then(|| surface_of(tree.root_node(), dialect, text))
    };
    surface(old).is_some_and(|old| surface(new) == Some(old))
}

/// A digest of all that is not private.
fn surface_of(root: Node, dialect: Dialect, text: &str) -> u64 {
    let (mut digest, mut waiting) = (DefaultHasher::new(), vec![(root, 0_usize)]);
    while let Some((node, depth)) = waiting.pop() {
        let own = &text[node.byte_range()];
        if node.kind().ends_with("comment") {
            if DIRECTIVES.iter().any(|mark| own.contains(mark)) {
                own.hash(&mut digest);
            }
            continue;
        }
        (node.kind_id(), depth).hash(&mut digest);
        // The text of a string lies between its children.
        if node.child_count() == 0
            || ["string", "literal"].iter().any(|it| node.kind().contains(it))
        {
            own.hash(&mut digest);
            continue;
        }
        let body = node.child_by_field_name("body").filter(|body| match dialect {
            Dialect::Source(Syntax::Python) => is_private_in_python(node, *body, text),
            Dialect::Source(Syntax::TypeScript | Syntax::Tsx) => is_private_in_script(node, *body),
            _ => false,
        });
        let mut cursor = node.walk();
        let shown = node.children(&mut cursor).filter(|child| Some(*child) != body);
        waiting.extend(shown.map(|child| (child, depth + 1)));
    }
    digest.finish()
}

fn is_private_in_python(function: Node, body: Node, text: &str) -> bool {
    let is_typed = |(place, it): (usize, Node)| match it.kind() {
        "identifier" => place == 0 && matches!(&text[it.byte_range()], "self" | "cls"),
        kind => kind.starts_with("typed_") || kind.ends_with("_separator"),
    };
    // A checker takes a method with such a body for an abstract one.
    let is_stub = parts(body).iter().all(|it| {
        let first = it.named_child(0).map(|it| it.kind());
        matches!(it.kind(), "pass_statement" | "raise_statement")
            || (it.kind() == "expression_statement" && matches!(first, Some("ellipsis" | "string")))
    });
    let shows_outside = |it: Node| {
        let target = match it.kind() {
            "as_pattern_target" => Some(it),
            "assignment" | "augmented_assignment" | "for_statement" => {
                it.child_by_field_name("left")
            }
            _ => None,
        };
        matches!(it.kind(), "yield" | "global" | "import")
            || target.is_some_and(|target| holds(target, |it| it.kind() == "attribute"))
    };
    function.kind() == "function_definition"
        && typed_parameters(function).is_some_and(|all| all.into_iter().enumerate().all(is_typed))
        && !is_stub
        && !holds(body, shows_outside)
}

/// An `import(…)` can bring a file into the program, with the globals that it declares.
fn is_private_in_script(function: Node, body: Node) -> bool {
    let is_typed = |it: &Node| it.child_by_field_name("type").is_some();
    typed_parameters(function).is_some_and(|all| all.iter().all(is_typed))
        && !holds(body, |it| it.kind() == "import")
}

/// The parameters of a function that declares its result.
fn typed_parameters(function: Node) -> Option<Vec<Node>> {
    function.child_by_field_name("return_type")?;
    function.child_by_field_name("parameters").map(parts)
}

fn holds<'t>(node: Node<'t>, wanted: impl Fn(Node<'t>) -> bool) -> bool {
    let mut waiting = vec![node];
    while let Some(node) = waiting.pop() {
        if wanted(node) {
            return true;
        }
        waiting.extend(node.children(&mut node.walk()));
    }
    false
}
