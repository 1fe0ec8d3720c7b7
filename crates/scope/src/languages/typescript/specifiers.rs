//! The module specifiers in JavaScript and TypeScript, and the names that modules go by.

use std::path::{Path, PathBuf};

use crate::links::{importing, importing_package, importing_whole, join};
use crate::text::{extension, file_name, folder};
use crate::word::{Word, is_word_character};

const MAX_SPECIFIER_BYTES: usize = 512;

/// What looks like the module of an import.
pub(crate) struct Specifier<'a> {
    pub text: &'a str,
    pub start: usize,
    /// It is not imported by a list of names or a default.
    pub is_whole: bool,
}

/// Every string after `from`, `import`, `import(`, `require(` or `src=`.
pub(crate) fn specifiers(text: &str) -> impl Iterator<Item = Specifier<'_>> {
    memchr::memchr3_iter(b'"', b'\'', b'`', text.as_bytes()).filter_map(move |quote| {
        let before = trim_blank(&text[..quote]);
        let is_whole = match before.strip_suffix('(').map(trim_blank) {
            Some(callee) => {
                (callee.ends_with("import") || callee.ends_with("require")).then_some(true)?
            }
            None if before.ends_with("import") || before.ends_with(" src=") => true,
            None => {
                let taken = trim_blank(before.strip_suffix("from")?);
                let alias = trim_blank(taken.trim_end_matches(is_word_character));
                trim_blank(alias.strip_suffix("as").unwrap_or(alias)).ends_with('*')
            }
        };
        let rest = &text[quote + 1..];
        let end =
            rest.bytes().take(MAX_SPECIFIER_BYTES).position(|it| it == text.as_bytes()[quote])?;
        let text = &rest[..end];
        (end > 0 && !text.contains('\n')).then_some(Specifier { text, start: quote + 1, is_whole })
    })
}

/// A text without the white space and the short comment at its end.
fn trim_blank(text: &str) -> &str {
    let text = text.trim_end();
    let near = text.floor_char_boundary(text.len().saturating_sub(MAX_SPECIFIER_BYTES));
    let comment = text.ends_with("*/").then(|| text[near..].rfind("/*")).flatten();
    comment.map_or(text, |at| text[..near + at].trim_end())
}

pub(crate) fn is_relative(specifier: &str) -> bool {
    matches!(specifier.split('/').next(), Some("." | ".."))
}

/// `a` of `a/b`, and `@a/b` of `@a/b/c`.
pub(crate) fn package_of(specifier: &str) -> &str {
    let end = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    end.map_or(specifier, |(at, _)| &specifier[..at])
}

/// The path that stands for a file's module. `a.ts`, `a.js` and `a.d.ts` are one module.
pub(crate) fn module_of(path: &Path) -> PathBuf {
    match extension(path) {
        "ts" | "tsx" | "mts" | "cts" | "js" | "jsx" | "mjs" | "cjs" => {
            let module = path.with_extension("");
            if extension(&module) == "d" { module.with_extension("") } else { module }
        }
        _ => path.to_owned(),
    }
}

/// The module that a relative specifier spells, whether or not it exists.
pub(crate) fn spelled(importer: &Path, specifier: &str) -> PathBuf {
    module_of(&join(folder(importer), specifier.split('?').next().unwrap_or(specifier)))
}

/// A module's name up to its first dot, or for an `index` its folder's.
pub(crate) fn name_of(module: &Path) -> Word {
    fn name(path: &Path) -> &str {
        file_name(path).split(['.', '?']).next().unwrap_or_default()
    }
    Word::of(if name(module) == "index" { name(folder(module)) } else { name(module) })
}

/// Stands for a specifier that is not relative, where a key takes a module's name.
pub(crate) fn spelling(specifier: &str) -> Word {
    Word::of(specifier).marked("specifier")
}

/// Adds the keys of a text, and calls `bare` with each specifier that is not relative.
pub(crate) fn add_keys(path: &Path, text: &str, keys: &mut Vec<Word>, mut bare: impl FnMut(&str)) {
    for Specifier { text, is_whole, .. } in specifiers(text) {
        let mut add = |name| {
            keys.push(importing(name));
            keys.extend(is_whole.then(|| importing_whole(name)));
        };
        add(name_of(&spelled(path, text)));
        if !is_relative(text) {
            add(spelling(text));
            add(spelling(package_of(text)).marked("package"));
            keys.push(importing_package(package_of(text)));
            bare(text);
        }
    }
}
