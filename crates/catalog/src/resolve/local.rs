//! Checkers and formatters that run without a server.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Deserialize;

use super::View;
use super::selection::kind_of;
use crate::config::Config;
use crate::disk::{holds, write_whole};
use crate::ecosystems::Subject;
use crate::ecosystems::c::{borrowed, database};
use crate::ecosystems::keys::Workspaces;
use crate::marker::Marker;
use crate::program::is_store_alias;
use crate::{Catalog, CompileDatabase, Coverage, Dependents, Environment, Language, LocalCommand};

static CHECKERS: LazyLock<Vec<Tool>> =
    LazyLock::new(|| tools(include_str!("../../data/checkers.toml")));
static FORMATTERS: LazyLock<Vec<Tool>> =
    LazyLock::new(|| tools(include_str!("../../data/formatters.toml")));

/// The fields are described at the top of `data/checkers.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Tool {
    id: String,
    extensions: Vec<String>,
    commands: Vec<String>,
    args: Vec<String>,
    #[serde(default)]
    files: BTreeMap<String, String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    marker: Option<String>,
    #[serde(default)]
    marker_optional: bool,
    workspaces: Option<Workspaces>,
    requires: Option<Vec<Marker>>,
    #[serde(default)]
    coverage: Coverage,
    #[serde(default)]
    patterns: Vec<String>,
    inputs: Option<String>,
    #[serde(default)]
    dependency_files: bool,
    #[serde(default)]
    counts_whole_seconds: bool,
    #[serde(default)]
    syntax_only: bool,
    #[serde(default)]
    is_build: bool,
    server: Option<String>,
    install_hint: String,
}

fn tools(text: &str) -> Vec<Tool> {
    let mut lists: BTreeMap<String, _> =
        toml::from_str(text).expect("the built-in tools are valid");
    lists.remove("tool").unwrap_or_default()
}

pub(super) fn has_checker(extension: &str) -> bool {
    static ALL: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        CHECKERS.iter().flat_map(|tool| &tool.extensions).map(String::as_str).collect()
    });
    ALL.contains(extension)
}

/// What to run for a file without a server.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LocalPlan<T> {
    /// What to run, or why nothing can be.
    pub run: Result<T, Skipped>,
    /// A sentence that names `lsp-warden trust`, where trust would have changed this result.
    pub trust_note: Option<String>,
}

/// Why no local tool can take a file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Skipped {
    /// None is known for this kind of file, which is an extension or a file name.
    #[error("No local tool is known for {0} files.")]
    Unsupported(String),
    /// The tool works on projects, and the file is in none.
    #[error("{id} needs a {marker} in the file's folder or above it.")]
    NoProject {
        /// The tool.
        id: String,
        /// The file that it needs.
        marker: String,
    },
    /// The tool would run a program that the project names, and the project is not trusted.
    #[error("{0} runs a program that this project names. If you trust it, run `lsp-warden trust`.")]
    Untrusted(String),
    /// The tool is not installed.
    #[error("{id} is not installed. {install_hint}")]
    Missing {
        /// The tool.
        id: String,
        /// How to install it.
        install_hint: String,
    },
}

impl Catalog {
    /// The checkers for a file, at least one, to run in order until one reports an error.
    /// Their scripts and what they write go in `scratch`, a folder that the caller makes and removes.
    pub fn checkers(&self, file: impl AsRef<Path>, scratch: &Path) -> LocalPlan<Vec<LocalCommand>> {
        self.plan(|view| view.commands(&CHECKERS, file.as_ref(), Some(scratch), usize::MAX))
    }

    /// The formatter for a file. It takes the text on stdin, and gives the result on stdout.
    pub fn formatter(&self, file: impl AsRef<Path>) -> LocalPlan<LocalCommand> {
        self.plan(|view| Ok(view.commands(&FORMATTERS, file.as_ref(), None, 1)?.remove(0)))
    }

    /// The compile database for a source whose build has one.
    pub fn compile_database_of(&self, source: &Path) -> Option<PathBuf> {
        let language = Some(Dependents::Names(Language::of_name(source)?));
        let servers =
            Config::built_in().servers.iter().filter(|it| it.entry.dependents == language);
        let markers: Vec<_> = servers.flat_map(|it| it.entry.root_markers()).cloned().collect();
        let mut above = self.site.above(source.parent()?);
        above.find_map(|root| {
            borrowed::of(&self.site, &markers, root).or_else(|| database::newest(&markers, root))
        })
    }

    /// The checks of those sources in a database that are `wanted`, and whose compiler is installed.
    /// It names programs to run, so the caller must ask for trust.
    pub fn compile_database(&self, path: &Path, wanted: impl Fn(&Path) -> bool) -> CompileDatabase {
        let search = self.view().search(self.workspace(), Vec::new());
        // Their output is read like that of the local compiler.
        CompileDatabase::read(path, wanted, |name| {
            let tool = CHECKERS.iter().find(|tool| tool.id == "cc")?;
            let set = tool.env.iter();
            let environment = set.fold(self.environment().clone(), |all, it| all.with(it.0, it.1));
            Some(tool.command(search.all(name).next()?, Vec::new(), environment, PathBuf::new()))
        })
    }

    fn plan<T: PartialEq>(&self, resolve: impl Fn(View) -> Result<T, Skipped>) -> LocalPlan<T> {
        let run = resolve(self.view());
        let differs = self.view_if_trusted().is_some_and(|view| resolve(view) != run);
        LocalPlan { run, trust_note: differs.then(|| self.trust_note()) }
    }
}

impl View<'_> {
    /// From one to `limit` commands, or why the first tool cannot run.
    fn commands(
        self,
        tools: &[Tool],
        file: &Path,
        scratch: Option<&Path>,
        limit: usize,
    ) -> Result<Vec<LocalCommand>, Skipped> {
        let folder = self.catalog.folder_of(file);
        let file = folder.join(file.file_name().unwrap_or_default());
        let extension = file.extension().unwrap_or_default();
        let mut reason = None;
        let commands: Vec<_> = (tools.iter())
            .filter(|tool| {
                tool.extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
            })
            .filter(|tool| self.catalog.meets(tool.requires.as_deref(), &folder))
            .map(|tool| self.command(tool, &file, &folder, scratch))
            .filter_map(|command| command.map_err(|why| _ = reason.get_or_insert(why)).ok())
            .take(limit)
            .collect();
        if commands.is_empty() {
            return Err(reason.unwrap_or_else(|| Skipped::Unsupported(kind_of(&file))));
        }
        Ok(commands)
    }

    fn command(
        self,
        tool: &Tool,
        file: &Path,
        folder: &Path,
        scratch: Option<&Path>,
    ) -> Result<LocalCommand, Skipped> {
        let (catalog, id, install_hint) =
            (self.catalog, tool.id.clone(), tool.install_hint.clone());
        let above = || catalog.site.above(folder);
        let marked = tool.marker.as_ref().map(|name| (name, above().find(|at| holds(at, name))));
        let cwd = match marked {
            Some((_, Some(package))) => catalog.widened(package, tool.workspaces),
            Some((marker, None)) if !tool.marker_optional => {
                return Err(Skipped::NoProject { id, marker: marker.clone() });
            }
            _ => folder,
        };
        if self.would_run_named_program(tool.workspaces, cwd) {
            return Err(Skipped::Untrusted(id));
        }
        let server = tool.server.as_ref().and_then(|id| catalog.server(id).ok());
        let search = self.search(folder, server.map_or(Vec::new(), |s| catalog.installed_bins(s)));
        let found = || tool.commands.iter().flat_map(|name| search.all(name));
        let Some(program) = found().find(|it| !is_store_alias(it)).or_else(|| found().next())
        else {
            return Err(Skipped::Missing { id, install_hint });
        };
        for (name, text) in &tool.files {
            // Without its script the tool fails, and names the path that could not be written.
            scratch.and_then(|folder| write_whole(&folder.join(name), text.as_bytes()));
        }
        let cache = self.site.folders.build_folder(&id, cwd);
        let builds = tool.args.iter().chain(tool.env.values()).any(|it| it.contains("${cache}"));
        let subject =
            Subject { site: self.site, root: folder, program: &program, root_markers: &[] };
        let placeholders = subject
            .placeholders()
            .with("file", Some(file))
            .with("scratch", scratch)
            .with("cache", Some(&cache));
        let base = server
            .map_or(catalog.site.environment.clone(), |s| catalog.environment_for(s, &program))
            .changed(subject.variables(|it| tool.extensions.iter().any(|own| own == it)));
        let set =
            tool.env.iter().filter_map(|(name, value)| Some((name, placeholders.fill(value)?)));
        let args = tool.args.iter().filter_map(|arg| placeholders.fill(arg)).collect();
        let environment = set.fold(base, |all, (name, value)| all.with(name, value));
        let command = tool.command(program.clone(), args, environment, cwd.to_owned());
        Ok(LocalCommand { cache: builds.then_some(cache), ..command })
    }
}

impl Tool {
    fn command(
        &self,
        program: PathBuf,
        args: Vec<String>,
        environment: Environment,
        cwd: PathBuf,
    ) -> LocalCommand {
        LocalCommand {
            coverage: self.coverage,
            patterns: self.patterns.clone(),
            inputs: self.inputs.clone(),
            dependency_files: self.dependency_files,
            counts_whole_seconds: self.counts_whole_seconds,
            syntax_only: self.syntax_only,
            is_build: self.is_build,
            install_hint: self.install_hint.clone(),
            ..LocalCommand::new(&self.id, program, args, environment, &cwd)
        }
    }
}
