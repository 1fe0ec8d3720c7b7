//! The installed packages, which lie in folders that are too large to watch.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use warden_catalog::Language;
use warden_files::Stamp;

use crate::{Inventory, digest, lock};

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
        let stamps_of =
            |files: Vec<PathBuf>| Vec::from_iter(files.iter().filter_map(|it| Stamp::of(it)));
        let marks = |(language, folder): &(Language, PathBuf)| {
            stamps_of(language.ecosystem().package_marks(folder))
        };
        let stamps = digest(Vec::from_iter(folders.iter().map(marks)));
        if let Some((_, known)) =
            lock(&self.packages).0.as_ref().filter(|it| it.0 == stamps && !thorough)
        {
            return known.clone();
        }
        let mut by_name = BTreeMap::<_, u64>::new();
        for (language, folder) in &folders {
            for (name, files) in language.ecosystem().installed(folder) {
                let sum = by_name.entry(name).or_default();
                *sum = sum.wrapping_add(digest(stamps_of(files)));
            }
        }
        let packages = Packages { id: digest(&by_name), by_name: by_name.into() };
        lock(&self.packages).0 = Some((stamps, packages.clone()));
        packages
    }
}

fn package_folders(inventory: &Inventory) -> Vec<(Language, PathBuf)> {
    let (units, mut found) = (inventory.units(), Vec::new());
    let top = Language::ALL.iter().map(|language| (*language, inventory.root()));
    for (language, root) in units.all().iter().map(|it| (it.language, &*it.root)).chain(top) {
        let folders = language.ecosystem().package_folders(root, &inventory.environment);
        found.extend(folders.into_iter().map(|folder| (language, folder)));
    }
    found.sort();
    found.dedup();
    found.retain(|(_, folder)| folder.exists());
    found
}
