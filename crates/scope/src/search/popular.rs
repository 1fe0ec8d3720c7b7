//! A file's declarations, by how many other files seem to use each. Only the file itself is parsed.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::declaration;
use super::files::Files;
use crate::outline::{Kind, Name, Outline, Visibility};
use crate::text::{file_name, folder, read, stem};
use crate::word::{Word, words};
use crate::{Declaration, Language};

/// Of more files than this, only those that seem to be imported most are parsed.
const MAX_PARSED: usize = 1_500;

/// A declaration at the top level of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Popular {
    /// What and where it is.
    pub declaration: Declaration,
    /// About how many other files use it.
    pub users: usize,
}

/// Also says whether the deadline was kept.
pub(crate) fn search(
    files: &mut Files,
    mut paths: Vec<PathBuf>,
    deadline: Instant,
) -> (Vec<Popular>, bool) {
    let mut is_complete = files.links.catch_up(files, deadline);
    paths.sort_by_cached_key(|path| {
        let keys = files.keys_of_importers(path).into_iter();
        Reverse(keys.flat_map(|key| files.words.ids_with(key).take(1_000)).count())
    });
    let (mut found, mut namesakes) = (Vec::new(), FxHashMap::<Word, usize>::default());
    for path in paths.iter().take(MAX_PARSED) {
        let Some(text) = read(path) else { continue };
        let outline = files.outline_of(path, &text, deadline).ok();
        let Some(outline) = outline.filter(|_| Instant::now() < deadline) else {
            is_complete = false;
            break;
        };
        for name in offered(&outline) {
            *namesakes.entry(name.word).or_default() += 1;
            let users = if is_private(&outline, name) { 0 } else { users(files, path, name) };
            found.push((declaration(path, &text, &outline, name), name.word, users));
        }
    }
    // Declarations of one name share its users.
    let share = |(declaration, word, users): (_, Word, usize)| Popular {
        declaration,
        users: users / namesakes[&word],
    };
    let mut found = Vec::from_iter(found.into_iter().map(share));
    found.sort_by_key(|it| {
        (Reverse(it.users), matches!(it.declaration.kind, "constant" | "variable"))
    });
    (found, is_complete)
}

/// The declarations that other files can use, or in a file with none, such as a script, its own.
fn offered(outline: &Outline) -> Vec<&Name> {
    let mut seen = FxHashSet::default();
    let is_listed = |name: &&Name| {
        let is_part = name.is_member() || matches!(name.kind, Kind::Module | Kind::Variant);
        name.is_declaration() && !is_part && !name.text.starts_with("__") && seen.insert(name.word)
    };
    let (own, offered): (Vec<_>, Vec<_>) =
        outline.names.iter().filter(is_listed).partition(|name| is_private(outline, name));
    if offered.is_empty() { own } else { offered }
}

fn is_private(outline: &Outline, name: &Name) -> bool {
    name.visibility == Visibility::File && !outline.is_commonjs
}

/// About how many other files use a name. A compound one means this declaration wherever it stands.
/// An everyday word counts only where a file names the module too, and less the more often it does not.
fn users(files: &Files, path: &Path, name: &Name) -> usize {
    let (index, naming, home) = (&files.words, files.links.naming(), folder(path));
    let others = || index.files_with(name.word).filter(|it| ***it != *path);
    let text = &*name.text;
    let is_compound = text.trim_matches('_').contains('_')
        || (text.chars().skip(1).any(char::is_uppercase) && text.contains(char::is_lowercase));
    let is_capital = text.starts_with(char::is_uppercase);
    if is_compound
        || (is_capital && text.len() > 2 && !naming.imports_names && !naming.takes_folders)
    {
        return others().count();
    }
    // Every file that names such a package holds the word.
    if naming.takes_folders && text == file_name(home) {
        return 0;
    }
    let entry = Language::of_name(path).and_then(|it| it.facts().folder_module);
    let is_entry = |it: &Path| Some(stem(it)) == entry && folder(it) == home;
    let is_in_folder = naming.takes_folders || index.files_with(name.word).any(|it| is_entry(it));
    let modules = [(!is_entry(path)).then(|| stem(path)), is_in_folder.then(|| file_name(home))];
    let naming_module = |module| {
        index.ids_with_all(&Vec::from_iter(words(module).map(Word::of).chain([name.word])))
    };
    let mut near = FxHashSet::from_iter(modules.into_iter().flatten().flat_map(naming_module));
    near.retain(|&id| Some(id) != index.id(path));
    if is_capital { near.len() } else { near.len().pow(2) / others().count().max(1) }
}
