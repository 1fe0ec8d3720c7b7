//! A worktree that lacks packages of its own.
//!
//! Inside the main checkout its imports find that one's `node_modules`, and through the links there
//! that one's code. Anywhere else they find nothing.

use std::path::{Path, PathBuf};

use super::packages::{self, FOLDER, NEEDS, is_installed, listed};
use super::{pnp, tsconfig};
use crate::checkouts::{has_other_checkouts, lender_of, own_counterpart};
use crate::disk::{entries, read_settings, read_text, rebased, resolved, up_to};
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
            && names().any(|name| {
                is_found_first(name, project, source)
                    && own_package(&source.join(name), checkout).is_some()
            })
    };
    (is_out_of_reach || installs.iter().any(leads_astray)).then_some(())?;
    let quoted =
        Vec::from_iter(names().flat_map(|it| ['"', '\''].map(|quote| format!("{quote}{it}"))));
    // A file can get another package's types from any file of its own package.
    let depends_on_own = |(root, _): &&Package<'_>| {
        let manifest = read_settings(&root.join("package.json"));
        names().any(|name| NEEDS.iter().any(|it| manifest[it].get(name).is_some()))
    };
    let mut folders = Vec::from_iter(own.iter().filter(depends_on_own).map(|it| it.0.to_owned()));
    folders.extend(is_out_of_reach.then(|| checkout.to_owned()));
    let misleads = move |file: &Path| {
        let names_one =
            || read_text(file).is_some_and(|text| quoted.iter().any(|it| text.contains(it)));
        (folders.iter().any(|it| file.starts_with(it)) || names_one()) && tsconfig::is_typed(file)
    };
    Some(Borrowed {
        marks: installs.iter().flat_map(|it| packages::marks(&it.1)).collect(),
        advice: "This checkout has no packages of its own, so the server cannot follow imports. Install them.",
        misleads: Box::new(misleads),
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
                let is_first = |name: &str| is_found_first(name, project, &source);
                for (path, name) in listed(&source).into_iter().filter(|it| is_first(&it.1)) {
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

/// A package in a project's own install hides the one of that name in an install further away.
fn is_found_first(name: &str, project: &Path, install: &Path) -> bool {
    install.starts_with(project) || !project.join(FOLDER).join(name).exists()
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
    let main = lender_of(checkout);
    let of_main = |project: &Path| {
        let theirs = rebased(project, checkout, main.as_ref()?)?;
        filled(&theirs)
            .or_else(|| mapped(&theirs))
            .filter(|_| !up_to(project, checkout).any(has_own))
    };
    let of = |it| Some((it, filled(it).or_else(|| of_main(it))?));
    let mut all = Vec::from_iter(projects(checkout, own).filter_map(of));
    // Node looks above the top for whatever the worktree's own install lacks.
    let above = main.iter().filter(|it| checkout.starts_with(it)).find_map(|it| filled(it));
    all.extend(above.filter(|_| filled(checkout).is_some()).map(|it| (checkout, it)));
    all
}

/// For a link to a package in another checkout, that package in this one.
fn own_package(link: &Path, checkout: &Path) -> Option<PathBuf> {
    let real = link.is_symlink().then(|| resolved(link))?;
    own_counterpart(&real, checkout).filter(|it| !it.strip_prefix(checkout).is_ok_and(is_installed))
}
