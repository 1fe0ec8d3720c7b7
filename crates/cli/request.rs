//! What a command asks for, in a form that runs in this process or in the daemon.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::watch;
use warden_agent_tool::{Arguments, CallOptions, CancellationToken};

/// One job for one session.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) caller: Caller,
    pub(crate) job: Job,
}

/// Whose session a job runs in.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Caller {
    pub(crate) session: String,
    pub(crate) lifetime: Lifetime,
    pub(crate) cwd: PathBuf,
    pub(crate) environment: Vec<(OsString, OsString)>,
    pub(crate) umask: u32,
}

/// How long a session's baseline is kept.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Lifetime {
    /// On disk, for whoever opens the id next.
    Durable,
    /// On disk, so that it survives the daemon, until the caller ends.
    UntilCallerEnds,
    /// As the host's hooks keep it. The caller only takes part in their session, and gets their
    /// environment, since hosts strip that of an MCP server.
    Joined,
    /// In memory only.
    Ephemeral,
}

impl Caller {
    /// This process, in the named session or the one that commands share.
    pub(crate) fn here(session: Option<&str>) -> anyhow::Result<Self> {
        let cwd = std::env::current_dir().context("cannot read the working directory")?;
        Ok(Self::at(session.unwrap_or("default"), cwd))
    }

    pub(crate) fn at(session: &str, cwd: PathBuf) -> Self {
        let (session, environment) = (session.to_owned(), std::env::vars_os().collect());
        Self { session, lifetime: Lifetime::Durable, cwd, environment, umask: umask() }
    }
}

/// This process's. It can be read only by setting it, so the first call must come before any thread.
pub(crate) fn umask() -> u32 {
    static UMASK: std::sync::OnceLock<u32> = std::sync::OnceLock::new();
    #[cfg(unix)]
    let read = || {
        let mask = rustix::process::umask(rustix::fs::Mode::RWXG | rustix::fs::Mode::RWXO);
        rustix::process::umask(mask);
        mask.bits() as _
    };
    #[cfg(not(unix))]
    let read = || 0;
    *UMASK.get_or_init(read)
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Job {
    /// Only opens the session, which notes what the files hold.
    Open,
    /// Releases the session's servers, and removes its baseline.
    End,
    /// Releases the servers of the session and its subagents. Its baseline stays until it expires.
    Close,
    Tool {
        name: String,
        arguments: Value,
    },
    /// A `WorkspaceEdit` as text: a large one would take thirty times the memory as a tree.
    Apply(String),
    Checkpoints,
    SupportBundle,
    Hook(Moment),
}

/// Where in its work an agent is.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Moment {
    /// Its session starts, or is resumed.
    Start,
    /// The user has sent a prompt.
    Prompt { limit: Duration },
    /// A command of its runs in the background, or none does any more.
    Background(bool),
    /// It is about to write these files, or with none any files.
    Before(Vec<PathBuf>),
    /// It wrote these files, or with none any files, by a command that has `named` some.
    After { paths: Vec<PathBuf>, named: Vec<PathBuf>, limit: Duration },
    /// The last of some tool calls that were made together has ended.
    AfterBatch { limit: Duration },
    /// It wants to end its turn.
    Stop { limit: Duration },
    /// The same, asked of a workspace that it has left.
    StopElsewhere { limit: Duration },
    /// It ends its turn, and is not to be held.
    LastStop,
}

impl Job {
    /// Whether it may run again when nobody knows how far the first try got.
    pub(crate) fn is_repeatable(&self) -> bool {
        match self {
            Self::Apply(_) => false,
            Self::Tool { arguments, .. } => {
                !Arguments::from_json(arguments).is_ok_and(|call| call.mutates())
            }
            _ => true,
        }
    }
}

/// The caller's hold on a running job.
#[derive(Clone, Default)]
pub(crate) struct Control {
    pub(crate) cancel: CancellationToken,
    /// Holds the newest line only, so that a slow reader delays nothing.
    pub(crate) progress: watch::Sender<String>,
}

impl Control {
    pub(crate) fn options(&self) -> CallOptions {
        let progress = self.progress.clone();
        CallOptions::default()
            .cancel_on(self.cancel.clone())
            .on_progress(move |line| drop(progress.send_replace(line.to_string())))
    }
}
