//! C's includes. The include path is unknown, so a header is known by its file name alone.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::links::importing;
use crate::text::{extension, file_name};
use crate::word::Word;
use crate::word_index::{FileId, WordIndex};

/// The key of the files with an include whose name a macro gives.
const COMPUTED: Word = Word::of("#include");
/// The key of the files with a macro that pastes names together.
pub(crate) const PASTING: Word = Word::of("##");

pub(crate) fn add_keys(text: &str, keys: &mut Vec<Word>) {
    keys.extend(text.contains("##").then_some(PASTING));
    for directive in text.lines().filter_map(|it| it.trim_start().strip_prefix('#')) {
        let directive = directive.trim_start();
        let name =
            ["include_next", "include", "import"].iter().find_map(|it| directive.strip_prefix(it));
        let Some(name) = name.map(str::trim_start) else { continue };
        let path = name.strip_prefix(['"', '<']).and_then(|it| it.split(['"', '>']).next());
        keys.push(path.and_then(|it| it.rsplit(['/', '\\']).next()).map_or(COMPUTED, key));
    }
}

/// Some file systems ignore case.
fn key(name: &str) -> Word {
    importing(Word::of(&name.to_lowercase()))
}

pub(crate) fn is_header(path: &Path) -> bool {
    !matches!(extension(path), "c" | "cc" | "cpp" | "cxx" | "c++" | "C" | "m" | "mm" | "cu")
}

/// The files that include `path`, directly or through others.
pub(crate) fn includers(path: &Path, index: &WordIndex) -> FxHashSet<FileId> {
    let mut found = FxHashSet::default();
    let mut waiting = vec![key(file_name(path))];
    waiting.extend(is_header(path).then_some(COMPUTED));
    while let Some(included) = waiting.pop() {
        let new = index.ids_with(included).filter(|&id| found.insert(id));
        waiting.extend(new.filter_map(|id| index.path(id)).map(|it| key(file_name(it))));
    }
    found
}
