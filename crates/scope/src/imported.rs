//! Which of the files outside the index are read by a compiler that reads those in it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Family;
use crate::files::Files;
use crate::links::{importing_package, python, rust, script};
use crate::text::{extension, file_name, folder, read, stem};
use crate::word::{Word, occurrences, words};

/// Whether a compiler takes this file in though no import names it: for its declarations, or as a
/// setting.
pub fn needs_no_import(path: &Path) -> bool {
    let declares = |text: &str| text.lines().any(|it| it.trim_start().starts_with("declare "));
    let name = file_name(path);
    match extension(path) {
        "pyi" => true,
        "json" => name == "package.json" || name.starts_with("tsconfig"),
        "ts" | "mts" | "cts" => name.contains(".d.") || read(path).is_some_and(|it| declares(&it)),
        _ => false,
    }
}

/// See [`Index::seeming_importers`](crate::Index::seeming_importers).
pub(crate) fn importers(files: &mut Files, others: &[PathBuf], deadline: Instant) -> Vec<PathBuf> {
    files.resolver.catch_up(&files.words, deadline);
    let mut keys = FxHashSet::default();
    for path in others {
        keys.extend(match files.family.imports_names() {
            true => files.keys_of_importers(path),
            false => keys_of(files.family, path),
        });
    }
    let outside: FxHashSet<&Path> = others.iter().map(PathBuf::as_path).collect();
    let holders = keys.into_iter().flat_map(|key| files.words.files_with(key));
    let folders: FxHashSet<_> = others.iter().map(|it| folder(it)).collect();
    let is_packaged = takes_folders(files.family);
    let beside = files.words.paths().filter(|it| is_packaged && folders.contains(folder(it)));
    let found: BTreeSet<_> = holders.chain(beside).filter(|it| !outside.contains(&***it)).collect();
    found.into_iter().map(|it| it.to_path_buf()).collect()
}

/// See [`Index::imported_among`](crate::Index::imported_among).
pub(crate) fn search(
    files: &mut Files,
    others: &[PathBuf],
    mut importers: Vec<PathBuf>,
) -> Vec<PathBuf> {
    let (family, mut by_key) = (files.family, FxHashMap::<_, Vec<_>>::default());
    for path in others {
        keys_of(family, path).into_iter().for_each(|key| by_key.entry(key).or_default().push(path));
    }
    let named = |key: Word| by_key.get(&key).into_iter().flatten().copied();
    let mut found = BTreeSet::new();
    while let Some(importer) = importers.pop().filter(|_| found.len() < others.len()) {
        let (text, mut imported) = (read(&importer).unwrap_or_default(), Vec::new());
        match family {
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
                // Any folder may be on the search path, but a package's module comes with its name.
                let can_mean = |path: &&PathBuf| {
                    let module = python::module_of(path);
                    let name = python::name_of(&module);
                    (keys.contains(&importing_package(name)) && !python::is_standard(name))
                        || importer.starts_with(folder(&module))
                        || occurrences(&text, file_name(folder(&module))).next().is_some()
                };
                imported.extend(keys.iter().copied().flat_map(named).filter(can_mean));
            }
            _ => {
                let keys: FxHashSet<_> = words(&text).map(Word::of).collect();
                let namesakes = keys.into_iter().flat_map(named);
                imported.extend(namesakes.filter(|path| text.contains(spelling(family, path))));
                let is_beside = |path: &&PathBuf| folder(path) == folder(&importer);
                imported.extend(others.iter().filter(|_| takes_folders(family)).filter(is_beside));
            }
        }
        importers.extend(imported.into_iter().filter(|path| found.insert(*path)).cloned());
    }
    found.into_iter().cloned().collect()
}

/// Whether the files of a folder are compiled together.
fn takes_folders(family: Family) -> bool {
    matches!(family, Family::Go | Family::Java | Family::CSharp)
}

/// What a text must hold to take in this file, in a language whose imports are not resolved.
fn spelling(family: Family, path: &Path) -> &str {
    match family {
        Family::C => file_name(path),
        Family::Go => file_name(folder(path)),
        Family::Rust => rust::name_of(path),
        _ => stem(path),
    }
}

/// The keys under which an import of this file is looked up.
fn keys_of(family: Family, path: &Path) -> Vec<Word> {
    match family {
        Family::Script => vec![script::name_of(&script::module_of(path))],
        Family::Python => python::keys_of_importers(path),
        _ => Vec::from_iter(words(spelling(family, path)).next().map(Word::of)),
    }
}
