//! How Python's modules get names from each other.
//!
//! A package's `__init__.py` must not come to load more than it did. A script is never imported,
//! since it would be loaded twice, with two copies of its classes and variables.

mod items;
pub(super) mod read;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::Python;
use super::imports::{module_of, relative_module};
use crate::Rules;
use crate::relocate::file::{File, Import, Module, Takes, When};
use crate::relocate::tree::Tree;
use crate::relocate::{Loading, Manner, Modules, Naming};

use crate::text::{extension, file_name, folder, stem};

/// The form of `from a import b as b`, which tells a type checker that the name is passed on.
const REPEATED: &str = "repeated";
const FUTURE: &str = "from __future__ import annotations\n";
/// The modules and folders in which frameworks and tools look for names.
const BY_NAME: &str = "admin apps asgi commands conf conftest migrations noxfile settings signals tasks templatetags urls versions wsgi";
/// A longer import is wrapped, as most formatters would.
const LINE_WIDTH: usize = 88;

/// What is the same for all the files of a folder.
#[derive(Default)]
struct Known {
    roots: FxHashMap<OsString, Vec<PathBuf>>,
    /// The root of each absolute import.
    found: FxHashMap<(OsString, String), Option<PathBuf>>,
}

impl Modules for Python {
    fn manner(&self) -> &'static Manner {
        &Manner {
            joint: ".",
            gap: 2,
            parts_imports: true,
            naming: Naming::Imports,
            loading: Loading::InOrder,
            shows_imports: true,
            wholesale: &["import *"],
        }
    }

    fn model(&self, path: &Path, text: &Arc<str>, root: tree_sitter::Node, _: Instant) -> File {
        read::read(path, text, root)
    }

    fn module_of(&self, file: &File) -> Module {
        Module::at(module_of(&file.path))
    }

    fn files_of(&self, tree: &Tree, module: &Module) -> Vec<PathBuf> {
        let all = ["py", "pyi"].map(|it| {
            [
                module.path.join("__init__").with_added_extension(it),
                module.path.with_added_extension(it),
            ]
        });
        all.into_iter().flatten().find(|it| tree.has(it)).into_iter().collect()
    }

    fn word_for(&self, _: &Tree, module: &Module) -> String {
        file_name(&module.path).to_owned()
    }

    fn resolve(&self, tree: &Tree, file: &File, _: &str, source: &str) -> Option<Module> {
        match source.starts_with('.') {
            true => relative_module(&file.path, source).filter(|it| is_module(tree, it)),
            false => root_of(tree, &file.path, source).map(|root| below(&root, source)),
        }
        .map(Module::at)
    }

    fn submodule(&self, tree: &Tree, module: &Module, name: &str) -> Option<Module> {
        tree.has_folder(&module.path)
            .then(|| module.path.join(name))
            .filter(|it| is_module(tree, it))
            .map(Module::at)
    }

    fn packages_of(&self, tree: &Tree, module: &Module) -> Vec<Module> {
        let packages = module.path.ancestors().skip(1).take_while(|it| is_package(tree, it));
        Vec::from_iter(packages.map(Module::at)).into_iter().rev().collect()
    }

    fn spell(
        &self,
        tree: &Tree,
        file: &File,
        module: &Module,
        models: &[&str],
    ) -> Result<String, String> {
        let dotted = |base: &Path| {
            let parts = module
                .path
                .strip_prefix(base)
                .ok()?
                .iter()
                .map(|it| it.to_str().filter(|it| is_name(it)));
            parts.collect::<Option<Vec<_>>>().map(|it| it.join("."))
        };
        let relative = || {
            let mut above = folder(&file.path).ancestors().enumerate();
            let (up, base) = above.find(|(_, base)| module.path.starts_with(base))?;
            let is_inside = is_package(tree, base)
                || (up == 0 && models.first().is_some_and(|it| it.starts_with('.')));
            is_inside.then(|| Some(".".repeat(up + 1) + &dotted(base)?))?
        };
        let known = models
            .iter()
            .filter(|it| !it.starts_with('.'))
            .filter_map(|it| root_of(tree, &file.path, it));
        let own = roots(tree, &module.path).into_iter().take(1);
        let mut absolute =
            known.chain(own).filter_map(|root| dotted(&root).filter(|it| !it.is_empty()));
        let absolute =
            absolute.find(|it| self.resolve(tree, file, "", it).as_ref() == Some(module));
        let spelled = match models.first().is_some_and(|it| it.starts_with('.')) {
            true => relative().or(absolute),
            false => absolute.or_else(relative),
        };
        spelled.ok_or_else(|| format!("no import here can name {}", tree.show(&module.path)))
    }

    fn import(&self, _: &Tree, _: &File, source: String, name: Result<&str, &Module>) -> Import {
        let (source, local, takes) = match (name, source.rsplit_once('.')) {
            (Ok(name), _) => (source.clone(), name.to_owned(), Takes::Name(name.to_owned())),
            (Err(_), None) => (source.clone(), source.clone(), Takes::Module),
            (Err(_), Some((package, name))) => {
                let dot = if package.trim_start_matches('.').is_empty() { "." } else { "" };
                (format!("{package}{dot}"), name.to_owned(), Takes::Name(name.to_owned()))
            }
        };
        Import { source, local, takes, copies: true, ..Import::default() }
    }

    fn write(&self, file: &File, imports: &[Import]) -> String {
        let Import { source, local, takes, .. } = &imports[0];
        let entries = Vec::from_iter(imports.iter().map(|it| {
            // Nothing else would show that a package passes the name on.
            let is_idle = it.offers
                && it.spans.is_empty()
                && file.uses.iter().all(|used| used.path[0].name != it.local);
            entry(it, is_idle)
        }));
        let line = format!("from {source} import {}\n", entries.join(", "));
        match takes {
            Takes::Module if local != source => format!("import {source} as {local}\n"),
            Takes::Module | Takes::Package | Takes::Nothing => format!("import {source}\n"),
            _ if line.len() <= LINE_WIDTH => line,
            _ => format!("from {source} import (\n    {},\n)\n", entries.join(",\n    ")),
        }
    }

    fn entry(&self, beside: &Import, new: &Import) -> Option<String> {
        let are_names = [beside, new].iter().all(|it| matches!(it.takes, Takes::Name(_)));
        (are_names && beside.source == new.source).then(|| entry(new, false))
    }

    fn typing_block(&self, file: &File) -> Option<String> {
        let is_imported = |name: &str| {
            file.imports
                .iter()
                .any(|it| it.local == name && it.scope.is_none() && it.when == When::Load)
        };
        let typing = file.imports.iter().find(|it| {
            it.source == "typing"
                && it.scope.is_none()
                && !matches!(it.takes, Takes::Name(_) | Takes::All)
        });
        Some(match typing {
            _ if is_imported("TYPE_CHECKING") => "if TYPE_CHECKING:\n".to_owned(),
            Some(typing) => format!("if {}.TYPE_CHECKING:\n", typing.local),
            None => "from typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n".to_owned(),
        })
    }

    fn make(&self, tree: &Tree, from: &File, to: &Path) -> Result<Vec<(PathBuf, String)>, String> {
        if extension(to) != extension(&from.path) {
            return Err(format!("the new file's name must end in `.{}`", extension(&from.path)));
        }
        let is_lazy = from.text.contains(FUTURE.trim_end());
        if let Some(file) = tree.file(to) {
            let lacks_it = is_lazy && !file.text.contains(FUTURE.trim_end());
            let (head, rest) = file.text.split_at(file.head);
            let [before, after] = [head, rest].map(|it| {
                if it.trim().is_empty() || it.starts_with(['\r', '\n']) { "" } else { "\n" }
            });
            let line = crate::relocate::text::with_line_ends(
                &format!("{before}{FUTURE}{after}"),
                &file.text,
            );
            return Ok(Vec::from_iter(
                lacks_it.then(|| (to.to_owned(), format!("{head}{line}{rest}"))),
            ));
        }
        let new = Vec::from_iter(to.ancestors().skip(1).take_while(|it| !it.is_dir()));
        for module in new.iter().copied().chain([&*module_of(to)]) {
            if let Some(fault) = Python.fault_in_name(&module.with_added_extension("py")) {
                return Err(fault);
            }
            let (name, package) =
                (file_name(module), tree.file(&module.with_file_name("__init__.py")));
            if package
                .as_ref()
                .map_or(super::imports::is_standard(name), |it| !it.entries(name).is_empty())
            {
                return Err(format!("a module named `{name}` would hide another `{name}`"));
            }
            if !self.files_of(tree, &Module::at(module)).is_empty() {
                return Err(format!(
                    "a module {} exists already, in another form",
                    tree.show(module)
                ));
            }
        }
        let mut texts = vec![(to.to_owned(), if is_lazy { FUTURE } else { "" }.to_owned())];
        let has_packages = is_package(tree, folder(&from.path))
            || new.last().is_some_and(|it| is_package(tree, folder(it)));
        let markers =
            new.iter().map(|it| it.join("__init__.py")).filter(|it| has_packages && it != to);
        texts.extend(markers.map(|it| (it, String::new())));
        Ok(texts)
    }

    fn objection(&self, _: &Tree, from: &File, to: &File, names: &[&str]) -> Option<String> {
        let is_test =
            |it: &File| stem(&it.path).starts_with("test") || stem(&it.path).ends_with("_test");
        let mut items = from.items.iter().filter(|it| names.contains(&&*it.name));
        let has_test = items.any(|it| {
            it.name.starts_with("test") || from.text[it.span.clone()].contains("def test")
        });
        (has_test && is_test(from) && !is_test(to))
            .then(|| "no test runner would find it in the other file".to_owned())
    }

    fn is_entry(&self, _: &Tree, file: &File) -> bool {
        // Django knows only the models that an app's `models` module loads.
        stem(&file.path) == "__init__"
            || (stem(&file.path) == "models" && file.text.contains("django"))
    }

    fn watches_subclasses(&self, tree: &Tree, name: &str, code: &str) -> bool {
        let is_listed =
            || !tree.declaring("__subclasses__", &format!("{name}.__subclasses__")).is_empty();
        code.contains("def __init_subclass__") || (code.contains("class ") && is_listed())
    }

    fn is_free(&self, name: &str) -> bool {
        matches!(name, "__future__" | "abc" | "os" | "sys" | "typing")
    }

    fn is_loaded_by_name(&self, file: &File) -> bool {
        let is_known = |it: &str| BY_NAME.split(' ').any(|name| name == it);
        is_known(stem(&file.path)) || is_known(file_name(folder(&file.path)))
    }
}

fn entry(import: &Import, is_repeated: bool) -> String {
    match &import.takes {
        Takes::Name(name)
            if *name != import.local || is_repeated || import.offers && import.form == REPEATED =>
        {
            format!("{name} as {}", import.local)
        }
        Takes::Name(name) => name.clone(),
        _ => "*".to_owned(),
    }
}

fn is_name(part: &str) -> bool {
    !part.starts_with(|it: char| it.is_ascii_digit())
        && part.chars().all(|it| it.is_alphanumeric() || it == '_')
}

fn is_package(tree: &Tree, path: &Path) -> bool {
    tree.has(&path.join("__init__.py")) || tree.has(&path.join("__init__.pyi"))
}

fn is_module(tree: &Tree, path: &Path) -> bool {
    tree.has(&path.with_added_extension("py"))
        || tree.has(&path.with_added_extension("pyi"))
        || tree.has_folder(path)
}

fn below(root: &Path, dotted: &str) -> PathBuf {
    dotted.split('.').fold(root.to_owned(), |path, part| path.join(part))
}

/// The folders above a file that can be on the search path, the nearest first.
fn roots(tree: &Tree, path: &Path) -> Vec<PathBuf> {
    if let Some(known) = tree.notes::<Known>().roots.get(folder(path).as_os_str()) {
        return known.clone();
    }
    let above = path
        .ancestors()
        .skip(1)
        .take_while(|it| it.starts_with(tree.root) || *it == folder(tree.root));
    let roots = above.filter(|it| {
        !is_package(tree, it) && (it.starts_with(tree.root) || is_package(tree, tree.root))
    });
    let roots = roots
        .flat_map(|it| [it.to_owned(), it.join("src")])
        .filter(|it| tree.has_folder(it))
        .collect();
    tree.notes::<Known>().roots.entry(folder(path).into()).or_insert(roots).clone()
}

/// The folder from which an absolute import finds its module. The search path is unknown, so that
/// is one above the importer, or else above what moves.
fn root_of(tree: &Tree, importer: &Path, source: &str) -> Option<PathBuf> {
    let key = (folder(importer).into(), source.to_owned());
    let known = tree.notes::<Known>().found.get(&key).cloned();
    known.unwrap_or_else(|| {
        let root = find_root(tree, importer, source);
        tree.notes::<Known>().found.entry(key).or_insert(root).clone()
    })
}

fn find_root(tree: &Tree, importer: &Path, source: &str) -> Option<PathBuf> {
    let first = source.split('.').next()?;
    let files = std::iter::once(importer).chain(tree.near.iter().take(2).map(|it| &**it));
    let mut all = Vec::new();
    for root in files.flat_map(|it| roots(tree, it)) {
        if !all.contains(&root) {
            all.push(root);
        }
    }
    all.retain(|root| is_module(tree, &below(root, source)));
    // A folder with no `__init__.py` gives way to any module of its name.
    let is_regular =
        |root: &&PathBuf| !Python.files_of(tree, &Module::at(root.join(first))).is_empty();
    all.iter()
        .find(is_regular)
        .or(all.first().filter(|_| !super::imports::is_standard(source)))
        .cloned()
}
