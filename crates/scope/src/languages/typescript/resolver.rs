//! Where JavaScript's specifiers lead, by `package.json` and `tsconfig.json`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use oxc_resolver::{ResolveError, ResolveOptions, ResolverGeneric, TsconfigDiscovery};
use rustc_hash::{FxHashMap, FxHashSet};
use warden_catalog::{Language, own_counterpart, workspace_of};

use super::regular_files::RegularFiles;
use super::specifiers::{is_relative, module_of, name_of, package_of, spelled, spelling};
use crate::links::importing;
use crate::text::{file_name, folder, read};
use crate::word::Word;
use crate::word_index::WordIndex;

/// How many answers are kept, and with them what the resolver has learnt of the disk.
const MAX_ANSWERS: usize = 1 << 14;
const BUILD_FOLDERS: [&str; 9] =
    ["dist", "build", "lib", "out", "esm", "cjs", "es", "types", "node_modules"];

#[derive(Clone)]
enum Target {
    Module(Arc<Path>),
    Builtin,
    Unresolved,
}

/// The nearest folder with a manifest or a compiler's config, and the package that it is in.
#[derive(Default)]
pub(crate) struct Project {
    pub folder: PathBuf,
    /// The package's folder and name.
    package: Option<(PathBuf, String)>,
}

#[derive(Default)]
pub(crate) struct Resolver {
    inner: Option<ResolverGeneric<RegularFiles>>,
    /// By the importer's folder and the specifier.
    answers: FxHashMap<(PathBuf, Box<str>), Target>,
    projects: FxHashMap<PathBuf, Arc<Project>>,
    /// Every specifier in the index that is not relative.
    bare: FxHashSet<Arc<str>>,
    /// Those of them that are still to be resolved from the projects that use them.
    pending: FxHashSet<Arc<str>>,
    /// For a module's name, the spellings of the specifiers that lead to such a module.
    aliases: FxHashMap<Word, Vec<Word>>,
    unresolved: FxHashSet<Word>,
    /// The spellings of those that led to a module which has been deleted, each with that.
    former: FxHashSet<(Word, Arc<Path>)>,
}

impl Resolver {
    /// A resolver that finds these files, though they are not on disk.
    pub(super) fn pretending(files: &[&Path]) -> Self {
        let inner =
            ResolverGeneric::new_with_file_system(RegularFiles::with_absent(files), options());
        Self { inner: Some(inner), ..Self::default() }
    }

    /// Takes note of a specifier that is not relative.
    pub(crate) fn note(&mut self, specifier: &str) {
        let specifier = self.bare.get(specifier).cloned().unwrap_or_else(|| specifier.into());
        self.bare.insert(specifier.clone());
        self.pending.insert(specifier);
    }

    pub(crate) fn forget(&mut self) {
        let bare = std::mem::take(&mut self.bare);
        *self = Self { pending: bare.clone(), bare, ..Self::default() };
    }

    /// Resolves the noted specifiers, so that their targets can be traced back. False if the
    /// deadline passes.
    pub(crate) fn catch_up(&mut self, index: &WordIndex, deadline: Instant) -> bool {
        for specifier in Vec::from_iter(self.pending.iter().cloned()) {
            let (word, mut seen) = (spelling(&specifier), FxHashSet::default());
            for importer in index.files_with(importing(word)) {
                if !seen.insert(Arc::as_ptr(&self.project(folder(importer)))) {
                    continue;
                }
                if Instant::now() >= deadline {
                    return false;
                }
                match self.resolve(importer, &specifier) {
                    Target::Module(module) => self.note_alias(word, &module),
                    Target::Unresolved => drop(self.unresolved.insert(word)),
                    Target::Builtin => {}
                }
            }
            if seen.is_empty() {
                self.bare.remove(&specifier);
            }
            self.pending.remove(&specifier);
        }
        true
    }

    fn note_alias(&mut self, spelling: Word, module: &Path) {
        let known = self.aliases.entry(name_of(module)).or_default();
        known.extend((!known.contains(&spelling)).then_some(spelling));
    }

    /// Finds the specifiers that lead nowhere now, but led to one of these deleted files.
    pub(crate) fn trace_deleted(&mut self, index: &WordIndex, files: &[&Path], deadline: Instant) {
        if files.is_empty() || !self.catch_up(index, deadline) {
            return;
        }
        let mut before = Self::pretending(files);
        let lost = self.bare.iter().filter(|it| self.unresolved.contains(&spelling(it)));
        for specifier in Vec::from_iter(lost.cloned()) {
            let (word, mut seen) = (spelling(&specifier), FxHashSet::default());
            for importer in index.files_with(importing(word)) {
                if seen.insert(Arc::as_ptr(&self.project(folder(importer))))
                    && Instant::now() < deadline
                    && let Some(module) = before.module(importer, &specifier)
                {
                    self.note_alias(word, &module);
                    self.former.insert((word, module));
                }
            }
        }
    }

    /// The names in the keys of the files that may import `module`.
    pub(crate) fn names_for(&mut self, module: &Path) -> Vec<Word> {
        let mut names = vec![name_of(module)];
        names.extend(self.aliases.get(&names[0]).into_iter().flatten());
        if let Some((root, name)) = &self.project(folder(module)).package {
            names.extend([name_of(root), spelling(name).marked("package")]);
        }
        names
    }

    /// The spellings of the specifiers that lead nowhere known, and so may lead anywhere.
    pub(crate) fn unresolved(&self) -> impl Iterator<Item = Word> {
        self.unresolved.iter().copied()
    }

    /// Whether `specifier`, as `importer` writes it, can be `module`. With `by_name`, it is enough
    /// that it may pass on the module's names.
    pub(crate) fn leads_to(
        &mut self,
        importer: &Path,
        specifier: &str,
        module: &Path,
        by_name: bool,
    ) -> bool {
        let (spelled, is_relative) = (spelled(importer, specifier), is_relative(specifier));
        // By its spelling, an import still leads to a file that is gone.
        if is_relative
            && (spelled == module || (file_name(module) == "index" && spelled == folder(module)))
        {
            return true;
        }
        let target = match self.resolve(importer, specifier) {
            Target::Module(target) if *target == *module => return true,
            Target::Module(target) => Some(target),
            Target::Builtin => return false,
            Target::Unresolved if self.former.contains(&(spelling(specifier), module.into())) => {
                return true;
            }
            Target::Unresolved => None,
        };
        let is_namesake = name_of(&spelled) == name_of(module);
        let project = self.project(folder(module));
        let package = project.package.as_ref().filter(|(root, name)| match is_relative {
            true => *root == spelled,
            false => name == package_of(specifier),
        });
        match (package, target) {
            // A package's entry may be the output of a build, whose sources no file names.
            (Some((root, _)), target) => {
                let below = target.as_deref().map(|it| it.strip_prefix(root).unwrap_or(it));
                let is_built = |path: &Path| {
                    BUILD_FOLDERS.iter().any(|it| folder(path).iter().any(|part| part == *it))
                };
                let is_entry = is_namesake
                    || below.is_some_and(|it| {
                        it.file_name() == module.file_name() && file_name(it) != "index"
                    })
                    || (matches!(file_name(module), "index" | "main")
                        && module.ancestors().take(3).any(|it| it == root));
                below.is_none_or(is_built) && (by_name || is_entry)
            }
            // A bundler's alias, such as `~/a`, or a package that is not installed.
            (None, None) => is_namesake && !is_relative && specifier.contains('/'),
            (None, Some(_)) => false,
        }
    }

    /// The module that `specifier` stands for in `importer`, if it is found.
    pub(crate) fn module(&mut self, importer: &Path, specifier: &str) -> Option<Arc<Path>> {
        match self.resolve(importer, specifier) {
            Target::Module(module) => Some(module),
            Target::Builtin | Target::Unresolved => None,
        }
    }

    /// Whether it names a module that the runtime brings.
    pub(crate) fn is_builtin(&mut self, importer: &Path, specifier: &str) -> bool {
        matches!(self.resolve(importer, specifier), Target::Builtin)
    }

    /// Whether a specifier is not relative, and leads nowhere known.
    pub(crate) fn is_unresolved(&mut self, importer: &Path, specifier: &str) -> bool {
        self.unresolved.contains(&spelling(specifier))
            && matches!(self.resolve(importer, specifier), Target::Unresolved)
    }

    fn resolve(&mut self, importer: &Path, specifier: &str) -> Target {
        let key = (folder(importer).to_owned(), specifier.into());
        if let Some(known) = self.answers.get(&key) {
            return known.clone();
        }
        if self.answers.len() >= MAX_ANSWERS {
            (self.answers, self.inner) = Default::default();
        }
        let target = match self.file(importer, specifier) {
            Ok(file) => Target::Module(module_of(&file).into()),
            Err(ResolveError::Builtin { .. }) => Target::Builtin,
            Err(_) => Target::Unresolved,
        };
        self.answers.insert(key, target.clone());
        target
    }

    /// The very file that `specifier` stands for in `importer`.
    pub(super) fn file(
        &mut self,
        importer: &Path,
        specifier: &str,
    ) -> Result<PathBuf, ResolveError> {
        let new = || ResolverGeneric::new_with_file_system(RegularFiles::default(), options());
        let resolver = self.inner.get_or_insert_with(new);
        // A config that cannot be read, as when its base is not installed, fails the first way only.
        let found = resolver
            .resolve_file(importer, specifier)
            .or_else(|_| resolver.resolve(folder(importer), specifier))?;
        let found = dunce::simplified(found.path());
        // From a worktree, a package's link can lead to the same package in the main checkout.
        let is_linked = !is_relative(specifier) && !Language::TypeScript.is_installed(found);
        let own = is_linked.then(|| own_counterpart(found, &workspace_of(folder(importer))));
        Ok(own.flatten().unwrap_or(found.to_owned()))
    }

    /// Whether a folder is that of the package which a specifier names.
    pub(super) fn is_package(&mut self, folder: &Path, specifier: &str) -> bool {
        let project = self.project(folder);
        project.package.as_ref().is_some_and(|it| it.0 == folder && it.1 == package_of(specifier))
    }

    pub(crate) fn project(&mut self, folder: &Path) -> Arc<Project> {
        if let Some(known) = self.projects.get(folder) {
            return known.clone();
        }
        let outer = folder.parent().map(|it| self.project(it)).unwrap_or_default();
        let manifest = read(&folder.join("package.json"));
        let has_config =
            || ["tsconfig.json", "jsconfig.json"].iter().any(|it| folder.join(it).is_file());
        let project = if manifest.is_some() || has_config() {
            let manifest =
                manifest.and_then(|it| serde_json::from_str::<serde_json::Value>(&it).ok());
            let name = manifest.and_then(|it| Some(it.get("name")?.as_str()?.to_owned()));
            let package =
                name.map(|name| (folder.to_owned(), name)).or_else(|| outer.package.clone());
            Arc::new(Project { folder: folder.to_owned(), package })
        } else {
            outer
        };
        self.projects.insert(folder.to_owned(), project.clone());
        project
    }
}

fn options() -> ResolveOptions {
    let list = |names: &str| names.split(' ').map(str::to_owned).collect::<Vec<_>>();
    ResolveOptions {
        tsconfig: Some(TsconfigDiscovery::Auto),
        condition_names: list("source types import require node"),
        main_fields: list("source types typings module main"),
        extensions: list(".ts .tsx .d.ts .js .jsx .mts .cts .mjs .cjs .json .vue .svelte"),
        extension_alias: vec![
            (".js".into(), list(".ts .tsx .d.ts .js .jsx")),
            (".jsx".into(), list(".tsx .jsx")),
            (".mjs".into(), list(".mts .d.mts .mjs")),
            (".cjs".into(), list(".cts .d.cts .cjs")),
        ],
        builtin_modules: true,
        node_path: false,
        ..ResolveOptions::default()
    }
}
