//! Packages that others import through their built output are built first, in a copy of each tree.

use std::cell::LazyCell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use warden_catalog::{BuiltPackage, CheckerRole, Language, ProjectChecker, built_packages};
use warden_check::{Gap, View};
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
        checkers.find(|it| it.reads_built_output() && it.role() == CheckerRole::Build)?,
        &view.inventory,
    );
    let files_named = |name: &str| inventory.files(|path| path.ends_with(name));
    let written = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
    let sources = LazyCell::new(|| inventory.files(|path| Language::importing(path).is_some()));
    let (mut packages, mut gaps) = (Vec::<BuiltPackage>::new(), Vec::new());
    for package in built_packages(files_named, |path| inventory.owns(path)) {
        let is_inside = |path: &Path| package.is_built_from(path);
        let is_changed = view.edits.iter().any(|(path, edit)| !edit.ignored && is_inside(path));
        let Some(output) = &package.output else {
            let built = package.records().filter_map(|it| written(&it)).max();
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
            let is_own = |it: &&PathBuf| is_inside(it) && !it.starts_with(output);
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
            let command = package.output.as_ref().and_then(|_| self.compiler.declaring(package));
            let Some(mut command) = command else { continue };
            command.cwd = tree.inside(&command.cwd);
            if command.cwd.is_dir() {
                place.output_of(&command).await?;
                package.add_variants(|path| tree.inside(path));
            }
        }
        Ok(())
    }
}
