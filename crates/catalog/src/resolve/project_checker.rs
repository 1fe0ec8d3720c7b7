//! The checkers and linters that a project is set up for: the built-in ones, and those from `[checkers.<id>]`.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::engine;
use crate::config::{CheckerEntry, Config, id_of};
use crate::disk::{rebased, written};
use crate::ecosystems::Subject;
use crate::exclusions::{self, Exclusion};
use crate::placeholders::Placeholders;
use crate::site::Site;
use crate::targets::Targets;
use crate::{BuiltPackage, Catalog, Coverage, Environment, Language, LocalCommand};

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
    /// The program, or why it is not run.
    pub program: Result<PathBuf, NotRun>,
    site: Site,
    /// For one that runs in a copy, the top of that, and its own root in the checkout.
    copy: Option<(PathBuf, PathBuf)>,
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
    /// The files of its own kinds that it does not exclude.
    taken: Vec<PathBuf>,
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
                indices.retain(|&at| entry.targets().takes(files[at]));
                let Some(&first) = indices.first() else { continue };
                found.push((self.project_checker(name, entry, root, files[first]), indices));
            }
        }
        found
    }

    /// The nearest folder that is set up for a checker, or the top for one that asks for nothing.
    pub(super) fn checker_root<'a>(
        &'a self,
        entry: &CheckerEntry,
        folder: &'a Path,
    ) -> Option<&'a Path> {
        let mut above = self.site.above(folder);
        let root = match entry.requires.as_deref().unwrap_or_default() {
            [] => above.last(),
            markers => above.find(|folder| markers.iter().any(|marker| marker.is_in(folder))),
        }?;
        let Some(unless) = &entry.unless else { return Some(root) };
        let languages =
            entry.judged().filter_map(|it| Language::of_name(&Path::new("a").with_extension(it)));
        let manifests = languages.map(|it| it.facts().manifests).next().unwrap_or_default();
        let is_package = |folder: &&Path| manifests.iter().any(|it| folder.join(it).is_file());
        let package = self.site.above(folder).find(is_package);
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

    pub(super) fn checker_at(
        &self,
        id: &str,
        entry: &CheckerEntry,
        root: &Path,
        program: Result<PathBuf, NotRun>,
    ) -> ProjectChecker {
        let server = Config::built_in().servers.iter().find(|it| it.id == id).map(|it| &it.entry);
        let lists = server.into_iter().flat_map(|it| it.exclusions.iter().chain(&it.unlisted));
        let subject = Subject { site: &self.site, root, program: root, root_markers: &[] };
        let variables = subject.variables(|it| entry.judged().any(|own| own == it));
        ProjectChecker {
            root: root.to_owned(),
            cache: self.folders().build_folder(&id_of(id), root),
            id: id.to_owned(),
            environment: self.environment().clone().changed(variables),
            site: self.site.clone(),
            copy: None,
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

    /// Whether it reports errors in this language.
    pub fn is_for(&self, language: Language) -> bool {
        self.entry.judged().any(|it| language.facts().extensions.contains(&&*it))
    }

    /// What its word is worth.
    pub fn role(&self) -> CheckerRole {
        match &self.entry {
            CheckerEntry { linter: Some(true), .. } => CheckerRole::Linter,
            entry if entry.targets().counted_codes().is_some() => CheckerRole::LooseTypes,
            CheckerEntry { overrules_server: Some(true), .. } => CheckerRole::Build,
            _ => CheckerRole::Extra,
        }
    }

    /// Whether one run keeps every core busy.
    pub fn is_threaded(&self) -> bool {
        let by_program = || self.program.as_ref().is_ok_and(|it| self.targets().is_threaded(it));
        self.entry.is_threaded.unwrap_or_else(by_program)
    }

    /// Whether it reads other packages through their built declarations.
    pub fn reads_built_output(&self) -> bool {
        self.targets().reads_built_output()
    }

    /// For [`CheckerRole::LooseTypes`], a regular expression for the codes of the errors that count.
    pub fn counted_codes(&self) -> Option<&'static str> {
        self.targets().counted_codes()
    }

    /// Whether errors in these files, from the run with this index, show that its cache misled it.
    pub fn is_cache_stale(&self, runs: &Runs, run: usize, with_errors: &[&Path]) -> bool {
        let given = runs.lists.get(run);
        given.is_some_and(|given| self.targets().is_cache_stale(&self.root, given, with_errors))
    }

    /// Readies its cache folder for these runs.
    pub fn prepare(&self, runs: &Runs) -> std::io::Result<()> {
        self.targets().prepare(&self.cache, &self.root, &runs.taken)
    }

    /// The same checker in the copy of the checkout that has this top and name. It has a cache of
    /// its own there, as the two would keep replacing each other's.
    #[must_use]
    pub fn in_copy(&self, copy: &Path, name: &str) -> Self {
        Self {
            root: rebased(&self.root, &self.site.workspace, copy).unwrap_or(self.root.clone()),
            cache: self.cache.with_added_extension(name),
            copy: Some((copy.to_owned(), self.root.clone())),
            ..self.clone()
        }
    }

    fn targets(&self) -> &'static dyn Targets {
        self.entry.targets()
    }

    /// Those of the ecosystems, which stand for the checkout's environment in a copy too.
    fn placeholders(&self) -> Placeholders<'_> {
        let root = self.copy.as_ref().map_or(&self.root, |(_, root)| root);
        let program = self.program.as_deref().unwrap_or(root);
        Subject { site: &self.site, root, program, root_markers: &[] }.placeholders()
    }

    /// The first of its config files that is there, or else its folder.
    pub fn config(&self) -> PathBuf {
        let mut markers = self.entry.requires.iter().flatten().zip(self.entry.config_files());
        let found = markers.find(|(marker, _)| marker.is_in(&self.root));
        found.map_or(self.root.clone(), |(_, name)| self.root.join(name))
    }

    /// All that decides its result besides the files, and that is the same in every worktree.
    pub fn settings(&self) -> String {
        let (root, placeholders) = (self.root.to_string_lossy(), self.placeholders());
        let program = self.program.as_ref().ok().filter(|it| !it.starts_with(&self.root));
        let written = program.and_then(|it| written(it));
        let args = self.entry.args.iter().flatten().filter_map(|it| placeholders.fill(it));
        let args = Vec::from_iter(args.filter(|it| !it.contains(&*root)));
        let env = self.entry.env.values().filter_map(|it| placeholders.fill(it));
        let env =
            Vec::from_iter(env.map(|it| it.replace(&*self.site.workspace.to_string_lossy(), "")));
        format!("{program:?} {written:?} {args:?} {env:?} {:?}", self.entry)
    }

    /// Whether this file sets the project up for it.
    pub fn is_configured_by(&self, file: &Path) -> bool {
        self.entry.config_files().any(|name| self.root.join(name) == file)
    }

    /// What to run for these files, which is nothing where it has no program or none of them is
    /// its business.
    pub fn runs(&self, files: &[PathBuf]) -> Runs {
        let (entry, targets) = (&self.entry, self.targets());
        let excluded =
            HashSet::<_>::from_iter(exclusions::apply(&self.exclusions, &self.root, files));
        let is_taken = |file: &&PathBuf| self.judges(file) && !excluded.contains(*file);
        let files: Vec<_> = files.iter().filter(is_taken).cloned().collect();
        let takes_targets = entry.args.iter().flatten().any(|arg| arg == FILES);
        let (mut lists, coverage) = match takes_targets {
            true => targets.runs(&self.root, &files),
            false => (vec![Vec::new()], Coverage::Project),
        };
        let markers = Vec::from_iter(entry.config_files());
        lists.retain(|list| !list.iter().any(|it| targets.has_own_checker(it, &markers)));
        let given = lists.iter().flatten().map(|file| self.root.join(file));
        let commands = lists.iter().enumerate().map(|(run, it)| self.command(run, it, coverage));
        Runs {
            commands: commands.flatten().map(LocalCommand::interpreted).collect(),
            files: (coverage == Coverage::File).then(|| given.collect()),
            taken: files,
            lists,
        }
    }

    /// For one that [reads built output](Self::reads_built_output), the command that writes a package's declarations.
    pub fn declaring(&self, package: &BuiltPackage) -> Option<LocalCommand> {
        let mut command = self.command(0, &[], Coverage::Project)?;
        (command.args, command.cache, command.cwd) =
            (package.arguments(), None, package.root.clone());
        Some(command.interpreted())
    }

    fn command(&self, run: usize, targets: &[PathBuf], coverage: Coverage) -> Option<LocalCommand> {
        let entry = &self.entry;
        let own = self.targets().placeholders(&self.root, targets, &self.environment).into_iter();
        let placeholders = (own.fold(self.placeholders(), |all, (name, it)| all.with(name, it)))
            .with("cache", Some(&self.cache))
            .with("run", Some(run.to_string()));
        // With `./` in front, no file's name can be taken for an option.
        let word = |target: &PathBuf| Path::new(".").join(target).to_string_lossy().into_owned();
        let words = |arg: &String| match arg == FILES {
            true => targets.iter().map(word).collect(),
            false => Vec::from_iter(placeholders.fill(arg)),
        };
        let set =
            entry.env.iter().filter_map(|(name, value)| Some((name, placeholders.fill(value)?)));
        let mut command = LocalCommand {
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
            counts_whole_seconds: false,
            syntax_only: false,
            is_build: self.role() == CheckerRole::Build,
            exit_codes: entry.exit_codes.clone(),
            stopping_codes: entry.stopping_codes.clone(),
            output: entry.output.unwrap_or_default(),
            total: entry.total.clone(),
            install_hint: entry.install_hint.clone().unwrap_or_default(),
        };
        self.targets().complete(&mut command);
        if let Some((copy, root)) = &self.copy {
            let (site, environment) = (&self.site, &mut command.environment);
            Language::ALL
                .iter()
                .for_each(|it| it.tooling().relocate(site, root, copy, environment, &mut []));
        }
        Some(command)
    }
}

pub(super) fn has_any(extensions: &[String], file: &Path) -> bool {
    let name = file.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let mut endings = name.match_indices('.').map(|(dot, _)| &name[dot + 1..]);
    endings.any(|ending| extensions.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}
