//! The packages that an environment takes from their source folders.

use std::path::{Path, PathBuf};

use super::environments::site_packages;
use crate::disk::{entries, read_text, resolved};
use crate::site::Site;

/// The folders that an environment's `.pth` files put on Python's path.
pub(super) fn folders(environment: &Path) -> Vec<PathBuf> {
    let files = site_packages(environment).into_iter().flat_map(|folder| entries(&folder));
    let mut lists: Vec<_> = files.filter(|(_, name)| name.ends_with(".pth")).collect();
    lists.sort();
    let texts: Vec<_> = lists.iter().filter_map(|(file, _)| read_text(file)).collect();
    let lines = texts.iter().flat_map(|text| text.lines()).map(|it| Path::new(it.trim_end()));
    lines.filter(|line| line.is_absolute()).map(resolved).collect()
}

/// What must replace `PYTHONPATH`, or nothing where that can stay as it is. It starts with a
/// worktree's counterparts of the main checkout's folders, or imports would lead to that code.
pub(super) fn python_path(site: &Site, environment: &Path) -> Vec<PathBuf> {
    let installed = site.main_checkout.iter().flat_map(|_| folders(environment));
    let mut own: Vec<_> =
        installed.filter_map(|it| site.in_worktree(&it)).filter(|it| it.is_dir()).collect();
    if !own.is_empty() {
        own.extend(site.environment.paths("PYTHONPATH"));
    }
    own
}
