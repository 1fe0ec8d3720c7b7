//! The folders that checkers build in, which can be gigabytes each.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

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

/// Whether a `.d` file under `cache` names `file`. Relative paths there start from `cwd`.
pub(super) fn lists(cache: &Path, cwd: &Path, file: &Path) -> bool {
    // Each input has a rule of its own, with nothing after the colon.
    let is_file = |line: &str| {
        let Some(name) = line.strip_suffix(':') else { return false };
        let path = cwd.join(name.replace("\\ ", " "));
        path.file_name() == file.file_name() && dunce::canonicalize(path).is_ok_and(|it| it == file)
    };
    let mut level = vec![cache.to_owned()];
    for _ in 0..=MAX_DEPTH {
        level = level.iter().flat_map(|folder| entries(folder)).collect();
        let lists = level.iter().filter(|path| path.extension().is_some_and(|it| it == "d"));
        if lists.flat_map(fs::read_to_string).any(|text| text.lines().any(is_file)) {
            return true;
        }
    }
    false
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
