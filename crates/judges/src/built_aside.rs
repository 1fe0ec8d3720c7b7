//! Packages that others import through their built output are built first, in a copy of each tree.

use std::cell::LazyCell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use warden_catalog::{BuiltPackage, CheckerRole, ProjectChecker, built_packages};
use warden_check::{Gap, View};
use warden_scope::Family;
use warden_workspace::Edit;

use crate::local::Place;

/// The packages whose output on disk is not that of their sources, in either tree.
#[derive(Debug)]
pub(crate) struct Aside {
    pub(crate) packages: Vec<BuiltPackage>,
    compiler: ProjectChecker,
    /// The changed packages that cannot be built.
    pub(crate) gaps: Vec<Gap>,
}

/// `None` where the checkers can run on the checkout as it is.
pub(crate) fn plan<'a>(
    mut checkers: impl Iterator<Item = &'a ProjectChecker>,
    view: &View,
) -> Option<Arc<Aside>> {
    let (compiler, inventory) = (
        checkers.find(|it| it.builds_typescript() && it.role() == CheckerRole::Build)?,
        &view.inventory,
    );
    let configs = inventory.files(|path| path.ends_with("tsconfig.json"));
    let written = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
    let is_source = |path: &Path| {
        Family::of_name(path) == Some(Family::Script)
            || path.extension().is_some_and(|it| it == "json")
    };
    let sources = LazyCell::new(|| inventory.files(is_source));
    let (mut packages, mut gaps) = (Vec::<BuiltPackage>::new(), Vec::new());
    for package in built_packages(&configs, |path| inventory.owns(path)) {
        let is_inside = |path: &Path| path.starts_with(&package.root) && is_source(path);
        let is_changed = view.edits.iter().any(|(path, edit)| !edit.ignored && is_inside(path));
        let Some(output) = &package.output else {
            let built = package.config.with_extension("tsbuildinfo");
            let built = package.entries.iter().chain([&built]).filter_map(|it| written(it)).max();
            let is_later = |(path, edit): (&PathBuf, &Edit)| {
                !edit.ignored && is_inside(path) && written(path).is_none_or(|it| Some(it) > built)
            };
            let is_stale = view.edits.iter().any(is_later);
            gaps.extend(is_stale.then(|| Gap::StaleOutput(package.root.clone())));
            continue;
        };
        let is_stale = || {
            let built = output
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .filter_map(|it| written(&it.path()))
                .max();
            let is_own = |it: &&PathBuf| it.starts_with(&package.root) && !it.starts_with(output);
            sources.iter().filter(is_own).any(|it| written(it) > built)
        };
        if is_changed || packages.iter().any(|it| package.needs.contains(&it.config)) || is_stale()
        {
            packages.push(package);
        }
    }
    (!packages.is_empty() || !gaps.is_empty())
        .then(|| Arc::new(Aside { packages, compiler: compiler.clone(), gaps }))
}

impl Aside {
    /// Writes the packages' declarations in a copy. Their errors are left to the checks that follow.
    pub(crate) async fn build(&self, place: Place<'_>) -> io::Result<()> {
        let Some(tree) = place.tree else { return Ok(()) };
        // Several projects may share a folder for their output.
        let present = self.packages.iter().filter(|it| tree.inside(&it.root).is_dir());
        present.filter_map(|it| it.output.as_ref()).try_for_each(|it| tree.clear(it))?;
        for package in &self.packages {
            let (Some(output), Some(mut command)) =
                (&package.output, self.compiler.declaring(package))
            else {
                continue;
            };
            command.cwd = tree.inside(&command.cwd);
            if command.cwd.is_dir() {
                place.output_of(&command).await?;
                package
                    .entries
                    .iter()
                    .for_each(|entry| _ = add_variant(tree.inside(entry), &tree.inside(output)));
            }
        }
        Ok(())
    }
}

/// A bundler also writes `index.d.mts` and `index.d.cts`, where the compiler writes `index.d.ts`.
fn add_variant(entry: PathBuf, output: &Path) -> io::Result<u64> {
    if entry.exists() || !entry.starts_with(output) {
        Ok(0)
    } else {
        std::fs::copy(entry.with_extension("ts"), entry)
    }
}
