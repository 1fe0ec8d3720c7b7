//! Attributes in components where one word stands for two names, of which a rename means only one.

use std::sync::LazyLock;

use regex::Regex;
use warden_files::read_source;
use warden_lsp_proto::{Encoding, LineIndex, Operation, WorkspaceEdit};

/// A tag that is still open, up to the `:` or `v-bind:` with which its last attribute starts.
static VUE_BINDING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let attribute = r#"[\w:@#.\[\]-]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|[\w.-]+))?"#;
    Regex::new(&format!(r"<[\w.-]+(?:\s+{attribute})*\s+(?:v-bind)?:$")).ok()
});

/// What to write for the word `old`, which follows the text `before`, if it is a shorthand.
type LongForm = fn(before: &str, old: &str, new: &str) -> Option<String>;

/// The servers replace such a word whole, which would change both of its names.
pub(super) fn spell_out(edit: &mut WorkspaceEdit, new: &str, unit: Encoding) {
    for operation in &mut edit.operations {
        let Operation::Edit { path, edits, .. } = operation else { continue };
        let long_form: LongForm = match path.extension().and_then(|it| it.to_str()) {
            Some("svelte") => svelte,
            Some("vue") => vue,
            _ => continue,
        };
        let Ok(text) = read_source(path) else { continue };
        let lines = LineIndex::new(text.as_bytes());
        for edit in edits.iter_mut().filter(|edit| edit.new_text == new) {
            let [start, end] = [edit.range.start, edit.range.end].map(|at| lines.offset(at, unit));
            let old = text.get(start..end).filter(|_| ends_attribute(&text[end..]));
            if let Some(long) = old.and_then(|old| long_form(&text[..start], old, new)) {
                edit.new_text = long;
            }
        }
    }
}

fn ends_attribute(after: &str) -> bool {
    after.starts_with([' ', '\t', '\r', '\n', '>', '/']) && !after.trim_start().starts_with('=')
}

/// `class:active` names a CSS class as well as a variable, and the class must stay.
fn svelte(before: &str, old: &str, new: &str) -> Option<String> {
    ["class:", "style:"].iter().any(|it| before.ends_with(it)).then(|| format!("{old}={{{new}}}"))
}

/// `:max-width` sets a prop to the variable `maxWidth`, which must stay. Where the rename is of the
/// variable, the server spells the attribute out itself.
fn vue(before: &str, old: &str, new: &str) -> Option<String> {
    if !before.ends_with(':') || !VUE_BINDING.as_ref()?.is_match(before) {
        return None;
    }
    let mut parts = old.split('-');
    let mut variable = parts.next()?.to_owned();
    for mut letters in parts.map(str::chars) {
        variable.extend(letters.next()?.to_uppercase().chain(letters));
    }
    Some(format!("{new}=\"{variable}\""))
}
