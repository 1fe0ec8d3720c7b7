//! A list in parentheses, and writing it with other items. Its blanks stay where they are, and
//! each comment goes with its item.

use std::ops::Range;

use tree_sitter::Node;

/// A part of a new text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Piece {
    /// These bytes of the file, with the edits that lie within them.
    Old(Range<usize>),
    New(String),
}

/// One item of the new list, and the old item whose comments it takes.
pub(super) type Entry = (Option<usize>, Vec<Piece>);

#[derive(Clone, Debug, Default)]
pub(crate) struct List {
    /// With its parentheses, if it has any.
    pub span: Range<usize>,
    pub(super) items: Vec<Item>,
    /// A comment on the line of the opening parenthesis.
    opening: Range<usize>,
    /// All between the last item's line and the closing parenthesis.
    closing: Range<usize>,
    has_last_comma: bool,
    pub(super) has_comments: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Item {
    /// The blanks before it.
    gap: Range<usize>,
    /// The comments before it.
    lead: Range<usize>,
    pub(super) code: Range<usize>,
    /// The comments before its comma.
    tail: Range<usize>,
    /// The comments that end its line.
    note: Range<usize>,
}

/// All of a node's children.
pub(crate) fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

impl List {
    /// The list that these tokens make from one parenthesis to the other, and the tokens of each item.
    pub(crate) fn of<'t>(tokens: &[Node<'t>], text: &str) -> Option<(Self, Vec<Vec<Node<'t>>>)> {
        let [open, inner @ .., close] = tokens else { return None };
        let is_sound = |it: &Node| !it.is_error() && !it.is_missing();
        (open.kind() == "(" && close.kind() == ")" && tokens.iter().all(is_sound)).then_some(())?;
        let trimmed = |it: &Node| {
            let length = text.get(it.byte_range()).unwrap_or_default().trim_end().len();
            it.start_byte()..it.start_byte() + length
        };
        let comments = inner.iter().filter(|it| it.kind().ends_with("comment"));
        let comments = Comments { all: comments.map(trimmed).collect(), text };
        let code = Vec::from_iter(inner.iter().copied().filter(|it| !it.is_extra()));
        let runs = Vec::from_iter(code.split_inclusive(|it| it.kind() == ","));
        let start_of = |at: usize| runs.get(at).map_or(close.start_byte(), |it| it[0].start_byte());

        let opening = comments.ending_line(open.end_byte()..start_of(0));
        let (mut cursor, mut items, mut parts) = (opening.end, Vec::new(), Vec::new());
        for (at, run) in runs.iter().enumerate() {
            let comma = run.last().filter(|it| it.kind() == ",");
            let run = &run[..run.len() - usize::from(comma.is_some())];
            let code = run.first()?.start_byte()..run.last()?.end_byte();
            let lead =
                comments.within(cursor..code.start).first().map_or(code.start, |it| it.start);
            let after = comma.map_or(code.end, Node::end_byte);
            let note = comments.ending_line(after..start_of(at + 1));
            let tail = code.end..comma.unwrap_or(close).start_byte();
            let is_own = comma.is_some() || !text.get(tail.clone())?.contains('\n');
            let has_tail = is_own && !comments.within(tail.clone()).is_empty();
            let tail = if has_tail { tail } else { code.end..code.end };
            let (gap, lead) = (cursor..lead, lead..code.start);
            cursor = note.end.max(tail.end);
            items.push(Item { gap, lead, code, tail, note });
            parts.push(run.to_vec());
        }
        let list = Self {
            span: open.start_byte()..close.end_byte(),
            items,
            opening,
            closing: cursor..close.start_byte(),
            has_last_comma: code.last().is_some_and(|it| it.kind() == ","),
            has_comments: !comments.all.is_empty(),
        };
        Some((list, parts))
    }

    /// One item that has no parentheses of a list around it, as in `x => x`.
    pub(crate) fn bare(span: Range<usize>) -> Self {
        let items = vec![Item { code: span.clone(), ..Item::default() }];
        Self { span, items, ..Self::default() }
    }

    /// The place of a list that is left out, as in `new Date`.
    pub(crate) fn absent(at: usize) -> Self {
        Self { span: at..at, ..Self::default() }
    }

    /// The list with these items. No comma may follow the last one where it `is_closed`.
    pub(super) fn with(&self, entries: Vec<Entry>, is_closed: bool, text: &str) -> Vec<Piece> {
        let blanks = |range: &Range<usize>| text.get(range.clone()).unwrap_or_default();
        let new = |text: &str| Piece::New(text.to_owned());
        let mut notes = self.notes(&entries, text).into_iter();
        let (count, line_break) = (entries.len(), self.line_break(text));
        let mut pieces = vec![new("("), Piece::Old(self.opening.clone())];
        let mut is_line_over = !self.opening.is_empty();
        let closing = blanks(&self.closing);
        for (at, (item, code)) in entries.into_iter().enumerate() {
            let gap = self.items.get(at).or(self.items.last()).map_or(0..0, |it| it.gap.clone());
            pieces.push(match blanks(&gap) {
                blanks if is_line_over && !blanks.contains('\n') => new(&line_break),
                "" if at >= self.items.len().max(1) => new(" "),
                _ => Piece::Old(gap),
            });
            let item = item.map(|it| self.items[it].clone()).unwrap_or_default();
            pieces.push(Piece::Old(item.lead));
            pieces.extend(code);
            pieces.push(Piece::Old(item.tail));
            let note = notes.next().unwrap_or_default();
            is_line_over = !note.is_empty();
            let ends_line = is_line_over && !closing.contains('\n');
            if at + 1 < count || (!is_closed && (self.has_last_comma || ends_line)) {
                pieces.push(new(","));
            }
            pieces.extend(note.into_iter().map(Piece::Old));
        }
        if is_line_over && !closing.trim_start_matches([' ', '\t', '\r']).starts_with('\n') {
            pieces.push(new(&self.first_line_break(text)));
        }
        if count > 0 || self.has_comments {
            pieces.push(Piece::Old(self.closing.clone()));
        }
        pieces.push(new(")"));
        pieces
    }

    /// The comments that end the line of each entry. One that ends a line of several items is about
    /// all of them, so it outlives its own.
    fn notes(&self, entries: &[Entry], text: &str) -> Vec<Vec<Range<usize>>> {
        let mut notes = vec![Vec::new(); entries.len()];
        let place = |item| entries.iter().position(|it| it.0 == Some(item));
        for (at, item) in self.items.iter().enumerate().filter(|it| !it.1.note.is_empty()) {
            let is_alone = text.get(item.gap.clone()).is_some_and(|it| it.contains('\n'));
            let heir = || (0..at).rev().find_map(place).or((!notes.is_empty()).then_some(0));
            if let Some(entry) = place(at).or_else(|| heir().filter(|_| !is_alone)) {
                notes[entry].push(item.note.clone());
            }
        }
        notes
    }

    /// What begins a further line of items.
    fn line_break(&self, text: &str) -> String {
        let mut gaps = self.items.iter().filter_map(|it| text.get(it.gap.clone()));
        let own = gaps.find(|gap| gap.contains('\n'));
        own.map_or_else(|| self.first_line_break(text) + "    ", str::to_owned)
    }

    /// A line end, and the indentation of the line on which the list begins.
    fn first_line_break(&self, text: &str) -> String {
        let line = text[..self.span.start].rsplit('\n').next().unwrap_or_default();
        let indentation = &line[..line.len() - line.trim_start().len()];
        [if text.contains("\r\n") { "\r\n" } else { "\n" }, indentation].concat()
    }
}

struct Comments<'a> {
    /// In order of position.
    all: Vec<Range<usize>>,
    text: &'a str,
}

impl Comments<'_> {
    fn within(&self, span: Range<usize>) -> &[Range<usize>] {
        let [first, last] =
            [span.start, span.end].map(|at| self.all.partition_point(|it| it.start < at));
        &self.all[first..last.max(first)]
    }

    /// From the start of a span to the end of the comments that end its first line.
    fn ending_line(&self, span: Range<usize>) -> Range<usize> {
        let has_break = |part| self.text.get(part).is_some_and(|it: &str| it.contains('\n'));
        let mut comments = self.within(span.clone()).iter();
        let last = comments.rfind(|it| !has_break(span.start..it.start));
        span.start..last.filter(|it| has_break(it.end..span.end)).map_or(span.start, |it| it.end)
    }
}
