//! Which of the files outside the index are read by a compiler that reads those in it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};

use super::files::Files;
use crate::text::{folder, read};

/// See [`Index::seeming_importers`](crate::Index::seeming_importers).
pub(crate) fn importers(files: &mut Files, others: &[PathBuf], deadline: Instant) -> Vec<PathBuf> {
    files.links.catch_up(files, deadline);
    let keys: FxHashSet<_> = others.iter().flat_map(|it| files.keys_of_importers(it)).collect();
    let outside: FxHashSet<&Path> = others.iter().map(PathBuf::as_path).collect();
    let holders = keys.into_iter().flat_map(|key| files.words.files_with(key));
    let folders: FxHashSet<_> = others.iter().map(|it| folder(it)).collect();
    let is_packaged = files.links.naming().takes_folders;
    let beside = files.words.paths().filter(|it| is_packaged && folders.contains(folder(it)));
    let found: BTreeSet<_> = holders.chain(beside).filter(|it| !outside.contains(&***it)).collect();
    found.into_iter().map(|it| it.to_path_buf()).collect()
}

/// See [`Index::imported_among`](crate::Index::imported_among).
pub(crate) fn search(
    files: &mut Files,
    others: &[PathBuf],
    mut importers: Vec<PathBuf>,
) -> Vec<PathBuf> {
    let (links, mut by_key) = (files.links, FxHashMap::<_, Vec<_>>::default());
    for path in others {
        links.keys_of(path).into_iter().for_each(|key| by_key.entry(key).or_default().push(path));
    }
    let named = move |key| by_key.get(&key).cloned().unwrap_or_default();
    let mut found = BTreeSet::new();
    while let Some(importer) = importers.pop().filter(|_| found.len() < others.len()) {
        let text = read(&importer).unwrap_or_default();
        let mut imported = links.imported(&mut files.notes, &importer, &text, &named);
        let is_beside =
            |path: &&PathBuf| links.naming().takes_folders && folder(path) == folder(&importer);
        imported.extend(others.iter().filter(is_beside));
        importers.extend(imported.into_iter().filter(|path| found.insert(*path)).cloned());
    }
    found.into_iter().cloned().collect()
}
