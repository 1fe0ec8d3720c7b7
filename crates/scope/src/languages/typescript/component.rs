//! Vue, Svelte and Astro files: scripts, and a template whose every word may be code.

use std::ops::Range;
use std::time::Instant;

use super::reading::{TSX, TYPESCRIPT};
use super::specifiers::specifiers;
use crate::Role;
use crate::outline::{Import, Kind, Outline, ROOT, Takes, Use, Visibility};
use crate::syntax::draft::mix;
use crate::syntax::{Syntax, draft, role_after};
use crate::word::{Word, placed_words};

/// A declaration that uses one of these says what the component takes or gives.
const INTERFACE: [&str; 11] = [
    "defineProps",
    "defineEmits",
    "defineModel",
    "defineSlots",
    "defineExpose",
    "defineOptions",
    "createEventDispatcher",
    "$props",
    "Props",
    "Events",
    "Slots",
];

#[derive(Default)]
struct Parts {
    scripts: Vec<Range<usize>>,
    /// The attributes of the scripts, which can declare type variables.
    attributes: Vec<Range<usize>>,
    template: Vec<Range<usize>>,
}

/// `None` if the deadline passes.
pub(super) fn outline(text: &str, deadline: Instant) -> Option<Outline> {
    let parts = Parts::of(text);
    let (syntax, code) = parts.script(text);
    let mut draft = draft(syntax, &code, deadline)?;
    let component = (!draft.outline.is_unread()).then(|| draft.add_item(Kind::Other, ROOT, 0..0));
    let Some(component) = component.flatten() else { return Some(Outline::unread()) };
    draft.outline.is_module = true;

    let interface = INTERFACE.map(Word::of);
    let declaring =
        draft.outline.uses.iter().filter(|it| interface.contains(&it.word) && it.is(Use::SURFACE));
    let exported = draft.outline.names.iter().filter(|it| it.visibility == Visibility::Importers);
    let mut items: Vec<_> = declaring.map(|it| it.item).chain(exported.map(|it| it.item)).collect();
    items.push(component);
    items.sort_unstable();
    items.dedup();
    items.into_iter().for_each(|item| _ = draft.imply(item, "default", Visibility::Importers));
    let mut outline = draft.finish();

    // The types of a slot's values, and Svelte's forwarded events, are inferred from the template.
    let offers =
        |it: &Range<usize>| ["<slot", " on:"].iter().any(|mark| text[it.clone()].contains(mark));
    let is_offered = parts.template.iter().any(offers);
    let attributes = parts.attributes.iter().map(|it| (it, true));
    for (range, is_surface) in attributes.chain(parts.template.iter().map(|it| (it, is_offered))) {
        let part = &text[range.clone()];
        let words =
            placed_words(part).map(|(at, word)| (at, Word::of(word), role_after(&part[..at])));
        let tags = hyphenated_tags(part).map(|(at, word)| (at, word, (Role::Name, 0)));
        for (at, word, (role, mut flags)) in words.chain(tags) {
            flags |= if is_surface { Use::SURFACE } else { 0 };
            let start = (range.start + at) as u32;
            outline.uses.push(Use { word, start, item: component, role, flags });
        }
        let item = &mut outline.items[usize::from(component)];
        part.split_whitespace().filter(|_| is_surface).for_each(|it| mix(&mut item.surface, it));
        item.result = item.surface;
    }
    for range in &parts.attributes {
        for found in specifiers(&text[range.clone()]) {
            let (start, bindings) = (range.start as u32, vec![(Takes::Star, Word::DEFAULT)]);
            outline.imports.push(Import { source: found.text.into(), start, bindings });
        }
    }
    outline.uses.sort_by_key(|it| it.start);
    Some(outline)
}

/// The offset of each tag such as `<my-button`, with the name that it stands for.
pub(crate) fn hyphenated_tags(text: &str) -> impl Iterator<Item = (usize, Word)> {
    text.match_indices('<').filter_map(|(at, _)| {
        let tag = text[at + 1..].split(|it: char| !it.is_alphanumeric() && it != '-').next()?;
        tag.contains('-').then(|| (at, tag_name(tag)))
    })
}

/// `MyButton` for `my-button`.
pub(crate) fn tag_name(spelling: &str) -> Word {
    spelling.split('-').fold(Word::of(""), |word, part| {
        let (first, rest) = part.split_at(part.ceil_char_boundary(1));
        word.then(&first.to_uppercase()).then(rest)
    })
}

/// The scripts as one text with the component's offsets, and the grammar that reads it.
pub(super) fn script(text: &str) -> (&'static Syntax, String) {
    Parts::of(text).script(text)
}

impl Parts {
    fn script(&self, text: &str) -> (&'static Syntax, String) {
        // Blanks in place of the rest keep every offset as it is.
        let mut code = String::new();
        for script in &self.scripts {
            code.extend(std::iter::repeat_n('\n', script.start - code.len()));
            code.push_str(&text[script.clone()]);
        }
        let has_jsx = self
            .attributes
            .iter()
            .any(|it| ["tsx", "jsx"].iter().any(|x| text[it.clone()].contains(x)));
        (if has_jsx { &TSX } else { &TYPESCRIPT }, code)
    }

    fn of(text: &str) -> Self {
        let mut parts = Self::default();
        let after =
            |from: usize, mark: &str| text[from..].find(mark).map_or(text.len(), |at| from + at);
        let mut at = 0;
        if let Some(rest) = text.trim_start().strip_prefix("---") {
            let start = text.len() - rest.len();
            at = after(start, "\n---");
            parts.scripts.push(start..at);
        }
        let mut template = at;
        while let Some(open) = text[at..].find('<').map(|it| at + it) {
            let is_tag = |name| {
                let rest = text[open + 1..].strip_prefix(name);
                rest.is_some_and(|it: &str| it.starts_with(|c: char| c == '>' || c.is_whitespace()))
            };
            at = if text[open..].starts_with("<!--") {
                after(open, "-->")
            } else if is_tag("script") {
                let start = tag_end(text, open);
                let attributes = &text[open..start];
                let end = if attributes.ends_with("/>") { start } else { after(start, "</script") };
                parts.attributes.push(open + "<script".len()..start);
                parts.scripts.extend((!attributes.contains("json")).then_some(start..end));
                end
            } else if is_tag("style") {
                let end = after(open, "</style");
                if text[open..end].contains("v-bind") {
                    at = end;
                    continue;
                }
                end
            } else {
                at = open + 1;
                continue;
            };
            parts.template.push(template..open);
            template = at;
        }
        parts.template.push(template..text.len());
        parts
    }
}

/// The offset after the `>` that ends a tag. One in a quoted attribute does not.
fn tag_end(text: &str, open: usize) -> usize {
    let mut quote = None;
    let ends = |it| {
        match quote {
            None if matches!(it, '"' | '\'') => quote = Some(it),
            Some(open) if open == it => quote = None,
            _ => {}
        }
        quote.is_none() && it == '>'
    };
    text[open..].find(ends).map_or(text.len(), |at| open + at + 1)
}
