//! What is installed in a `node_modules` folder.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::disk::{entries, written};

pub(super) const FOLDER: &str = "node_modules";
/// The keys of a manifest that list other packages.
pub(super) const NEEDS: [&str; 3] = ["dependencies", "devDependencies", "peerDependencies"];
/// Prisma writes its types beside the real folder of its package, which pnpm links to.
const GENERATED: &str = "@prisma/client/../../.prisma/client/index.d.ts";
/// Other generators write this into a package, or into a folder of their own beside the packages.
const DECLARATIONS: &str = "index.d.ts";
/// An installer has written all of a package within this time.
const INSTALLING: Duration = Duration::from_secs(2);
/// pnpm and Bun have a folder here for each version of each package, also those that only others need.
const STORES: [&str; 2] = [".pnpm", ".bun"];

/// See [`Ecosystem::package_marks`](crate::Ecosystem::package_marks).
pub(super) fn marks(folder: &Path) -> Vec<PathBuf> {
    let inner = STORES.into_iter().chain([GENERATED]).map(|it| folder.join(it));
    inner.chain([folder.to_owned()]).collect()
}

/// See [`Ecosystem::installed`](crate::Ecosystem::installed).
pub(super) fn installed(folder: &Path) -> Vec<(String, Vec<PathBuf>)> {
    let versions = STORES
        .iter()
        .flat_map(|it| entries(&folder.join(it)))
        .filter(|(_, name)| name.contains('@'));
    let generated = Some(folder.join(GENERATED)).filter(|it| it.exists());
    let mut all = Vec::from_iter(versions.map(|(_, name)| (name, Vec::new())));
    all.extend(generated.map(|file| (".prisma".to_owned(), vec![file])));
    for (path, name) in listed(folder) {
        match name.starts_with('.') {
            true => all.extend(generated_in(&path).map(|file| (name, vec![file]))),
            false => all.push((name, marks_of(&path))),
        }
    }
    all
}

/// The entries of such a folder, with those of its scopes in their place, as in `@types/node`.
pub(super) fn listed(folder: &Path) -> Vec<(PathBuf, String)> {
    let (scopes, mut all): (Vec<_>, Vec<_>) = entries(folder).partition(|it| it.1.starts_with('@'));
    for (path, scope) in scopes {
        all.extend(entries(&path).map(|(path, name)| (path, format!("{scope}/{name}"))));
    }
    all
}

pub(super) fn is_installed(real: &Path) -> bool {
    real.iter().any(|part| part == FOLDER)
}

/// The files that an installer rewrites when it replaces a package.
fn marks_of(package: &Path) -> Vec<PathBuf> {
    let manifest = package.join("package.json");
    // A package of the checkout's own is followed file by file.
    if package.is_symlink() && !dunce::canonicalize(package).is_ok_and(|it| is_installed(&it)) {
        Vec::new()
    } else if manifest.exists() {
        [manifest].into_iter().chain(generated_in(package)).collect()
    } else {
        entries(package).map(|(path, _)| path).collect()
    }
}

/// Declarations that did not come with their package.
fn generated_in(package: &Path) -> Option<PathBuf> {
    let declared = written(&package.join(DECLARATIONS))?;
    let is_later = written(&package.join("package.json"))
        .is_none_or(|installed| declared > installed + INSTALLING);
    is_later.then(|| package.join(DECLARATIONS))
}
