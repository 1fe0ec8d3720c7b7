//! Knowing that a server has indexed the project, so that an empty answer means "none".

use std::path::PathBuf;
use std::time::Duration;

use tokio::time::Instant;
use warden_catalog::Readiness;
use warden_lsp_proto::Certainty;

use crate::shared::{Core, State};
use crate::{Coverage, Error, finality};

/// How long a server that nothing is known about gets to begin indexing.
const AUTO_GRACE: Duration = Duration::from_millis(300);
/// How long a server that is known to index gets to begin.
const PROGRESS_GRACE: Duration = Duration::from_secs(12);
/// How long a server gets to list the project. Its log may be turned off, so that it never says so.
const LISTING_GRACE: Duration = Duration::from_secs(15);

pub(crate) async fn wait(core: &Core, owner: u64, deadline: Instant) -> Result<Coverage, Error> {
    let behaviour = &core.launch.behaviour;
    let Some(sample) = open_sample(core, owner) else { return Ok(Coverage::Whole) };
    if let Some(own) = core.habits.ready(core, owner, sample.clone(), deadline) {
        return own.await;
    }
    let ready = match behaviour.readiness {
        Readiness::Immediate => core.habits.load_new_files(core, owner, deadline).await?,
        Readiness::FirstDiagnostics => first_diagnostics(core, owner, sample, deadline).await?,
        Readiness::Listed => true,
        Readiness::Progress => progress(core, PROGRESS_GRACE, deadline).await?,
        Readiness::Quiescent => return quiescent(core, deadline).await,
        _ => progress(core, AUTO_GRACE, deadline).await?,
    };
    Ok(coverage(core, ready && said(core, deadline).await?))
}

/// Waits until a server that has just started may be asked anything.
pub(crate) async fn before_requests(core: &Core, deadline: Instant) -> Result<bool, Error> {
    let given_up = core.began + LISTING_GRACE;
    if core.launch.behaviour.readiness != Readiness::Listed || Instant::now() >= given_up {
        return Ok(true);
    }
    Ok(said(core, deadline.min(given_up)).await? || given_up <= deadline)
}

/// Waits for the log message by which it says that it is ready, if it has one.
pub(crate) async fn said(core: &Core, deadline: Instant) -> Result<bool, Error> {
    let has_none = core.launch.behaviour.ready_message.is_none();
    core.holds(deadline, |state| has_none || state.work.said_ready).await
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

pub(crate) fn coverage(core: &Core, ready: bool) -> Coverage {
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

pub(crate) fn sources(core: &Core) -> Vec<PathBuf> {
    let served = core.watch.files(|path| core.launch.serves(path));
    served.into_iter().map(|(path, _)| path).collect()
}

pub(crate) async fn first_diagnostics(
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

/// Waits until the server says that it is quiescent.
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
