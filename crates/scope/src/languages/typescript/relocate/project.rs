//! What a script's package and settings say about its imports.

use std::path::{Path, PathBuf};

use super::super::moves::described_by;
use super::super::resolver::Resolver;
use super::super::specifiers::module_of;
use crate::Language;
use crate::relocate::tree::Tree;
use crate::text::{extension, read};

/// The project's own script that a specifier leads to.
pub(super) fn found(tree: &Tree, importer: &Path, source: &str) -> Option<PathBuf> {
    let new = || {
        Resolver::pretending(&Vec::from_iter(
            tree.texts.keys().map(|it| &**it).filter(|it| !it.exists()),
        ))
    };
    let path =
        tree.notes::<Option<Resolver>>().get_or_insert_with(new).file(importer, source).ok()?;
    let is_own = path.starts_with(tree.root) && !Language::TypeScript.is_installed(&path);
    (is_own && module_of(&path) != path).then(|| described_by(&path).unwrap_or(path))
}

pub(super) fn package_of<'p>(tree: &Tree, path: &'p Path) -> Option<&'p Path> {
    // Such a manifest only says which kind of module the files of a folder are.
    let is_marker = |text: &str| text.contains("\"type\"") && text.matches(':').count() == 1;
    let above = path.ancestors().skip(1).take_while(|it| it.starts_with(tree.root));
    above
        .clone()
        .find(|it| read(&it.join("package.json")).is_some_and(|it| !is_marker(&it)))
        .or(above.last())
}

/// The text of the nearest file of a name above a path, in lower case and without spaces.
fn nearest(tree: &Tree, path: &Path, name: &str) -> String {
    let mut above = path.ancestors().skip(1).take_while(|it| it.starts_with(tree.root));
    above.find_map(|it| read(&it.join(name))).unwrap_or_default().to_lowercase().replace(' ', "")
}

pub(super) fn is_declared_module(tree: &Tree, path: &Path) -> bool {
    matches!(extension(path), "mjs" | "mts")
        || nearest(tree, path, "package.json").contains("\"type\":\"module\"")
}

/// How a file's imports end, going by its project's settings.
pub(super) fn usual_specifier(tree: &Tree, path: &Path) -> &'static str {
    let config = nearest(tree, path, "tsconfig.json");
    let has = |words: &[&str]| words.iter().any(|it| config.contains(it));
    let is_exact = matches!(extension(path), "cjs" | "cts")
        || (is_declared_module(tree, path) && !has(&["bundler"]));
    match has(&["importingtsextensions\":true", "importextensions\":true"]) {
        true => "./a.ts",
        false if is_exact || has(&["nodenext", "node16"]) => "./a.js",
        false => "./a",
    }
}
