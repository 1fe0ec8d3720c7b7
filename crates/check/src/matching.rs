//! Which errors of the checkout are in the other tree too: those of one code at one place, mapped
//! through the diff.

use std::collections::{BTreeMap, VecDeque};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::{Captures, Regex};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};
use warden_lsp_proto::LineIndex;
use warden_workspace::{Content, Edit, Edits, digest};

use crate::Problem;

/// Past this the diff gets coarser, and matching rests more on the lines' content.
const DIFF_LIMIT: Duration = Duration::from_millis(200);
const MAX_WORD_CHARS: usize = 200;

/// A symbol's name before and after a rename.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Renamed {
    /// The name that it had.
    pub old: String,
    /// The name that it has.
    pub new: String,
}

/// Where a line stands in the diff of the two texts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Site {
    /// It is in both; this is its place in the new text.
    Kept(usize),
    /// It is in this changed stretch.
    Changed(usize),
}

/// An error, with all that it can be recognised by.
struct Placed<'a> {
    path: &'a Path,
    problem: &'a Problem,
    site: Site,
    /// Without the indentation.
    column: u32,
    /// In a changed file, digests of its line's text and of the word that it points at.
    text: Option<(u64, u64)>,
    /// Likewise, of the nearest lines with a word above and below it.
    neighbours: [Option<u64>; 2],
}

/// What is known of an error of the checkout.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Match {
    pub(crate) is_old: bool,
    /// Whether the session wrote its line.
    pub(crate) is_written: bool,
}

/// The errors of one tree, by file.
pub(crate) type ByFile<'a> = BTreeMap<&'a PathBuf, Vec<&'a Problem>>;

/// A match for each error in `new`, in order. No old error is used twice, so a second copy of one is
/// new. Two judges word a fault differently, so with `by_line` its line alone counts.
pub(crate) fn compare(
    old: &ByFile,
    new: &ByFile,
    edits: &Edits,
    renames: &[Renamed],
    by_line: bool,
) -> Vec<Match> {
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for path in new.keys().chain(old.keys().filter(|path| !new.contains_key(*path))) {
        let texts =
            edits.get(*path).map(|it| [&it.old, &it.new].map(|it| it.text().unwrap_or_default()));
        let lines = texts.as_ref().map(|texts| [0, 1].map(|side| lines(&texts[side])));
        let sites = lines.as_ref().map(|[old, new]| sites(old, new));
        for (side, (errors, placed)) in
            [(old, &mut before), (new, &mut after)].into_iter().enumerate()
        {
            let diff = lines
                .as_ref()
                .zip(sites.as_ref())
                .map(|(lines, sites)| (&lines[side][..], &sites[side][..]));
            placed.extend(
                errors.get(*path).into_iter().flatten().map(|it| Placed::new(path, it, diff)),
            );
        }
    }
    let mut pairs = Pairs::new(&before, &after);
    let wording = |it: &Placed| wording(it.problem, renames);
    let code = |it: &Placed| digest(&it.problem.code);
    let kept = |it: &Placed| matches!(it.site, Site::Kept(_)).then(|| digest((it.path, it.site)));
    pairs.by(|it| Some((code(it), kept(it)?, it.column)));
    pairs.by(|it| Some((wording(it), kept(it)?)));
    // On a line that was moved, within its file or to another.
    pairs.by(|it| Some((wording(it), it.path, it.text?.0)));
    // A line alone may be a twin of one that was mended, so more must have moved with it.
    for side in 0..2 {
        let key = |it: &Placed| Some((code(it), it.text?.0, it.neighbours[side]?));
        pairs.by(|it| key(it).filter(|_| kept(it).is_none()));
    }
    let is_whole = |it: &Edit| it.old == Content::Absent || it.new == Content::Absent;
    pairs
        .by(|it| edits.get(it.path).filter(|it| is_whole(it)).and(Some((wording(it), it.text?.0))));
    // On a line that was rewritten where it stood.
    pairs.by(|it| Some((wording(it), it.path, it.site)));
    pairs.by(|it| Some((it.problem.code.as_ref()?, it.path, it.site, it.text?.1)));
    pairs.by(|it| by_line.then_some((it.path, it.site)));

    let moved =
        edits.values().filter(|it| it.new == Content::Absent).filter_map(|it| it.old.text());
    let moved: FxHashSet<_> =
        moved.flat_map(|text| Vec::from_iter(text.lines().map(|it| digest(it.trim())))).collect();
    let is_written =
        |it: &Placed| kept(it).is_none() && !it.text.is_some_and(|it| moved.contains(&it.0));
    after
        .iter()
        .zip(pairs.found)
        .map(|(it, old)| Match { is_old: old.is_some(), is_written: is_written(it) })
        .collect()
}

impl<'a> Placed<'a> {
    fn new(path: &'a Path, problem: &'a Problem, diff: Option<(&[&str], &[Site])>) -> Self {
        let at = problem.line.saturating_sub(1) as usize;
        let Some((lines, sites)) = diff else {
            return Self {
                path,
                problem,
                site: Site::Kept(at),
                column: problem.column,
                text: None,
                neighbours: [None; 2],
            };
        };
        let line = lines.get(at).copied().unwrap_or_default();
        let indent = line.len() - line.trim_start().len();
        let rest =
            line.chars().skip(problem.column.saturating_sub(1) as usize).take(MAX_WORD_CHARS);
        let word: String = rest.take_while(|it| it.is_alphanumeric() || *it == '_').collect();
        let (above, below) = lines.split_at(at.min(lines.len()));
        let has_word = |it: &&&str| it.contains(char::is_alphanumeric);
        let neighbours = [above.iter().rfind(has_word), below.iter().skip(1).find(has_word)];
        Self {
            path,
            problem,
            neighbours: neighbours.map(|it| it.map(|it| digest(it.trim()))),
            site: sites.get(at).copied().unwrap_or(Site::Changed(usize::MAX)),
            column: problem.column.saturating_sub(indent as u32),
            text: Some((digest(line.trim()), digest(if word.is_empty() { line } else { &word }))),
        }
    }
}

/// Stands for an error's code and message, less the places that it quotes and the names that were renamed.
pub(crate) fn wording(problem: &Problem, renames: &[Renamed]) -> u64 {
    static PARTS: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?::|line )[0-9]+|[\w$]+").ok());
    let neutral = |found: &Captures| {
        let word =
            if found[0].starts_with(':') || found[0].starts_with("line ") { "" } else { &found[0] };
        renames.iter().fold(word, |word, it| if it.old == word { &it.new } else { word }).to_owned()
    };
    let is_plain = renames.is_empty() && !problem.message.bytes().any(|it| it.is_ascii_digit());
    let message = PARTS
        .as_ref()
        .filter(|_| !is_plain)
        .map(|parts| parts.replace_all(&problem.message, neutral));
    digest((&problem.code, message.as_deref().unwrap_or(&problem.message)))
}

/// Pairs the items of two lists, each at most once.
pub(crate) struct Pairs<'a, T> {
    old: &'a [T],
    new: &'a [T],
    is_taken: Vec<bool>,
    /// For each new item, the index of its old one.
    pub(crate) found: Vec<Option<usize>>,
}

impl<'a, T> Pairs<'a, T> {
    pub(crate) fn new(old: &'a [T], new: &'a [T]) -> Self {
        Self { old, new, is_taken: vec![false; old.len()], found: vec![None; new.len()] }
    }

    /// Pairs, in order, the items that are still free and agree in `key`.
    pub(crate) fn by<K: Eq + Hash>(&mut self, key: impl Fn(&'a T) -> Option<K>) {
        let mut free: FxHashMap<K, VecDeque<usize>> = FxHashMap::default();
        for (index, item) in self.old.iter().enumerate().filter(|(index, _)| !self.is_taken[*index])
        {
            key(item).into_iter().for_each(|key| free.entry(key).or_default().push_back(index));
        }
        let open = self.found.iter_mut().zip(self.new).filter(|(found, _)| found.is_none());
        for (found, item) in open.take(if free.is_empty() { 0 } else { usize::MAX }) {
            *found = key(item).and_then(|key| free.get_mut(&key)?.pop_front());
            found.iter().for_each(|&index| self.is_taken[index] = true);
        }
    }
}

pub(crate) fn lines(text: &str) -> Vec<&str> {
    let index = LineIndex::new(text.as_bytes());
    (0..).map_while(|line| index.line(line)).map(|span| &text[span]).collect()
}

/// The site of each old line, and of each new one.
fn sites(old: &[&str], new: &[&str]) -> [Vec<Site>; 2] {
    let [old, new] = [old, new].map(|lines| Vec::from_iter(lines.iter().map(|line| line.trim())));
    let deadline = Some(Instant::now() + DIFF_LIMIT);
    let mut sites = [vec![Site::Changed(0); old.len()], vec![Site::Changed(0); new.len()]];
    let mut stretch = 0;
    for step in similar::capture_diff_slices_deadline(Algorithm::Patience, &old, &new, deadline) {
        let (tag, from, to) = step.as_tag_tuple();
        if tag == DiffTag::Equal {
            stretch += 1;
            for (from, to) in from.zip(to) {
                (sites[0][from], sites[1][to]) = (Site::Kept(to), Site::Kept(to));
            }
        } else {
            from.for_each(|line| sites[0][line] = Site::Changed(stretch));
            to.for_each(|line| sites[1][line] = Site::Changed(stretch));
        }
    }
    sites
}
