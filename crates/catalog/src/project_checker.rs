//! The checkers and linters that a project is set up for: the built-in ones, and those from `[checkers.<id>]`.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::config::{CheckerEntry, Config, id_of};
use crate::exclusions::{self, Exclusion};
use crate::placeholders::Placeholders;
use crate::roots::within_checkout;
use crate::targets::{Targets, mypy, tsconfig};
use crate::{BuiltPackage, Catalog, Coverage, Environment, LocalCommand, engine};

const FILES: &str = "${files}";

/// A checker, resolved for one project.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProjectChecker {
    /// Its name.
    pub id: String,
    /// The folder that it runs in.
    pub root: PathBuf,
    /// The folder for what it keeps between runs. Its neighbours are those of other projects.
    pub cache: PathBuf,
    /// Its environment, before its own `env` is added.
    pub environment: Environment,
    /// The project's Python environment, where it has one.
    pub python_environment: Option<PathBuf>,
    /// The folders that come first on Python's module path.
    pub python_path: Vec<PathBuf>,
    /// The program, or why it is not run.
    pub program: Result<PathBuf, NotRun>,
    python: Option<PathBuf>,
    entry: CheckerEntry,
    exclusions: Vec<Exclusion>,
}

/// What a checker's word is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckerRole {
    /// It is the project's build, and overrules the server in the files that it reads.
    Build,
    /// It adds to the server's errors.
    Extra,
    /// It adds errors that count only at the end.
    Linter,
    /// It checks the types of JavaScript whose project does not.
    LooseTypes,
}

/// Why a checker that a project is set up for is not run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NotRun {
    /// The project is not trusted.
    Untrusted,
    /// It is not installed. The text says how to install it.
    Missing(String),
}

/// The commands that judge some files together.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Runs {
    /// To be run one after the other.
    pub commands: Vec<LocalCommand>,
    /// The files that they are given, or `None` where they choose their own in the whole project.
    pub files: Option<Vec<PathBuf>>,
    /// The `tsconfig.json` that must be in the checker's cache folder when they run.
    pub project: Option<String>,
    targets: Targets,
    lists: Vec<Vec<PathBuf>>,
}

impl Runs {
    /// The files that the command with this index is given.
    pub fn given(&self, run: usize) -> Vec<PathBuf> {
        let Some((command, list)) = self.commands.get(run).zip(self.lists.get(run)) else {
            return Vec::new();
        };
        list.iter().map(|file| command.cwd.join(file)).collect()
    }

    /// Whether their cache tells a changed file by its size and the second of its last write.
    pub fn counts_whole_seconds(&self) -> bool {
        self.targets == Targets::Mypy
    }

    /// Whether errors in these files, from the command with this index, show that its cache
    /// has misled it.
    pub fn is_cache_stale(&self, run: usize, with_errors: &[&Path]) -> bool {
        let run = self.commands.get(run).zip(self.lists.get(run));
        let run = run.filter(|_| self.targets == Targets::Mypy);
        run.is_some_and(|(command, given)| mypy::is_cache_stale(&command.cwd, given, with_errors))
    }
}

impl Catalog {
    /// The checkers of these files, each with the indices of the files that it judges or reads. The
    /// paths are absolute, with symlinks resolved.
    pub fn project_checkers(&self, files: &[&Path]) -> Vec<(ProjectChecker, Vec<usize>)> {
        let if_trusted = self.view_if_trusted().into_iter().flat_map(|view| &view.config.checkers);
        let ignored = if_trusted.filter(|(name, _)| !self.config.checkers.contains_key(*name));
        let mut found = Vec::new();
        for (name, entry) in self.config.checkers.iter().chain(ignored) {
            let extensions: Vec<_> = entry.read().collect();
            let (mut roots, mut by_root) = (HashMap::new(), BTreeMap::<_, Vec<_>>::new());
            for (index, file) in files.iter().enumerate() {
                let Some(folder) = file.parent().filter(|_| has_any(&extensions, file)) else {
                    continue;
                };
                let root = roots.entry(folder).or_insert_with(|| self.checker_root(entry, folder));
                root.iter().for_each(|root| by_root.entry(*root).or_default().push(index));
            }
            for (root, mut indices) in by_root {
                if entry.targets == Some(Targets::Javascript) {
                    indices.retain(|&at| !tsconfig::has_types_checked(files[at]));
                }
                let Some(&first) = indices.first() else { continue };
                found.push((self.project_checker(name, entry, root, files[first]), indices));
            }
        }
        found
    }

    /// The nearest folder that is set up for a checker, or the top for one that asks for nothing.
    pub(crate) fn checker_root<'a>(
        &'a self,
        entry: &CheckerEntry,
        folder: &'a Path,
    ) -> Option<&'a Path> {
        let mut above = within_checkout(folder, self.workspace());
        let root = match entry.requires.as_deref().unwrap_or_default() {
            [] => above.last(),
            markers => above.find(|folder| markers.iter().any(|marker| marker.is_in(folder))),
        }?;
        let Some(unless) = &entry.unless else { return Some(root) };
        let is_package = |folder: &&Path| folder.join("package.json").is_file();
        let package = within_checkout(folder, self.workspace()).find(is_package);
        let is_ruled_out = |at: &Path| unless.iter().any(|marker| marker.is_in(at));
        (!is_ruled_out(root) && !package.is_some_and(is_ruled_out)).then_some(root)
    }

    fn project_checker(
        &self,
        name: &str,
        entry: &CheckerEntry,
        root: &Path,
        file: &Path,
    ) -> ProjectChecker {
        let (view, command) = (self.view(), entry.command.as_deref().unwrap_or_default());
        let needs_trust =
            entry.needs_trust == Some(true) || !self.config.checkers.contains_key(name);
        let server = (!entry.engine_of.is_empty()).then(|| self.select_primary(file).primary.ok());
        let engine = server.flatten().and_then(|it| Some((engine::program(entry, &it)?, it)));
        let installed = self.server(name).map(|it| self.installed_bins(it)).unwrap_or_default();
        let program = match &engine {
            _ if needs_trust && !self.is_trusted() => Err(NotRun::Untrusted),
            Some((program, _)) => Ok(program.clone()),
            None => {
                let hint = || NotRun::Missing(entry.install_hint.clone().unwrap_or_default());
                view.search(root, installed).all(command).next().ok_or_else(hint)
            }
        };
        let mut checker = self.checker_at(name, entry, root, program);
        if let Some((_, launch)) = engine {
            checker.environment = launch.environment;
        }
        checker
    }

    pub(crate) fn checker_at(
        &self,
        id: &str,
        entry: &CheckerEntry,
        root: &Path,
        program: Result<PathBuf, NotRun>,
    ) -> ProjectChecker {
        let python = self.view().python(root);
        let server = Config::built_in().servers.iter().find(|it| it.id == id).map(|it| &it.entry);
        let lists = server.into_iter().flat_map(|it| it.exclusions.iter().chain(&it.unlisted));
        let found = || Some(root.join(server?.finds_environment.as_ref()?));
        ProjectChecker {
            root: root.to_owned(),
            cache: self.build_folder(&id_of(id), root),
            id: id.to_owned(),
            environment: self.environment.clone(),
            python_path: python.iter().flat_map(|python| self.python_path(python)).collect(),
            python_environment: python.as_ref().map(|python| python.folder.clone()).or_else(found),
            python: python.map(|python| python.interpreter),
            program,
            entry: entry.clone(),
            exclusions: lists.flatten().cloned().collect(),
        }
    }
}

impl ProjectChecker {
    /// Whether it reports errors in files of this kind.
    pub fn judges(&self, file: &Path) -> bool {
        has_any(&Vec::from_iter(self.entry.judged()), file)
    }

    /// What its word is worth.
    pub fn role(&self) -> CheckerRole {
        match &self.entry {
            CheckerEntry { linter: Some(true), .. } => CheckerRole::Linter,
            CheckerEntry { targets: Some(Targets::Javascript), .. } => CheckerRole::LooseTypes,
            CheckerEntry { overrules_server: Some(true), .. } => CheckerRole::Build,
            _ => CheckerRole::Extra,
        }
    }

    /// Whether one run keeps every core busy.
    pub fn is_threaded(&self) -> bool {
        let is_native_tsc =
            || self.program.as_ref().is_ok_and(|it| crate::typescript::is_native(it));
        self.entry.is_threaded.unwrap_or_else(|| self.builds_typescript() && is_native_tsc())
    }

    /// Whether it compiles the projects of `tsconfig.json` files.
    pub fn builds_typescript(&self) -> bool {
        self.entry.targets == Some(Targets::Tsconfig)
    }

    /// The first of its config files that is there, or else its folder.
    pub fn config(&self) -> PathBuf {
        let mut markers = self.entry.requires.iter().flatten().zip(self.entry.config_files());
        let found = markers.find(|(marker, _)| marker.is_in(&self.root));
        found.map_or(self.root.clone(), |(_, name)| self.root.join(name))
    }

    /// All that decides its result besides the files, and that is the same in every worktree.
    pub fn settings(&self) -> String {
        let is_own = |it: &&PathBuf| !it.starts_with(&self.root);
        let (program, python) =
            (self.program.as_ref().ok().filter(is_own), self.python.as_ref().filter(is_own));
        let written = program.and_then(|it| it.metadata().ok()?.modified().ok());
        format!("{program:?} {written:?} {python:?} {:?}", self.entry)
    }

    /// Whether this file sets the project up for it.
    pub fn is_configured_by(&self, file: &Path) -> bool {
        self.entry.config_files().any(|name| self.root.join(name) == file)
    }

    /// What to run for these files, which is nothing where it has no program or none of them is
    /// its business.
    pub fn runs(&self, files: &[PathBuf]) -> Runs {
        let (entry, targets) = (&self.entry, self.entry.targets.unwrap_or_default());
        let excluded =
            HashSet::<_>::from_iter(exclusions::apply(&self.exclusions, &self.root, files));
        let is_taken = |file: &&PathBuf| self.judges(file) && !excluded.contains(*file);
        let files: Vec<_> = files.iter().filter(is_taken).cloned().collect();
        let takes_targets = entry.args.iter().flatten().any(|arg| arg == FILES);
        let (mut lists, coverage) = match takes_targets {
            true => targets.runs(&self.root, &files),
            false => (vec![Vec::new()], Coverage::Project),
        };
        // A project with a `tsconfig.json` of its own has a checker of its own.
        if self.builds_typescript() && entry.config_files().any(|name| name == "tsconfig.json") {
            lists.retain(|it| {
                it.iter().all(|it| !it.ends_with("tsconfig.json") || it.iter().count() == 1)
            });
        }
        let given = lists.iter().flatten().map(|file| self.root.join(file));
        let commands = lists.iter().enumerate().map(|(run, it)| self.command(run, it, coverage));
        Runs {
            commands: commands.flatten().collect(),
            files: (coverage == Coverage::File).then(|| given.collect()),
            project: (targets == Targets::Javascript).then(|| tsconfig::loose(&self.root, &files)),
            targets,
            lists,
        }
    }

    /// For TypeScript's compiler, the command that writes a package's declarations.
    pub fn declaring(&self, package: &BuiltPackage) -> Option<LocalCommand> {
        let mut command = self.command(0, &[], Coverage::Project)?;
        (command.args, command.cache, command.cwd) =
            (package.arguments(), None, package.root.clone());
        Some(command)
    }

    fn command(&self, run: usize, targets: &[PathBuf], coverage: Coverage) -> Option<LocalCommand> {
        let entry = &self.entry;
        let sources = (entry.targets == Some(Targets::Mypy))
            .then(|| mypy::search_path(&self.root, targets, &self.environment));
        let placeholders = Placeholders::default()
            .with("source_folders", sources.unwrap_or_default())
            .with("cache", Some(&self.cache))
            .with("run", Some(run.to_string()))
            .with("python", &self.python)
            .with("python_path", &self.python_path);
        // With `./` in front, no file's name can be taken for an option.
        let word = |target: &PathBuf| Path::new(".").join(target).to_string_lossy().into_owned();
        let words = |arg: &String| match arg == FILES {
            true => targets.iter().map(word).collect(),
            false => Vec::from_iter(placeholders.fill(arg)),
        };
        let set =
            entry.env.iter().filter_map(|(name, value)| Some((name, placeholders.fill(value)?)));
        let is_tsc = matches!(entry.targets, Some(Targets::Tsconfig | Targets::Javascript));
        // Only its log says which files mypy has chosen by itself.
        let is_logged = entry.targets == Some(Targets::Mypy) && coverage == Coverage::Project;
        let log = is_logged.then(|| "--verbose".to_owned());
        Some(LocalCommand {
            id: self.id.clone(),
            program: self.program.clone().ok()?,
            args: entry.args.iter().flatten().flat_map(words).chain(log).collect(),
            environment: set.fold(self.environment.clone(), |all, (name, it)| all.with(name, it)),
            cwd: self.root.clone(),
            coverage,
            patterns: entry.patterns.clone().unwrap_or_default(),
            inputs: entry.inputs.clone().or(is_logged.then(|| mypy::SOURCE_IN_LOG.to_owned())),
            cache: Some(self.cache.clone()),
            dependency_files: false,
            syntax_only: false,
            is_build: self.role() == CheckerRole::Build,
            exit_codes: entry.exit_codes.clone(),
            stopping_codes: entry
                .stopping_codes
                .clone()
                .or(is_tsc.then(|| tsconfig::STOPPING_CODES.to_owned())),
            output: entry.output.unwrap_or_default(),
            total: entry.total.clone(),
            install_hint: entry.install_hint.clone().unwrap_or_default(),
        })
    }
}

pub(crate) fn has_any(extensions: &[String], file: &Path) -> bool {
    let name = file.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let mut endings = name.match_indices('.').map(|(dot, _)| &name[dot + 1..]);
    endings.any(|ending| extensions.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}
