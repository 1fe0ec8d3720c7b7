//! Searching docs and configs for a name or a path that a write makes out of date.
//!
//! No server reads those, and what a word means there cannot be proved. So they are listed, and
//! never changed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use warden_catalog::{module_name, resolved};
use warden_files::read_source;
use warden_lsp_proto::{Operation, WorkspaceEdit};
use warden_scope::Language;

use crate::blocking;
use crate::checkout::Checkout;
use crate::phrase::{is_word_character, some_of, words};

/// A larger file is data, or was made by a tool.
const MAX_BYTES: u64 = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(2);
const SHOWN_FILES: usize = 8;
const SHOWN_LINES: usize = 3;
const PROSE: [&str; 7] = ["md", "mdx", "markdown", "rst", "adoc", "txt", "org"];
const NO_TEXT: [&str; 12] =
    ["lock", "sum", "map", "svg", "png", "jpg", "jpeg", "gif", "pdf", "woff", "woff2", "mo"];

/// What is out of date.
#[derive(Clone, Debug)]
pub enum Sought {
    /// The name of a declaration.
    Name(String),
    /// A file or a folder, however a text spells the way to it.
    Path(PathBuf),
    /// Declarations that have left a file, on the lines that name that too.
    Moved(PathBuf, Vec<String>),
}

/// The places that spell it.
#[derive(Debug, Default)]
pub struct Spelled {
    /// Each file in order of path, with its lines from 0.
    pub files: Vec<(PathBuf, Vec<u32>)>,
    /// Whether some files were not searched, for lack of time.
    pub cut_short: bool,
}

/// Searches the project's own docs and configs.
pub async fn search(checkout: &Checkout, sought: Sought) -> Spelled {
    let Ok(repository) = checkout.files.repository() else { return Spelled::default() };
    let is_path = matches!(sought, Sought::Path(_));
    let mut files = repository.inventory().files(|path| is_document(path, is_path));
    // Should time run out, it is on the data that lies deep in the tree.
    files.sort_by_cached_key(|path| (!is_prose(path), path.iter().count()));
    let root = checkout.files.root.clone();
    let limit = checkout.search_limit().min(Instant::now() + PATIENCE);
    let search = move || {
        let mut found = Spelled::default();
        for path in files {
            if Instant::now() >= limit {
                found.cut_short = true;
                break;
            }
            let is_small = path.metadata().is_ok_and(|it| it.len() <= MAX_BYTES);
            let Some(Ok(text)) = is_small.then(|| read_source(&path)) else { continue };
            let lines = sought.lines_in(&path, &text, &root);
            found.files.extend((!lines.is_empty()).then_some((path, lines)));
        }
        found.files.sort();
        found
    };
    blocking(search).await.unwrap_or_default()
}

/// Adds the places to the call's answer in one line, without those that `edit` changes and those
/// that are `listed` otherwise. Call it before the edit is written.
pub async fn note(
    checkout: &Checkout,
    sought: Sought,
    edit: &WorkspaceEdit,
    mut listed: HashSet<(PathBuf, u32)>,
) {
    let what = match sought {
        Sought::Name(_) => "name",
        Sought::Path(_) => "path",
        Sought::Moved(..) => "place",
    };
    let Spelled { files, cut_short } = search(checkout, sought).await;
    let mut moves = Vec::new();
    for operation in edit.operations.iter().filter(|_| !files.is_empty()) {
        match operation {
            Operation::Edit { path, edits, .. } => {
                let path = resolved(path);
                listed.extend(edits.iter().map(|it| (path.clone(), it.range.start.line)));
            }
            Operation::Rename { from, to, .. } => moves.push((from, to)),
            _ => {}
        }
    }
    let place = |(path, mut lines): (PathBuf, Vec<u32>)| {
        lines.retain(|line| !listed.contains(&(path.clone(), *line)));
        let moved = moves.iter().find_map(|(from, to)| {
            Some(PathBuf::from_iter(to.iter().chain(path.strip_prefix(from).ok()?)))
        });
        let shown = Vec::from_iter(lines.iter().take(SHOWN_LINES).map(|it| (it + 1).to_string()));
        let more = if lines.len() > SHOWN_LINES { ",…" } else { "" };
        let file = checkout.show(moved.as_ref().unwrap_or(&path));
        (!lines.is_empty()).then(|| format!("{file}:{}{more}", shown.join(",")))
    };
    let places = Vec::from_iter(files.into_iter().filter_map(place));
    if !places.is_empty() {
        checkout.note(format!("Look for the old {what} in {}.", some_of(&places, SHOWN_FILES)));
    }
    if cut_short {
        checkout.note(format!("Not all docs and configs were searched for the old {what}."));
    }
}

fn extension(path: &Path) -> &str {
    path.extension().and_then(|it| it.to_str()).unwrap_or_default()
}

fn is_prose(path: &Path) -> bool {
    PROSE.contains(&extension(path))
}

/// A config can be code, as `vite.config.ts` is. The names in that have been examined as code.
fn is_document(path: &Path, takes_code: bool) -> bool {
    let name = path.file_name().and_then(|it| it.to_str()).unwrap_or_default();
    if Language::of_name(path).is_none() {
        return !NO_TEXT.contains(&extension(path)) && !name.contains("-lock.");
    }
    let stem = name.rsplit_once('.').map_or(name, |it| it.0);
    let endings = ["config", "conf", "settings", "setup", "build", "file"];
    takes_code && (name.starts_with('.') || endings.iter().any(|it| stem.ends_with(it)))
}

impl Sought {
    fn lines_in(&self, file: &Path, text: &str, root: &Path) -> Vec<u32> {
        let word = match self {
            Self::Name(name) => name,
            Self::Moved(path, names) => {
                let (module, lines) =
                    (module_name(path).unwrap_or_default(), (0..).zip(text.lines()));
                // A package goes by the name of its folder.
                let folder =
                    path.parent().and_then(|it| it.file_name()?.to_str()).unwrap_or(module);
                let is_meant = |line: &str| {
                    names.iter().any(|it| {
                        line.contains(it)
                            && (words(line).contains(&module) && words(line).contains(&&**it)
                                || line.contains(&format!("/{folder}.{it}")))
                    })
                };
                return lines.filter(|it| is_meant(it.1)).map(|it| it.0).collect();
            }
            Self::Path(path) => path.file_stem().and_then(|it| it.to_str()).unwrap_or_default(),
        };
        if word.is_empty() || !text.contains(word) || text.contains('\0') {
            return Vec::new();
        }
        let (mut found, mut is_fenced) = (Vec::new(), false);
        for (number, line) in (0..).zip(text.lines()) {
            is_fenced ^= ["```", "~~~"].iter().any(|it| line.trim_start().starts_with(it));
            let is_meant = |(at, _): (usize, &str)| {
                let (before, after) = (&line[..at], &line[at + word.len()..]);
                let is_code = || {
                    is_fenced
                        || before.starts_with("    ")
                        || before.split("``").flat_map(|it| it.matches('`')).count() % 2 == 1
                        || before.ends_with('`')
                };
                !before.ends_with(is_word_character)
                    && !after.starts_with(is_word_character)
                    && match self {
                        Self::Name(_) => {
                            (is_prose(file) && is_code()) || looks_like_name(before, word, after)
                        }
                        Self::Path(path) | Self::Moved(path, _) => {
                            let is_code = !is_prose(file) || is_code();
                            spells_path(path, (before, after), is_code, file, root)
                        }
                    }
            };
            // A line of thousands of characters was made by a tool.
            if line.len() < 10_000 && line.match_indices(word).any(is_meant) {
                found.push(number);
            }
        }
        found
    }
}

/// A name such as `price` is also a plain word, and counts only where it is written like code.
fn looks_like_name(before: &str, name: &str, after: &str) -> bool {
    name.contains(|it: char| !it.is_lowercase())
        || after.starts_with('(')
        || before.strip_suffix(['.', ':', '#']).is_some_and(|it| it.ends_with(|it| it != ' '))
        || before.trim_end().ends_with("{{")
}

/// Whether the text around a path's stem leads to it, from the file's folder or one above that.
fn spells_path(
    path: &Path,
    (mut before, after): (&str, &str),
    is_code: bool,
    file: &Path,
    root: &Path,
) -> bool {
    let is_in_name = |it| is_word_character(it) || it == '-';
    let rest = after.strip_prefix('.').and_then(|it| it.strip_prefix(extension(path)));
    let rest = rest.filter(|_| !extension(path).is_empty());
    let after = rest.unwrap_or(after);
    let (mut base, mut signs) = (path.parent().unwrap_or(path), String::new());
    while base != root
        && let Some(sign) = before.chars().next_back().filter(|it| "/\\.".contains(*it))
        && let Some(name) = base.file_name().and_then(|it| it.to_str())
        && let Some(lead) = before.trim_end_matches(sign).strip_suffix(name)
        && !lead.ends_with(is_in_name)
    {
        (before, base) = (lead, base.parent().unwrap_or(base));
        signs.push(sign);
    }
    // `shop.cli.main` names a module, from a folder that the text does not say.
    let is_dotted = signs.contains('.');
    let goes_on = after.strip_prefix('.').is_some_and(|it| it.starts_with(is_in_name));
    let is_plain_word = rest.is_none() && signs.is_empty() && !before.ends_with('/');
    let is_plain_word = is_plain_word
        && match extension(path) {
            "" => !is_code && !after.starts_with('/'),
            _ => !after.strip_prefix(':').is_some_and(|it| it.starts_with(char::is_alphabetic)),
        };
    if after.starts_with(is_in_name)
        || (goes_on && !is_dotted)
        || is_plain_word
        || before.ends_with(is_in_name)
    {
        return false;
    }
    let mut from = file.parent().unwrap_or(file);
    let mut is_relative = false;
    while let Some(lead) = before.strip_suffix("../") {
        (before, from, is_relative) = (lead, from.parent().unwrap_or(from), true);
    }
    match before.strip_suffix("./").unwrap_or(before).strip_suffix(['/', '\\']) {
        _ if is_relative => from == base,
        Some(lead) if lead.ends_with('*') => true,
        // After a folder's name it is another path, unless that is a variable or a link to the project.
        Some(lead) if lead.ends_with(is_in_name) => {
            let is_variable =
                lead.trim_end_matches(|it| it != '$' && is_in_name(it)).ends_with('$');
            (is_variable && from.starts_with(base)) || (base == root && !signs.is_empty())
        }
        _ => is_dotted || from.starts_with(base) || (is_prose(file) && rest.is_some()),
    }
}
