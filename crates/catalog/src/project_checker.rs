//! The checkers that judge beside the server: a project's own, and those from `[checkers.<id>]`.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use crate::config::{CheckerEntry, id_of};
use crate::placeholders::Placeholders;
use crate::roots::within_checkout;
use crate::targets::{Targets, mypy, tsconfig};
use crate::{Catalog, Coverage, Environment, LocalCommand};

const FILES: &str = "${files}";

/// A checker, resolved for one project.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProjectChecker {
    /// Its name, which no server has.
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

    /// Whether nothing will show which files they chose.
    pub fn is_reach_unknown(&self) -> bool {
        self.targets == Targets::Mypy && self.files.is_none()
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
    /// The checkers that judge beside the servers of these files, each with the indices of the
    /// files that can alter its result. The paths are absolute, with symlinks resolved.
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
            let resolve = |(root, indices)| (self.project_checker(name, entry, root), indices);
            found.extend(by_root.into_iter().map(resolve));
        }
        found
    }

    /// The nearest folder that is set up for a checker, or the top for one that asks for nothing.
    fn checker_root<'a>(&'a self, entry: &CheckerEntry, folder: &'a Path) -> Option<&'a Path> {
        let mut above = within_checkout(folder, self.workspace());
        match entry.requires.as_deref().unwrap_or_default() {
            [] => above.last(),
            markers => above.find(|folder| markers.iter().any(|marker| marker.is_in(folder))),
        }
    }

    fn project_checker(&self, name: &str, entry: &CheckerEntry, root: &Path) -> ProjectChecker {
        let (view, command) = (self.view(), entry.command.as_deref().unwrap_or_default());
        let needs_trust =
            entry.needs_trust == Some(true) || !self.config.checkers.contains_key(name);
        let program = if needs_trust && !self.is_trusted() {
            Err(NotRun::Untrusted)
        } else {
            let hint = || NotRun::Missing(entry.install_hint.clone().unwrap_or_default());
            view.search(root, Vec::new()).all(command).next().ok_or_else(hint)
        };
        // Errors are remembered by the name of whoever found them.
        let is_taken = self.server(name).is_ok() || crate::local::is_checker(name);
        let id = if is_taken { format!("{name}-checker") } else { name.to_owned() };
        self.checker_at(&id, entry, root, program)
    }

    pub(crate) fn checker_at(
        &self,
        id: &str,
        entry: &CheckerEntry,
        root: &Path,
        program: Result<PathBuf, NotRun>,
    ) -> ProjectChecker {
        let python = self.view().python(root);
        ProjectChecker {
            root: root.to_owned(),
            cache: self.build_folder(&id_of(id), root),
            id: id.to_owned(),
            environment: self.environment.clone(),
            python_path: python.iter().flat_map(|python| self.python_path(python)).collect(),
            python_environment: python.as_ref().map(|python| python.folder.clone()),
            python: python.map(|python| python.interpreter),
            program,
            entry: entry.clone(),
        }
    }
}

impl ProjectChecker {
    /// Whether it reports errors in files of this kind.
    pub fn judges(&self, file: &Path) -> bool {
        has_any(&Vec::from_iter(self.entry.judged()), file)
    }

    /// Whether a change to this file can alter its result.
    pub fn reads(&self, file: &Path) -> bool {
        has_any(&Vec::from_iter(self.entry.read()), file) || self.is_configured_by(file)
    }

    /// Whether this file sets the project up for it.
    pub fn is_configured_by(&self, file: &Path) -> bool {
        self.entry.config_files().any(|name| self.root.join(name) == file)
    }

    /// What to run for these files, which is nothing where it has no program or none of them is
    /// its business.
    pub fn runs(&self, files: &[PathBuf]) -> Runs {
        let (entry, targets) = (&self.entry, self.entry.targets.unwrap_or_default());
        let files: Vec<_> = files.iter().filter(|file| self.judges(file)).cloned().collect();
        let takes_targets = entry.args.iter().flatten().any(|arg| arg == FILES);
        let (lists, coverage) = match takes_targets {
            true => targets.runs(&self.root, &files),
            false => (vec![Vec::new()], Coverage::Project),
        };
        let given = lists.iter().flatten().map(|file| self.root.join(file));
        let commands = lists.iter().enumerate().map(|(run, it)| self.command(run, it, coverage));
        Runs {
            commands: commands.flatten().collect(),
            files: (coverage == Coverage::File).then(|| given.collect()),
            targets,
            lists,
        }
    }

    /// For TypeScript's compiler, the command that reads the project's options and checks no types.
    pub fn option_reader(&self) -> Option<LocalCommand> {
        let is_tsc = self.entry.targets == Some(Targets::Tsconfig);
        let mut command = self.command(0, &[], Coverage::Project).filter(|_| is_tsc)?;
        let args = ["--noEmit", "--pretty", "false", "--listFilesOnly", "--project", "."];
        (command.args, command.cache) = (args.map(str::to_owned).into(), None);
        command.patterns.push(r"(?m)^(?P<severity>error) TS\d+: (?P<message>[^\r\n]+)".to_owned());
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
        let is_tsc = entry.targets == Some(Targets::Tsconfig);
        Some(LocalCommand {
            id: self.id.clone(),
            program: self.program.clone().ok()?,
            args: entry.args.iter().flatten().flat_map(words).collect(),
            environment: set.fold(self.environment.clone(), |all, (name, it)| all.with(name, it)),
            cwd: self.root.clone(),
            coverage,
            patterns: entry.patterns.clone().unwrap_or_default(),
            inputs: entry.inputs.clone(),
            cache: Some(self.cache.clone()),
            dependency_files: false,
            syntax_only: false,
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
