//! The declarations that a change touches, and the tests that can run them.
//!
//! No types are needed. Code runs only where a name leads to it, or as its module loads. A method
//! runs only where code that runs names its class, and also names the method or may call it
//! unnamed. Where a name cannot be followed, it stands for all that it might mean.
//!
//! | Part | Its job |
//! | --- | --- |
//! | `language` | What a language's home says of its code and its tests |
//! | `scan`, `reading`, `summary` | One file as units of code, and what each uses |
//! | `change` | The units that differ between two texts |
//! | `layout`, `lookup` | The modules, and all that a name may mean in them |
//! | `link` | The ways from one unit to another |
//! | `graph`, `kinship` | Which tests get to a change by those ways, and how near each is |
//! | `memory` | What is kept of all that from one call to the next |

mod change;
mod graph;
mod kinship;
pub(crate) mod language;
pub(crate) mod layout;
mod link;
mod lookup;
mod memory;
mod reading;
mod scan;
mod summary;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Instant;

use self::change::Difference;
use self::graph::{Graph, Seed};
use self::kinship::Subject;
use self::language::Suites;
use self::memory::{Linked, Memory};
use self::summary::{LOAD, Shape};
use crate::text::{file_name, read};
use crate::word::occurrences;
use crate::{Change, Index};

/// How many users of a declaration are named.
const MAX_USERS: usize = 8;
/// Of so many declarations. The users of later ones are only counted.
const MAX_PLACED: usize = 200;

/// What has changed in a checkout, as one language's code sees it.
#[derive(Debug, Default)]
pub struct Question {
    /// The top of the checkout.
    pub root: PathBuf,
    /// The changed sources of the language. The old text of a new one is empty.
    pub sources: Vec<Change>,
    /// The other changed files. Code that names one counts as changed.
    pub others: Vec<PathBuf>,
    /// Those of them that any code in a folder may read without naming them, each with that folder.
    pub data: Vec<(PathBuf, PathBuf)>,
}

/// What some changes reach.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Impact {
    /// The declarations that differ, by file and line.
    pub changed: Vec<Changed>,
    /// The test files that can run one of them, the nearest first.
    pub tests: Vec<TestFile>,
    /// How many test files there are, in the languages that the changes concern.
    pub test_files: usize,
    /// Why a test may be missing. It is empty where none is.
    pub doubts: Vec<Unsure>,
}

/// A declaration that differs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changed {
    /// Its file.
    pub path: PathBuf,
    /// Its name, after its class. The rest of a file is `(top level)`, and all of one `(file)`.
    pub name: String,
    /// Its line, from 1. For a removed one, that is in the old text.
    pub line: u32,
    /// How it differs.
    pub change: ChangeOf,
    /// Its first users, those outside tests first.
    pub users: Vec<User>,
    /// How many declarations use it. A method's users are found by its name.
    pub user_count: usize,
}

/// How a declaration differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeOf {
    /// It is gone.
    Removed,
    /// Its head differs, or the fields of a type do.
    Signature,
    /// Only its code or its value differs.
    Body,
    /// It is new.
    Added,
}

/// Code that uses a changed declaration.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct User {
    /// Its file.
    pub path: PathBuf,
    /// The line of its first use, from 1.
    pub line: u32,
    /// The declaration around that. It is empty at the top level.
    pub name: String,
}

/// A file with tests.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TestFile {
    /// The file.
    pub path: PathBuf,
    /// What it uses that leads to the change soonest. It is empty where that has no name.
    pub via: String,
    /// Higher for one that is likelier to run the change. It means nothing but that order.
    pub nearness: f64,
}

/// Why a test may be missing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unsure {
    /// A changed source could not be parsed, or its old text is not known.
    Unread(PathBuf),
    /// Not all sources were read in time. The same question gets further when it is asked again.
    OutOfTime,
    /// A changed source is in a language whose tests are not known.
    NoRunner(PathBuf),
}

impl Impact {
    /// Adds what the changes reach in another language.
    pub fn add(&mut self, other: Self) {
        self.changed.extend(other.changed);
        self.changed.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        self.tests.extend(other.tests);
        self.tests.sort_by(|a, b| b.nearness.total_cmp(&a.nearness).then(a.path.cmp(&b.path)));
        self.test_files += other.test_files;
        let new = Vec::from_iter(other.doubts.into_iter().filter(|it| !self.doubts.contains(it)));
        self.doubts.extend(new);
    }

    /// For files that have no declarations to tell apart.
    pub fn of_files(files: Vec<(PathBuf, ChangeOf)>, doubts: Vec<Unsure>) -> Self {
        let whole = |(path, change)| {
            let (name, users) = (change::WHOLE.to_owned(), Vec::new());
            Changed { path, name, line: 1, change, users, user_count: 0 }
        };
        Self { changed: files.into_iter().map(whole).collect(), doubts, ..Self::default() }
    }
}

pub(crate) fn find(
    language: &'static dyn Suites,
    index: &mut Index,
    question: &Question,
    deadline: Instant,
) -> Impact {
    let out_of_time = || Impact { doubts: vec![Unsure::OutOfTime], ..Impact::default() };
    let Some(mentions) = mentions(index, &question.others, deadline) else { return out_of_time() };
    if question.sources.is_empty() && question.data.is_empty() && mentions.is_empty() {
        return Impact::default();
    }
    let mut memory = std::mem::take(index.impacts.get::<Memory>());
    let impact = match memory.catch_up(language, index, question, deadline) {
        Some((linked, differences)) => reach(&linked, &differences, &mentions, question),
        None => out_of_time(),
    };
    *index.impacts.get() = memory;
    impact
}

/// A source that spells a file's name, with the place and the name.
type Mention<'a> = (PathBuf, usize, &'a str);

/// The mentions of these files, or `None` if the deadline passes.
fn mentions<'a>(
    index: &Index,
    files: &'a [PathBuf],
    deadline: Instant,
) -> Option<Vec<Mention<'a>>> {
    let mut candidates = BTreeMap::<_, Vec<_>>::new();
    for name in BTreeSet::from_iter(files.iter().map(|it| file_name(it))) {
        for path in index.files_with(name) {
            candidates.entry(path).or_default().push(name);
        }
    }
    let mut found = Vec::new();
    for (path, names) in candidates {
        let text = read(&path).unwrap_or_default();
        for name in names {
            // The rest of such a line is a path or code. Any other is prose.
            let is_quoted = |&at: &usize| {
                text[at + name.len()..].starts_with(['"', '\'', '`', '?'])
                    || text[..at].ends_with("embed ")
            };
            let places = occurrences(&text, name).filter(is_quoted);
            found.extend(places.map(|at| (path.clone(), at, name)));
        }
        if Instant::now() >= deadline {
            return None;
        }
    }
    Some(found)
}

fn reach(
    linked: &Linked,
    differences: &[(usize, Difference)],
    mentions: &[Mention],
    question: &Question,
) -> Impact {
    let (graph, layout) = (Graph::new(linked), linked.layout);
    let (mut impact, mut seeds) = (Impact::default(), Vec::new());
    for (file, difference) in differences {
        let path = &layout.files[*file].path;
        impact.doubts.extend(difference.is_unread.then(|| Unsure::Unread(path.to_path_buf())));
        for changed in &difference.units {
            let nodes = Vec::from_iter(changed.units.iter().map(|&it| layout.node(*file, it)));
            seeds.extend(nodes.iter().flat_map(|&it| graph.seeds_for(it, changed)));
            if changed.is_listed {
                let users = graph.users(&nodes);
                let named = if impact.changed.len() < MAX_PLACED { MAX_USERS } else { 0 };
                impact.changed.push(Changed {
                    path: path.to_path_buf(),
                    name: changed.name.clone(),
                    line: changed.line,
                    change: changed.change,
                    users: users.iter().take(named).map(|&it| user(linked, it, changed)).collect(),
                    user_count: users.len(),
                });
            }
        }
    }
    for (path, at, name) in mentions {
        let place = layout.file_at(path).map(|it| (it, linked.summaries[it].unit_at(*at)));
        seeds.extend(place.map(|(file, unit)| Seed::named(layout.node(file, unit), name)));
    }
    for (path, folder) in &question.data {
        let files = (0..layout.files.len()).filter(|&it| layout.files[it].path.starts_with(folder));
        seeds.extend(files.map(|it| Seed::remote(layout.node(it, LOAD), file_name(path))));
    }
    let changed = question.sources.iter().map(|it| &it.path).chain(&question.others);
    let subject = |path| {
        let own = impact.changed.iter().filter(|it| it.path == path);
        Subject::new(path, own.map(|it| &*it.name))
    };
    let tests =
        graph.tests(&seeds, &Vec::from_iter(changed.take(MAX_PLACED).map(|it| subject(&**it))));
    let test_files = linked.is_test.iter().filter(|it| **it).count();
    impact.add(Impact { tests, test_files, ..Impact::default() });
    impact
}

fn user(linked: &Linked, node: u32, changed: &change::Unit) -> User {
    let (file, unit) = linked.layout.place(node).unwrap_or_default();
    let (path, summary) = (&linked.layout.files[file].path, &linked.summaries[file]);
    let (text, name) = (read(path).unwrap_or_default(), changed.name.rsplit('.').next());
    let own = &summary.units[unit as usize];
    let ends = Vec::from_iter(memchr::memchr_iter(b'\n', text.as_bytes()));
    let line_of = |at| reading::line_at(&ends, at);
    let is_import =
        |line: &u32| summary.units.iter().any(|it| it.shape == Shape::Alias && it.line == *line);
    let places =
        occurrences(&text, name.unwrap_or_default()).filter(|&at| summary.unit_at(at) == unit);
    let line = places.take(MAX_PLACED).map(line_of).find(|it| !is_import(it)).unwrap_or(own.line);
    User { path: path.to_path_buf(), line, name: summary.label(unit, linked.names) }
}
