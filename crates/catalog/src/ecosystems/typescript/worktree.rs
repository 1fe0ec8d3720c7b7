//! A worktree that lacks packages of its own.
//!
//! Inside the main checkout its imports find that one's `node_modules`, and through the links there
//! that one's code. Anywhere else they find nothing.

use std::path::{Path, PathBuf};

use super::packages::{self, FOLDER, is_installed, listed};
use super::{pnp, tsconfig};
use crate::checkouts::{has_other_checkouts, main_checkout_of, own_counterpart};
use crate::disk::{entries, rebased, resolved, up_to};
use crate::ecosystems::{Borrowed, Furnishing, Package};

/// See [`Ecosystem::borrowed`](crate::Ecosystem::borrowed).
pub(super) fn borrowed(checkout: &Path, own: &[Package<'_>]) -> Option<Borrowed> {
    let installs = installs(checkout, own);
    let names = || own.iter().map(|it| it.1).filter(|it| !it.is_empty());
    let is_out_of_reach = installs.iter().any(|(project, source)| {
        let is_above = source.parent().is_some_and(|it| project.starts_with(it));
        !(source.ends_with(FOLDER) && is_above || source.starts_with(project))
    });
    // The links in an install of the checkout's own are all alike, so those at the top stand for all.
    let leads_astray = |(project, source): &(&Path, PathBuf)| {
        (*project == checkout || source.is_symlink())
            && names().any(|name| own_package(&source.join(name), checkout).is_some())
    };
    let starts = if is_out_of_reach { vec![""] } else { names().collect() };
    (is_out_of_reach || installs.iter().any(leads_astray)).then(|| Borrowed {
        marks: installs.iter().flat_map(|it| packages::marks(&it.1)).collect(),
        imports: starts
            .iter()
            .flat_map(|it| ['"', '\''].map(|quote| format!("{quote}{it}")))
            .collect(),
        depends_on_imports: tsconfig::is_typed,
    })
}

/// See [`Ecosystem::furnish`](crate::Ecosystem::furnish).
pub(super) fn furnish(checkout: &Path, copy: &Path, own: &[Package<'_>]) -> Vec<Furnishing> {
    let inside = |path: &Path| rebased(path, checkout, copy).unwrap_or(path.to_owned());
    let mut all = Vec::new();
    for project in projects(checkout, own).filter(|it| it.join(pnp::MAP).exists()) {
        all.extend(pnp::moved(project, &inside(project), &inside(project)));
    }
    for (project, source) in installs(checkout, own) {
        match source.parent() {
            Some(main) if source.ends_with(pnp::MAP) => {
                all.extend(pnp::moved(main, main, &inside(project)))
            }
            _ => {
                let is_linked = source.starts_with(project) && !source.is_symlink();
                for (path, name) in listed(&source) {
                    let own = own_package(&path, checkout).map(|it| inside(&it));
                    let target = own.or_else(|| (!is_linked).then(|| resolved(&path)));
                    let at = inside(project).join(FOLDER).join(name);
                    all.extend(target.map(|target| Furnishing::Link(at, target)));
                }
            }
        }
    }
    all
}

fn projects<'a>(checkout: &'a Path, own: &'a [Package<'a>]) -> impl Iterator<Item = &'a Path> {
    own.iter().map(|it| it.0).filter(move |it| *it != checkout).chain([checkout])
}

/// Each project with its `node_modules`, or else with the main checkout's or that one's `.pnp.cjs`.
fn installs<'a>(checkout: &'a Path, own: &'a [Package<'a>]) -> Vec<(&'a Path, PathBuf)> {
    if !has_other_checkouts(checkout) {
        return Vec::new();
    }
    // Bundlers and test runners make the folder for their caches.
    let is_filled = |folder: &PathBuf| entries(folder).any(|(_, name)| !name.starts_with('.'));
    let filled = |project: &Path| Some(project.join(FOLDER)).filter(is_filled);
    let mapped = |project: &Path| Some(project.join(pnp::MAP)).filter(|it| it.exists());
    let has_own = |it: &Path| filled(it).or_else(|| mapped(it)).is_some_and(|it| !it.is_symlink());
    let main = main_checkout_of(checkout);
    let of_main = |project: &Path| {
        let theirs = rebased(project, checkout, main.as_ref()?)?;
        filled(&theirs)
            .or_else(|| mapped(&theirs))
            .filter(|_| !up_to(project, checkout).any(has_own))
    };
    projects(checkout, own)
        .filter_map(|it| Some((it, filled(it).or_else(|| of_main(it))?)))
        .collect()
}

/// For a link to a package in another checkout, that package in this one.
fn own_package(link: &Path, checkout: &Path) -> Option<PathBuf> {
    let real = link.is_symlink().then(|| resolved(link))?;
    own_counterpart(&real, checkout).filter(|it| !it.strip_prefix(checkout).is_ok_and(is_installed))
}
