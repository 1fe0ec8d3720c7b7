//! The servers, with nothing private about the project.

use serde::Serialize;
use warden_server_manager::{Memory, ServerStatus};

/// Where a server stands for one session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ServerState {
    /// The session holds a process of it.
    Running,
    /// Its program was found. That does not show that it runs.
    Installed,
    /// Its program was not found.
    Missing,
}

/// One server of the catalog.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ServerEntry {
    /// Its id.
    pub id: String,
    /// Where it stands.
    pub state: ServerState,
    /// How to install it.
    pub install_hint: String,
    /// The name of its program, without the folder.
    pub command: String,
    /// The extensions and file names that it takes.
    pub files: Vec<String>,
    /// Whether it is missing, and this project has files that it would serve.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needed: bool,
    /// The session's processes of it, one for each root.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub processes: Vec<ServerStatus>,
}

/// Every enabled server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// Sorted by id.
    pub servers: Vec<ServerEntry>,
    /// The budget, and the servers and checkers of all sessions that share it.
    pub memory: Memory,
}

/// What `reload` did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reloaded {
    /// The ids of the servers that were started afresh.
    pub restarted: Vec<String>,
}
