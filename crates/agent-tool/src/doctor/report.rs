//! What `doctor` found.

use std::path::PathBuf;

use serde::Serialize;
use warden_catalog::Layer;
use warden_lsp_proto::Certainty;

/// How well a project is served. Its `Display` is the report for people.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Checkup {
    /// The git top level, else the working directory.
    pub workspace: PathBuf,
    /// Whether the project's own config and programs are used.
    pub trusted: bool,
    /// The servers for the project's files, those with the most files first.
    pub servers: Vec<ServerCheckup>,
    /// The faults that are no single server's.
    pub faults: Vec<Fault>,
    /// What was left out.
    pub notes: Vec<String>,
}

/// One server, for one root.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ServerCheckup {
    /// Its id.
    pub id: String,
    /// How many of the project's files it takes.
    pub files: usize,
    /// The extensions or names of those files.
    pub kinds: Vec<String>,
    /// Whether it only adds diagnostics and fixes.
    pub linter: bool,
    /// Its program, where one was found.
    pub program: Option<PathBuf>,
    /// The version that it or its package gives.
    pub version: Option<String>,
    /// Its root, relative to the working directory.
    pub root: Option<String>,
    /// The last layer of configuration that said anything about it.
    pub config: Layer,
    /// The certainty with which one of these files was just judged.
    pub certainty: Certainty,
    /// What is wrong with it.
    pub faults: Vec<Fault>,
}

/// Something that makes answers worse.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// Its kind.
    pub kind: FaultKind,
    /// What is wrong, and what mends it.
    pub message: String,
}

/// What can be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FaultKind {
    /// A config file cannot be read.
    BadConfig,
    /// Trust would change which servers run, or how.
    Untrusted,
    /// The server is not installed.
    Missing,
    /// A server for data or markup is not installed. That alone leaves a project healthy.
    Optional,
    /// Its program is there, but does not start or stay up.
    CannotRun,
    /// It lacks the program with which it finds errors.
    CannotCheck,
    /// It cannot load the project as that is set up.
    Project,
    /// The deadline came first, so its health is unknown.
    Unfinished,
}

impl Fault {
    pub(super) fn new(kind: FaultKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string().trim_end().to_owned() }
    }
}

impl Checkup {
    /// The faults that call for action, the servers' included.
    pub fn problems(&self) -> impl Iterator<Item = &Fault> {
        let of_servers = self.servers.iter().flat_map(|server| &server.faults);
        self.faults.iter().chain(of_servers).filter(|fault| fault.kind != FaultKind::Optional)
    }

    /// Whether the examination itself got to its end.
    pub fn is_complete(&self) -> bool {
        !self.problems().any(|it| matches!(it.kind, FaultKind::BadConfig | FaultKind::Unfinished))
    }
}
