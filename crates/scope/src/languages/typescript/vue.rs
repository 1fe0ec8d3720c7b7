//! The mentions of a component's name that Vue follows and its server does not.

use std::ops::Range as Span;

use crate::text::extension;
use crate::word::is_word_character;
use crate::{Bound, Named, Sources};

/// None of them is sure, since they go by spelling alone.
pub(super) fn mentions(
    sources: &Sources<'_>,
    Named { path, text, name, .. }: Named<'_>,
) -> Vec<Bound> {
    let bound = |path: &std::path::Path, span| Bound {
        path: path.to_owned(),
        span,
        is_sure: false,
        probe: None,
    };
    let mut found = Vec::from_iter(watchers(text, name).into_iter().map(|span| bound(path, span)));
    if let Some(name) = hyphenated(name) {
        for path in sources.files_with(&name).iter().filter(|it| extension(it) == "vue") {
            let spans = attributes(&sources.text(path), &name);
            found.extend(spans.into_iter().map(|span| bound(path, span)));
        }
    }
    found
}

/// A template can write `itemPicked` as `@item-picked`, and `vFocus` as `v-focus`. The server knows
/// that of props and slots, and not of events and directives.
fn hyphenated(name: &str) -> Option<String> {
    let hyphen = |letter: char| letter.is_uppercase().then_some('-');
    let letters = name.chars().flat_map(|it| hyphen(it).into_iter().chain(it.to_lowercase()));
    Some(String::from_iter(letters)).filter(|it| it.find('-').is_some_and(|at| at > 0))
}

fn attributes(text: &str, name: &str) -> Vec<Span<usize>> {
    let is_attribute = |span: &Span<usize>| {
        let before = &text[..span.start];
        let is_whole = !text[span.end..].starts_with(|it| is_word_character(it) || it == '-');
        let is_directive = name.starts_with("v-") && before.ends_with(char::is_whitespace);
        is_whole && (before.ends_with(['@', ':']) || is_directive)
    };
    spans_of(text, name).filter(is_attribute).collect()
}

/// A key of the `watch` option names the data that it watches. To the server it is a new property.
fn watchers(text: &str, name: &str) -> Vec<Span<usize>> {
    let Some((head, _)) = text.split_once("watch: {") else { return Vec::new() };
    let is_key = |span: &Span<usize>| {
        let Some(inside) = text.get(head.len()..span.start) else { return false };
        let mut depths = inside.matches(['{', '}']).scan(0, |depth, brace| {
            *depth += if brace == "{" { 1 } else { -1 };
            Some(*depth)
        });
        let depth = depths.try_fold(0, |_, depth| (depth > 0).then_some(depth));
        let lead = inside.rsplit(['\n', '{', ',']).next().unwrap_or_default();
        depth == Some(1)
            && matches!(lead.trim(), "" | "async")
            && text[span.end..].trim_start().starts_with(['(', ':'])
    };
    spans_of(text, name).filter(is_key).collect()
}

fn spans_of(text: &str, name: &str) -> impl Iterator<Item = Span<usize>> {
    text.match_indices(name)
        .filter(|it| !it.1.is_empty())
        .map(|(start, it)| start..start + it.len())
}
