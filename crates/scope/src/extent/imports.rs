//! The names that a text only imports, which some servers list among its declarations.

use std::path::Path;
use std::time::Instant;

use crate::Role;
use crate::languages::home_of_text;
use crate::outline::Kind;

/// Each name that an import binds, after its offset. It is empty where the text cannot be parsed.
pub fn imported_names(path: &Path, text: &str, deadline: Instant) -> Vec<(usize, String)> {
    let Some((_, outline)) = home_of_text(path, text).tree(path, text, deadline) else {
        return Vec::new();
    };
    let is_passed_on = |start| outline.use_at(start).is_some_and(|it| it.role == Role::Export);
    let names = outline.names.iter().filter(|it| it.kind == Kind::Alias && !is_passed_on(it.start));
    names.map(|it| (it.start as usize, it.text.to_string())).collect()
}
