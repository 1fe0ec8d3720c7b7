//! The server pushes only a list that differs from its last, so a harmless edit brings no push to
//! wait for. Dart, Gleam and Marksman do this.
//!
//! An answer about the document shows that the server has taken the text in. Once it has then been
//! idle and quiet for the settle window, its last list stands. That is never more than `settled`.

use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;
use warden_lsp_proto::Certainty;

use super::Answer;
use crate::shared::{Core, State};
use crate::{Document, Error, readiness};

pub(super) async fn judge(core: &Core, document: &Document, deadline: Instant) -> Answer {
    let certainty = match settles(core, document, deadline).await? {
        true => Certainty::Settled,
        false => Certainty::Incomplete,
    };
    let last = core.state().pushed.get(&document.path).map(|push| push.diagnostics.clone());
    Ok((last.unwrap_or_default(), certainty))
}

async fn settles(core: &Core, document: &Document, deadline: Instant) -> Result<bool, Error> {
    if !readiness::before_settling(core, deadline).await?
        || !readiness::said(core, deadline).await?
    {
        return Ok(false);
    }
    let params = json!({ "textDocument": { "uri": document.uri } });
    match core.request("textDocument/documentSymbol", params, deadline).await {
        Ok(_) | Err(Error::Response { .. }) => {}
        Err(error) => return Err(error),
    }
    let window = Duration::from_millis(core.launch.behaviour.settle_ms.min(300_000));
    let activity = |state: &State| (state.counters.diagnostic_batches, state.work.last_end);
    while core.holds(deadline, |state| state.work.is_idle()).await? {
        let (before, quiet_until) = (activity(&core.state()), Instant::now() + window);
        let stirred = |state: &State| !state.work.is_idle() || activity(state) != before;
        if !core.holds(quiet_until.min(deadline), stirred).await? {
            return Ok(quiet_until <= deadline);
        }
        if Instant::now() >= deadline {
            break;
        }
    }
    Ok(false)
}
