//! Packages, modules and crates, and which of them build on which.

use std::path::{Path, PathBuf};

use warden_catalog::{Build, Declared, Language, Package};
use warden_files::Watch;

/// The language of a source file whose compiler builds a unit at a time.
fn compiled(path: &Path) -> Option<Language> {
    Language::of_name(path).filter(|it| it.facts().build == Build::Units)
}

pub(crate) fn is_manifest(path: &Path) -> bool {
    Language::of_manifest(path)
        .or_else(|| Language::find(|it| it.workspace_files.iter().any(|name| path.ends_with(name))))
        .is_some()
}

/// One package, module or crate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unit {
    /// The folder of its manifest.
    pub root: PathBuf,
    /// The language of that manifest.
    pub language: Language,
    /// Where it is compiled as a unit, one of its source files, by which its judge can be found.
    pub sample: Option<PathBuf>,
    declared: Declared,
}

impl Unit {
    /// The name by which others depend on it, or nothing.
    pub fn name(&self) -> &str {
        &self.declared.name
    }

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
        let manifests = watch.files(|path| Language::of_manifest(path).is_some());
        let unit = |(manifest, _): (PathBuf, _)| {
            let (language, root) = (Language::of_manifest(&manifest)?, manifest.parent()?);
            let declared = language.ecosystem().declared(root, watch.root());
            Some(Unit { root: root.to_owned(), language, sample: None, declared })
        };
        let mut units: Vec<_> = manifests.into_iter().filter_map(unit).collect();
        units.sort_by(|a, b| (a.language, &a.root).cmp(&(b.language, &b.root)));
        units.dedup_by(|a, b| (a.language, &a.root) == (b.language, &b.root));
        let mut units = Self(units);
        if units.0.iter().any(|unit| unit.language.facts().build == Build::Units) {
            units.choose_samples(watch);
        }
        units
    }

    /// Prefers files that every build reads: near the top, and not `_test`, `_windows` or the like.
    fn choose_samples(&mut self, watch: &Watch) {
        let rank = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_entry = compiled(path).is_some_and(|it| it.ecosystem().is_entry_point(path));
            (!is_entry, name.contains('_'), path.components().count())
        };
        for (file, _) in watch.files(|path| compiled(path).is_some()) {
            let at = compiled(&file).and_then(|kind| self.position(&file, kind));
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

    fn position(&self, path: &Path, language: Language) -> Option<usize> {
        path.ancestors().find_map(|folder| {
            self.0.binary_search_by(|it| (it.language, &*it.root).cmp(&(language, folder))).ok()
        })
    }

    /// Every unit.
    pub fn all(&self) -> &[Unit] {
        &self.0
    }

    /// The units of a language, as its ecosystem is told of them.
    pub fn packages(&self, language: Language) -> Vec<Package<'_>> {
        let own = self.0.iter().filter(|it| it.language == language);
        own.map(|it| (&*it.root, it.name())).collect()
    }

    /// The innermost unit of a language that holds a path.
    pub fn holding(&self, path: &Path, language: Language) -> Option<&Unit> {
        self.position(path, language).map(|at| &self.0[at])
    }

    /// The unit of a source whose compiler builds a unit at a time.
    pub fn compiling(&self, file: &Path) -> Option<&Unit> {
        self.holding(file, compiled(file)?)
    }

    /// Whether a path lies in any such unit.
    pub(crate) fn is_in_compiled(&self, path: &Path) -> bool {
        let mut languages = Language::ALL.iter().filter(|it| it.facts().build == Build::Units);
        languages.any(|it| self.position(path, *it).is_some())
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
                other.language == unit.language && other.declared.uses.contains(&unit.declared.name)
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
