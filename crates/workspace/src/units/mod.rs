//! Packages, modules and crates, and which of them build on which.

mod cargo;
mod go;

use std::path::{Path, PathBuf};

use warden_files::{Watch, read_source};

/// A kind of manifest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Ecosystem {
    /// `Cargo.toml`.
    Cargo,
    /// `go.mod`.
    Go,
    /// `package.json`.
    Npm,
    /// `pyproject.toml` and its forerunners.
    Python,
}

impl Ecosystem {
    pub(crate) const ALL: [Self; 4] = [Self::Cargo, Self::Go, Self::Npm, Self::Python];

    pub(crate) fn manifests(self) -> &'static [&'static str] {
        match self {
            Self::Cargo => &["Cargo.toml"],
            Self::Go => &["go.mod"],
            Self::Npm => &["package.json"],
            Self::Python => &["pyproject.toml", "setup.py", "setup.cfg"],
        }
    }

    /// The ecosystem of a source file whose compiler builds a unit at a time.
    fn compiling(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "rs" => Some(Self::Cargo),
            "go" => Some(Self::Go),
            _ => None,
        }
    }

    fn of_manifest(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        Self::ALL.into_iter().find(|ecosystem| ecosystem.manifests().contains(&name))
    }
}

pub(crate) fn is_manifest(path: &Path) -> bool {
    Ecosystem::of_manifest(path).is_some() || path.ends_with("go.work")
}

/// One package, module or crate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unit {
    /// The folder of its manifest.
    pub root: PathBuf,
    /// The kind of that manifest.
    pub ecosystem: Ecosystem,
    /// For Cargo and Go, one of its source files, by which its judge can be found.
    pub sample: Option<PathBuf>,
    declared: Declared,
}

/// What a manifest says. Only Cargo's and Go's are read: in JavaScript and Python a file depends
/// on what it imports, whatever the manifest lists.
#[derive(Clone, Debug, Default)]
struct Declared {
    name: String,
    /// The names of the units that it may take from this checkout.
    uses: Vec<String>,
    /// The files and folders that are built only on request.
    optional: Vec<PathBuf>,
    /// Whether it is built together with the units around it.
    is_member: bool,
}

impl Unit {
    /// Whether the default build leaves a file out, as Cargo does a target whose
    /// `required-features` are off.
    pub fn leaves_out(&self, file: &Path) -> bool {
        self.declared.optional.iter().any(|optional| file.starts_with(optional))
    }
}

/// The units of one checkout.
#[derive(Debug, Default)]
pub struct Units(Vec<Unit>);

impl Units {
    pub(crate) fn read(watch: &Watch) -> Self {
        let manifests = watch.files(|path| Ecosystem::of_manifest(path).is_some());
        let unit = |(manifest, _): (PathBuf, _)| {
            let (ecosystem, root) = (Ecosystem::of_manifest(&manifest)?, manifest.parent()?);
            let text = || read_source(&manifest).unwrap_or_default();
            let declared = match ecosystem {
                Ecosystem::Cargo => cargo::read(root, &text(), watch.root()),
                Ecosystem::Go => go::read(root, &text(), watch.root()),
                _ => Declared::default(),
            };
            Some(Unit { root: root.to_owned(), ecosystem, sample: None, declared })
        };
        let mut units: Vec<_> = manifests.into_iter().filter_map(unit).collect();
        units.sort_by(|a, b| (a.ecosystem, &a.root).cmp(&(b.ecosystem, &b.root)));
        units.dedup_by(|a, b| (a.ecosystem, &a.root) == (b.ecosystem, &b.root));
        let mut units = Self(units);
        if units.0.iter().any(|unit| matches!(unit.ecosystem, Ecosystem::Cargo | Ecosystem::Go)) {
            units.choose_samples(watch);
        }
        units
    }

    /// Prefers files that every build reads: near the top, and not `_test`, `_windows` or the like.
    fn choose_samples(&mut self, watch: &Watch) {
        let rank = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_crate_root = path.ends_with("src/lib.rs") || path.ends_with("src/main.rs");
            (!is_crate_root, name.contains('_'), path.components().count())
        };
        for (file, _) in watch.files(|path| Ecosystem::compiling(path).is_some()) {
            let at = Ecosystem::compiling(&file).and_then(|kind| self.position(&file, kind));
            let Some(unit) = at.map(|at| &mut self.0[at]) else { continue };
            if unit.sample.as_ref().is_none_or(|sample| rank(&file) < rank(sample)) {
                unit.sample = Some(file);
            }
        }
    }

    /// Whether the coming or going of this file can change a unit's sample.
    pub(crate) fn may_resample(&self, path: &Path) -> bool {
        let unit = self.compiling(path);
        unit.is_some_and(|unit| unit.sample.as_ref().is_none_or(|sample| sample == path))
    }

    fn position(&self, path: &Path, ecosystem: Ecosystem) -> Option<usize> {
        path.ancestors().find_map(|folder| {
            self.0.binary_search_by(|it| (it.ecosystem, &*it.root).cmp(&(ecosystem, folder))).ok()
        })
    }

    /// Every unit.
    pub fn all(&self) -> &[Unit] {
        &self.0
    }

    /// The innermost unit of an ecosystem that holds a path.
    pub fn holding(&self, path: &Path, ecosystem: Ecosystem) -> Option<&Unit> {
        self.position(path, ecosystem).map(|at| &self.0[at])
    }

    /// The crate of a Rust file, or the module of a Go file.
    pub fn compiling(&self, file: &Path) -> Option<&Unit> {
        self.holding(file, Ecosystem::compiling(file)?)
    }

    /// These crates or modules, and those that build on them, directly or not.
    pub fn with_users<'a>(&'a self, units: impl IntoIterator<Item = &'a Unit>) -> Vec<&'a Unit> {
        let mut found: Vec<&Unit> = Vec::new();
        let mut waiting: Vec<_> = units.into_iter().collect();
        while let Some(unit) = waiting.pop() {
            if found.iter().any(|known| std::ptr::eq(*known, unit)) {
                continue;
            }
            found.push(unit);
            waiting.extend(self.0.iter().filter(|other| {
                other.ecosystem == unit.ecosystem
                    && other.declared.uses.contains(&unit.declared.name)
            }));
        }
        found
    }

    /// Whether one run of a compiler at the top covers every crate and module.
    pub fn is_one_build(&self) -> bool {
        let compiled = self.0.iter().filter(|unit| unit.sample.is_some());
        let (members, apart): (Vec<_>, Vec<_>) = compiled.partition(|it| it.declared.is_member);
        apart.len() + usize::from(!members.is_empty()) <= 1
    }
}
