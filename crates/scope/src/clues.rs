//! The search in a language without a grammar: the words in and around the changed lines.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::text::stem;
use crate::word::{Word, words};
use crate::word_index::WordIndex;
use crate::{Change, Dependent, Reach};

/// A word is too common to follow if it is in more files than this, and in a third of them all.
const FEW_FILES: usize = 30;
/// A word in more files than this says nothing about any of them.
const MANY_FILES: usize = 1000;

/// The files that share rarer words with the edits, or name a changed file. The rarest count most.
pub(crate) fn search(changes: &[Change], index: &WordIndex, deadline: Instant) -> Reach {
    let mut reach = Reach { complete: true, ..Reach::default() };
    let (mut scores, mut names) = (FxHashMap::<&Path, usize>::default(), BTreeSet::new());
    let limit = (index.len() / 3).clamp(FEW_FILES, MANY_FILES);
    for change in changes.iter().filter(|it| it.old != it.new) {
        reach.surface_changed = true;
        if Instant::now() >= deadline {
            reach.complete = false;
            break;
        }
        for path in index.files_with(Word::of(stem(&change.path))) {
            scores.entry(path).or_default();
        }
        for clue in clues(change, deadline) {
            let holders: Vec<_> = index.files_with(Word::of(clue)).take(limit + 1).collect();
            if holders.len() <= limit && holders.iter().any(|path| ***path != *change.path) {
                names.insert(clue.to_owned());
                for path in &holders {
                    *scores.entry(path).or_default() += MANY_FILES / holders.len();
                }
            }
        }
    }
    for change in changes {
        scores.remove(change.path.as_path());
    }
    let mut ranked: Vec<_> =
        scores.into_iter().map(|(path, score)| (Reverse(score), path)).collect();
    ranked.sort_unstable();
    reach.files = ranked.into_iter().map(|(_, path)| by_word_alone(path)).collect();
    reach.names = names.into_iter().collect();
    reach
}

/// A dependent that is known from the word index, without having been read.
pub(crate) fn by_word_alone(path: &Path) -> Dependent {
    Dependent {
        path: path.to_owned(),
        ring: 1,
        lines: Vec::new(),
        conditional: false,
        remote: false,
    }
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
