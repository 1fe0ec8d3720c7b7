//! The memory of our own processes, without the servers.

use anyhow::{Context, Result};

use super::figure::number;
use super::processes::memory;
use super::stage::Agent;

pub(super) struct Resident {
    /// In megabytes.
    pub(super) total: f64,
    pub(super) note: String,
}

impl Resident {
    /// The daemon's resident pages, and those that each session's `mcp` has to itself. They all run
    /// one binary, whose pages are in memory once.
    pub(super) fn of(agents: &[Agent]) -> Result<Self> {
        let [daemon, _] = agents[0].pids[..].try_into().ok().context("no daemon runs")?;
        let [daemon, _] = memory(daemon).context("the daemon has ended")?;
        let sessions: Option<Vec<_>> = agents.iter().map(|it| memory(it.mcp.pid())).collect();
        let sessions = sessions.context("an `mcp` has ended")?;
        Ok(Self {
            total: daemon + sessions.iter().map(|[_, private]| private).sum::<f64>(),
            note: format!("RSS: the daemon {}, `mcp` {}", number(daemon), number(sessions[0][0])),
        })
    }
}
