//! The lines of Rust's doc comments, and the examples among them.

use std::iter::successors;
use std::ops::Range;

use tree_sitter::Node;

/// What may follow the fence of a block of Rust, beside an edition or an error's code.
const FENCE_WORDS: &str = "rust ignore should_panic no_run compile_fail test_harness \
    standalone_crate";

/// A block of code in the docs.
pub(super) struct Example {
    /// Each line with its line end, less the `#` that hides it from readers.
    pub lines: Vec<Range<usize>>,
    /// Otherwise it is indented, as the further paragraphs of a list are too.
    pub is_fenced: bool,
    pub is_rust: bool,
}

impl Example {
    pub(super) fn holds(&self, at: usize) -> bool {
        self.lines.iter().any(|it| it.contains(&at))
    }
}

/// The lines of the docs that a comment is a part of, without their markers.
pub(super) fn lines(comment: Node, text: &str) -> Vec<Range<usize>> {
    let marker = |it: &Node| text.get(it.start_byte()..it.start_byte() + 3);
    let is_part = |it: &Node| marker(it) == marker(&comment) || it.kind() == "attribute_item";
    let own = comment.child_by_field_name("doc").map(|_| comment);
    let first = successors(own, Node::prev_sibling).take_while(is_part).last();
    let parts = successors(first, Node::next_sibling).take_while(is_part);
    let mut lines = Vec::new();
    for doc in parts.filter_map(|it| it.child_by_field_name("doc")) {
        let mut end = doc.start_byte();
        for line in text.get(doc.byte_range()).unwrap_or_default().split_inclusive('\n') {
            let starred = line.trim_start().strip_prefix('*');
            let rest = starred.filter(|_| comment.kind() == "block_comment").unwrap_or(line);
            end += line.len();
            lines.push(end - rest.len()..end);
        }
    }
    lines
}

/// The blocks of code among the [`lines`] of one item's docs.
pub(super) fn examples(text: &str, lines: &[Range<usize>]) -> Vec<Example> {
    let (mut all, mut open, mut is_after_gap) = (Vec::new(), None::<Example>, false);
    for span in lines {
        let line = &text[span.clone()];
        let code = line.trim_start_matches([' ', '\t']);
        let (is_blank, is_indented) = (code.trim().is_empty(), line.starts_with("     "));
        all.extend(open.take_if(|it| !it.is_fenced && !is_blank && !is_indented));
        if code.starts_with("```") || code.starts_with("~~~") {
            match open.take() {
                Some(closed) if closed.is_fenced => all.push(closed),
                indented => {
                    all.extend(indented);
                    open = Some(Example { lines: vec![], is_fenced: true, is_rust: is_rust(code) });
                }
            }
        } else if open.is_some() || (is_after_gap && is_indented && !is_blank) {
            let is_hidden = |it: &&str| it.chars().next().is_none_or(char::is_whitespace);
            let shown = code.strip_prefix('#').filter(is_hidden).unwrap_or(code);
            let example =
                open.get_or_insert(Example { lines: vec![], is_fenced: false, is_rust: true });
            example.lines.push(span.end - shown.len()..span.end);
        }
        is_after_gap = is_blank;
    }
    all.into_iter().chain(open).collect()
}

fn is_rust(fence: &str) -> bool {
    fence.trim().split(['`', '~', ',', ' ']).filter(|it| !it.is_empty()).all(|word| {
        FENCE_WORDS.split_whitespace().any(|it| it == word)
            || ["edition", "E0", "ignore-"].iter().any(|it| word.starts_with(it))
    })
}
