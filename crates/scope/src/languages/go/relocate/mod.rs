//! How Go's packages get names from each other.

mod read;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::packages::{go_mod, is_for_one_platform};
use super::{Go, is_test};
use crate::relocate::file::{File, Import, Module, Takes};
use crate::relocate::tree::Tree;
use crate::relocate::{Loading, Manner, Modules, Naming};

use crate::text::{extension, file_name, folder, read, stem};

/// Stands after a folder for the package of its external tests.
const TESTS: &str = "_test";
const BUILT_IN: &str = "_ any append bool byte cap clear close comparable complex complex128 complex64 copy \
    delete error false float32 float64 imag int int16 int32 int64 int8 iota len make max min new nil panic \
    print println real recover rune string true uint uint16 uint32 uint64 uint8 uintptr";

impl Modules for Go {
    fn manner(&self) -> &'static Manner {
        &Manner {
            joint: ".",
            gap: 1,
            parts_imports: false,
            naming: Naming::Qualifiers,
            loading: Loading::Acyclic,
            shows_imports: false,
            wholesale: &[],
        }
    }

    fn model(&self, path: &Path, text: &Arc<str>, root: tree_sitter::Node, _: Instant) -> File {
        read::read(path, text, root)
    }

    fn module_of(&self, file: &File) -> Module {
        match folder(&file.path) {
            _ if constraint(file) == Some("ignore") => Module::at(&file.path),
            folder if file.style.ends_with(TESTS) && is_test(&file.path) => {
                Module::at(folder.join(TESTS))
            }
            folder => Module::at(folder),
        }
    }

    fn files_of(&self, tree: &Tree, Module { path, .. }: &Module) -> Vec<PathBuf> {
        let mut files = tree.list(if path.ends_with(TESTS) { folder(path) } else { path });
        files.retain(|it| extension(it) == "go");
        if tree.has(path) { vec![path.clone()] } else { files }
    }

    fn word_for(&self, _: &Tree, module: &Module) -> String {
        file_name(&module.path).to_owned()
    }

    fn resolve(&self, tree: &Tree, file: &File, _: &str, source: &str) -> Option<Module> {
        let modules =
            std::iter::once(&file.path).chain(tree.near.iter().take(2)).filter_map(|it| go_mod(it));
        let folders = modules.filter_map(|(root, name)| match source.strip_prefix(&name)? {
            "" => Some(root),
            below => Some(root.join(below.strip_prefix('/')?)),
        });
        folders.into_iter().find(|it| tree.has_folder(it)).map(Module::at)
    }

    fn spell(
        &self,
        tree: &Tree,
        file: &File,
        module: &Module,
        _: &[&str],
    ) -> Result<String, String> {
        let shown = tree.show(&module.path);
        let (root, name) =
            go_mod(&module.path.join("a.go")).ok_or(format!("{shown} is in no module"))?;
        let below = module
            .path
            .strip_prefix(&root)
            .unwrap_or(&module.path)
            .iter()
            .map(|it| it.to_string_lossy());
        let internal = module
            .path
            .ancestors()
            .take_while(|it| *it != root)
            .find(|it| it.ends_with("internal"));
        let own = go_mod(&file.path).and_then(|it| read(&it.0.join("go.mod"))).unwrap_or_default();
        match &*package_name(tree, &module.path) {
            name if name == "main" || module.path.ends_with(TESTS) || tree.has(&module.path) => {
                Err(format!("{shown} is a program or a test, which no package can import"))
            }
            _ if internal.is_some_and(|it| !file.path.starts_with(folder(it))) => {
                Err(format!("{shown} is internal to another folder"))
            }
            _ if !own.split_whitespace().any(|it| it == name) => {
                Err(format!("its `go.mod` does not require {name}"))
            }
            _ => Ok(Vec::from_iter(std::iter::once(name.into()).chain(below)).join("/")),
        }
    }

    fn import(&self, tree: &Tree, _: &File, source: String, name: Result<&str, &Module>) -> Import {
        let local = name.map_or_else(|module| package_name(tree, &module.path), str::to_owned);
        Import { source, local, takes: Takes::Module, ..Import::default() }
    }

    fn write(&self, _: &File, imports: &[Import]) -> String {
        let is_standard =
            |it: &Import| !it.source.split('/').next().is_some_and(|it| it.contains('.'));
        let groups = imports.chunk_by(|a, b| is_standard(a) == is_standard(b));
        let groups = Vec::from_iter(
            groups.map(|all| String::from_iter(all.iter().map(|it| format!("\t{}\n", entry(it))))),
        );
        match imports {
            [only] => format!("import {}\n", entry(only)),
            _ => format!("import (\n{})\n", groups.join("\n")),
        }
    }

    fn entry(&self, _: &Import, new: &Import) -> Option<String> {
        Some(entry(new))
    }

    fn make(&self, tree: &Tree, from: &File, to: &Path) -> Result<Vec<(PathBuf, String)>, String> {
        if extension(to) != "go" || file_name(to).starts_with(['_', '.']) {
            return Err(
                "the new file's name must end in `.go`, and not start with `_` or `.`".to_owned()
            );
        }
        let name = if folder(to) == folder(&from.path) {
            from.style.clone()
        } else {
            package_name(tree, folder(to))
        };
        if !name.starts_with(char::is_alphabetic) {
            return Err(format!("no package can be named after `{}`", file_name(folder(to))));
        }
        // A licence and a build constraint, without the comment on the package itself.
        let head = from.text[..from.head].replace('\r', "");
        let head = head.rfind("\n\n").map_or("", |end| &head[..end + 2]);
        Ok(Vec::from_iter(
            (!tree.has(to)).then(|| (to.to_owned(), format!("{head}package {name}\n"))),
        ))
    }

    fn objection(&self, _: &Tree, from: &File, to: &File, _: &[&str]) -> Option<String> {
        let platform = |it: &File| {
            is_for_one_platform(&it.path).then(|| {
                stem(&it.path).trim_end_matches(TESTS).rsplit('_').next().map(str::to_owned)
            })
        };
        let is_alike = (constraint(from), platform(from), is_test(&from.path))
            == (constraint(to), platform(to), is_test(&to.path));
        (!is_alike).then(|| "the two files are built under different conditions".to_owned())
    }

    fn is_test(&self, file: &File) -> bool {
        is_test(&file.path)
    }

    /// These register a hash, an image format or a handler.
    fn has_effect(&self, source: &str) -> bool {
        [
            "crypto/md5",
            "crypto/sha",
            "image/gif",
            "image/jpeg",
            "image/png",
            "expvar",
            "net/http/pprof",
        ]
        .iter()
        .any(|it| source.starts_with(it))
    }

    fn is_built_in(&self, name: &str) -> Option<bool> {
        Some(BUILT_IN.split(' ').any(|it| it == name))
    }

    fn neighbours(&self, tree: &Tree, module: &Module) -> Vec<PathBuf> {
        tree.files_of(module).iter().map(|it| it.path.clone()).collect()
    }

    fn public_name(&self, name: &str) -> Option<String> {
        let first = name.chars().next().filter(|it| it.is_lowercase())?;
        Some(first.to_uppercase().chain(name.chars().skip(1)).collect())
    }
}

fn entry(Import { source, local, takes, .. }: &Import) -> String {
    match takes {
        Takes::All => format!(". \"{source}\""),
        Takes::Nothing => format!("_ \"{source}\""),
        _ if usual_name(source) == local => format!("\"{source}\""),
        _ => format!("{local} \"{source}\""),
    }
}

/// The name that a package has by convention, as `yaml` for `gopkg.in/yaml.v3`.
fn usual_name(source: &str) -> &str {
    let is_version = |part: &&str| {
        part.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok_and(|it| it > 1))
    };
    let last = source.rsplit('/').find(|it| !is_version(it)).unwrap_or(source);
    last.trim_start_matches("go-").split(['.', '-']).next().unwrap_or(last)
}

/// That of a folder's files, or else one made from its name.
fn package_name(tree: &Tree, path: &Path) -> String {
    let known = tree.files_of(&Module::at(path)).first().map(|it| it.style.clone());
    known.unwrap_or_else(|| {
        file_name(path).replace(|it: char| !it.is_alphanumeric() && it != '_', "")
    })
}

fn constraint(file: &File) -> Option<&str> {
    file.text[..file.head]
        .lines()
        .find_map(|it| it.strip_prefix("//go:build ").or(it.strip_prefix("// +build ")))
        .map(str::trim)
}
