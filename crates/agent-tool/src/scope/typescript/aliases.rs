//! The names that `paths`, `exports` and `imports` settings give to a file.

use std::path::Path;

use crate::scope::index::read;
use crate::scope::outline::UNRESOLVED;
use crate::scope::spread::Aliases;
use crate::scope::word::{Word, module_name, own_name};

const SETTINGS: [&str; 5] =
    ["package.json", "tsconfig.json", "tsconfig.base.json", "tsconfig.app.json", "jsconfig.json"];

pub(super) fn module_names(path: &Path, known: &mut Aliases) -> Vec<Word> {
    let own = Word::of(own_name(path));
    let mut names = vec![own, UNRESOLVED];
    for folder in path.ancestors().skip(1) {
        let aliases = known.entry(folder.to_owned()).or_insert_with(|| aliases_in(folder));
        names.extend(aliases.iter().filter(|it| it.0 == own).map(|it| it.1));
    }
    names
}

/// Pairs each path in the folder's settings with the key before it, and with the package's name.
/// The files are not parsed, since they may hold comments and a wrong pair is harmless.
fn aliases_in(folder: &Path) -> Vec<(Word, Word)> {
    let mut pairs = Vec::new();
    for file in SETTINGS.map(|name| folder.join(name)) {
        let text = read(&file).unwrap_or_default();
        let pieces: Vec<_> = text.split('"').collect();
        let word = |specifier| Word::of(module_name(&file, specifier));
        let (mut key, mut alias, mut package) = ("", None, None);
        for pair in pieces.get(1..).unwrap_or_default().chunks_exact(2) {
            if pair[1].trim_start().starts_with(':') {
                key = pair[0];
                // These choose among the targets of the key that encloses them.
                if !matches!(key, "types" | "import" | "require" | "default" | "node") {
                    alias = Some(word(key));
                }
            } else if key == "name" && package.is_none() {
                package = Some(word(pair[0]));
                // The entry point is usually named by its build output, not its source.
                let sources = ["./index", "src/index"].map(word);
                pairs.extend(sources.map(|source| (source, word(pair[0]))));
            } else if pair[0].contains(['/', '.']) {
                let names = alias.into_iter().chain(package);
                pairs.extend(names.map(|name| (word(pair[0]), name)));
            }
        }
    }
    pairs
}
