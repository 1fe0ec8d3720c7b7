//! Tests of the source tree's own rules, which `docs/architecture.md` states.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use regex::Regex;

/// Each crate's source folder, with its root module's text.
fn crates() -> Vec<(PathBuf, String)> {
    let all = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates").read_dir().unwrap();
    let folders = all.map(|it| it.unwrap().path());
    let roots = folders.flat_map(|it| [it.join("src/lib.rs"), it.join("main.rs")]);
    Vec::from_iter(
        roots.filter(|it| it.exists()).map(|it| (it.parent().unwrap().into(), code(&it))),
    )
}

/// A file's text without its comments.
fn code(path: &Path) -> String {
    let text = std::fs::read_to_string(path).unwrap();
    String::from_iter(text.split_inclusive('\n').filter(|it| !it.trim_start().starts_with("//")))
}

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => Vec::from_iter(entries.flat_map(|it| sources(&it.unwrap().path()))),
        Err(_) => Vec::from_iter(path.extension().filter(|it| *it == "rs").map(|_| path.into())),
    }
}

/// For each top-level module of a crate, those that it names.
fn uses(folder: &Path, root: &str) -> BTreeMap<String, BTreeSet<String>> {
    let [word, export, path, nested] =
        [r"\w+", r"use (\w+)::([^;]*);", r"\bcrate::(\w+|\{[^;]*)", r"::(\w+|\{[^{}]*\})"]
            .map(|it| Regex::new(it).unwrap());
    let mut modules = BTreeMap::new();
    for found in export.captures_iter(root) {
        let names = word.find_iter(&found[2]).map(|it| it.as_str().to_owned());
        modules.extend(names.map(|name| (name, found[1].to_owned())));
    }
    let mut uses = BTreeMap::<_, BTreeSet<_>>::new();
    for file in sources(folder) {
        let top = Path::new(file.strip_prefix(folder).unwrap().iter().next().unwrap());
        let used = uses.entry(top.with_extension("").display().to_string()).or_default();
        for found in path.captures_iter(&code(&file)) {
            let heads = nested.replace_all(&found[1], "");
            let names = word.find_iter(&heads).map(|it| it.as_str());
            used.extend(names.map(|it| modules.get(it).map_or(it, String::as_str).to_owned()));
        }
    }
    uses
}

#[test]
fn no_two_folders_of_a_crate_need_each_other() {
    for (folder, root) in crates() {
        let uses = uses(&folder, &root);
        let reached = |start: &String| {
            let (mut seen, mut next) = (BTreeSet::new(), vec![start]);
            while let Some(it) = next.pop() {
                next.extend(uses.get(it).into_iter().flatten().filter(|it| seen.insert(*it)));
            }
            seen.into_iter().cloned().collect::<BTreeSet<_>>()
        };
        let folders = Vec::from_iter(uses.keys().filter(|it| folder.join(it).is_dir()));
        for (one, other) in folders.iter().flat_map(|a| folders.iter().map(move |b| (*a, *b))) {
            let is_circle = reached(one).contains(other) && reached(other).contains(one);
            assert!(one == other || !is_circle, "{one} and {other} in {}", folder.display());
        }
    }
}

#[test]
fn a_language_is_named_only_in_its_homes() {
    let variant = Regex::new(r"\bLanguage::[A-Z]([a-z]|Sharp|\b)").unwrap();
    let is_home = |it: &PathBuf| {
        it.iter().any(|it| it == "languages" || it == "ecosystems" || it == "habits")
    };
    let all = crates().into_iter().flat_map(|(folder, _)| sources(&folder));
    let (homes, others): (Vec<_>, Vec<_>) =
        all.filter(|it| variant.is_match(&code(it))).partition(is_home);
    assert!(!homes.is_empty());
    assert_eq!(others, [] as [PathBuf; 0]);
}
