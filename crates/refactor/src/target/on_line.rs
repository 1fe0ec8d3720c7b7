//! Finding a symbol or a column on one line.

use std::ops::Range;

use warden_lsp_proto::{Encoding, LineIndex, Position};

use super::{Wanted, is_word_character};
use crate::Error;
use crate::phrase::shorten;
use crate::wrong;

pub(super) fn find(
    text: &str,
    number: u32,
    wanted: Wanted<'_>,
    file: &str,
) -> Result<Range<usize>, Error> {
    let lines = LineIndex::new(text.as_bytes());
    let count = (lines.line_count() - usize::from(text.ends_with(['\n', '\r']))) as u32;
    let Some(span) = number.checked_sub(1).filter(|_| number <= count).and_then(|n| lines.line(n))
    else {
        return Err(wrong(format!("{file} has no line {number}. Send a line from 1 to {count}.")));
    };
    let line = &text[span.clone()];
    let found = match (wanted.symbol, wanted.column) {
        (Some(symbol), _) => {
            let (name, nth) = split_ordinal(symbol.trim());
            let mut all = occurrences(line, name);
            if all.is_empty() {
                all = occurrences(line, &format!("${name}"));
            }
            let Some(found) = all.get(nth - 1) else {
                let fault = match all.len() {
                    0 => "is not".to_owned(),
                    times => format!("is only {times} time(s)"),
                };
                return Err(wrong(format!(
                    "`{}` {fault} on {file}:{number}, which reads: {}{}",
                    shorten(name, 80),
                    shorten(line.trim(), 160),
                    elsewhere(text, name)
                        .map(|lines| format!("\nIt is on {lines}."))
                        .unwrap_or_default(),
                )));
            };
            // Of `cart.total`, what is meant is `total`.
            let matched = &line[found.clone()];
            let qualified = matched.chars().all(|c| is_word_character(c) || ".:->".contains(c));
            let member = matched.trim_end_matches(is_word_character).len();
            found.start + if qualified && member < matched.len() { member } else { 0 }..found.end
        }
        (None, Some(column)) => {
            let width = line.chars().count();
            if column as usize > width + 1 {
                return Err(wrong(format!(
                    "{file}:{number} has {width} columns, so no column {column}."
                )));
            }
            let position = Position::new(number - 1, column.saturating_sub(1));
            let at = lines.offset(position, Encoding::Utf32) - span.start;
            at..at
        }
        (None, None) => line.len() - line.trim_start().len()..line.len(),
    };
    Ok(span.start + found.start..span.start + found.end)
}

/// `name#2` as `name` and 2.
fn split_ordinal(symbol: &str) -> (&str, usize) {
    let ordinal = symbol.rsplit_once('#').filter(|(name, _)| !name.is_empty());
    let ordinal =
        ordinal.and_then(|(name, nth)| Some((name, nth.parse().ok().filter(|&n| n > 0)?)));
    ordinal.unwrap_or((symbol, 1))
}

/// Where `name` stands, and not as part of a longer word. Case counts unless nothing then matches.
pub fn occurrences(text: &str, name: &str) -> Vec<Range<usize>> {
    let exact =
        whole_words(text, name, text.match_indices(name).map(|(at, _)| at..at + name.len()));
    if !exact.is_empty() {
        return exact;
    }
    let any_case = regex::RegexBuilder::new(&regex::escape(name)).case_insensitive(true).build();
    any_case.map_or(exact, |pattern| {
        whole_words(text, name, pattern.find_iter(text).map(|m| m.range()))
    })
}

fn whole_words(
    text: &str,
    name: &str,
    found: impl Iterator<Item = Range<usize>>,
) -> Vec<Range<usize>> {
    let joins_left =
        |at| name.starts_with(is_word_character) && text[..at].ends_with(is_word_character);
    let joins_right =
        |at| name.ends_with(is_word_character) && text[at..].starts_with(is_word_character);
    found.filter(|range| !joins_left(range.start) && !joins_right(range.end)).collect()
}

/// The first lines that hold `name`, such as `lines 3, 8`.
pub(super) fn elsewhere(text: &str, name: &str) -> Option<String> {
    let lines = LineIndex::new(text.as_bytes());
    let found = occurrences(text, name).into_iter().take(8);
    let mut numbers: Vec<_> =
        found.map(|at| (lines.position(at.start, Encoding::Utf32).line + 1).to_string()).collect();
    numbers.dedup();
    let plural = if numbers.len() > 1 { "s" } else { "" };
    (!numbers.is_empty()).then(|| format!("line{plural} {}", numbers.join(", ")))
}
