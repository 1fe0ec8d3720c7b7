//! The tree of a crate's modules, by their `mod` lines.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::super::manifest::{library_name, package, value};
use super::super::modules::{name_of, parents};
use super::items::is_outlined;
use crate::relocate::file::{File, Item, Kind, Module};
use crate::relocate::tree::Tree;
use crate::text::{extension, file_name, folder, stem};

/// No module lies deeper.
const MAX_DEPTH: usize = 64;

#[derive(Default)]
struct Known {
    /// For a file, the one with its `mod` line, and that line's position among its items.
    lines: FxHashMap<PathBuf, Option<(Arc<File>, usize)>>,
    lineages: FxHashMap<Module, Vec<Module>>,
    /// The libraries that the call may be about, each with its root.
    libraries: Option<Vec<(String, PathBuf)>>,
}

/// The `mod` line of a file, with the file that holds it.
pub(super) fn mod_line(tree: &Tree, path: &Path) -> Option<(Arc<File>, Item)> {
    let known = tree.notes::<Known>().lines.get(path).cloned();
    let line = known.unwrap_or_else(|| {
        let mut candidates = parents(path);
        // Each file of these folders is a crate's root.
        let above = folder(folder(path));
        if stem(path) == "mod"
            && matches!(file_name(above), "tests" | "examples" | "benches" | "bin")
        {
            candidates.extend(tree.list(above).into_iter().filter(|it| extension(it) == "rs"));
        }
        candidates.sort_by_key(|it| Some(it) != tree.near.first());
        let line =
            candidates.iter().filter(|it| *it != path).filter_map(|it| tree.file(it)).find_map(
                |file| {
                    let is_line = |it: &Item| {
                        it.name == name_of(path) && it.inner.is_empty() && is_outlined(&file, it)
                    };
                    Some((file.clone(), file.items.iter().position(is_line)?))
                },
            );
        tree.notes::<Known>().lines.insert(path.to_owned(), line.clone());
        line
    });
    line.map(|(file, at)| (file.clone(), file.items[at].clone()))
}

pub(super) fn parent(tree: &Tree, Module { path, inner }: &Module) -> Option<Module> {
    match inner.rsplit_once('/') {
        _ if inner == super::EXAMPLE => None,
        Some((outer, _)) => Some(Module { path: path.clone(), inner: outer.to_owned() }),
        None => mod_line(tree, path).map(|it| Module::at(&it.0.path)),
    }
}

/// A module and those around it, with its crate's root last.
pub(super) fn lineage(tree: &Tree, module: &Module) -> Vec<Module> {
    let known = tree.notes::<Known>().lineages.get(module).cloned();
    known.unwrap_or_else(|| {
        let all = std::iter::successors(Some(module.clone()), |it| parent(tree, it))
            .take(MAX_DEPTH)
            .collect();
        tree.notes::<Known>().lineages.entry(module.clone()).or_insert(all).clone()
    })
}

pub(super) fn root(tree: &Tree, module: &Module) -> Module {
    lineage(tree, module).pop().unwrap_or_else(|| module.clone())
}

/// The `mod` lines that lead to a file.
pub(super) fn mod_lines(tree: &Tree, path: &Path) -> Vec<Item> {
    lineage(tree, &Module::at(path))
        .iter()
        .filter_map(|it| Some(mod_line(tree, &it.path)?.1))
        .collect()
}

pub(super) fn child(tree: &Tree, module: &Module, name: &str) -> Option<Module> {
    let file = tree.file(&module.path)?;
    let item = file
        .items
        .iter()
        .find(|it| it.kind == Kind::Module && it.name == name && it.inner == module.inner)?;
    if !is_outlined(&file, item) {
        return Some(Module {
            path: module.path.clone(),
            inner: format!("{}/{name}", module.inner),
        });
    }
    let is_root = stem(&file.path) == "mod" || mod_line(tree, &file.path).is_none();
    let base = if is_root { folder(&file.path).to_owned() } else { file.path.with_extension("") };
    let base = base.join(module.inner.trim_start_matches('/')).join(name.trim_start_matches("r#"));
    let is_plain = !file.text[item.span.clone()].contains("#[path");
    [base.with_extension("rs"), base.join("mod.rs")]
        .into_iter()
        .find(|it| is_plain && tree.has(it))
        .map(Module::at)
}

/// The name and the root of the library in a file's package.
pub(super) fn library(path: &Path) -> Option<(String, PathBuf)> {
    let (root, manifest) = package(path)?;
    let name = library_name(&manifest)?;
    let path = root.join(value(&manifest, "[lib]", "path").unwrap_or("src/lib.rs"));
    path.is_file().then_some((name, path))
}

/// The root of the library with this name, among those whose files hold what moves.
pub(super) fn library_named(tree: &Tree, name: &str) -> Option<PathBuf> {
    let all = || {
        let mut folders = Vec::from_iter(tree.near.iter().map(|it| folder(it)));
        folders.dedup();
        folders.into_iter().filter_map(|it| library(&it.join("lib.rs"))).collect()
    };
    let mut known = tree.notes::<Known>();
    known.libraries.get_or_insert_with(all).iter().find(|it| it.0 == name).map(|it| it.1.clone())
}
