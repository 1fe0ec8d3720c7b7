//! The mentions of a component's name that Vue follows and its server does not.

use std::ops::Range as Span;
use std::path::Path;

use warden_catalog::resolved;
use warden_files::read_source;
use warden_lsp_proto::{LineIndex, Range, path_to_uri, uri_to_path};
use warden_scope::Family;
use warden_server_manager::Document;

use super::Use;
use crate::checkout::Checkout;
use crate::phrase::is_word_character;
use crate::target::Target;

/// Those that no `known` use touches.
pub(super) async fn mentions(checkout: &Checkout, target: &Target, known: &[&Use]) -> Vec<Use> {
    let is_vue = |path: &Path| path.extension().is_some_and(|it| it == "vue");
    let (Document { path, text, .. }, encoding) = (&target.document, target.server.encoding());
    if !is_vue(path) {
        return Vec::new();
    }
    let mut found = Vec::new();
    let mut add = |path: &Path, text: &str, spans: Vec<Span<usize>>| {
        let lines = LineIndex::new(text.as_bytes());
        for Span { start, end } in spans {
            let range = Range::new(lines.position(start, encoding), lines.position(end, encoding));
            let touches = |it: &&Use| {
                it.range.start < range.end
                    && range.start < it.range.end
                    && uri_to_path(&it.uri).is_some_and(|it| resolved(&it) == path)
            };
            if !known.iter().any(touches) {
                found.push(Use::new(path_to_uri(path), range, encoding));
            }
        }
    };
    add(path, text, watchers(text, target.word()));
    if let Some(name) = hyphenated(target.word())
        && let Ok(repository) = checkout.files.repository()
    {
        let (word, group) = (name.clone(), Family::Script.into());
        let holders = repository.search(&group, move |it| it.files_with(&word)).await;
        for path in holders.unwrap_or_default().into_iter().filter(|path| is_vue(path)) {
            let text = read_source(&path).unwrap_or_default();
            add(&path, &text, attributes(&text, &name));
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
