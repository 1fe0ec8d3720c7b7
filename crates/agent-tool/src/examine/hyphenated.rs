//! A Vue template can write `itemPicked` as `@item-picked`, and `vFocus` as `v-focus`. The server
//! knows that of props and slots, and not of events and directives.

use std::path::Path;

use warden_catalog::resolved;
use warden_lsp_proto::{LineIndex, Range, path_to_uri, uri_to_path};
use warden_scope::Family;
use warden_server_manager::read_source;

use super::Use;
use crate::checkout::Checkout;
use crate::phrase::is_word_character;
use crate::target::Target;

/// The attributes that spell a name from a component that way, and that no `known` use touches.
pub(super) async fn mentions(checkout: &Checkout, target: &Target, known: &[&Use]) -> Vec<Use> {
    let is_vue = |path: &Path| path.extension().is_some_and(|it| it == "vue");
    let hyphen = |letter: char| letter.is_uppercase().then_some('-');
    let letters =
        target.word().chars().flat_map(|it| hyphen(it).into_iter().chain(it.to_lowercase()));
    let name: String = letters.collect();
    let is_wanted = is_vue(&target.document.path) && name.find('-').is_some_and(|at| at > 0);
    let Some(repository) = checkout.files.repository().ok().filter(|_| is_wanted) else {
        return Vec::new();
    };
    let (word, encoding) = (name.clone(), target.server.encoding());
    let holders = repository.search(&Family::Script.into(), move |it| it.files_with(&word)).await;
    let mut found = Vec::new();
    for path in holders.unwrap_or_default().into_iter().filter(|path| is_vue(path)) {
        let text = read_source(&path).unwrap_or_default();
        let lines = LineIndex::new(text.as_bytes());
        for (start, _) in text.match_indices(&name) {
            let (before, end) = (&text[..start], start + name.len());
            let is_attribute = before.ends_with(['@', ':'])
                || (name.starts_with("v-") && before.ends_with(char::is_whitespace));
            let range = Range::new(lines.position(start, encoding), lines.position(end, encoding));
            let touches = |it: &&Use| {
                it.range.start < range.end
                    && range.start < it.range.end
                    && uri_to_path(&it.uri).is_some_and(|it| resolved(&it) == path)
            };
            let is_whole = !text[end..].starts_with(|it| is_word_character(it) || it == '-');
            if is_attribute && is_whole && !known.iter().any(touches) {
                found.push(Use::new(path_to_uri(&path), range, encoding));
            }
        }
    }
    found
}
