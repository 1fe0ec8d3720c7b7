//! The server pushes: a push with our version is final, and one without must be followed by quiet.
//! This is also the strategy for an unknown server, which is pulled as soon as it offers that.

use std::path::Path;
use std::time::Duration;

use tokio::time::Instant;
use warden_catalog::{Dependents, Finality};
use warden_lsp_proto::Certainty;

use super::{Answer, has_text, pull};
use crate::shared::{Core, Report, State};
use crate::{Document, readiness};

/// A server that has been quiet for this long is not about to push.
const PATIENCE: Duration = Duration::from_secs(5);

/// The last push for a document, unless it came before its text or names an older version.
pub(crate) fn current<'a>(state: &'a State, path: &Path) -> Option<&'a Report> {
    let (open, push) = (state.documents.get(path)?, state.pushed.get(path)?);
    let ours = push.version.is_none_or(|version| version == i64::from(open.version));
    (ours && push.tick > open.sent).then_some(push)
}

/// Whether a document's push came before the server had got to the edit of another. intelephense
/// takes edits in after a second, in any order, and does not judge the others again.
fn was_judged_too_soon(state: &State, push: &Report) -> bool {
    let mut edited = state.documents.iter().filter(|(_, open)| open.edited == open.sent);
    edited.any(|(path, _)| current(state, path).is_some_and(|it| it.tick > push.tick))
}

/// Whether the server has been at work since it got a document, and then gone quiet. jdtls can drop
/// some or all of many that it gets at once.
fn was_passed_over(state: &State, path: &Path) -> bool {
    let Some(open) = state.documents.get(path).filter(|_| state.work.is_idle()) else {
        return false;
    };
    let pushes = state.pushed.values().filter(|push| push.tick > open.sent).map(|push| push.at);
    let work = state.work.last_end.filter(|_| state.work.ran_since("", open.sent));
    pushes.chain(work).max().is_some_and(|last| last.elapsed() >= PATIENCE)
}

pub(super) async fn judge(core: &Core, document: &Document, deadline: Instant) -> Answer {
    let behaviour = &core.launch.behaviour;
    let may_pull = |state: &State| {
        behaviour.finality == Finality::Auto && state.capabilities.offer(pull::METHOD).is_some()
    };
    let path = &document.path;
    {
        let mut state = core.state();
        let outdated = state.documents.get(path).is_some_and(|open| open.sent < state.changed);
        if outdated && behaviour.dependents != Dependents::None && !may_pull(&state) {
            // Other files changed, and only a new version tells the next push from the last.
            core.resend(&mut state, path);
        }
    }
    let mut indexed = readiness::before_settling(core, deadline).await?;
    let window = Duration::from_millis(behaviour.settle_ms.min(300_000));
    // Once is enough, and a server that answers each change for all files would never be done.
    let mut may_ask_again = behaviour.dependents != Dependents::None;
    while indexed {
        let spoke = |state: &State| may_pull(state) || current(state, path).is_some();
        let ready =
            |state: &State| !has_text(state, document) || (state.work.is_idle() && spoke(state));
        let limit = deadline.min(Instant::now() + PATIENCE / 4);
        let is_ready = core.holds(limit, ready).await?;
        if !is_ready && limit < deadline {
            let mut state = core.state();
            if was_passed_over(&state, path) {
                core.resend(&mut state, path);
            }
            continue;
        }
        indexed = is_ready && has_text(&core.state(), document);
        if indexed && may_pull(&core.state()) {
            return pull::ask(core, document, deadline).await;
        }
        let Some(push) = current(&core.state(), path).cloned().filter(|_| indexed) else {
            continue;
        };
        if push.version.is_some() && behaviour.finality != Finality::Settle {
            return Ok((push.diagnostics, Certainty::Final));
        }
        // Work that ended after the push may be about to bring another.
        let quiet_until =
            core.state().work.last_end.map_or(push.at, |end| end.max(push.at)) + window;
        let is_stale = |state: &State| may_ask_again && was_judged_too_soon(state, &push);
        let stirred = |state: &State| {
            let is_replaced = current(state, path).is_none_or(|last| last.tick != push.tick);
            !state.work.is_idle() || is_replaced || is_stale(state)
        };
        if !core.holds(quiet_until.min(deadline), stirred).await? {
            let certainty =
                if quiet_until <= deadline { Certainty::Settled } else { Certainty::Incomplete };
            return Ok((push.diagnostics, certainty));
        }
        let mut state = core.state();
        if is_stale(&state) {
            core.resend(&mut state, path);
            may_ask_again = false;
        }
    }
    let so_far = current(&core.state(), path).map(|push| push.diagnostics.clone());
    Ok((so_far.unwrap_or_default(), Certainty::Incomplete))
}
