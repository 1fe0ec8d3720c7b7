//! The installed packages, which lie in folders that are too large to watch.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use warden_files::Stamp;

use crate::{Ecosystem, Inventory, digest, lock};

const ENVIRONMENTS: [&str; 2] = [".venv", "venv"];
const ACTIVE_ENVIRONMENTS: [&str; 2] = ["VIRTUAL_ENV", "CONDA_PREFIX"];
/// An installer rewrites one of these whenever it replaces a package.
const PACKAGE_FILES: [&str; 3] = ["package.json", "__init__.py", "__init__.pyi"];
/// Prisma writes its types beside the real folder of its package, which pnpm links to.
const GENERATED: &str = "@prisma/client/../../.prisma/client/index.d.ts";
/// Other generators write this into a package, or into a folder of their own beside the packages.
const DECLARATIONS: &str = "index.d.ts";
/// An installer has written all of a package within this time.
const INSTALLING: Duration = Duration::from_secs(2);
/// pnpm has a folder here for each version of each package, also those that only others need.
const PNPM_STORE: &str = ".pnpm";

/// The packages that a checkout's sources can import, each with a digest of its installed files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Packages {
    id: u64,
    by_name: Arc<BTreeMap<String, u64>>,
}

impl Packages {
    /// It differs wherever a package does.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Whether none is installed.
    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    /// The names under which the new packages are imported, unless any was replaced or removed.
    pub fn only_added_to(&self, earlier: &Self) -> Option<Vec<&str>> {
        let is_kept = |(name, digest)| self.by_name.get(name) == Some(digest);
        let added = self.by_name.keys().filter(|name| !earlier.by_name.contains_key(*name));
        let names = added.map(|name| name.strip_prefix("@types/").unwrap_or(name));
        earlier.by_name.iter().all(is_kept).then(|| names.collect())
    }
}

/// The last listing, and the stamps of its folders then.
#[derive(Debug, Default)]
pub(crate) struct Listings(Option<(u64, Packages)>);

impl Inventory {
    /// The packages now. Where no folder has gained or lost one, this costs a few `stat`s, unless
    /// `thorough` asks to look into each package.
    pub fn packages(&self, thorough: bool) -> Packages {
        let folders = package_folders(self);
        let marks =
            |folder: &PathBuf| ["", GENERATED, PNPM_STORE].map(|it| Stamp::of(&folder.join(it)));
        let stamps = digest(Vec::from_iter(folders.iter().map(marks)));
        if let Some((_, known)) =
            lock(&self.packages).0.as_ref().filter(|it| it.0 == stamps && !thorough)
        {
            return known.clone();
        }
        let mut by_name = BTreeMap::<_, u64>::new();
        for folder in &folders {
            let versions = entries(&folder.join(PNPM_STORE)).filter(|(_, name)| name.contains('@'));
            let generated =
                Stamp::of(&folder.join(GENERATED)).map(|it| (".prisma".into(), vec![it]));
            let others = versions.map(|(_, name)| (name, Vec::new())).chain(generated);
            for (name, stamps) in packages_in(folder, "").into_iter().chain(others) {
                let sum = by_name.entry(name).or_default();
                *sum = sum.wrapping_add(digest(stamps));
            }
        }
        let packages = Packages { id: digest(&by_name), by_name: by_name.into() };
        lock(&self.packages).0 = Some((stamps, packages.clone()));
        packages
    }
}

fn package_folders(inventory: &Inventory) -> Vec<PathBuf> {
    let units = inventory.units();
    let top = [Ecosystem::Npm, Ecosystem::Python].map(|kind| (kind, inventory.root()));
    let active = ACTIVE_ENVIRONMENTS.iter().filter_map(|name| inventory.environment.get(name));
    let mut found: Vec<_> = active.flat_map(|it| site_packages(Path::new(it))).collect();
    for (ecosystem, root) in units.all().iter().map(|unit| (unit.ecosystem, &*unit.root)).chain(top)
    {
        match ecosystem {
            Ecosystem::Npm => found.push(root.join("node_modules")),
            Ecosystem::Python => {
                found.extend(ENVIRONMENTS.iter().flat_map(|it| site_packages(&root.join(it))));
            }
            _ => {}
        }
    }
    found.sort();
    found.dedup();
    found.retain(|folder| folder.is_dir());
    found
}

pub(crate) fn site_packages(environment: &Path) -> Vec<PathBuf> {
    let versions = entries(&environment.join("lib")).map(|(path, _)| path);
    let on_windows = cfg!(windows).then(|| environment.join("Lib"));
    versions.chain(on_windows).map(|folder| folder.join("site-packages")).collect()
}

fn packages_in(folder: &Path, scope: &str) -> BTreeMap<String, Vec<Stamp>> {
    let mut packages = BTreeMap::<_, Vec<_>>::new();
    for (path, name) in entries(folder) {
        let module = name.strip_suffix(".py").or(name.strip_suffix(".pyi"));
        if name.starts_with('@') && scope.is_empty() {
            packages.extend(packages_in(&path, &format!("{name}/")));
        } else if let Some(module) = module {
            packages.insert(module.to_owned(), Vec::from_iter(Stamp::of(&path)));
        } else if name.starts_with('.') {
            packages.extend(generated_in(&path).map(|stamp| (name, vec![stamp])));
        } else if !name.ends_with("-info") && name != "__pycache__" {
            // A package of the checkout's own is followed file by file.
            let is_installed = |real: PathBuf| real.iter().any(|part| part == "node_modules");
            let is_linked_in =
                path.is_symlink() && !dunce::canonicalize(&path).is_ok_and(is_installed);
            let stamps = if is_linked_in { Vec::new() } else { stamps_of(&path) };
            let name = format!("{scope}{}", name.trim_end_matches("-stubs"));
            packages.entry(name).or_default().extend(stamps);
        }
    }
    packages
}

/// What differs once a package has been replaced.
fn stamps_of(package: &Path) -> Vec<Stamp> {
    let own = |folder: &Path| PACKAGE_FILES.iter().find_map(|file| Stamp::of(&folder.join(file)));
    if let Some(stamp) = own(package) {
        return [stamp].into_iter().chain(generated_in(package)).collect();
    }
    // A Python namespace such as `google` has no file of its own, only the packages in it.
    let inner = entries(package).filter(|(_, name)| name != "__pycache__");
    inner.filter_map(|(path, _)| own(&path).or_else(|| Stamp::of(&path))).collect()
}

/// The stamp of declarations that did not come with their package.
fn generated_in(package: &Path) -> Option<Stamp> {
    let written = |name| fs::metadata(package.join(name)).and_then(|it| it.modified()).ok();
    let declared = written(DECLARATIONS)?;
    let is_later =
        written("package.json").is_none_or(|installed| declared > installed + INSTALLING);
    is_later.then(|| Stamp::of(&package.join(DECLARATIONS)))?
}

pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = (PathBuf, String)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))
}
