//! Everything that it takes to start one server and to know when it has finished.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Environment;
use crate::exclusions::{self, Exclusion};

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
        (&self.program, &self.args, &self.workspace, &self.languages, &self.also_reads)
            .hash(&mut hasher);
        (&self.initialization_options, &self.settings, &self.behaviour).hash(&mut hasher);
        (self.port, self.trace).hash(&mut hasher);
        for name in &self.significant_variables {
            (name, self.environment.get(name)).hash(&mut hasher);
        }
        hasher.finish()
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

/// What differs between servers, as data. The defaults suit a server that nothing is known about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Behaviour {
    /// How to know that it has indexed the project.
    pub readiness: Readiness,
    /// How to know that it has finished judging a text.
    pub finality: Finality,
    /// How to find the files that an edit may have broken.
    pub dependents: Dependents,
    /// How it learns of files that changed on disk.
    pub disk_changes: DiskChanges,
    /// How it learns that a project file changed.
    pub project_changes: ProjectChanges,
    /// What it takes for the end of a line.
    pub line_ends: LineEnds,
    /// Whether a text that it is sent may not reach the files that import that one.
    pub imports_from_disk: bool,
    /// The first release that offers what its [`Finality`] needs. Where this is set, an older one
    /// gives an error that names it, rather than a weaker answer.
    pub oldest_version: Option<String>,
    /// How long it must stay quiet for [`Finality::Settle`], in milliseconds.
    pub settle_ms: u64,
    /// Part of the title or token of the progress that [`Finality::ProgressEnd`] waits for.
    pub progress_title: Option<String>,
    /// Part of a log message without which it is not ready, whatever its [`Readiness`] says.
    pub ready_message: Option<String>,
    /// Part of the diagnostic by which it says that a file is outside the build, and so unjudged.
    pub stray_message: Option<String>,
    /// The errors that count as warnings.
    pub false_errors: Vec<crate::FalseErrors>,
    /// The codes of errors after which it may report no others in that file.
    pub blinding_codes: Vec<String>,
    /// The codes of errors that say that an import leads nowhere.
    pub unresolved_import_codes: Vec<String>,
    /// Merged into the client capabilities, or `null`. `false` takes a capability out.
    pub client_capabilities: Value,
}

impl Default for Behaviour {
    fn default() -> Self {
        Self {
            readiness: Readiness::default(),
            finality: Finality::default(),
            dependents: Dependents::default(),
            disk_changes: DiskChanges::default(),
            project_changes: ProjectChanges::default(),
            line_ends: LineEnds::default(),
            imports_from_disk: false,
            oldest_version: None,
            settle_ms: 800,
            progress_title: None,
            ready_message: None,
            stray_message: None,
            false_errors: Vec::new(),
            blinding_codes: Vec::new(),
            unresolved_import_codes: Vec::new(),
            client_capabilities: Value::Null,
        }
    }
}

/// How to know that a server has indexed the project, so that "no references" means none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Readiness {
    /// No progress is under way.
    #[default]
    Auto,
    /// It holds each request back until it can answer in full.
    Immediate,
    /// It has given its first diagnostics for a document.
    FirstDiagnostics,
    /// The progress that it begins after starting has ended.
    Progress,
    /// Its `experimental/serverStatus` says `quiescent`.
    Quiescent,
    /// Its progress has ended, and clangd's `sync` request has returned.
    Synced,
    /// It has listed the project's files, and logged its `ready_message`. Until then it is asked
    /// nothing at all.
    Listed,
}

/// How to know that a server has finished judging exactly the text that it was sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Finality {
    /// A pull where it offers one; else a push with our version; else a push, then quiet.
    #[default]
    Auto,
    /// The answer to `textDocument/diagnostic`.
    Pull,
    /// A push that carries our version.
    VersionedPush,
    /// A push that carries our version, confirmed by clangd's `sync` request.
    SyncedPush,
    /// The last push, once a pull has been answered with `unchanged`.
    PromptedPush,
    /// The end of the progress that a save begins.
    ProgressEnd,
    /// The answers to tsserver's own synchronous diagnostics requests.
    TsserverRequest,
    /// A pull, and the end of the compiler run that rust-analyzer makes.
    Flycheck,
    /// A push, then quiet for the settle window.
    Settle,
    /// An answer about the document, then quiet for the settle window. It pushes only a list
    /// that has changed, so the last one stands.
    ChangedPush,
}

impl Finality {
    /// Whether the server judges the files on disk, so that it cannot be asked about other text.
    pub fn reads_disk(self) -> bool {
        self == Self::Flycheck
    }
}

/// How to find the files that an edit may have broken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Dependents {
    /// The files that mention a changed name, or the changed file. One round, in any language.
    #[default]
    Mentions,
    /// None: files of this kind stand alone.
    None,
    /// The server judges its whole root itself. Other roots are reached as with `Mentions`.
    Workspace,
    /// Follow names through Python declarations.
    Python,
    /// Follow names through TypeScript and JavaScript declarations.
    Typescript,
    /// Follow `#include`, and names through C declarations.
    C,
}

/// How a server learns of files that changed on disk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DiskChanges {
    /// From the watched-file events that it registered for, and by one new file in each folder.
    Notify,
    /// Changed files are opened too, since it acts on those events late or never.
    #[default]
    Open,
    /// As [`Open`](Self::Open), but the files in [`Launch::also_reads`] are sent with
    /// svelteserver's own notification.
    Svelte,
    /// As [`Open`](Self::Open), with events for the folders that come and go too.
    Folders,
}

/// How a server learns that a project file changed, or a file that one extends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProjectChanges {
    /// From watched-file events. A server that takes none is restarted.
    #[default]
    Notify,
    /// It is restarted, as it is when a source outside its root comes or goes.
    Restart,
}

/// What a server takes for the end of a line when it counts positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LineEnds {
    /// LF, CRLF and a lone CR, as the protocol says.
    #[default]
    Protocol,
    /// LF and CRLF. A lone CR is a character like any other.
    LineFeed,
    /// Those of the protocol, and U+2028 and U+2029 too.
    Unicode,
    /// A lone CR in some answers, and not in others. Such a server is sent an LF in its place.
    Mixed,
}
