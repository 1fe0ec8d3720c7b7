//! Noticing which dependencies an install changed, in folders that are too large to watch.

mod users;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use warden_server_manager::Stamp;

use crate::{Ecosystem, Inventory};

const ENVIRONMENTS: [&str; 2] = [".venv", "venv"];
/// An installer rewrites one of these whenever it replaces a package.
const PACKAGE_FILES: [&str; 3] = ["package.json", "__init__.py", "__init__.pyi"];
/// A package whose types a generator writes, and where: beside its real folder, which pnpm links to.
const GENERATED: (&str, &str) = ("@prisma/client", "../../.prisma/client/index.d.ts");
/// Where pnpm links the packages that are only needed by others.
const INDIRECT: &str = ".pnpm/node_modules";

/// The packages in a checkout's `node_modules` and virtual environments, at one moment.
#[derive(Clone, Debug, Default)]
pub struct Installed(BTreeMap<PathBuf, Listing>);

#[derive(Clone, Debug)]
struct Listing {
    ecosystem: Ecosystem,
    /// The folder whose sources can import from here.
    serves: PathBuf,
    stamp: [Option<Stamp>; 3],
    packages: Arc<Packages>,
    indirect: Arc<Packages>,
}

type Packages = BTreeMap<String, Vec<Stamp>>;

impl Listing {
    /// The packages that came, went or were replaced. An indirect one comes and goes with its user.
    fn changed_since(&self, old: Option<&Self>) -> Vec<String> {
        let none = Packages::new();
        let before = old.map_or(&none, |old| &*old.packages);
        let names = before.keys().chain(self.packages.keys());
        let direct = names.filter(|it| before.get(*it) != self.packages.get(*it));
        let indirect = old.into_iter().flat_map(|old| old.indirect.iter());
        let replaced =
            indirect.filter(|(name, was)| self.indirect.get(*name).is_some_and(|it| it != *was));
        BTreeSet::from_iter(direct.chain(replaced.map(|it| it.0))).into_iter().cloned().collect()
    }
}

/// What changed in one folder of packages.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Install {
    /// The kind of packages.
    pub ecosystem: Ecosystem,
    /// The folder of the packages.
    pub folder: PathBuf,
    /// The folder whose sources can import them.
    pub serves: PathBuf,
    /// The names under which the added, replaced and removed packages are imported.
    pub packages: Vec<String>,
    /// Whether there were no packages before.
    pub is_first: bool,
}

impl Installed {
    /// Lists the packages again, and says what differs from this listing. A folder in which nothing
    /// came or went costs three `stat`s, unless `thorough` asks to look into each package.
    pub fn refreshed(&self, inventory: &Inventory, thorough: bool) -> (Self, Vec<Install>) {
        let (mut listings, mut installs) = (BTreeMap::new(), Vec::new());
        for (folder, ecosystem, serves) in package_folders(inventory) {
            let (generated, indirect) =
                (folder.join(GENERATED.0).join(GENERATED.1), folder.join(INDIRECT));
            let stamp = [&folder, &generated, &indirect].map(|it| Stamp::of(it));
            let old = self.0.get(&folder);
            if let Some(unchanged) = old.filter(|old| old.stamp == stamp && !thorough) {
                listings.insert(folder, unchanged.clone());
                continue;
            }
            let [packages, indirect] = [&folder, &indirect].map(|it| packages_in(it, "").into());
            let new = Listing { ecosystem, serves: serves.clone(), stamp, packages, indirect };
            let packages = new.changed_since(old);
            if !packages.is_empty() {
                let is_first = old.is_none_or(|old| old.packages.is_empty());
                installs.push(Install {
                    ecosystem,
                    folder: folder.clone(),
                    serves,
                    packages,
                    is_first,
                });
            }
            listings.insert(folder, new);
        }
        (Self(listings), installs)
    }

    /// Whether it lists the packages that the sources under a folder import.
    pub fn covers(&self, ecosystem: Ecosystem, folder: &Path) -> bool {
        self.0.values().any(|listing| {
            listing.ecosystem == ecosystem
                && folder.starts_with(&listing.serves)
                && !listing.packages.is_empty()
        })
    }
}

/// Each folder of packages that exists, with its ecosystem and the folder that it serves.
fn package_folders(inventory: &Inventory) -> Vec<(PathBuf, Ecosystem, PathBuf)> {
    let units = inventory.units();
    let top = [Ecosystem::Npm, Ecosystem::Python].map(|kind| (kind, inventory.root()));
    let roots = units.all().iter().map(|unit| (unit.ecosystem, &*unit.root)).chain(top);
    let mut found = Vec::new();
    for (ecosystem, root) in roots {
        let folders = match ecosystem {
            Ecosystem::Npm => vec![root.join("node_modules")],
            Ecosystem::Python => {
                ENVIRONMENTS.iter().flat_map(|it| site_packages(&root.join(it))).collect()
            }
            _ => Vec::new(),
        };
        let present = folders.into_iter().filter(|folder| folder.is_dir());
        found.extend(present.map(|folder| (folder, ecosystem, root.to_owned())));
    }
    found.sort();
    found.dedup();
    found
}

pub(crate) fn site_packages(environment: &Path) -> Vec<PathBuf> {
    let versions = entries(&environment.join("lib")).map(|(path, _)| path);
    let on_windows = cfg!(windows).then(|| environment.join("Lib"));
    versions.chain(on_windows).map(|folder| folder.join("site-packages")).collect()
}

fn packages_in(folder: &Path, scope: &str) -> Packages {
    let mut packages = BTreeMap::new();
    for (path, name) in entries(folder) {
        let module = name.strip_suffix(".py").or(name.strip_suffix(".pyi"));
        if name.starts_with('@') && scope.is_empty() {
            packages.extend(packages_in(&path, &format!("{name}/")));
        } else if let Some(module) = module {
            packages.insert(module.to_owned(), Vec::from_iter(Stamp::of(&path)));
        } else if !name.starts_with('.') && !name.ends_with("-info") && name != "__pycache__" {
            // A package of the checkout's own is followed file by file.
            let is_installed = |real: PathBuf| real.iter().any(|part| part == "node_modules");
            let is_linked_in =
                path.is_symlink() && !dunce::canonicalize(&path).is_ok_and(is_installed);
            let name = format!("{scope}{}", name.trim_end_matches("-stubs"));
            let stamps = if is_linked_in { Vec::new() } else { stamps_of(&path, &name) };
            packages.insert(name, stamps);
        }
    }
    packages
}

/// What differs once a package has been replaced.
fn stamps_of(package: &Path, name: &str) -> Vec<Stamp> {
    let own = |folder: &Path| PACKAGE_FILES.iter().find_map(|file| Stamp::of(&folder.join(file)));
    if let Some(stamp) = own(package) {
        let generated = (name == GENERATED.0).then(|| Stamp::of(&package.join(GENERATED.1)));
        return [stamp].into_iter().chain(generated.flatten()).collect();
    }
    // A Python namespace such as `google` has no file of its own, only the packages in it.
    let inner = entries(package).filter(|(_, name)| name != "__pycache__");
    inner.filter_map(|(path, _)| own(&path).or_else(|| Stamp::of(&path))).collect()
}

pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = (PathBuf, String)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))
}
