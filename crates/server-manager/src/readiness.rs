//! Knowing that a server has indexed the project, so that an empty answer means "none".

use std::path::PathBuf;
use std::time::Duration;

use tokio::time::Instant;
use warden_catalog::{Finality, Readiness};

use crate::server::{Core, State, Tombstones};
use crate::{Certainty, Error, finality};

/// How long a server that nothing is known about gets to begin indexing.
const AUTO_GRACE: Duration = Duration::from_millis(300);
/// How long a server that is known to index gets to begin.
const PROGRESS_GRACE: Duration = Duration::from_secs(12);
/// The most files that are opened for a server that has no index of its own.
const MAX_FILES_WITHOUT_INDEX: usize = 200;

/// How much of the project a server's answers cover.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// All of it.
    Whole,
    /// Perhaps only a part, for this reason.
    Partial(String),
}

pub(crate) async fn wait(core: &Core, owner: u64, deadline: Instant) -> Result<Coverage, Error> {
    let behaviour = &core.launch.behaviour;
    let Some(sample) = open_sample(core, owner) else { return Ok(Coverage::Whole) };
    let ready = match behaviour.readiness {
        Readiness::Immediate => new_files_loaded(core, owner, deadline).await?,
        Readiness::FirstDiagnostics => first_diagnostics(core, owner, sample, deadline).await?,
        Readiness::Progress => progress(core, PROGRESS_GRACE, deadline).await?,
        Readiness::Quiescent => return quiescent(core, deadline).await,
        Readiness::Synced => return synced(core, owner, sample, deadline).await,
        _ => progress(core, AUTO_GRACE, deadline).await?,
    };
    let said = |state: &State| state.work.said_ready || behaviour.ready_message.is_none();
    Ok(coverage(core, ready && core.holds(deadline, said).await?))
}

/// gopls loads a new package, or retries a load that failed, only as a part of judging, and holds
/// no request back for that.
async fn new_files_loaded(core: &Core, owner: u64, deadline: Instant) -> Result<bool, Error> {
    let pending = |state: &State| state.created > state.digested || state.work.failure().is_some();
    if core.launch.behaviour.finality != Finality::ProgressEnd || !pending(&core.state()) {
        return Ok(true);
    }
    Ok(finality::judge(core, owner, &[], deadline).await?.certainty > Certainty::Incomplete)
}

/// Some open document: most servers load a project only once one of its files is open.
pub(crate) fn open_sample(core: &Core, owner: u64) -> Option<PathBuf> {
    let open = core.state().documents.keys().next().cloned();
    open.or_else(|| {
        // Files at the top are often scripts that belong to no project.
        let mut files = sources(core);
        files.sort_by_key(|path| path.parent() == Some(&core.launch.root));
        files.into_iter().find(|path| core.open(path, owner).is_ok())
    })
}

fn coverage(core: &Core, ready: bool) -> Coverage {
    let state = core.state();
    if let Some(failure) = state.work.failure() {
        return Coverage::Partial(failure.to_owned());
    }
    match state.work.current() {
        _ if ready => Coverage::Whole,
        Some(task) => Coverage::Partial(format!("it is still indexing ({task})")),
        None => Coverage::Partial("it is still indexing".to_owned()),
    }
}

fn sources(core: &Core) -> Vec<PathBuf> {
    let served = core.watch.files(|path| core.launch.serves(path));
    served.into_iter().map(|(path, _)| path).collect()
}

async fn first_diagnostics(
    core: &Core,
    owner: u64,
    sample: PathBuf,
    deadline: Instant,
) -> Result<bool, Error> {
    if core.state().counters.diagnostic_batches > 0 {
        return Ok(true);
    }
    Ok(finality::judge(core, owner, &[sample], deadline).await?.certainty > Certainty::Incomplete)
}

/// Gives the server `grace` to begin, counted from its first document, and waits out its work.
pub(crate) async fn progress(
    core: &Core,
    grace: Duration,
    deadline: Instant,
) -> Result<bool, Error> {
    let begin_by = core.state().first_open.unwrap_or_else(Instant::now) + grace;
    if Instant::now() < begin_by {
        let began = |state: &State| !state.work.is_idle() || state.work.ran_since("", 0);
        if !core.holds(begin_by.min(deadline), began).await? && deadline < begin_by {
            return Ok(false);
        }
    }
    core.holds(deadline, |state| state.work.is_idle()).await
}

pub(crate) async fn before_settling(core: &Core, deadline: Instant) -> Result<bool, Error> {
    match core.launch.behaviour.readiness {
        Readiness::Progress => progress(core, PROGRESS_GRACE, deadline).await,
        _ => Ok(true),
    }
}

async fn quiescent(core: &Core, deadline: Instant) -> Result<Coverage, Error> {
    // What it was last sent may have set off a reload, which it reports before this answer.
    let has_read_all = core.state().has_read_all();
    let ready = (has_read_all || core.round_trip(deadline).await?)
        && core.holds(deadline, |state| state.work.is_quiescent()).await?;
    let status = core.state().work.status.clone();
    Ok(match status.filter(|status| ready && status.health == "error") {
        Some(status) => Coverage::Partial(status.message.trim().to_owned()),
        None => coverage(core, ready),
    })
}

/// clangd's `sync` holds up every other request while it waits, so it comes last.
async fn synced(
    core: &Core,
    owner: u64,
    sample: PathBuf,
    deadline: Instant,
) -> Result<Coverage, Error> {
    if !first_diagnostics(core, owner, sample, deadline).await?
        || !core.holds(deadline, |state| state.work.is_idle()).await?
    {
        return Ok(coverage(core, false));
    }
    let deleted = Tombstones::lay(core);
    if !finality::digest(core, deadline).await? {
        return Ok(coverage(core, false));
    }
    deleted.were_read();
    core.reindex_after_headers();
    if !finality::digest(core, deadline).await? {
        return Ok(coverage(core, false));
    }
    if core.state().work.announced {
        return Ok(Coverage::Whole);
    }
    // It never began an index, so it knows open files only.
    let files = sources(core);
    if files.len() > MAX_FILES_WITHOUT_INDEX {
        let reason = "it has no index and knows only open files; give it a compile_commands.json";
        return Ok(Coverage::Partial(reason.to_owned()));
    }
    let launch = &core.launch;
    let has = |extension: &str| files.iter().any(|it| it.extension() == Some(extension.as_ref()));
    let configured = launch.project_files.iter().any(|name| launch.root.join(name).exists());
    if !configured && has("c") && has("h") {
        let reason = "without flags it takes headers for C++, and does not link them to C files; \
                      give it a compile_commands.json or compile_flags.txt";
        return Ok(Coverage::Partial(reason.to_owned()));
    }
    let _open: Vec<_> = files.iter().filter_map(|path| core.open(path, owner).ok()).collect();
    Ok(coverage(core, finality::digest(core, deadline).await?))
}
