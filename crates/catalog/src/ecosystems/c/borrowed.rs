//! A worktree's use of the main checkout's compile database, whose paths lead to that one's headers.

use std::path::{Path, PathBuf};

use super::database::{Compilation, NAME, newest, with_path};
use crate::checkouts::own_counterpart;
use crate::disk::{write_whole, written};
use crate::site::Site;

/// A copy of that database with this checkout's paths, where a root has no database of its own, or
/// one that was linked or copied from there.
pub(crate) fn of(site: &Site, markers: &[String], root: &Path) -> Option<PathBuf> {
    site.main_checkout.as_ref()?;
    site.remembered("borrowed database", root, || Vec::from_iter(copy(site, markers, root))).pop()
}

fn copy(site: &Site, markers: &[String], root: &Path) -> Option<PathBuf> {
    let of_main = || newest(markers, &site.in_main_checkout(root)?);
    let source = newest(markers, root).or_else(of_main)?;
    let name = format!("{:?}", (&source, &site.workspace));
    let copy = site.folders.generated(name.as_bytes()).join(NAME);
    if written(&copy) <= written(&source) {
        write_whole(&copy, &serde_json::to_vec(&moved(&source, site)).ok()?)?;
    }
    // An empty list says that the source is the checkout's own.
    let is_needed = copy.metadata().ok()?.len() > 2 && !root.join("compile_flags.txt").exists();
    is_needed.then_some(copy)
}

/// The entries for another checkout's files. What was built there, such as generated headers, is
/// still read there.
fn moved(database: &Path, site: &Site) -> Vec<Compilation> {
    let own = |path: &Path| own_counterpart(path, &site.workspace).filter(|it| it.exists());
    let or_own = |path: PathBuf| own(&path).unwrap_or(path);
    let mut all = Compilation::read(database, |file| own(file).is_some());
    for Compilation { directory, file, arguments, .. } in &mut all {
        // Not every project has git ignore its build folder.
        let is_lacking =
            |it: &&Path| own_counterpart(it, &site.workspace).is_some_and(|it| !it.exists());
        let build = directory.ancestors().take_while(is_lacking).last();
        let input = |path: PathBuf| match build.is_some_and(|it| path.starts_with(it)) {
            true => path,
            false => site.in_place_of(&path).unwrap_or(path),
        };
        for word in arguments.iter_mut().skip(1) {
            *word = with_path(std::mem::take(word), directory, input);
        }
        (*directory, *file) = (or_own(directory.clone()), or_own(file.clone()));
    }
    all
}
