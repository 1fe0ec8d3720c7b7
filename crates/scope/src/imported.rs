//! Which of the files outside the index are read by a compiler that reads those in it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Family;
use crate::files::Files;
use crate::links::{python, script};
use crate::text::{extension, file_name, read, stem};
use crate::word::{Word, words};

/// Whether a compiler takes this file in though no import names it: as part of its package, as a
/// declaration of globals, or as a setting.
pub fn needs_no_import(path: &Path) -> bool {
    let declares_globals = |text: &str| {
        let begins = |word| text.lines().any(|line| line.starts_with(word));
        begins("declare ") || !(begins("import ") || begins("export "))
    };
    let name = file_name(path);
    match (Family::of_name(path), extension(path)) {
        (Some(Family::Go | Family::Rust | Family::Java | Family::CSharp), _) | (_, "pyi") => true,
        (_, "json") => name == "package.json" || name.starts_with("tsconfig"),
        (_, "ts" | "mts" | "cts") => {
            name.contains(".d.") || read(path).is_some_and(|text| declares_globals(&text))
        }
        _ => false,
    }
}

/// See [`Index::imported_among`](crate::Index::imported_among).
pub(crate) fn search(files: &mut Files, others: &[PathBuf], deadline: Instant) -> Vec<PathBuf> {
    files.resolver.catch_up(&files.words, deadline);
    let (mut by_name, mut keys) = (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
    for path in others {
        let names = names_of(files.family, path);
        keys.extend(match files.family.imports_names() {
            true => files.keys_of_importers(path),
            false => names.clone(),
        });
        names.into_iter().for_each(|name| by_name.entry(name).or_default().push(path));
    }
    let outside: FxHashSet<&Path> = others.iter().map(PathBuf::as_path).collect();
    let holders = keys.into_iter().flat_map(|key| files.words.files_with(key));
    let holders: BTreeSet<_> = holders.filter(|it| !outside.contains(&***it)).collect();
    let mut waiting = Vec::from_iter(holders.into_iter().map(|it| it.to_path_buf()));

    let mut found = BTreeSet::new();
    while let Some(importer) = waiting.pop() {
        let text = read(&importer).unwrap_or_default();
        let named = |name: Word| by_name.get(&name).into_iter().flatten().copied();
        let mut imported = Vec::new();
        match files.family {
            Family::Script => {
                for script::Specifier { text: specifier, .. } in script::specifiers(&text) {
                    let resolver = &mut files.resolver;
                    let spelled = script::name_of(&script::spelled(&importer, specifier));
                    let real = resolver.module(&importer, specifier).map(|it| script::name_of(&it));
                    let namesakes = real.filter(|it| *it != spelled).into_iter().chain([spelled]);
                    imported.extend(namesakes.flat_map(named).filter(|path| {
                        resolver.leads_to(&importer, specifier, &script::module_of(path), false)
                    }));
                }
            }
            Family::Python => {
                let mut keys = Vec::new();
                python::add_keys(&importer, &text, &mut keys);
                imported.extend(keys.into_iter().flat_map(named));
            }
            _ => imported.extend(words(&text).map(Word::of).flat_map(named)),
        }
        waiting.extend(imported.into_iter().filter(|path| found.insert(*path)).cloned());
    }
    found.into_iter().cloned().collect()
}

/// The keys under which an import of this file is looked up.
fn names_of(family: Family, path: &Path) -> Vec<Word> {
    match family {
        Family::Script => vec![script::name_of(&script::module_of(path))],
        Family::Python => python::keys_of_importers(path),
        _ => words(stem(path)).last().map(Word::of).into_iter().collect(),
    }
}
