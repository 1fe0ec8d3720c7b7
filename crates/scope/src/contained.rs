//! Whether an edit cannot show outside its file.
//!
//! A wrong yes would spare the rest of the project its check. So this compares the two syntax trees
//! whole, and leaves out only what is known to be private: plain comments, and the bodies that a
//! language's syntax vouches for.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::Instant;

use tree_sitter::Node;
use warden_catalog::Language;

use crate::languages::home_of;
use crate::syntax::{Syntax, parse};

/// A comment with one of these in it may speak to a compiler or a checker.
const DIRECTIVES: [&str; 16] = [
    "///", "//!", "/**", "/*!", "#!", "@", "type:", "go:", "+build", "//line", "/*line",
    "//export", "coding", "mypy:", "pyright:", "pyrefly:",
];

/// Whether the two texts of a file offer other files exactly the same.
pub fn is_contained(path: &Path, old: &str, new: &str, deadline: Instant) -> bool {
    let surface = |text: &str| {
        let home = home_of(Language::of_name(path));
        let syntax = home.syntax(path, text).filter(|_| !home.has_code_in_comments(text))?;
        let tree = parse(syntax, text, deadline)?;
        (!tree.root_node().has_error()).then(|| surface_of(tree.root_node(), syntax, text))
    };
    surface(old).is_some_and(|old| surface(new) == Some(old))
}

/// A digest of all that is not private.
fn surface_of(root: Node, syntax: &Syntax, text: &str) -> u64 {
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
        let body =
            node.child_by_field_name("body").filter(|it| (syntax.is_private_body)(node, *it, text));
        let mut cursor = node.walk();
        let shown = node.children(&mut cursor).filter(|child| Some(*child) != body);
        waiting.extend(shown.map(|child| (child, depth + 1)));
    }
    digest.finish()
}
