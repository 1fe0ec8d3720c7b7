//! The folders that checkers build in, which can be gigabytes each.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use warden_files::Caches;

/// Those of all checkouts.
pub(crate) const BUILDS: Caches =
    Caches { name: "builds", max_idle: Duration::from_hours(14 * 24) };
/// As in `TARGET/debug/build/PACKAGE/build_script.d`.
const MAX_DEPTH: usize = 4;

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
