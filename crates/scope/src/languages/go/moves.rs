//! What the move of a folder or a file means for Go's packages.
//!
//! A package that moves keeps its name, so only the paths of imports change.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::packages::Package;
use super::{Go, SYNTAX, is_test};
use crate::relocate::Modules;
use crate::relocate::file::{File, Kind};
use crate::syntax::{all_of, parse};
use crate::text::{extension, file_name, folder, read};
use crate::word::{is_word_character, words};
use crate::{ImportEdit, Index, MoveEdits, Sources};

/// The files that hold every word of the import path of what moves.
pub(super) fn importers(index: &Index, moved: &Path) -> Vec<PathBuf> {
    let Some(path) = import_path(if moved.is_dir() { moved } else { folder(moved) }) else {
        return Vec::new();
    };
    let holders = words(&path).map(|word| index.files_with(word));
    let in_both = |mut all: Vec<_>, more: Vec<_>| {
        all.retain(|it| more.binary_search(it).is_ok());
        all
    };
    holders.reduce(in_both).unwrap_or_default()
}

pub(super) fn edits(
    path: &Path,
    text: &str,
    (from, to): (&Path, &Path),
    deadline: Instant,
) -> Option<MoveEdits> {
    let mut found = MoveEdits::default();
    let mut change = |span, new| {
        found.imports.push(ImportEdit { changes: vec![(span, new)], unconfirmed: None });
    };
    let Some((old_folder, new_folder)) = moved_folders(from, to) else {
        if let Some(name) = package_in(folder(to), deadline).filter(|_| path == from) {
            let clause = clause(text, deadline)?;
            let suffix = if text[clause.clone()].ends_with("_test") { "_test" } else { "" };
            change(clause, name + suffix);
        }
        return Some(found);
    };
    // A module is imported by the name in its `go.mod`, wherever it lies.
    let paths = import_path(old_folder).zip(import_path(new_folder));
    let Some((old, new)) = paths.filter(|_| !from.join("go.mod").exists()) else {
        return Some(found);
    };
    let (tree, mut imported) = (parse(&SYNTAX, text, deadline)?, Vec::new());
    for import in all_of(tree.root_node(), &["import_spec"]) {
        let Some(quoted) = import.child_by_field_name("path").map(|it| it.byte_range()) else {
            continue;
        };
        let start = quoted.start + 1;
        let Some(source) = text.get(start..quoted.end - 1) else { continue };
        imported.push(start);
        let Some(rest) = source.strip_prefix(&old) else { continue };
        let is_inner = |inner: &str| {
            let mut folders = Path::new(inner).ancestors().map(|it| from.join(it));
            from.join(inner).is_dir() && !folders.any(|it| it.join("go.mod").exists())
        };
        if !rest.is_empty() && !rest.strip_prefix('/').is_some_and(is_inner) {
            continue;
        }
        let mut written = format!("{}{new}", &text[quoted.start..start]);
        // As `goimports` does, it spells out a name that the path no longer shows.
        let name = rest.is_empty().then(|| package_in(old_folder, deadline)).flatten();
        let is_hidden = |name: &String| {
            name == file_name(old_folder) && name != file_name(new_folder) && name != "main"
        };
        if let (Some(name), None) = (name.filter(is_hidden), import.child_by_field_name("name")) {
            written = format!("{name} {written}");
        }
        change(quoted.start..start + old.len(), written);
    }
    let is_whole = |at: &usize| {
        let joins = |it| is_word_character(it) || it == '-';
        !text[..*at].ends_with(joins) && !text[at + old.len()..].starts_with(joins)
    };
    let spelled = text.match_indices(&old).map(|it| it.0).filter(is_whole);
    found.doubts = spelled.filter(|at| !imported.contains(at)).collect();
    Some(found)
}

/// A file that leaves its package takes its declarations along, and no import can make up for that.
pub(super) fn fault(sources: &Sources<'_>, (from, to): (&Path, &Path)) -> Option<String> {
    if extension(from) != "go" || folder(from) == folder(to) || moved_folders(from, to).is_some() {
        return None;
    }
    let read = |path: &Path| Go.read(path, &sources.text(path), sources.deadline).map(File::finish);
    let declared = |path: &Path| {
        let items = read(path).into_iter().flat_map(|it| it.items);
        let own = items.filter(|it| it.kind != Kind::Companion).map(|it| it.name);
        own.filter(|it| !matches!(&**it, "init" | "main" | "_"))
    };
    // Among the first `depth` names of a path. A file that cannot be parsed may use any word in it.
    let uses = |path: &Path, name: &str, depth: usize| {
        sources.text(path).contains(name)
            && read(path).is_none_or(|file| {
                // The key of a literal may be a constant, where another file declares the map's type.
                let is_key = |at: usize| !file.text[..at].trim_end().ends_with('.');
                file.uses.iter().any(|it| it.path.iter().take(depth).any(|it| it.name == name))
                    || file.touched.iter().any(|it| it.1 == name && is_key(it.0))
            })
    };
    let import = import_path(folder(from)).filter(|_| !is_test(from));
    let sees_it = |path: &PathBuf| {
        let imports = |it: &String| sources.text(path).contains(&format!("{it}\""));
        path != from && (folder(path) == folder(from) || import.as_ref().is_some_and(imports))
    };
    let fault = |user: &Path, name: &str, home: &Path| {
        format!(
            "{} uses `{name}` of {}, and they would be in different packages",
            file_name(user),
            file_name(home)
        )
    };
    for own in declared(from) {
        let mut users = sources.files_with(&own).into_iter().filter(sees_it);
        if let Some(user) = users.find(|it| uses(it, &own, 2)) {
            return Some(fault(&user, &own, from));
        }
    }
    let siblings = files_in(folder(from)).into_iter().filter(|it| it != from);
    siblings.into_iter().find_map(|sibling| {
        let used = declared(&sibling).find(|it| uses(from, it, 1))?;
        Some(fault(from, &used, &sibling))
    })
}

/// The two folders, where a whole package moves: as a folder, or as its only file to a new place.
fn moved_folders<'p>(from: &'p Path, to: &'p Path) -> Option<(&'p Path, &'p Path)> {
    if from.is_dir() {
        return Some((from, to));
    }
    let (old, new) = (folder(from), folder(to));
    (files_in(old) == [from] && files_in(new).is_empty()).then_some((old, new))
}

fn import_path(folder: &Path) -> Option<String> {
    Package::of(&folder.join("any.go")).import_path().map(str::to_owned)
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten().map(|it| it.path());
    let mut files = Vec::from_iter(entries.filter(|it| extension(it) == "go"));
    files.sort();
    files
}

/// The name of a folder's package. A generator that the build leaves out may lie there as `main`.
fn package_in(folder: &Path, deadline: Instant) -> Option<String> {
    files_in(folder).iter().find_map(|path| {
        let file = Go.read(path, &read(path)?.into(), deadline)?;
        (Go.module_of(&file).path != *path).then(|| file.style.trim_end_matches("_test").to_owned())
    })
}

/// The bytes of the name in a text's `package` line.
fn clause(text: &str, deadline: Instant) -> Option<Range<usize>> {
    let tree = parse(&SYNTAX, text, deadline)?;
    let clause = all_of(tree.root_node(), &["package_clause"]).into_iter().next()?;
    Some(clause.named_child(0)?.byte_range())
}
