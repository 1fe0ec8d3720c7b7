//! The words in and around the changed lines. They rank every scope, and are the whole search in a
//! language that has no outline.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::word::{Word, words};
use super::{Change, Found, WordIndex};

/// A word is too common to follow if it is in more files than this, and in a third of them all.
const FEW_FILES: usize = 30;
/// A word in more files than this says nothing about any of them.
const MANY_FILES: usize = 1000;

pub(super) fn search(changes: &[&Change], index: &WordIndex, deadline: Instant) -> Found {
    let mut found = Found::default();
    let limit = (index.len() / 3).clamp(FEW_FILES, MANY_FILES);
    for change in changes {
        if Instant::now() >= deadline {
            found.cut_short = true;
            break;
        }
        let mut files: Vec<_> = index.files_with(Word::of(stem(change))).collect();
        for clue in clues(change, deadline) {
            let holders = holders(index, clue, limit);
            if holders.iter().any(|path| ***path != *change.path) {
                found.names.insert(clue.to_owned());
                files.extend(holders);
            }
        }
        let files = files.into_iter().map(|path| (path.clone(), 1));
        found.files.extend(files);
    }
    found
}

/// Puts first the files that share rare words with the edit, then those fewer steps from it.
pub(super) fn rank(
    files: HashMap<Arc<Path>, usize>,
    changes: &[&Change],
    index: &WordIndex,
    deadline: Instant,
) -> Vec<PathBuf> {
    let mut scores = HashMap::<&Path, usize>::new();
    let worthwhile = |_: &_| files.len() > 1 && Instant::now() < deadline;
    for change in changes.iter().take_while(worthwhile) {
        for clue in clues(change, deadline) {
            let holders = holders(index, clue, MANY_FILES);
            for path in &holders {
                *scores.entry(path).or_default() += MANY_FILES / holders.len();
            }
        }
    }
    let mut ranked: Vec<_> =
        files.iter().map(|(path, steps)| (Reverse(scores.get(&**path)), steps, path)).collect();
    ranked.sort_unstable();
    ranked.iter().map(|it| it.2.to_path_buf()).collect()
}

/// The files that hold a word, or none if they are more than `limit`.
fn holders<'a>(index: &'a WordIndex, word: &str, limit: usize) -> Vec<&'a Arc<Path>> {
    let mut files: Vec<_> = index.files_with(Word::of(word)).take(limit + 1).collect();
    if files.len() > limit {
        files.clear();
    }
    files
}

fn stem(change: &Change) -> &str {
    let stem = change.path.file_stem().and_then(|stem| stem.to_str());
    stem.unwrap_or_default()
}

/// The words of the changed lines, and of the less indented lines that enclose them.
fn clues(change: &Change, deadline: Instant) -> BTreeSet<&str> {
    let [old, new] = [&change.old, &change.new]
        .map(|text| Vec::from_iter(text.as_deref().unwrap_or_default().lines()));
    let mut found = BTreeSet::new();
    for hunk in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline)) {
        if hunk.tag() == DiffTag::Equal {
            continue;
        }
        for (lines, range) in [(&old, hunk.old_range()), (&new, hunk.new_range())] {
            let changed = &lines[range.clone()];
            found.extend(changed.iter().flat_map(|line| words(line)));
            let mut depth = changed.iter().find_map(|it| indent(it)).unwrap_or(0);
            for line in lines[..range.start].iter().rev() {
                if depth == 0 {
                    break;
                }
                if let Some(outer) = indent(line).filter(|&outer| outer < depth) {
                    depth = outer;
                    found.extend(words(line));
                }
            }
        }
    }
    found
}

/// `None` for a line with no word on it, such as a lone brace.
fn indent(line: &str) -> Option<usize> {
    let first = words(line).next();
    first.map(|_| line.len() - line.trim_start().len())
}
