//! Our side: a project in a repository of its own, and the binary driven over MCP as a host would.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;
use warden_catalog::{Catalog, Environment, Folders, Launch};
use warden_testkit::{Mcp, Sandbox};

use super::answer::Broken;
use super::subject::{Lines, Server, Subject};
use crate::projects::{Files, change_tree, commit, differing, output};
use crate::tools;

const TOOLS: [&str; 10] = [
    "node",
    "go",
    "pyright",
    "ty",
    "typescript_language_server",
    "tsc",
    "typescript7",
    "gopls",
    "clangd",
    "rust_analyzer",
];

pub(super) type Variables = Vec<(&'static str, OsString)>;

/// What all rows share.
#[derive(Clone)]
pub(super) struct Bench {
    binary: PathBuf,
    variables: Variables,
    verbose: bool,
    /// The most edits to time in one row.
    most_samples: usize,
    /// Whether the rows for large code are only being tried out, on small projects.
    pub(super) small: bool,
}

/// A project on disk.
pub(super) struct Stage {
    pub(super) sandbox: Sandbox,
    pub(super) subject: &'static Subject,
    pub(super) files: Files,
    pub(super) variables: Variables,
}

/// The other side's copy of a project, so that neither side's caches and edits reach the other.
pub(super) struct Twin {
    pub(super) root: PathBuf,
    /// How we would start the server there.
    pub(super) launch: Launch,
    _folder: TempDir,
}

/// A session of ours.
pub(super) struct Agent {
    pub(super) mcp: Mcp,
    /// The MCP server and the daemon.
    pub(super) pids: Vec<u32>,
}

impl Bench {
    pub(super) fn new(binary: &Path, args: &super::Args) -> Result<Self> {
        let variables = tools::provide(binary, &TOOLS)?.environment();
        let (verbose, small) = (args.verbose, args.small);
        let most_samples = args.samples.map_or(if small { 1 } else { usize::MAX }, usize::from);
        Ok(Self { binary: binary.into(), variables, verbose, most_samples, small })
    }

    /// The same bench with one more variable for the binary.
    pub(super) fn with(&self, name: &'static str, value: &str) -> Self {
        let mut bench = self.clone();
        bench.variables.push((name, value.into()));
        bench
    }

    /// The cases to time, of all that a row has.
    pub(super) fn samples<'a, T>(&self, all: &'a [T]) -> &'a [T] {
        &all[..all.len().min(self.most_samples)]
    }

    /// Likewise, where the first case only warms up.
    pub(super) fn warm_up_and_samples<'a, T>(&self, all: &'a [T]) -> &'a [T] {
        &all[..=self.samples(&all[1..]).len()]
    }

    /// How many files to generate, where a row calls for `full`.
    pub(super) fn size(&self, full: usize) -> usize {
        if self.small { full / 10 } else { full }
    }

    pub(super) fn sample(&self, name: &str, times: [Duration; 2]) -> [Duration; 2] {
        if self.verbose {
            eprintln!("{name:>30} {:>10.2?} {:>10.2?}", times[0], times[1]);
        }
        times
    }

    /// An empty workspace. Commands there go through a daemon, as they do by default.
    pub(super) fn sandbox(&self) -> Sandbox {
        self.sandbox_with(&self.variables)
    }

    fn sandbox_with(&self, variables: &Variables) -> Sandbox {
        let sandbox = Sandbox::new().with_binary(&self.binary).with_daemon();
        variables.iter().fold(sandbox, |sandbox, (name, value)| sandbox.with_env(name, value))
    }

    pub(super) fn stage(&self, server: Server) -> Result<Stage> {
        self.stage_with(server, server.subject(), Files::new())
    }

    /// Any project that the server can read and is the checker of, with `more` files in it.
    pub(super) fn stage_with(
        &self,
        server: Server,
        subject: &'static Subject,
        more: Files,
    ) -> Result<Stage> {
        let mut variables = self.variables.clone();
        if server == Server::Typescript7 {
            let value = |name| self.variables.iter().find(|it| it.0 == name).map(|it| &it.1);
            let found = value("WARDEN_TEST_TYPESCRIPT7").zip(value("PATH"));
            let (modules, path) = found.context("TypeScript 7 is missing")?;
            let first = [Path::new(modules).join(".bin")].into_iter();
            variables
                .push(("PATH", std::env::join_paths(first.chain(std::env::split_paths(path)))?));
        }
        self.lay_out(variables, subject, |files| {
            server.name_in(files);
            files.extend(more);
        })
    }

    /// A trusted project that names no checker.
    pub(super) fn unconfigured_stage(&self, subject: &'static Subject) -> Result<Stage> {
        let stage = self.lay_out(self.variables.clone(), subject, |_| {})?;
        stage.trust().map(|()| stage)
    }

    fn lay_out(
        &self,
        variables: Variables,
        subject: &'static Subject,
        adapt: impl FnOnce(&mut Files),
    ) -> Result<Stage> {
        let sandbox = self.sandbox_with(&variables);
        let mut files = subject.project.files(sandbox.root())?;
        adapt(&mut files);
        commit(sandbox.root(), &files)?;
        subject.project.install(sandbox.root())?;
        Ok(Stage { sandbox, subject, files, variables })
    }
}

impl Stage {
    pub(super) fn trust(&self) -> Result<()> {
        output(self.sandbox.command().arg("trust")).map(drop)
    }

    /// Fails unless our references hold all of the other side's. A further line must spell the name:
    /// a server can leave out a use in the body of a macro.
    pub(super) fn confirm_references(
        &self,
        name: &str,
        ours: &Lines,
        theirs: &Lines,
    ) -> Result<()> {
        let spells_name = |(path, line): &(String, u64)| {
            let text = self.files.get(path).and_then(|it| it.lines().nth(*line as usize - 1));
            text.is_some_and(|text| text.contains(name))
        };
        let agree = ours.is_superset(theirs) && ours.difference(theirs).all(spells_name);
        ensure!(theirs.len() > 1 && agree, "{name}: {ours:?} against {theirs:?}");
        Ok(())
    }

    pub(super) fn twin(&self, server: Server) -> Result<Twin> {
        let folder = TempDir::with_prefix("twin-")?;
        let (root, subject) = (dunce::canonicalize(folder.path())?, self.subject);
        // A project's settings may name its root, so those are made anew.
        let mut files = self.files.clone();
        files.extend(subject.project.files(&root)?);
        server.name_in(&mut files);
        commit(&root, &files)?;
        subject.project.install(&root)?;
        let environment = Environment::from_process().with("LSP_WARDEN_HOME", self.sandbox.home());
        let environment =
            self.variables.iter().fold(environment, |all, (name, value)| all.with(name, value));
        let catalog =
            Catalog::load(&root, &environment, &Folders::from_environment(&environment)?)?;
        let launch = catalog.select(subject.functions[0].0).primary?;
        ensure!(launch.id == server.id(), "{} would answer, not {}", launch.id, server.id());
        Ok(Twin { root, launch, _folder: folder })
    }
}

impl Agent {
    pub(super) fn start(sandbox: &Sandbox) -> Self {
        let mcp = sandbox.mcp();
        Self { pids: daemon(sandbox).into_iter().chain([mcp.pid()]).collect(), mcp }
    }

    /// Starts the file's server, as an agent's first look at a project would, and sets the baseline.
    pub(super) fn look_at(&mut self, file: &str) -> Result<()> {
        self.check(Some(file)).and_then(|_| self.check(None)).map(drop)
    }

    /// Makes an edit that `check` must object to, and takes it back.
    pub(super) fn break_and_mend(&mut self, root: &Path, old: &Files, new: &Files) -> Result<()> {
        change_tree(root, old, new)?;
        ensure!(!self.check(None)?.files.is_empty(), "no error in {:?}", differing(old, new));
        change_tree(root, new, old)?;
        self.check(None).map(drop)
    }

    fn check(&mut self, file: Option<&str>) -> Result<Broken> {
        Broken::of(&self.mcp.lsp(json!({"action": "check", "file": file, "timeout": 300})))
    }
}

/// The process id of the sandbox's daemon, if one runs.
pub(super) fn daemon(sandbox: &Sandbox) -> Option<u32> {
    let status = sandbox.json(&["daemon", "status"]);
    status["details"]["daemons"][0]["pid"].as_u64().map(|pid| pid as u32)
}

/// Our complete answer to `references`.
pub(super) fn references(mcp: &mut Mcp, file: &str, [line, column]: [usize; 2]) -> Result<Lines> {
    let answer = mcp.lsp(json!({
        "action": "references", "file": file, "line": line, "column": column, "timeout": 300,
    }));
    ensure!(answer["details"]["complete"] == true, "`references` says: {}", answer["text"]);
    Ok(lines(&answer["details"]["locations"]))
}

/// The lines of a list of places or diagnostics.
pub(super) fn lines(list: &Value) -> Lines {
    let line = |item: &Value| Some((item["path"].as_str()?.to_owned(), item["line"].as_u64()?));
    list.as_array().into_iter().flatten().filter_map(line).collect()
}

impl Twin {
    /// The lines of a list of LSP locations, in which the first line has the number `first`.
    pub(super) fn lines(&self, locations: &Value, first: u64) -> Lines {
        let line = |item: &Value| {
            let path = warden_lsp_proto::uri_to_path(item["uri"].as_str()?)?;
            let path = path.strip_prefix(&self.root).ok()?.to_str()?.to_owned();
            Some((path, item["range"]["start"]["line"].as_u64()? + 1 - first))
        };
        locations.as_array().into_iter().flatten().filter_map(line).collect()
    }
}
