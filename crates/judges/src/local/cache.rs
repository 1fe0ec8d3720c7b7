//! The folders that checkers build in, which can be gigabytes each.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

const USED: &str = "last-used";
const MAX_IDLE: Duration = Duration::from_hours(14 * 24);
/// As in `TARGET/debug/build/PACKAGE/build_script.d`.
const MAX_DEPTH: usize = 4;

/// Notes that a folder is in use, and removes those beside it that have long not been.
pub(super) fn claim(cache: &Path) {
    let _ = fs::create_dir_all(cache).and_then(|()| fs::write(cache.join(USED), "\n"));
    for other in entries(cache.parent().unwrap_or(cache)) {
        let used = fs::metadata(other.join(USED)).and_then(|mark| mark.modified());
        if used.is_ok_and(|used| used.elapsed().is_ok_and(|idle| idle > MAX_IDLE)) {
            let _ = fs::remove_dir_all(other);
        }
    }
}

/// What `tsc --incremental` keeps. Before version 5.6 it is all under `program`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BuildInfo {
    file_names: Vec<String>,
    program: Option<Box<BuildInfo>>,
}

/// Removes tsc's records of a build that has since lost a file. It would otherwise keep its old
/// verdict on those that import the file through an `export *`.
pub(super) fn drop_outdated(cache: &Path) {
    for record in entries(cache).filter(|path| path.to_string_lossy().ends_with("tsbuildinfo")) {
        let info = fs::read(&record).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let BuildInfo { file_names, program } = info.unwrap_or_default();
        // Version 7 gives its own libraries by a bare name.
        let mut names = program.map_or(file_names, |it| it.file_names).into_iter();
        if names.any(|name| name.contains('/') && !cache.join(name).exists()) {
            let _ = fs::remove_file(record);
        }
    }
}

/// The files that the `.d` files under `cache` name, of those under `cwd` or relative to it.
pub(super) fn inputs(cache: &Path, cwd: &Path) -> Vec<PathBuf> {
    let written = |path: &Path| fs::metadata(path).and_then(|data| data.modified()).ok();
    let (mut level, mut inputs) = (vec![cache.to_owned()], Vec::new());
    for _ in 0..=MAX_DEPTH {
        level = level.iter().flat_map(|folder| entries(folder)).collect();
        for list in level.iter().filter(|path| path.extension().is_some_and(|it| it == "d")) {
            let (text, listed) = (fs::read_to_string(list).unwrap_or_default(), written(list));
            // Each input has a rule of its own, with nothing after the colon.
            let names = text.lines().filter_map(|line| line.strip_suffix(':'));
            let paths = names.map(|name| cwd.join(name.replace("\\ ", " ")));
            // The lists of earlier configurations stay behind, and know nothing of later edits.
            inputs.extend(paths.filter(|path| path.starts_with(cwd) && written(path) <= listed));
        }
    }
    inputs
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
