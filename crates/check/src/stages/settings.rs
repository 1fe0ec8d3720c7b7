//! The files that a change of settings or of installed packages can break.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use warden_scope::Family;
use warden_workspace::{Ecosystem, Edit, Effect, Install, Installed, Text, effects_of};

use super::reach::samples;
use crate::baseline::Batch;
use crate::{Cause, Check, Due, Error, Group, blocking};

/// Nothing says which files such a change affects most, so none is in the first ring.
const RING: u32 = 2;

/// What is known of installs since the last check.
pub(crate) struct Installs<'a> {
    pub(crate) seen: &'a [Install],
    /// The packages as they were before the changes, where they were listed in time.
    pub(crate) before: Option<&'a Installed>,
}

/// The batch of a file that holds settings, or `None` for any other file.
pub(super) async fn follow(
    check: &Check<'_>,
    path: &Path,
    edit: &Edit,
    installs: &Installs<'_>,
) -> Result<Option<Batch>, Error> {
    let inventory = check.repository.inventory();
    let mut batch = Batch { causes: [path.to_owned()].into(), ..Batch::default() };
    let Some(effects) = effects_of(path, edit, inventory) else {
        if edit.ignored || !check.catalog.is_project_file(path) {
            return Ok(None);
        }
        let (units, files) = (inventory.units(), check.panel.configured_by(path));
        let (compiled, others): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| units.compiling(file).is_some());
        // A module that comes or goes takes packages from the one around it, or gives them back.
        let is_module = path.ends_with("go.mod") && [&edit.old, &edit.new].contains(&&Text::Absent);
        let above = path.ancestors().nth(2).filter(|_| is_module);
        let outer = above.and_then(|folder| units.holding(folder, Ecosystem::Go));
        let own = compiled.iter().flat_map(|it| units.compiling(it));
        batch.due.extend(samples(units.with_users(own.chain(outer))));
        batch.due.extend(others.into_iter().map(|file| Due::new(file, Cause::Reached, RING)));
        return Ok(Some(batch));
    };
    for effect in effects {
        match effect {
            Effect::Rules(ecosystem, folder) => {
                batch.due.extend(all_files(check, ecosystem, &folder))
            }
            Effect::Entries(name) => {
                add_importers(check, &mut batch, Ecosystem::Npm, vec![name]).await?
            }
            // Where the packages are listed, it is their install that counts, now or later.
            Effect::Dependencies(ecosystem, folder) => {
                if !installs.before.is_some_and(|before| before.covers(ecosystem, &folder))
                    && !installs.seen.iter().any(|it| it.is_first && folder.starts_with(&it.serves))
                {
                    let files = all_files(check, ecosystem, &folder);
                    batch.due.extend(files.map(|due| Due { irreversible: true, ..due }));
                }
            }
        }
    }
    Ok(Some(batch))
}

/// A project's first install breaks nothing that worked.
pub(super) async fn follow_installs(
    check: &Check<'_>,
    installs: &Installs<'_>,
) -> Result<Vec<Batch>, Error> {
    let mut batches = Vec::new();
    for install in installs.seen.iter().filter(|it| !it.is_first) {
        let (own, inventory) = (install.clone(), Arc::clone(check.repository.inventory()));
        let (packages, has_globals) =
            blocking(move || (own.with_users(), own.has_globals(&inventory))).await?;
        let Install { ecosystem, folder, serves, .. } = install;
        let mut batch = Batch { causes: [folder.clone()].into(), ..Batch::default() };
        if has_globals {
            batch.due.extend(all_files(check, *ecosystem, serves));
        }
        add_importers(check, &mut batch, *ecosystem, packages).await?;
        batch.due.retain(|due| due.path.starts_with(serves) || due.ring > 1);
        batch.due.iter_mut().for_each(|due| due.irreversible = true);
        batches.push(batch);
    }
    Ok(batches)
}

fn group(ecosystem: Ecosystem) -> Group {
    if ecosystem == Ecosystem::Python { Family::Python } else { Family::Script }.into()
}

fn all_files(check: &Check<'_>, ecosystem: Ecosystem, folder: &Path) -> impl Iterator<Item = Due> {
    let files: Vec<PathBuf> = check.repository.members(&group(ecosystem), folder);
    files.into_iter().map(|file| Due::new(file, Cause::Reached, RING))
}

async fn add_importers(
    check: &Check<'_>,
    batch: &mut Batch,
    ecosystem: Ecosystem,
    packages: Vec<String>,
) -> Result<(), Error> {
    let (group, limit) = (group(ecosystem), check.search_limit());
    let search =
        check.repository.search(&group, move |it| it.importers_of_packages(&packages, limit));
    batch.add_reach(search.await?, check.repository.inventory());
    Ok(())
}
