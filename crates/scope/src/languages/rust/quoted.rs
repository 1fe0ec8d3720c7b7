//! The code in Rust's comments and strings: doctests, links in docs, and paths in attributes.

use std::iter::successors;
use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use tree_sitter::Node;

use super::manifest::{library_name, package};
use super::{SYNTAX, docs};
use crate::syntax::parse;

use crate::word::{is_among, is_word_character};
use crate::{Probe, Quoted};

/// The attributes whose strings are known to be code, after the keys below.
const ATTRIBUTES: &str = "serde serde_as schemars validate darling";
const VALUE_KEYS: &str = "default serialize_with deserialize_with skip_serializing_if getter \
    schema_with function custom map and_then";
const TYPE_KEYS: &str = "with from try_from into remote as serialize_as deserialize_as";

pub(super) fn find(
    path: &Path,
    text: &str,
    names: &[Range<usize>],
    deadline: Instant,
) -> Vec<Quoted> {
    let Some(tree) = parse(&SYNTAX, text, deadline) else { return Vec::new() };
    let quoted = |name: &Range<usize>| {
        let leaf = tree.root_node().descendant_for_byte_range(name.start, name.end)?;
        let is_prose = |it: &Node| it.kind().ends_with("comment") && it.is_extra();
        let probe = match successors(Some(leaf), Node::parent).find(is_prose) {
            Some(comment) => in_docs(path, text, &docs::lines(comment, text), name),
            None => in_attribute(leaf, text, name),
        };
        Some(Quoted { name: name.clone(), probe: probe? })
    };
    names.iter().filter_map(quoted).collect()
}

/// `#[serde(default = "a::b")]` means what `a::b` does beside the item.
fn in_attribute(content: Node, text: &str, name: &Range<usize>) -> Option<Probe> {
    let code = |node: Node| text.get(node.byte_range()).unwrap_or_default();
    let string = content.parent().filter(|_| content.kind() == "string_content")?;
    let key = code(string.prev_sibling().filter(|it| it.kind() == "=")?.prev_sibling()?);
    let around = || successors(string.parent(), Node::parent);
    let lists = around().take_while(|it| it.kind() == "token_tree");
    let heads = Vec::from_iter(lists.filter_map(|it| it.prev_sibling()).map(code));
    heads.iter().find(|it| is_among(ATTRIBUTES, it))?;
    let (before, after) = match key {
        _ if is_among(VALUE_KEYS, key) => ("{ ", "; }"),
        _ if is_among(TYPE_KEYS, key) => ("{ let _: ", "; }"),
        _ if key == "bound" || heads.first() == Some(&"bound") => ("where ", " {}"),
        _ => return None,
    };
    let scope = around().find(|it| matches!(it.kind(), "declaration_list" | "block"));
    let mut written = code(content).to_owned();
    // A module is no type, and a server resolves it only before `::`.
    if key == "with" && name.end == content.end_byte() && heads.first() == Some(&"serde") {
        written += "::serialize";
    }
    let head = format!("\nfn probe_{}() {before}", name.start);
    Some(Probe {
        at: scope.map_or(text.len(), |it| it.end_byte() - 1),
        asked: head.len() + name.start - content.start_byte(),
        code: format!("{head}{written}{after}\n"),
    })
}

fn in_docs(path: &Path, text: &str, lines: &[Range<usize>], name: &Range<usize>) -> Option<Probe> {
    let own = lines.iter().find(|it| it.contains(&name.start))?;
    let example = docs::examples(text, lines).into_iter().find(|it| it.holds(name.start));
    let is_fenced = example.as_ref().is_some_and(|it| it.is_fenced);
    let link = link(text, own, name).filter(|_| !is_fenced);
    link.or_else(|| doctest(path, text, &example.filter(|it| it.is_rust)?.lines, name))
}

/// A doctest is a crate of its own, in which only the name of this one leads to its items.
fn doctest(path: &Path, text: &str, lines: &[Range<usize>], name: &Range<usize>) -> Option<Probe> {
    let own = library_name(&package(path)?.1)?;
    let mut code =
        format!("\nmod probe_{} {{ use crate as {own}; async fn main() {{\n", name.start);
    let mut asked = None;
    for span in lines {
        let shown = &text[span.clone()];
        if shown.contains(&format!("extern crate {own};")) {
            continue;
        } else if span.contains(&name.start) {
            asked = Some(code.len() + name.start - span.start);
        }
        code += shown.trim_end();
        code.push('\n');
    }
    Some(Probe { at: text.len(), code: code + "}}\n", asked: asked? })
}

/// A server resolves a link as a whole, so the probe is a link that ends with the name.
fn link(text: &str, line: &Range<usize>, name: &Range<usize>) -> Option<Probe> {
    let is_in_path = |it| is_word_character(it) || matches!(it, ':' | '@');
    let lead = text[line.start..name.start].trim_end_matches(is_in_path);
    let target = &text[line.start + lead.len()..name.end];
    let rest = text.get(name.end..line.end)?.trim_end();
    let after = rest.trim_start_matches(is_in_path).trim_start_matches("()");
    let after = after.trim_start_matches('!');
    let after = after.strip_prefix('<').and_then(|it| Some(it.split_once('>')?.1)).unwrap_or(after);
    let (lead, after) = (lead.trim_end_matches('`'), after.trim_start_matches('`'));
    let is_link = (lead.ends_with('[') && after.starts_with(']'))
        || (lead.ends_with("](") && after.starts_with(')'))
        || (lead.trim_end().ends_with("]:") && after.is_empty());
    // `fn@` says what the last name of the path is.
    let target = target.split_once('@').filter(|_| rest.starts_with(':')).map_or(target, |it| it.1);
    // A line that defines a link can hold nothing else, so the probe is a paragraph before it.
    let marker = text[..line.start].rsplit('\n').next()?;
    let marker = if marker.contains("/*") { "" } else { marker };
    let code = format!("\n{marker} [{target}]\n{marker}\n{marker}");
    is_link.then(|| Probe { at: line.start, asked: marker.len() + target.len() + 2, code })
}
