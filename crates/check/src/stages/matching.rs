//! Telling which of a file's errors were there before, wherever they have moved.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};
use warden_lsp_proto::LineIndex;

use crate::baseline::{Mark, Marks};

/// Past this the diff gets coarser, and matching rests more on the lines' content.
const DIFF_LIMIT: Duration = Duration::from_millis(200);

/// Where a line stands in the diff of the two texts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Site {
    /// It is in both; this is its place in the new text.
    Kept(usize),
    /// It is in this changed stretch.
    Changed(usize),
}

/// For each new error, the index of the old one that it is. No old error is used twice, so a second
/// copy of one is new.
pub(super) fn pair(old: &Marks, new: &Marks) -> Vec<Option<usize>> {
    let mut pairs = vec![None; new.errors.len()];
    if old.errors.is_empty() || new.errors.is_empty() {
        return pairs;
    }
    let sites = old.text.as_deref().zip(new.text.as_deref()).map(|(old, new)| sites(old, new));
    let site = |is_new: bool, mark: &Mark| {
        let (old, new) = sites.as_ref()?;
        (if is_new { new } else { old }).get(mark.line.saturating_sub(1) as usize).copied()
    };
    let (old, new, found) = (&old.errors[..], &new.errors[..], &mut pairs[..]);
    let kept =
        |is_new, mark: &Mark| site(is_new, mark).filter(|site| matches!(site, Site::Kept(_)));
    // On a line that the edit left alone, or at most indented.
    pass(old, new, found, |is_new, mark| Some((mark.kind, kept(is_new, mark)?, mark.column)));
    pass(old, new, found, |is_new, mark| Some((mark.kind, kept(is_new, mark)?)));
    // On a line that was moved.
    pass(old, new, found, |_, mark| Some((mark.kind, mark.line_text, mark.line)));
    pass(old, new, found, |_, mark| Some((mark.kind, mark.line_text)));
    // On a line that was rewritten where it stood.
    let place = |is_new, mark: &Mark| match sites {
        Some(_) => site(is_new, mark),
        None => Some(Site::Kept(mark.line as usize)),
    };
    pass(old, new, found, |is_new, mark| Some((mark.kind, place(is_new, mark)?)));
    // With a name in its message that a rename changed, or that the rename's undoing changed back.
    for renamed_side in [true, false] {
        pass(old, new, found, |is_new, mark| {
            let kind = if is_new == renamed_side { mark.former_kind? } else { mark.kind };
            Some((kind, place(is_new, mark)?))
        });
    }
    // Found once by a server and once by its command line, whose messages cannot be compared.
    let code = |is_new: bool, mark: &Mark| (mark.code, mark.reworded != is_new);
    pass(old, new, found, |is_new, mark| {
        Some((code(is_new, mark), kept(is_new, mark)?, mark.column))
    });
    pass(old, new, found, |is_new, mark| Some((code(is_new, mark), mark.line_text)));
    pass(old, new, found, |is_new, mark| Some((code(is_new, mark), place(is_new, mark)?)));
    pairs
}

/// Pairs, in order, the errors that are still free and agree in `key`.
fn pass<K: Eq + Hash>(
    old: &[Mark],
    new: &[Mark],
    pairs: &mut [Option<usize>],
    key: impl Fn(bool, &Mark) -> Option<K>,
) {
    let used: HashSet<usize> = pairs.iter().flatten().copied().collect();
    let mut free: HashMap<K, VecDeque<usize>> = HashMap::new();
    for (index, mark) in old.iter().enumerate().filter(|(index, _)| !used.contains(index)) {
        if let Some(key) = key(false, mark) {
            free.entry(key).or_default().push_back(index);
        }
    }
    for (pair, mark) in pairs.iter_mut().zip(new).filter(|(pair, _)| pair.is_none()) {
        *pair = key(true, mark).and_then(|key| free.get_mut(&key)?.pop_front());
    }
}

/// The site of each old line, and of each new one.
fn sites(old: &str, new: &str) -> (Vec<Site>, Vec<Site>) {
    fn lines(text: &str) -> Vec<&str> {
        let index = LineIndex::new(text.as_bytes());
        (0..).map_while(|line| index.line(line)).map(|span| text[span].trim()).collect()
    }
    let (old, new) = (lines(old), lines(new));
    let deadline = Some(Instant::now() + DIFF_LIMIT);
    let mut sites = (vec![Site::Changed(0); old.len()], vec![Site::Changed(0); new.len()]);
    let mut stretch = 0;
    for step in similar::capture_diff_slices_deadline(Algorithm::Patience, &old, &new, deadline) {
        let (tag, from, to) = step.as_tag_tuple();
        if tag == DiffTag::Equal {
            stretch += 1;
            for (from, to) in from.zip(to) {
                (sites.0[from], sites.1[to]) = (Site::Kept(to), Site::Kept(to));
            }
        } else {
            from.for_each(|line| sites.0[line] = Site::Changed(stretch));
            to.for_each(|line| sites.1[line] = Site::Changed(stretch));
        }
    }
    sites
}
