//! Python's imports. The search path is unknown, so any folder may be on it.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::links::{importing, importing_package, importing_whole};
use crate::text::{file_name, folder, stem};
use crate::word::{Word, is_word_character, occurrences, words};

/// How many answers from the disk are kept.
const MAX_KEPT: usize = 1 << 14;
/// Standard modules whose names packages often give to modules of their own.
const STANDARD: &str = "abc array ast asyncio base64 calendar collections copy csv dataclasses \
    datetime decimal email enum functools hashlib html http inspect io itertools json locale \
    logging math numbers operator os pickle platform queue random re secrets select signal socket \
    ssl string subprocess sys tempfile threading time token types typing unittest uuid warnings xml";

/// The key of the files that import this name from any module.
pub(crate) fn importing_name(name: Word) -> Word {
    name.marked("imported")
}

/// The keys of the files that seem to import this one.
pub(crate) fn keys_of_importers(path: &Path) -> Vec<Word> {
    let name = Word::of(name_of(&module_of(path)));
    vec![importing(name), importing_name(name)]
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
    let is_blank = |it: char| matches!(it, ' ' | '\t' | '\\' | '\r' | '\n');
    let mut statements = occurrences(text, "import").peekable();
    while let Some(at) = statements.next() {
        // Only a comment can put the word inside a list of names.
        let next = statements.peek().filter(|&&next| !text[at..next].contains('#'));
        let names = imported(&text[at + "import".len()..next.copied().unwrap_or(text.len())]);
        keys.extend(words(names).map(|it| importing_name(Word::of(it))));
        let before = text[..at].trim_end_matches(is_blank);
        let rest = before.trim_end_matches(|it| it == '.' || is_word_character(it));
        let source = &before[rest.len()..];
        let relative = source.strip_prefix("from").filter(|it| it.starts_with('.'));
        let has_source = relative.is_some() || rest.trim_end_matches(is_blank).ends_with("from");
        if has_source {
            let source = relative.unwrap_or(source);
            let module = relative_module(path, source);
            let name = Word::of(module.as_deref().map_or(last_part(source), name_of));
            keys.push(importing(name));
            keys.extend(names.contains('*').then(|| importing_whole(name)));
            keys.extend(source.split('.').next().map(importing_package));
        }
        // A line that ends in "from a" may be a comment, so this can still be a plain import.
        if !has_source || text[before.len()..at].contains('\n') {
            keys.extend(
                words(names).flat_map(|it| [importing(Word::of(it)), importing_package(it)]),
            );
        }
        if keys.len() > text.len() {
            keys.sort_unstable();
            keys.dedup();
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

pub(super) fn relative_module(importer: &Path, source: &str) -> Option<PathBuf> {
    let dots = source.len() - source.trim_start_matches('.').len();
    let base = importer.ancestors().nth(dots).filter(|_| dots > 0)?;
    Some(source[dots..].split_terminator('.').fold(base.to_owned(), |path, part| path.join(part)))
}

/// Finds where imports lead, and keeps what it had to ask the disk.
#[derive(Default)]
pub(crate) struct Finder {
    /// For a path, what it really is if it is a linked folder, or `None` if it is no folder.
    folders: FxHashMap<PathBuf, Option<PathBuf>>,
    /// For the hash of a folder and a source, the modules that links make of it.
    linked: FxHashMap<u64, Vec<PathBuf>>,
}

impl Finder {
    /// Whether `source`, as `importer` writes it, can be `module`.
    pub(crate) fn leads_to(&mut self, importer: &Path, source: &str, module: &Path) -> bool {
        if self.linked.len().max(self.folders.len()) >= MAX_KEPT {
            *self = Self::default();
        }
        let key = FxBuildHasher.hash_one((folder(importer).as_os_str(), source));
        if !self.linked.contains_key(&key) {
            let found = self.through_links(importer, source);
            self.linked.insert(key, found);
        }
        self.linked[&key].iter().any(|it| it == module) || spells(importer, source, module)
    }

    /// The modules that a source leads to through a linked folder, from any folder above the importer.
    fn through_links(&mut self, importer: &Path, source: &str) -> Vec<PathBuf> {
        let parts = source.trim_start_matches('.');
        let dots = source.len() - parts.len();
        let roots =
            importer.ancestors().skip(dots.max(1)).take(if dots > 0 { 1 } else { usize::MAX });
        let through = |root: &Path| {
            let (mut path, mut is_linked) = (root.to_owned(), false);
            for part in parts.split('.') {
                path.push(part);
                match self.folders.entry(path.clone()).or_insert_with(|| real_folder(&path)) {
                    Some(real) if *real != path => (path, is_linked) = (real.clone(), true),
                    None if !is_linked => return None,
                    _ => {}
                }
            }
            is_linked.then_some(path)
        };
        roots.filter_map(through).collect()
    }
}

fn real_folder(path: &Path) -> Option<PathBuf> {
    let found = path.symlink_metadata().ok()?;
    if found.is_symlink() {
        dunce::canonicalize(path).ok()
    } else {
        found.is_dir().then(|| path.to_owned())
    }
}

fn spells(importer: &Path, source: &str, module: &Path) -> bool {
    if source.starts_with('.') {
        let is_named = source.ends_with('.') || last_part(source) == name_of(module);
        return is_named && relative_module(importer, source).is_some_and(|it| it == module);
    }
    let mut root = Some(module);
    for part in source.rsplit('.') {
        root = root.filter(|it| name_of(it) == part).and_then(Path::parent);
    }
    root.is_some_and(|root| !(is_standard(source) && root.join("__init__.py").is_file()))
}

pub(crate) fn is_standard(source: &str) -> bool {
    STANDARD.split(' ').any(|it| source.split('.').next() == Some(it))
}
