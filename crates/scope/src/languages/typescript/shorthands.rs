//! Keys and attributes where one word stands for two names, of which a rename means only one.

use std::path::Path;
use std::sync::LazyLock;
use std::time::Instant;

use regex::Regex;

use super::TypeScript;
use crate::syntax::{Reader, parse};
use crate::{Replaced, Shorthand};

/// A tag that is still open, up to the `:` or `v-bind:` with which its last attribute starts.
static VUE_BINDING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let attribute = r#"[\w:@#.\[\]-]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|[\w.-]+))?"#;
    Regex::new(&format!(r"<[\w.-]+(?:\s+{attribute})*\s+(?:v-bind)?:$")).ok()
});

/// See [`Rules::shorthands`](crate::Rules::shorthands).
pub(super) fn in_code(
    path: &Path,
    text: &str,
    starts: &[usize],
    deadline: Instant,
) -> Option<Vec<(usize, Shorthand)>> {
    let (syntax, code) = TypeScript.code(path, text)?;
    let tree = parse(syntax, &code, deadline)?;
    let at =
        |&start: &usize| match tree.root_node().descendant_for_byte_range(start, start + 1)?.kind()
        {
            "shorthand_property_identifier" => Some((start, Shorthand::Literal)),
            "shorthand_property_identifier_pattern" => Some((start, Shorthand::Pattern)),
            _ => None,
        };
    Some(starts.iter().filter_map(at).collect())
}

fn ends_attribute(after: &str) -> bool {
    after.starts_with([' ', '\t', '\r', '\n', '>', '/']) && !after.trim_start().starts_with('=')
}

/// `class:active` names a CSS class as well as a variable, and the class must stay.
pub(super) fn svelte(
    &Replaced { before, old, after, written, new }: &Replaced<'_>,
) -> Option<(String, usize)> {
    let is_directive = ["class:", "style:"].iter().any(|it| before.ends_with(it));
    (is_directive && written == new && ends_attribute(after))
        .then(|| (format!("{old}={{{new}}}"), 0))
}

pub(super) fn vue(word: &Replaced<'_>) -> Option<(String, usize)> {
    vue_attribute(word).or_else(|| vue_object(word))
}

/// `:max-width` sets a prop to the variable `maxWidth`, which must stay. Where the rename is of the
/// variable, the server spells the attribute out itself, but puts the value before any `.modifier`.
fn vue_attribute(
    &Replaced { before, old, after, written, new }: &Replaced<'_>,
) -> Option<(String, usize)> {
    let rest = after.trim_start_matches(|it: char| it == '.' || it.is_ascii_alphabetic());
    let modifiers = &after[..after.len() - rest.len()];
    if !before.ends_with(':') || !ends_attribute(rest) || !VUE_BINDING.as_ref()?.is_match(before) {
        return None;
    } else if let Some((name, value)) = written.split_once('=') {
        return Some((format!("{name}{modifiers}={value}"), modifiers.len()));
    }
    let mut parts = old.split('-');
    let mut variable = parts.next()?.to_owned();
    for mut letters in parts.map(str::chars) {
        variable.extend(letters.next()?.to_uppercase().chain(letters));
    }
    (written == new).then(|| (format!("{new}{modifiers}=\"{variable}\""), modifiers.len()))
}

/// `v-bind="{ size }"` does the same. Here too the server spells out a rename of the variable.
fn vue_object(
    &Replaced { before, old, after, written, new }: &Replaced<'_>,
) -> Option<(String, usize)> {
    let (_, value) = before.rsplit_once("v-bind=")?;
    let quote = value.chars().next().filter(|it| matches!(it, '"' | '\''))?;
    let (object, count) =
        (value[1..].trim(), |brackets: [char; 3]| value.matches(brackets).count());
    let is_key = object.starts_with('{')
        && !object.contains(quote)
        && count(['{', '(', '[']) == count(['}', ')', ']']) + 1
        && object.ends_with(['{', ','])
        && after.trim_start().starts_with([',', '}']);
    (is_key && written == new).then(|| (format!("{new}: {old}"), 0))
}
