//! Python's imports. The search path is unknown, so any folder may be on it.

use std::path::{Path, PathBuf};

use super::{importing, importing_package, importing_whole};
use crate::text::{file_name, folder, stem};
use crate::word::{Word, is_word_character, occurrences, words};

/// Standard modules whose names packages often give to modules of their own.
const STANDARD: &str = "abc array ast asyncio base64 calendar collections copy csv dataclasses \
    datetime decimal email enum functools hashlib html http inspect io itertools json locale \
    logging math numbers operator os pickle platform queue random re select signal socket ssl \
    string subprocess sys tempfile threading time token types typing unittest uuid warnings xml";

/// The key of the files that import this name from any module.
pub(crate) fn importing_name(name: Word) -> Word {
    name.marked("imported")
}

/// The path that stands for a file's module: without an extension, or a package's folder.
pub(crate) fn module_of(path: &Path) -> PathBuf {
    if stem(path) == "__init__" { folder(path).to_owned() } else { path.with_extension("") }
}

/// The name that a module is imported by. The stubs of `a` can be in a folder `a-stubs`.
pub(crate) fn name_of(module: &Path) -> &str {
    file_name(module).trim_end_matches("-stubs")
}

pub(crate) fn add_keys(path: &Path, text: &str, keys: &mut Vec<Word>) {
    for at in occurrences(text, "import") {
        let names = imported(&text[at + "import".len()..]);
        keys.extend(words(names).map(|it| importing_name(Word::of(it))));
        let is_blank = |it: char| matches!(it, ' ' | '\t' | '\\' | '\r' | '\n');
        let before = text[..at].trim_end_matches(is_blank);
        let rest = before.trim_end_matches(|it| it == '.' || is_word_character(it));
        let source = &before[rest.len()..];
        let relative = source.strip_prefix("from").filter(|it| it.starts_with('.'));
        if relative.is_some() || rest.trim_end_matches(is_blank).ends_with("from") {
            let source = relative.unwrap_or(source);
            let module = relative_module(path, source);
            let name = Word::of(module.as_deref().map_or(last_part(source), name_of));
            keys.push(importing(name));
            keys.extend(names.contains('*').then(|| importing_whole(name)));
            keys.extend(source.split('.').next().map(importing_package));
        }
        // A line that ends in "from a" may be a comment, so this can still be a plain import.
        if text[before.len()..at].contains('\n')
            || !rest.trim_end_matches(is_blank).ends_with("from")
        {
            for name in words(names) {
                let word = Word::of(name);
                keys.extend([importing(word), importing_whole(word), importing_package(name)]);
            }
        }
    }
}

/// The rest of an import statement, over as many lines as it takes.
fn imported(rest: &str) -> &str {
    const MAX_BYTES: usize = 1 << 16;
    let (mut length, is_listed) = (0, rest.trim_start_matches([' ', '\t']).starts_with('('));
    for line in rest[..rest.floor_char_boundary(MAX_BYTES)].split_inclusive('\n') {
        length += line.len();
        let code = line.split('#').next().unwrap_or(line);
        if if is_listed { code.contains(')') } else { !code.trim_end().ends_with('\\') } {
            break;
        }
    }
    &rest[..length]
}

fn last_part(source: &str) -> &str {
    source.rsplit('.').next().unwrap_or(source)
}

fn relative_module(importer: &Path, source: &str) -> Option<PathBuf> {
    let dots = source.len() - source.trim_start_matches('.').len();
    let base = importer.ancestors().nth(dots).filter(|_| dots > 0)?;
    Some(source[dots..].split_terminator('.').fold(base.to_owned(), |path, part| path.join(part)))
}

/// Whether `source`, as `importer` writes it, can be `module`.
pub(crate) fn leads_to(importer: &Path, source: &str, module: &Path) -> bool {
    if source.starts_with('.') {
        let named = relative_module(importer, source);
        return named.is_some_and(|it| {
            it == module || (it.file_name() == module.file_name() && is_link_to(&it, module))
        });
    }
    let mut root = Some(module);
    for part in source.rsplit('.') {
        root = root.filter(|it| name_of(it) == part).and_then(Path::parent);
    }
    match root {
        Some(root) => {
            let is_standard = || STANDARD.split(' ').any(|it| source.split('.').next() == Some(it));
            !(is_standard() && root.join("__init__.py").is_file())
        }
        None if last_part(source) == name_of(module) => {
            let relative = source.replace('.', "/");
            importer.ancestors().skip(1).any(|it| is_link_to(&it.join(&relative), module))
        }
        None => false,
    }
}

/// Whether a path leads to a module of the same name through a linked folder.
fn is_link_to(path: &Path, module: &Path) -> bool {
    dunce::canonicalize(folder(path)).is_ok_and(|it| it == folder(module))
}

/// Whether `source`, as `importer` writes it, is a link of another name to the folder `package`.
pub(crate) fn is_linked_package(importer: &Path, source: &str, package: &Path) -> bool {
    let relative = source.trim_start_matches('.').replace('.', "/");
    let mut paths = importer.ancestors().skip(1).map(|it| it.join(&relative));
    paths.any(|it| it.is_symlink() && dunce::canonicalize(it).is_ok_and(|it| it == package))
}
