//! Everything that it takes to start one server and to know when it has finished.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::exclusions::{self, Exclusion};
use crate::{Behaviour, Dependents, Environment};

/// One server, resolved for one root.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch {
    /// The server's id in the catalog.
    pub id: String,
    /// The program to run.
    pub program: PathBuf,
    /// Its arguments.
    pub args: Vec<String>,
    /// The loopback port where it already listens. Nothing is run then, and
    /// [`program`](Self::program) only shows the address.
    pub port: Option<u16>,
    /// Whether its messages are logged, as `tracing` events with the target `warden_trace`.
    pub trace: bool,
    /// Its whole environment.
    pub environment: Environment,
    /// The project's root, with symlinks resolved. It is also the working directory.
    pub root: PathBuf,
    /// A folder above the root where one process can serve this unit and others. See
    /// [`shared`](Self::shared).
    pub shared_root: Option<PathBuf>,
    /// The folder that is watched for it: the root, or a folder above.
    pub workspace: PathBuf,
    /// The files that it serves.
    pub languages: Languages,
    /// The files that those may import, and whose text it takes without serving them.
    pub also_reads: Languages,
    /// Names of the files that configure a project for it, such as `tsconfig.json`.
    pub project_files: Vec<String>,
    /// Where the project's dependencies are installed. A component `*` stands for any folder.
    pub package_folders: Vec<PathBuf>,
    /// Sent with `initialize`, unless `null`.
    pub initialization_options: Value,
    /// What `workspace/configuration` is answered from: nested objects, or `null`.
    pub settings: Value,
    /// How it differs from other servers.
    pub behaviour: Behaviour,
    /// Whether it only adds diagnostics and fixes beside a primary server.
    pub linter: bool,
    /// Why it would call any file clean, where it would. It can still navigate.
    pub cannot_check: Option<String>,
    /// Whether trust would give it the project's environment, without which it cannot resolve
    /// imports of dependencies.
    pub needs_trust_for_imports: bool,
    /// Whether it runs the project's build or its configuration code, as rust-analyzer does.
    pub builds_project: bool,
    /// The files outside the watched tree that set its answers, such as a compile database.
    pub outside_settings: Vec<PathBuf>,
    /// The folder of packages under its root that it uses without being told.
    pub(crate) finds_environment: Option<String>,
    pub(crate) exclusions: Vec<Exclusion>,
    pub(crate) unlisted: Vec<Exclusion>,
    /// What to do about a root that lacks the marker which this server depends on.
    pub no_marker_hint: Option<String>,
    /// How to install it, for when it turns out not to run.
    pub install_hint: String,
    /// The environment variables that were set for this server or that change its answers. They
    /// count in the [`fingerprint`](Self::fingerprint); the rest of the environment does not.
    pub significant_variables: Vec<String>,
}

impl Launch {
    /// A server with no arguments, settings or known habits, in an empty environment.
    pub fn new(id: &str, program: impl Into<PathBuf>, root: impl Into<PathBuf>) -> Self {
        let root = root.into();
        Self {
            id: id.to_owned(),
            program: program.into(),
            args: Vec::new(),
            port: None,
            trace: false,
            environment: Environment::default(),
            workspace: root.clone(),
            root,
            shared_root: None,
            languages: Languages::default(),
            also_reads: Languages::default(),
            project_files: Vec::new(),
            package_folders: Vec::new(),
            initialization_options: Value::Null,
            settings: Value::Null,
            behaviour: Behaviour::default(),
            linter: false,
            cannot_check: None,
            needs_trust_for_imports: false,
            builds_project: false,
            outside_settings: Vec::new(),
            finds_environment: None,
            exclusions: Vec::new(),
            unlisted: Vec::new(),
            no_marker_hint: None,
            install_hint: String::new(),
            significant_variables: Vec::new(),
        }
    }

    /// Whether a file is under its root, and of a kind that it takes.
    pub fn serves(&self, path: &Path) -> bool {
        self.languages.id_of(path).is_some() && path.starts_with(&self.root)
    }

    /// Whether a file is of a kind that it takes, and lies where it may be read as a dependency:
    /// under the root or, for a server that follows imports, anywhere in the workspace.
    pub fn reads(&self, path: &Path) -> bool {
        self.languages.id_of(path).or(self.also_reads.id_of(path)).is_some() && self.reaches(path)
    }

    /// Whether a file of any kind lies where the server may read it.
    pub fn reaches(&self, path: &Path) -> bool {
        let follows_imports = !self.linter
            && !matches!(self.behaviour.dependents, Dependents::Mentions | Dependents::None);
        path.starts_with(&self.root) || (follows_imports && path.starts_with(&self.workspace))
    }

    /// The same launch at its [`shared_root`](Self::shared_root), if it has one. Units whose
    /// shared launches agree in root and [`fingerprint`](Self::fingerprint) need only one process.
    #[must_use]
    pub fn shared(&self) -> Self {
        let root = self.shared_root.as_ref().unwrap_or(&self.root).clone();
        Self { root, ..self.clone() }
    }

    /// Whether a file is part of its project's configuration, as `Cargo.toml` is.
    pub fn is_configured_by(&self, path: &Path) -> bool {
        self.project_files.iter().any(|name| path.ends_with(name))
            && path.starts_with(&self.root)
            && self.languages.id_of(path).is_none()
    }

    /// Those of these files that the project's config tells the server to say nothing of.
    pub fn excluded<'a>(&self, files: impl IntoIterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
        exclusions::apply(&self.exclusions, &self.root, files)
    }

    /// Those of these files that the project's config keeps out of the server's own listing. It reads
    /// them only when they are imported or opened, and does not notice them come and go.
    pub fn unlisted<'a>(&self, files: impl IntoIterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
        exclusions::apply(&self.unlisted, &self.root, files)
    }

    /// A hash of the effective configuration: launches that agree in it can share one process.
    /// It is not stable between builds, so do not store it.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.what_decides_answers(), &self.workspace, self.trace).hash(&mut hasher);
        hasher.finish()
    }

    /// All that decides its answers besides the files, with the workspace's own path left out. So it
    /// is the same in every worktree whose server would answer alike.
    pub fn settings_in_any_checkout(&self) -> String {
        let all = format!("{:?}", (&self.id, &self.root, self.what_decides_answers()));
        all.replace(format!("{:?}", self.workspace).trim_matches('"'), "\0")
    }

    fn what_decides_answers(&self) -> impl Hash + std::fmt::Debug {
        let Self { program, args, port, languages, also_reads, behaviour, .. } = self;
        let variables = self.significant_variables.iter().map(|it| (it, self.environment.get(it)));
        let options = (&self.initialization_options, &self.settings, Vec::from_iter(variables));
        (self.environment.wrapper(), program, args, port, languages, also_reads, behaviour, options)
    }
}

/// Which files a server takes, and the language id of each.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Languages {
    /// Language ids by extension, in lower case and without the leading dot.
    pub extensions: BTreeMap<String, String>,
    /// Language ids by whole file name.
    pub file_names: BTreeMap<String, String>,
}

impl Languages {
    /// The language id of a file, or `None` where the server does not take it.
    pub fn id_of(&self, path: &Path) -> Option<&str> {
        let name = path.file_name()?.to_str()?;
        let by_extension = || {
            let name = name.to_ascii_lowercase();
            name.match_indices('.').find_map(|(dot, _)| self.extensions.get(&name[dot + 1..]))
        };
        self.file_names.get(name).or_else(by_extension).map(String::as_str)
    }

    /// The language id with which a file is opened. One whose name tells nothing, such as a `#!`
    /// script, gets that of the first extension, since servers pass over an id that is not theirs.
    pub fn id_to_open(&self, path: &Path) -> &str {
        let first = self.extensions.values().chain(self.file_names.values()).next();
        self.id_of(path).or(first.map(String::as_str)).unwrap_or("plaintext")
    }
}
