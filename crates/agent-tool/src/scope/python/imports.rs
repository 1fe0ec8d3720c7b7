//! Python's import statements.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::scope::outline::{ALL, ANY, EVERYTHING, Item, Outline, Reach};
use crate::scope::token::{Token, find};
use crate::scope::word::Word;

/// The packages that a file imports by dots alone.
pub(in crate::scope) fn implied_packages(path: &Path, text: &str) -> Vec<Word> {
    static DOTS: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"from[ \t]*\.+[ \t\\\r\n]*import").ok());
    let found = DOTS.iter().flat_map(|dots| dots.find_iter(text));
    found.map(|it| package(path, it.as_str().matches('.').count())).collect()
}

pub(super) fn package(path: &Path, dots: usize) -> Word {
    let folder = path.iter().rev().nth(dots).unwrap_or_default();
    Word::of(&folder.to_string_lossy())
}

pub(super) fn is_import(tokens: &[Token]) -> bool {
    matches!(tokens[0].text, "import" | "from")
}

/// Adds an item for each name that the statement binds. `context` is `None` inside a definition,
/// whose imports other modules cannot see.
pub(super) fn add(
    path: &Path,
    tokens: &[Token],
    context: Option<&Item>,
    outline: &mut Outline,
    namespaces: &mut Vec<(Word, Word)>,
) {
    let Some(keyword) = find(tokens, "import") else {
        return;
    };
    let (source, list) = (&tokens[..keyword], &tokens[keyword + 1..]);
    let from = source.last().map(|last| match last.text {
        "." => package(path, source.len() - 1),
        name => Word::of(name),
    });
    for entry in list.split(|token| token.text == ",") {
        let named = entry.iter().filter(|it| it.is_word() || it.text == "*");
        let parts: Vec<_> = named.map(|token| token.text).collect();
        let (local, imported, alias) = match parts[..] {
            [.., imported, "as", alias] => (alias, imported, alias),
            [first, .., last] => (first, last, last),
            [only] => (only, only, only),
            [] => continue,
        };
        let mut item = Item::default();
        if imported == EVERYTHING {
            outline.stars.extend(from);
        } else {
            // `from a import b` may bring in a name of `a`, or the module `a.b`.
            let imported = Word::of(imported);
            item.mentions.push((imported, ALL));
            item.mentions.extend(from.map(|from| (from, imported)));
            outline.uses.extend(&item.mentions);
            namespaces.push((Word::of(alias), imported));
            item.declare(Reach::File, local);
        }
        if let Some(context) = context {
            item.absorb(source.iter().map(|token| token.text).chain(parts));
            item.declare(Reach::Importers, local);
            item = item.under(context);
            // Whoever takes a module from this file may use any name in it.
            let mut passed_on = Item::default();
            passed_on.mentions.push((Word::of(imported), ANY));
            passed_on.declare(Reach::Importers, local);
            outline.items.push(passed_on);
        }
        outline.items.push(item);
    }
}
