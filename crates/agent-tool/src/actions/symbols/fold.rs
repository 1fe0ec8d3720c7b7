//! A folder's files in a given number of lines. The most used get their own, and each of the rest
//! is counted on the line of a folder above it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use crate::Place;
use crate::answer::MapLine;

/// So many of the folders at the top come before any file, since they are the project's shape.
const MAX_TOP_FOLDERS: usize = 40;

pub(super) struct Source {
    /// From the mapped folder, with forward slashes.
    pub(super) path: String,
    /// A test, or generated or vendored. It is only ever counted.
    pub(super) is_aside: bool,
    /// Its declarations, each after the number of its users, the most used first.
    pub(super) names: Vec<(usize, Place)>,
}

pub(super) struct Tree {
    sources: Vec<Source>,
    /// The files and folders that can have a line, the most deserving first. A folder ends in a slash.
    ranked: Vec<String>,
}

/// A file and the folders around it, the innermost first. The last is the mapped one, which is empty.
fn upwards(path: &str) -> impl Iterator<Item = &str> {
    let folders = path.trim_end_matches('/').rmatch_indices('/').map(|(at, _)| &path[..=at]);
    [path].into_iter().chain(folders).chain([""])
}

impl Tree {
    pub(super) fn new(mut sources: Vec<Source>) -> Self {
        sources.sort_by(|a, b| a.path.cmp(&b.path));
        // A folder weighs at least as much as what is in it, so it gets its line first.
        let mut weights = BTreeMap::<&str, usize>::new();
        for Source { path, is_aside, names } in &sources {
            let weight = 1 + names.iter().map(|(users, _)| 4 * users + 1).take(4).sum::<usize>();
            for entry in upwards(path).filter(|it| !it.is_empty()) {
                match is_aside {
                    false => *weights.entry(entry).or_default() += weight,
                    true if is_top_folder(entry) => drop(weights.entry(entry).or_default()),
                    true => {}
                }
            }
        }
        let mut ranked = Vec::from_iter(weights.keys().copied());
        ranked.sort_by_key(|entry| (Reverse(weights[entry]), entry.matches('/').count()));
        let top = ranked.iter().copied().filter(|it| is_top_folder(it)).take(MAX_TOP_FOLDERS);
        let top = HashSet::<&str>::from_iter(top);
        ranked.sort_by_key(|entry| !top.contains(entry));
        Self { ranked: ranked.into_iter().map(String::from).collect(), sources }
    }

    pub(super) fn entries(&self) -> usize {
        self.ranked.len()
    }

    /// The lines of the first so many entries, after that of the mapped folder, and the places of the
    /// names on them.
    pub(super) fn lines(&self, entries: usize, names: usize) -> (Vec<MapLine>, Vec<Place>) {
        let shown = self.ranked.iter().take(entries).map(String::as_str).chain([""]);
        let mut owned: BTreeMap<_, Vec<&Source>> = shown.map(|it| (it, Vec::new())).collect();
        for source in &self.sources {
            let owner = upwards(&source.path).find(|it| owned.contains_key(it));
            owned.entry(owner.unwrap_or_default()).or_default().push(source);
        }
        // A folder that only leads to one other entry becomes a part of that entry's name.
        let parents = Vec::from_iter(owned.keys().filter_map(|it| upwards(it).nth(1)));
        owned.retain(|entry, sources| {
            entry.is_empty()
                || !sources.is_empty()
                || parents.iter().filter(|it| *it == entry).count() > 1
        });
        let (mut lines, mut places) = (Vec::new(), Vec::new());
        for (entry, sources) in &owned {
            let above = Vec::from_iter(upwards(entry).skip(1).filter(|it| owned.contains_key(it)));
            let mut best =
                Vec::from_iter(sources.iter().flat_map(|it| it.names.iter().take(names)));
            best.sort_by_key(|(users, _)| Reverse(*users));
            let mut seen = HashSet::new();
            let best = best.into_iter().map(|it| &it.1).filter(|it| seen.insert(&it.name));
            let first = places.len();
            places.extend(best.take(names).cloned());
            let aside = sources.iter().filter(|it| it.is_aside).count();
            lines.push(MapLine {
                name: entry[above.first().map_or(0, |it| it.len())..].to_owned(),
                depth: above.len().saturating_sub(1),
                files: sources.len() - aside,
                aside,
                places: first..places.len(),
            });
        }
        (lines, places)
    }
}

fn is_top_folder(entry: &str) -> bool {
    entry.strip_suffix('/').is_some_and(|it| !it.contains('/'))
}
