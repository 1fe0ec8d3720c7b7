//! A push with our version, which may still rest on old headers until clangd's `sync` returns.

use std::path::Path;

use serde_json::Value;
use tokio::time::Instant;

use super::{Answer, Diagnostics, has_text, push};
use crate::server::{Core, State};
use crate::{Certainty, Document, Error};

/// The compiler reached its limit of errors, and says nothing of the rest of the file.
const GAVE_UP: &str = "fatal_too_many_errors";

pub(super) async fn judge(core: &Core, document: &Document, deadline: Instant) -> Answer {
    let path = &document.path;
    let (outdated, edited, idle) = {
        let state = core.state();
        let Some(open) = state.documents.get(path) else { return Err(core.timeout("diagnostics")) };
        (open.others_seen < state.changed, open.sent > open.opened, state.work.is_idle())
    };
    // Headers are compared by size and second, so only opening anew is sure to read them again. That
    // also stands in for `sync` while an index is being built, which `sync` would wait for.
    let mut reopen = outdated || (edited && !idle);
    if edited && !reopen {
        // A text that it has judged before may get no push of its own.
        reopen = !digest(core, deadline).await? || last_push(&core.state(), path).is_none();
    }
    if reopen && has_text(&core.state(), document) {
        core.reopen(&mut core.state(), path);
    }
    let answered = |state: &State| last_push(state, path).is_some() || !has_text(state, document);
    let finished = core.holds(deadline, answered).await?;
    let last = last_push(&core.state(), path);
    let gave_up = |list: &Diagnostics| list.iter().any(|it| it.code.as_deref() == Some(GAVE_UP));
    let whole = finished && last.as_ref().is_some_and(|last| !gave_up(last));
    let certainty = if whole { Certainty::Final } else { Certainty::Incomplete };
    Ok((last.unwrap_or_default(), certainty))
}

/// A push without a version only clears a document that was closed.
fn last_push(state: &State, path: &Path) -> Option<Diagnostics> {
    push::current(state, path)
        .filter(|push| push.version.is_some())
        .map(|push| push.diagnostics.clone())
}

/// Waits until the server has worked through every text sent so far.
pub(crate) async fn digest(core: &Core, deadline: Instant) -> Result<bool, Error> {
    let tick = {
        let mut state = core.state();
        if state.digested > state.sent {
            return Ok(true);
        }
        state.tick()
    };
    match core.request("sync", Value::Null, deadline).await {
        Ok(_) => {
            let mut state = core.state();
            state.digested = state.digested.max(tick);
            Ok(true)
        }
        Err(Error::Timeout { .. } | Error::Response { .. }) => Ok(false),
        Err(error) => Err(error),
    }
}
