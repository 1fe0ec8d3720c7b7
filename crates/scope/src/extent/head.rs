//! The part of a declaration before its body.

use std::ops::Range;

use tree_sitter::Node;

use crate::outline::Outline;
use crate::word::is_word_character;

const MAX_SIGNATURE_CHARS: usize = 200;
/// A head is cut off here, so that a huge line costs no more than a short one.
const MAX_HEAD_BYTES: usize = 4_000;

/// The head within a declaration's `code`: without decorators, and up to the body or else the end
/// of the first line on which no bracket is left open.
pub(super) fn of(node: Option<Node>, text: &str, code: Range<usize>) -> Range<usize> {
    let mut start = code.start;
    let around = node.into_iter().flat_map(|node| [node.parent(), Some(node)]).flatten();
    for outer in around.filter(|outer| outer.start_byte() >= code.start) {
        let mut cursor = outer.walk();
        let mut leading = outer
            .children(&mut cursor)
            .skip_while(|it| matches!(it.kind(), "decorator" | "comment"));
        let first = leading.next().filter(|first| first.start_byte() > outer.start_byte());
        start = first.map_or(start, |first| first.start_byte());
    }
    let start = text.floor_char_boundary(start);
    let limit = text.floor_char_boundary(code.end.min(start + MAX_HEAD_BYTES)).max(start);
    let value = node.and_then(|node| node.child_by_field_name("value"));
    let body = node.into_iter().chain(value).find_map(|it| it.child_by_field_name("body"));
    let mut depth = 0_i32;
    let ends = |letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        letter == '\n' && depth <= 0
    };
    let end = match body {
        // Comments between the head and the body are children of the declaration too.
        Some(body) => {
            let mut before = std::iter::successors(body.prev_sibling(), Node::prev_sibling);
            before.find(|it| !it.is_extra()).map_or(body.start_byte(), |it| it.end_byte())
        }
        None => text[start..limit].find(ends).map_or(limit, |at| start + at),
    };
    start..text.floor_char_boundary(end.clamp(start, limit))
}

pub(super) fn signature(text: &str, head: Range<usize>) -> String {
    let line = text[head].split_whitespace().collect::<Vec<_>>().join(" ");
    let line = line.replace("( ", "(").replace(", )", ")").replace(" )", ")");
    let line = line.trim_end_matches([' ', '{', ':', ';', ',']);
    match line.char_indices().nth(MAX_SIGNATURE_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}

/// The names in a type's head that are neither type arguments, qualifiers nor keyword arguments.
pub(super) fn bases(text: &str, outline: &Outline, head: Range<usize>) -> Vec<usize> {
    let uses = &outline.uses[outline.uses.partition_point(|it| (it.start as usize) < head.start)..];
    let starts = uses.iter().map(|it| it.start as usize).take_while(|start| *start < head.end);
    let is_base = |start: &usize| {
        let (Some(before), Some(rest)) = (text.get(head.start..*start), text.get(*start..head.end))
        else {
            return false;
        };
        let count = |signs: [char; 2]| before.matches(signs).count();
        // Ruby writes `class A < B`.
        let opened = count(['<', '[']) - usize::from(before.starts_with(" < "));
        let after = rest.trim_start_matches(is_word_character).trim_start();
        let qualified = before.trim_end_matches(|it| is_word_character(it) || it == '.');
        opened + before.matches("=>").count() + before.matches("->").count() == count(['>', ']'])
            && !after.starts_with(['.', '\\', '='])
            && !after.starts_with("::")
            && !qualified.trim_end().ends_with('=')
            && !before.contains(" where ")
    };
    starts.filter(is_base).collect()
}

/// Whether a declaration is one signature of an overload set, which the next of its name continues.
pub(super) fn is_overload(node: Node, text: &str) -> bool {
    let is_marked = |decorated: Node| {
        let decorators = text.get(decorated.start_byte()..node.start_byte()).unwrap_or_default();
        decorated.kind() == "decorated_definition"
            && decorators.lines().any(|it| it.trim_end().ends_with("overload"))
    };
    matches!(node.kind(), "function_signature" | "method_signature" | "abstract_method_signature")
        || node.parent().is_some_and(is_marked)
}
