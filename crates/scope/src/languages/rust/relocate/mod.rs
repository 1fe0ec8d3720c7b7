//! How Rust's modules get names from each other.
//!
//! Without types, methods go by their names. So a member can become `pub(crate)`, or a trait be
//! imported, where none was needed, and such a trait is in scope for all of the target.

mod crates;
mod items;
mod read;
mod rehome;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use self::crates::{child, library, library_named, lineage, mod_line, mod_lines, parent, root};
use self::items::is_outlined;
pub(super) use self::read::INERT;
use super::Rust;
use super::manifest::package;
use super::modules::name_of;
use crate::relocate::file::{Entry, File, Import, Item, Kind, Module, Reach, Takes, Visibility};
use crate::relocate::meaning::Meaning;
use crate::relocate::text::{Change, changed};
use crate::relocate::tree::Tree;
use crate::relocate::{Loading, Manner, Modules, Naming, Narrow, Rehomed, UNSEEN};
use crate::text::{extension, folder, stem};
use crate::word::occurrences;

/// Stands for the block of the examples in a file's documentation, each of which is a crate.
pub(super) const EXAMPLE: &str = "/```";
/// Stands before the name of a trait that is imported `as _`.
const UNNAMED: &str = "_ ";
const PRELUDE: &str = "AsMut AsRef AsyncFn AsyncFnMut AsyncFnOnce Box Clone Copy Default DoubleEndedIterator Drop Eq Err \
    ExactSizeIterator Extend Fn FnMut FnOnce From FromIterator Future Into IntoFuture IntoIterator Iterator None Ok \
    Option Ord PartialEq PartialOrd Result Send Sized Some String Sync ToOwned ToString TryFrom TryInto Unpin Vec";
const KEYWORDS: &str = "as async await box break const continue crate dyn else enum extern false fn for if impl in let \
    loop match mod move mut pub ref return self static struct super trait true try type unsafe use where while";

impl Modules for Rust {
    fn manner(&self) -> &'static Manner {
        &Manner {
            joint: "::",
            gap: 1,
            parts_imports: true,
            naming: Naming::Paths,
            loading: Loading::Never,
            shows_imports: true,
            wholesale: &["::*"],
        }
    }

    fn model(
        &self,
        path: &Path,
        text: &Arc<str>,
        root: tree_sitter::Node,
        deadline: Instant,
    ) -> File {
        read::read(path, text, root, deadline)
    }

    fn word_for(&self, _: &Tree, module: &Module) -> String {
        name_of(&module.path).to_owned()
    }

    fn resolve(&self, tree: &Tree, file: &File, inner: &str, source: &str) -> Option<Module> {
        let own = Module { path: file.path.clone(), inner: inner.to_owned() };
        match source {
            "self" => Some(own),
            "super" => parent(tree, &own),
            "crate" | "$crate" => Some(root(tree, &own)),
            name => library_named(tree, name).map(Module::at),
        }
    }

    fn submodule(&self, tree: &Tree, module: &Module, name: &str) -> Option<Module> {
        if name == "super" { parent(tree, module) } else { child(tree, module, name) }
    }

    fn spell(
        &self,
        tree: &Tree,
        file: &File,
        module: &Module,
        models: &[&str],
    ) -> Result<String, String> {
        let mut line = lineage(tree, module);
        let top = line.pop().unwrap_or_default();
        let name = library(&top.path).filter(|it| it.1 == top.path).map(|it| it.0);
        let model = models.first().and_then(|it| it.split("::").next());
        let first = match (root(tree, &Module::at(&file.path)) == top, name) {
            (_, Some(name)) if model == Some(&name) => name,
            (true, _) => model.filter(|it| *it == "$crate").unwrap_or("crate").to_owned(),
            (false, Some(name)) if has_dependency(&file.path, &name) => name,
            _ => {
                return Err(format!(
                    "{} is in a crate that this one cannot use",
                    tree.show(&module.path)
                ));
            }
        };
        let names = line
            .iter()
            .rev()
            .map(|it| it.inner.rsplit_once('/').map_or(name_of(&it.path), |it| it.1));
        Ok(Vec::from_iter(std::iter::once(&*first).chain(names)).join("::"))
    }

    fn respell(&self, _: &Tree, source: &str, from: &File, to: &File) -> Result<String, String> {
        let first = source.split("::").next().unwrap_or_default();
        let is_lost = has_dependency(&from.path, first) && !has_dependency(&to.path, first);
        if is_lost {
            Err(format!("the other package does not depend on `{first}`"))
        } else {
            Ok(source.to_owned())
        }
    }

    fn import(&self, _: &Tree, _: &File, source: String, name: Result<&str, &Module>) -> Import {
        let local = name.unwrap_or_default().to_owned();
        let visibility = Visibility { reach: Reach::Module, span: 0..0 };
        Import { source, takes: Takes::Name(local.clone()), local, visibility, ..Import::default() }
    }

    fn write(&self, _: &File, imports: &[Import]) -> String {
        let Import { source, form, visibility, .. } = &imports[0];
        let entries = Vec::from_iter(imports.iter().map(entry)).join(", ");
        let entries = if imports.len() > 1 { format!("{{{entries}}}") } else { entries };
        let modifier = match visibility.reach {
            Reach::Module => "",
            Reach::Parent => "pub(super) ",
            reach => self.modifier(reach).unwrap_or_default(),
        };
        format!(
            "{form}{modifier}use {source}{}{entries};\n",
            if source.is_empty() { "" } else { "::" }
        )
    }

    fn entry(&self, beside: &Import, new: &Import) -> Option<String> {
        let key = |it: &Import| (it.source.clone(), it.form.clone(), it.visibility.reach);
        (key(beside) == key(new)).then(|| entry(new))
    }

    fn make(&self, tree: &Tree, from: &File, to: &Path) -> Result<Vec<(PathBuf, String)>, String> {
        if extension(to) != "rs" {
            return Err("the new file's name must end in `.rs`".to_owned());
        }
        let own = root(tree, &Module::at(&from.path)).path;
        let is_lint = |it: &&str| {
            ["#![allow(", "#![cfg("].iter().any(|start| it.starts_with(start)) && it.ends_with(']')
        };
        let lints = from.text[..from.head].lines().filter(|it| own != from.path && is_lint(it));
        let needs_docs = tree.text(&own).is_some_and(|it| it.contains("missing_docs"));
        let title = |path: &Path| {
            if needs_docs {
                format!("//! The `{}` module.\n", name_of(path))
            } else {
                String::new()
            }
        };
        let mut texts = Vec::from_iter((!tree.has(to)).then(|| {
            (to.to_owned(), title(to) + &String::from_iter(lints.map(|it| format!("{it}\n"))))
        }));
        let lines = mod_lines(tree, &from.path);
        let mut path = to.to_owned();
        while !(tree.has(&path)
            && (mod_line(tree, &path).is_some()
                || path == own
                || matches!(stem(&path), "lib" | "main")))
        {
            let (name, above) =
                (name_of(&path), folder(if stem(&path) == "mod" { folder(&path) } else { &path }));
            let is_name = name.starts_with(|it: char| !it.is_ascii_digit())
                && name.chars().all(|it| it.is_alphanumeric() || it == '_');
            if !is_name
                || KEYWORDS.split(' ').any(|it| it == name)
                || matches!(name, "lib" | "main")
            {
                return Err(format!("no module can be named `{name}`"));
            }
            if package(&path).is_none_or(|it| it.0 == above && folder(&own) != above) {
                return Err(format!("{} is in no crate's folder", tree.show(to)));
            }
            let roots = Some(own.clone()).filter(|it| folder(it) == above).into_iter();
            let mut all = roots
                .chain(["mod.rs", "lib.rs", "main.rs"].map(|it| above.join(it)))
                .chain([above.with_extension("rs")]);
            let owner = all.find(|it| tree.has(it)).unwrap_or(above.join("mod.rs"));
            let shared = if tree.has(&owner) { mod_lines(tree, &owner) } else { Vec::new() };
            let guards =
                lines.iter().filter(|it| shared.iter().all(|other| other.guard != it.guard));
            let is_public = lines.first().is_some_and(|it| it.visibility.reach == Reach::All);
            let line = format!(
                "{}{}mod {name};\n",
                String::from_iter(guards.map(|it| &*it.guard)),
                if is_public { "pub " } else { "" }
            );
            let text = match tree.file(&owner) {
                Some(file) if is_taken(tree, &file, name) => {
                    return Err(format!(
                        "{} has something named `{name}` already",
                        tree.show(&owner)
                    ));
                }
                Some(file) => {
                    changed(&file.text, 0..file.text.len(), &[declaration(&file, name, line)])
                }
                None => title(&owner) + &line,
            };
            texts.push((owner.clone(), text));
            path = owner;
        }
        Ok(texts)
    }

    fn rehome(&self, tree: &Tree, from: &Path, to: &Path) -> Result<Option<Rehomed>, String> {
        rehome::rehome(tree, from, to)
    }

    fn objection(&self, tree: &Tree, from: &File, to: &File, _: &[&str]) -> Option<String> {
        let conditions = |file: &File| {
            let own = file.text[..file.head]
                .lines()
                .filter(|it| it.starts_with("#![cfg("))
                .map(|it| it.replace('!', ""));
            let lines = mod_lines(tree, &file.path);
            BTreeSet::from_iter(
                lines.iter().flat_map(|it| it.guard.lines()).map(str::to_owned).chain(own),
            )
        };
        (conditions(from) != conditions(to))
            .then(|| "the two modules are compiled under different `cfg` conditions".to_owned())
    }

    /// So is any public module of a library, for a move into one that is not public.
    fn is_entry(&self, tree: &Tree, file: &File) -> bool {
        let is_public =
            |path: &Path| mod_lines(tree, path).iter().all(|it| it.visibility.reach == Reach::All);
        let top = root(tree, &Module::at(&file.path)).path;
        library(&top).is_some_and(|it| it.1 == top)
            && (file.path == top
                || is_public(&file.path) && tree.near.get(1).is_some_and(|it| !is_public(it)))
    }

    /// By lines, since the standard library has syntax that the grammar lacks.
    fn methods_at(&self, text: &str, at: usize) -> Vec<String> {
        let Some((before, rest)) = text.split_at_checked(at).filter(|it| it.0.ends_with("trait "))
        else {
            return Vec::new();
        };
        let first = before.rsplit('\n').next().unwrap_or_default();
        let end = format!("{}}}", &first[..first.len() - first.trim_start().len()]);
        let lines = rest
            .lines()
            .take_while(|it| !it.starts_with(&end))
            .filter(|it| !it.trim_start().starts_with("//"));
        let words = Vec::from_iter(lines.flat_map(crate::word::words));
        words
            .windows(2)
            .filter(|it| matches!(it[0], "fn" | "const" | "type"))
            .map(|it| it[1].to_owned())
            .collect()
    }

    fn is_built_in(&self, name: &str) -> Option<bool> {
        Some(!name.starts_with(char::is_uppercase) || PRELUDE.split(' ').any(|it| it == name))
    }

    fn reach_needed(&self, tree: &Tree, owner: &Module, user: &Module) -> Reach {
        if owner == user {
            return Reach::Module;
        }
        let (around, line) = (lineage(tree, owner), lineage(tree, user));
        match around.iter().position(|it| line.contains(it)) {
            Some(0) => Reach::Module,
            Some(1) => Reach::Parent,
            Some(_) => Reach::Package,
            None => Reach::All,
        }
    }

    fn neighbours(&self, tree: &Tree, module: &Module) -> Vec<PathBuf> {
        let (mut inside, mut next) = (vec![module.clone()], 0);
        while let Some(outer) = inside.get(next).cloned().filter(|_| next < 4096) {
            let file = tree.file(&outer.path);
            let lines = file
                .iter()
                .flat_map(|it| &it.items)
                .filter(|it| it.kind == Kind::Module && it.inner == outer.inner);
            inside.extend(lines.filter_map(|it| child(tree, &outer, &it.name)));
            next += 1;
        }
        BTreeSet::from_iter(inside.into_iter().chain(lineage(tree, module)).map(|it| it.path))
            .into_iter()
            .collect()
    }

    fn widen(
        &self,
        _: &Tree,
        file: &File,
        entries: &[(Entry, Reach)],
    ) -> Result<Vec<Change>, Narrow> {
        let mut changes = Vec::new();
        for &(entry, reach) in entries {
            let (Entry::Item(at), Some(modifier)) = (entry, self.modifier(reach)) else {
                return Err((entry, UNSEEN));
            };
            let Item { name, kind, inner, span, .. } = &file.items[at];
            if *kind == Kind::Macro {
                let is_done = file.imports.iter().any(|it| it.local == *name)
                    || file.text[span.clone()].contains("macro_export")
                        && stem(&file.path) == "lib";
                changes.extend(
                    (!is_done).then(|| (span.end..span.end, format!("pub(crate) use {name};\n"))),
                );
                continue;
            }
            // One name can be declared under each of several conditions.
            let twins = file.items.iter().filter(|it| {
                (&it.name, it.kind, &it.inner) == (name, *kind, inner)
                    && it.visibility.reach < reach
            });
            changes.extend(twins.map(|it| (it.visibility.span.clone(), modifier.to_owned())));
        }
        Ok(changes)
    }

    fn modifier(&self, reach: Reach) -> Option<&'static str> {
        Some(if reach == Reach::All { "pub " } else { "pub(crate) " })
    }
}

fn entry(Import { takes, local, .. }: &Import) -> String {
    match takes {
        Takes::Name(name) if local.starts_with(UNNAMED) => format!("{name} as _"),
        Takes::Name(name) if name != local => format!("{name} as {local}"),
        Takes::Name(name) => name.clone(),
        _ => "*".to_owned(),
    }
}

fn has_dependency(path: &Path, name: &str) -> bool {
    package(path).is_some_and(|it| occurrences(&it.1.replace('-', "_"), name).next().is_some())
}

/// Whether a new module of this name would clash with another in a file, or hide a crate.
fn is_taken(tree: &Tree, file: &Arc<File>, name: &str) -> bool {
    let is_module = |entry: &Entry| match *entry {
        Entry::Item(at) => file.items[at].kind == Kind::Module && file.items[at].inner.is_empty(),
        Entry::Import(at) => {
            file.imports[at].inner.is_empty()
                && !matches!(tree.follow_import(file, at).meaning, Meaning::Item(..))
        }
    };
    let starts_path = file
        .uses
        .iter()
        .any(|it| it.path.len() > 1 && it.path[0].name == name && it.context.inner.is_empty());
    let starts_import = file
        .imports
        .iter()
        .any(|it| it.inner.is_empty() && it.source.split("::").next() == Some(name));
    file.entries(name).iter().any(is_module) || starts_path || starts_import
}

/// Puts a `mod` line among the others, and below the macros that those can use.
fn declaration(file: &File, name: &str, line: String) -> Change {
    let top = || file.items.iter().filter(|it| it.inner.is_empty());
    let lines = || top().filter(|it| is_outlined(file, it) && !it.guard.contains("test"));
    let last = lines().next_back().map_or(0, |it| it.span.end);
    let gives_macros = |it: &&Item| {
        it.span.end <= last
            && (it.kind == Kind::Macro || file.text[it.span.clone()].contains("#[macro_use]"))
    };
    let floor = top().rfind(gives_macros).map_or(0, |it| it.span.end);
    let is_beside = |it: &&Item| it.span.start >= floor && *it.name > *name;
    match (lines().find(is_beside), last) {
        (Some(next), _) => (next.span.start..next.span.start, line),
        (None, 0) if file.text[file.head..].trim().is_empty() => (file.head..file.head, line),
        (None, 0) if file.head == 0 => (0..0, line + "\n"),
        (None, 0) => (file.head..file.head, format!("\n{line}")),
        (None, _) => (
            last..last,
            format!("{}{line}", if file.text[..last].ends_with('\n') { "" } else { "\n" }),
        ),
    }
}
