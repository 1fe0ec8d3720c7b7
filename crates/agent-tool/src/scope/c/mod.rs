//! Follows `#include`, narrowed to the includers that mention a touched name.

mod header;
mod lexer;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::outline::{EVERYTHING, Item, Outline};
use super::word::{Word, extension, own_name};
use super::{Change, Found, WordIndex};

/// The token-pasting operator, which the index records as if it were a word.
pub(super) const PASTE: &str = "##";

pub(super) fn search(changes: &[&Change], index: &mut WordIndex, deadline: Instant) -> Found {
    let mut found = Found::default();
    let mut roots = Vec::new();
    let mut names = BTreeSet::new();
    for change in changes {
        if Instant::now() >= deadline {
            found.cut_short = true;
            return found;
        }
        if !is_included(&change.path, index) {
            continue;
        }
        let [old, new] = [&change.old, &change.new].map(|text| match text {
            Some(text) => header::outline(&change.path, text),
            None => Outline::opaque(),
        });
        let differences = old.differences(&new);
        let absent = change.old.is_none() || change.new.is_none();
        if absent || !differences.is_empty() {
            roots.push(change.path.as_path());
            names.extend(differences.into_iter().map(|(_, name)| name));
            let is_c = matches!(extension(&change.path), "h" | "c");
            names.extend((absent || !is_c).then(|| EVERYTHING.to_owned()));
        }
    }
    found.files = includers(roots, index);
    found.names = names.clone();
    found.names.remove(EVERYTHING);
    if !found.files.is_empty()
        && let Some(names) = spread(names, index, deadline)
    {
        let holders = names.iter().flat_map(|it| index.files_with(Word::of(it)));
        let holders: HashSet<_> = holders.collect();
        found.files.retain(|path, _| holders.contains(path));
    }
    found
}

fn is_included(path: &Path, index: &WordIndex) -> bool {
    let mut holders = index.files_with(Word::of(own_name(path)));
    holders.any(|other| **other != *path)
}

/// Every file that includes a root, with the number of steps to it.
fn includers<'a>(mut level: Vec<&'a Path>, index: &'a WordIndex) -> HashMap<Arc<Path>, usize> {
    let mut found = HashMap::new();
    let mut steps = 0;
    while !level.is_empty() {
        steps += 1;
        for header in std::mem::take(&mut level) {
            for path in index.files_with(Word::of(own_name(header))) {
                if !found.contains_key(path) {
                    found.insert(path.clone(), steps);
                    level.push(path);
                }
            }
        }
    }
    found
}

/// Adds the names that rest on the touched ones, in any header: one can use a name that it never
/// includes. `None` if that may be any name, or if time ran out.
fn spread(
    mut fresh: BTreeSet<String>,
    index: &mut WordIndex,
    deadline: Instant,
) -> Option<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    while !fresh.is_empty() {
        if fresh.contains(EVERYTHING) {
            return None;
        }
        names.extend(fresh.iter().cloned());
        let words: HashSet<_> = fresh.iter().map(|name| Word::of(name)).collect();
        let leads = words.iter().copied().chain([Word::of(PASTE)]);
        let mut headers: BTreeSet<_> = leads.flat_map(|it| index.files_with(it)).cloned().collect();
        headers.retain(|path| is_included(path, index));
        let rests_on_fresh = |item: &&Item| {
            let pastes = |(start, end): &(String, String)| {
                fresh.iter().any(|it| it.starts_with(start) && it.ends_with(end))
            };
            item.mentions.iter().any(|it| words.contains(&it.1)) || item.pastes.iter().any(pastes)
        };
        let mut next = BTreeSet::new();
        for path in headers {
            (Instant::now() < deadline).then_some(())?;
            let outline = index.outline(&path, header::outline)?;
            let declared = outline.items.iter().filter(rests_on_fresh).flat_map(|it| &it.names);
            next.extend(declared.filter(|it| !names.contains(&it.1)).map(|it| it.1.clone()));
        }
        fresh = next;
    }
    Some(names)
}
