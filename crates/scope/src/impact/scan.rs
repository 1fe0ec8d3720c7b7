//! One walk over a syntax tree: its functions and classes, and what its code does besides naming.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::FxBuildHasher;
use tree_sitter::Node;

use super::language::{Mark, Opening, Suites};
use crate::relocate::Naming;
use crate::relocate::file::Met;

/// A named function or a class that is in no function.
pub(super) struct Definition<'t> {
    pub name: &'t str,
    pub span: Range<usize>,
    pub body: usize,
    /// For a class.
    pub bases: Option<Range<usize>>,
}

/// Each list is in the order of the text.
#[derive(Default)]
pub(super) struct Scan<'t> {
    pub definitions: Vec<Definition<'t>>,
    pub offers: Vec<(Range<usize>, &'static str)>,
    pub mains: Vec<Range<usize>>,
    /// The calls that are in no function, each with whether it is a decorator.
    pub calls: Vec<(usize, bool)>,
    pub members: Vec<(usize, &'t str)>,
    pub texts: Vec<(usize, &'t str)>,
    pub modules: Vec<(usize, &'t str)>,
    pub openings: Vec<(usize, Opening)>,
    /// A digest of each node's kind and depth, and of each piece of text but layout and comments.
    pub tokens: Vec<(usize, u64)>,
}

pub(super) fn scan<'t>(language: &dyn Suites, root: Node, text: &'t str) -> Scan<'t> {
    let (mut scan, mut cursor, mut around) = (Scan::default(), root.walk(), vec![root]);
    // The body of the outermost function, and the last decorator that does nothing.
    let (mut function, mut blind, mut read) = (0..0, 0..0, 0);
    let needs_semicolons = language.manner().naming == Naming::Paths;
    if !cursor.goto_first_child() {
        return scan;
    }
    while let Some(&parent) = around.last() {
        let node = cursor.node();
        let (at, code) = (node.start_byte(), text.get(node.byte_range()).unwrap_or_default());
        let met = || Met { node, parent, field: cursor.field_name().unwrap_or_default() };
        let mark = if node.is_named() { language.mark(met(), text) } else { Mark::None };
        let is_loaded = !function.contains(&at) && !blind.contains(&at);
        let (is_remark, is_text) = (matches!(mark, Mark::Remark), matches!(mark, Mark::Text));
        match mark {
            Mark::Function { name, span, body } if is_loaded => {
                function = body..node.end_byte();
                scan.definitions.extend(name.map(|name| Definition {
                    name,
                    span,
                    body,
                    bases: None,
                }));
            }
            Mark::Class { name, span, body, bases } if is_loaded => {
                scan.definitions.push(Definition { name, span, body, bases: Some(bases) });
            }
            Mark::Offer(name) if is_loaded => scan.offers.push((node.byte_range(), name)),
            Mark::Call if is_loaded => scan.calls.push((at, false)),
            Mark::Decorator if is_loaded => scan.calls.push((at, true)),
            Mark::Blind => blind = node.byte_range(),
            Mark::Member => scan.members.push((at, code)),
            Mark::Text => scan.texts.push((at, code)),
            Mark::Module(source) => scan.modules.push((at, source)),
            Mark::Opens(opening) => scan.openings.push((at, opening)),
            Mark::Main => {
                function = node.byte_range();
                scan.mains.push(node.byte_range());
            }
            _ => {}
        }
        // Some text is in no token, such as the format of a value in a string.
        let between = text.get(read..at).unwrap_or_default();
        scan.tokens.extend((!between.trim().is_empty()).then(|| (read, digest(between.trim()))));
        read = read.max(at);
        if node.is_named() && !is_remark {
            scan.tokens.push((at, FxBuildHasher.hash_one((node.kind_id(), around.len()))));
        }
        if !is_remark && !is_text && cursor.goto_first_child() {
            around.push(node);
            continue;
        }
        read = node.end_byte();
        if is_text
            || !is_remark
                && !is_layout(code, text.get(read..).unwrap_or_default(), needs_semicolons)
        {
            let is_quote = !is_text && code.len() <= 4 && code.ends_with('\'');
            scan.tokens.push((
                at,
                if is_quote { digest(&code.replace('\'', "\"")) } else { digest(code) },
            ));
        }
        while !cursor.goto_next_sibling() && around.pop().is_some() && cursor.goto_parent() {}
    }
    scan
}

/// The same for either kind of line end.
fn digest(code: &str) -> u64 {
    code.split('\r').fold(0, |all, it| FxBuildHasher.hash_one((all, it)))
}

/// Whether a formatter adds and drops a token at will. Where it matters all the same, the tree differs.
fn is_layout(token: &str, rest: &str, needs_semicolons: bool) -> bool {
    match token {
        "," => rest.trim_start().starts_with([')', ']', '}', '>', '#', '/']),
        ";" if needs_semicolons => false,
        ";" => rest.trim_start_matches(' ').starts_with(['\n', '\r', '}', '/']) || rest.is_empty(),
        _ => token.trim().is_empty(),
    }
}
