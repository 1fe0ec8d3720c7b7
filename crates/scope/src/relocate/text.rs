//! Changing a text by lines and by the entries of lists.

use std::ops::Range;

/// Some bytes, and what takes their place.
pub(crate) type Change = (Range<usize>, String);

/// The text in `span`, with the changes that lie in it. Insertions at one place keep their order.
pub(crate) fn changed(text: &str, span: Range<usize>, changes: &[Change]) -> String {
    let mut changes = Vec::from_iter(changes);
    changes.sort_by_key(|(span, _)| (span.start, span.end));
    changes.dedup();
    let (mut new, mut done) = (String::new(), span.start);
    for (old, with) in changes.into_iter().filter(|(old, _)| old.end <= span.end) {
        if old.start >= done || (old.end > done && with.is_empty()) {
            new += text.get(done..old.start).unwrap_or_default();
            new += &with_line_ends(with, text);
            done = old.end;
        }
    }
    new + text.get(done..span.end).unwrap_or_default()
}

/// Code whose lines end as the first line of `model` does.
pub(crate) fn with_line_ends(code: &str, model: &str) -> String {
    match model.split_once('\n') {
        Some((first, _)) if first.ends_with('\r') => {
            code.replace("\r\n", "\n").replace('\n', "\r\n")
        }
        Some(_) => code.replace("\r\n", "\n"),
        None => code.to_owned(),
    }
}

pub(crate) fn line_start(text: &str, at: usize) -> usize {
    text[..text.floor_char_boundary(at)].rfind('\n').map_or(0, |end| end + 1)
}

/// The start of the next line, or the end of the text.
pub(crate) fn line_end(text: &str, at: usize) -> usize {
    let at = text.floor_char_boundary(at);
    text[at..].find('\n').map_or(text.len(), |end| at + end + 1)
}

/// What precedes a place on its line, if that is no code: blanks, or the marks of a doc comment.
pub(crate) fn margin(text: &str, at: usize) -> Option<&str> {
    let before = text.get(line_start(text, at)..at)?;
    before.chars().all(|it| it.is_whitespace() || "/!#".contains(it)).then_some(before)
}

/// The lines of a span that shares them with nothing but a comma and a comment.
pub(crate) fn own_lines(text: &str, span: &Range<usize>) -> Option<Range<usize>> {
    let last = text.get(..span.end)?.trim_end().len().max(span.start);
    let rest = text[last..line_end(text, last)].trim_start_matches([' ', '\t', ',']).trim();
    let is_last = rest.is_empty() || rest.starts_with('#') || rest.starts_with("//");
    let start = span.start - margin(text, span.start)?.len();
    is_last.then(|| start..line_end(text, last))
}

/// Code that starts at a margin, on each of its lines.
pub(crate) fn indented(code: &str, margin: &str) -> String {
    code.lines()
        .map(|line| format!("{}{line}\n", if line.is_empty() { margin.trim_end() } else { margin }))
        .collect()
}

/// The blank lines that end at the start of a line.
pub(crate) fn blanks_before(text: &str, at: usize) -> Range<usize> {
    let code = text[..at].trim_end().len();
    (if code == 0 { 0 } else { line_end(text, code).min(at) })..at
}

/// The blank lines that begin at the start of a line.
pub(crate) fn blanks_after(text: &str, at: usize) -> Range<usize> {
    let code = text.len() - text[at..].trim_start().len();
    at..if code == text.len() { code } else { line_start(text, code).max(at) }
}

/// The text in `span` with its changes, and then without the `cuts` that lie in it.
pub(crate) fn edited(
    text: &str,
    span: Range<usize>,
    changes: &[Change],
    cuts: &[Range<usize>],
) -> String {
    let is_cut = |it: &Change| {
        cuts.iter().any(|cut| {
            cut.start < it.0.end
                && it.0.start < cut.end
                && cut.start <= it.0.start
                && it.0.end <= cut.end
        })
    };
    let changes = Vec::from_iter(changes.iter().filter(|it| !is_cut(it)).cloned());
    let shifted = |cut: &Range<usize>| {
        let start = changed(text, span.start..cut.start, &changes).len();
        start..start + cut.len()
    };
    let cuts = Vec::from_iter(cuts.iter().filter(|it| span.contains(&it.start)).map(shifted));
    let new = changed(text, span.clone(), &changes);
    changed(&new, 0..new.len(), &removals(&new, &cuts))
}

/// What must go for these spans to go: whole lines with the blank ones that would be left over, or
/// entries with their commas.
fn removals(text: &str, spans: &[Range<usize>]) -> Vec<Change> {
    let mut spans =
        Vec::from_iter(spans.iter().filter(|it| text.get((*it).clone()).is_some()).cloned());
    spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
    let mut merged = Vec::<Range<usize>>::new();
    for span in spans {
        let touches = |last: &&mut Range<usize>| {
            let between = text.get(last.end..span.start).unwrap_or_default();
            between.trim_matches([' ', '\t', '\r', '\n', ',']).is_empty()
        };
        match merged.last_mut().filter(touches) {
            Some(last) => last.end = last.end.max(span.end),
            None => merged.push(span),
        }
    }
    let whole = |span: Range<usize>| match own_lines(text, &span) {
        Some(lines) => with_blanks(text, lines),
        None => with_comma(text, span),
    };
    merged.into_iter().map(|span| (whole(span), String::new())).collect()
}

/// Of the blank lines above and below, the longer run stays, unless nothing is left on its far side.
fn with_blanks(text: &str, lines: Range<usize>) -> Range<usize> {
    let (above, below) = (blanks_before(text, lines.start), blanks_after(text, lines.end));
    let (before, after) = (text[..above.start].trim_end(), text[below.end..].trim_start());
    let is_first = before.is_empty() || before.ends_with(['{', '(', ':']);
    let is_last = after.is_empty() || after.starts_with(['}', ')']);
    let start = if is_last || (!is_first && above.len() <= below.len()) {
        above.start
    } else {
        lines.start
    };
    let end = if is_first || is_last || above.len() > below.len() { below.end } else { lines.end };
    start..end
}

fn with_comma(text: &str, span: Range<usize>) -> Range<usize> {
    let after = text[span.end..].trim_start_matches(' ').strip_prefix([',', ';']);
    let before = text[..span.start].trim_end_matches(' ');
    match after.map(|rest| rest.trim_start_matches(' ')) {
        Some(rest) if rest.starts_with(['\r', '\n']) => before.len()..text.len() - rest.len(),
        Some(rest) => span.start..text.len() - rest.len(),
        None => before.trim_end().strip_suffix([',', ';']).map_or(span.start, str::len)..span.end,
    }
}
