//! What a command asks for, in a form that runs in this process or in the daemon.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One job for one session.
#[derive(Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) caller: Caller,
    pub(crate) job: Job,
}

/// Whose session a job runs in.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Caller {
    pub(crate) session: String,
    /// Whether the session ends with the process that asks.
    pub(crate) temporary: bool,
    pub(crate) cwd: PathBuf,
    pub(crate) environment: Vec<(OsString, OsString)>,
}

impl Caller {
    /// This process, in the named session or the one that commands share.
    pub(crate) fn here(session: Option<&str>) -> anyhow::Result<Self> {
        let cwd = std::env::current_dir().context("cannot read the working directory")?;
        Ok(Self::at(session.unwrap_or("default"), cwd))
    }

    pub(crate) fn at(session: &str, cwd: PathBuf) -> Self {
        let environment = std::env::vars_os().collect();
        Self { session: session.to_owned(), temporary: false, cwd, environment }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Job {
    /// Only opens the session, which notes what the files hold.
    Open,
    Tool {
        name: String,
        arguments: Value,
    },
    SupportBundle,
}

impl Job {
    pub(crate) fn lsp(arguments: Value) -> Self {
        Self::Tool { name: "lsp".to_owned(), arguments }
    }
}
