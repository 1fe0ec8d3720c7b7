//! Which grammar reads which file.

use std::borrow::Cow;
use std::path::Path;
use std::time::Instant;

use tree_sitter::Node;

use super::specifiers::specifiers;
use super::{TypeScript, component};
use crate::outline::{Kind, Outline, Visibility};
use crate::syntax::{DocTypes, MAX_PARSED_BYTES, Reader, Syntax, holds, typed_parameters, whole};
use crate::text::{after_tags, extension, file_name};

pub(super) const TYPESCRIPT: Syntax = Syntax {
    visibility: Visibility::File,
    plain_types: &["Promise", "Array", "Record", "Map", "Set"],
    has_global_scripts: true,
    is_private_body,
    ..Syntax::new(
        "typescript",
        || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        include_str!("typescript.scm"),
    )
};
pub(super) const TSX: Syntax = Syntax {
    name: "tsx",
    language: || tree_sitter_typescript::LANGUAGE_TSX.into(),
    query: concat!(include_str!("typescript.scm"), include_str!("jsx.scm")),
    ..TYPESCRIPT
};
/// TSX's grammar reads JavaScript too, which spares a third. Its types are in comments.
const JAVASCRIPT: Syntax =
    Syntax { doc_types: Some(doc_types), is_private_body: |_, _, _| false, ..TSX };
/// A `.d.ts` file, all of which shows outside.
const DECLARATIONS: Syntax = Syntax { is_private_body: |_, _, _| false, ..TYPESCRIPT };

pub(super) fn is_component(path: &Path) -> bool {
    matches!(extension(path), "vue" | "svelte" | "astro")
}

pub(super) fn is_declarations(path: &Path) -> bool {
    matches!(extension(path), "ts" | "mts" | "cts") && file_name(path).contains(".d.")
}

impl Reader for TypeScript {
    fn syntax(&self, path: &Path, _: &str) -> Option<&'static Syntax> {
        match extension(path) {
            _ if is_declarations(path) => Some(&DECLARATIONS),
            "ts" | "mts" | "cts" => Some(&TYPESCRIPT),
            "tsx" => Some(&TSX),
            "js" | "jsx" | "mjs" | "cjs" | "" => Some(&JAVASCRIPT),
            _ => None,
        }
    }

    fn code<'t>(&self, path: &Path, text: &'t str) -> Option<(&'static Syntax, Cow<'t, str>)> {
        match is_component(path).then(|| component::script(text)) {
            Some((syntax, code)) => Some((syntax, code.into())),
            None => Some((self.syntax(path, text)?, text.into())),
        }
    }

    fn outline(&self, path: &Path, text: &str, deadline: Instant) -> Option<Outline> {
        if is_component(path) && text.len() <= MAX_PARSED_BYTES {
            return component::outline(text, deadline);
        }
        let mut outline = whole(self.syntax(path, text), text, deadline)?;
        // Such a file exports even what it does not mark.
        if is_declarations(path) {
            for name in outline.names.iter_mut().filter(|it| it.kind != Kind::Alias) {
                name.visibility = name.visibility.max(Visibility::Importers);
            }
        }
        Some(outline)
    }
}

/// That of a function whose types are all declared.
/// It must hold no `import(…)`, which can bring a file into the program, with the globals that it declares.
fn is_private_body(function: Node, body: Node, _: &str) -> bool {
    let is_typed = |it: &Node| it.child_by_field_name("type").is_some();
    typed_parameters(function).is_some_and(|all| all.iter().all(is_typed))
        && !holds(body, |it| it.kind() == "import")
}

/// JSDoc has a tag's type in braces.
fn doc_types(text: &str) -> DocTypes<'_> {
    let types = after_tags(text, |it| it.starts_with('{').then(|| closing_brace(it)));
    (types, specifiers(text).map(|it| (it.start, it.text)).collect())
}

/// The offset of the brace that closes the one at the start of a text, or else the text's end.
fn closing_brace(text: &str) -> usize {
    let mut depth = 0;
    let closes = |it| {
        depth += i32::from(it == '{') - i32::from(it == '}');
        depth == 0
    };
    text.find(closes).unwrap_or(text.len())
}
