//! A save begins a progress, and the server pushes all that changed before it ends that.

use std::path::PathBuf;

use tokio::time::Instant;

use super::has_text;
use crate::server::{Core, State};
use crate::{Certainty, Error, FileJudgement, Judgement};

/// More documents than this are not opened: the server judges unopened files too.
const MAX_OPENED: usize = 16;

pub(super) async fn judge(
    core: &Core,
    owner: u64,
    paths: &[PathBuf],
    deadline: Instant,
) -> Result<Judgement, Error> {
    let title = core.launch.behaviour.progress_title.as_deref().unwrap_or_default();
    let whole = core.launch.behaviour.dependents == warden_catalog::Dependents::Workspace;
    loop {
        let mut judgement = Judgement::new(Certainty::Incomplete);
        let mut documents = Vec::new();
        for path in paths.iter().take(if whole { MAX_OPENED } else { usize::MAX }) {
            match core.open(path, owner) {
                Ok(document) => documents.push(document),
                Err(error) => judgement.failures.push(error),
            }
        }
        if documents.is_empty() {
            crate::readiness::open_sample(core, owner);
        }
        let (since, mut finished) = {
            let mut state = core.state();
            let since = state.tick();
            let saved = documents.first().map(|document| document.path.clone());
            match saved.or_else(|| state.documents.keys().next().cloned()) {
                Some(path) if state.digested <= state.sent.max(state.changed) => {
                    state.save(&path);
                    (since, false)
                }
                _ => (since, true),
            }
        };
        if !finished {
            let ended = |state: &State| state.work.ran_since(title, since) && state.work.is_idle();
            // The run of an earlier save can begin and end after ours was sent. Ours has begun too
            // by the time that the server has read everything.
            finished = core.round_trip(deadline).await? && core.holds(deadline, ended).await?;
        }
        let mut state = core.state();
        // A change meanwhile cuts the run short, and its progress ends all the same.
        let undisturbed = state.sent.max(state.changed) < since;
        if finished && !(undisturbed && documents.iter().all(|document| has_text(&state, document)))
        {
            if Instant::now() < deadline {
                continue;
            }
        } else if finished {
            state.digested = since;
            judgement.certainty = Certainty::Final;
        }
        for path in paths {
            let text = state.documents.get(path).map(|open| open.text.clone());
            let diagnostics = state.pushed.get(path).map(|push| push.diagnostics.clone());
            let (diagnostics, certainty) = (diagnostics.unwrap_or_default(), judgement.certainty);
            judgement.files.insert(path.clone(), FileJudgement::new(text, diagnostics, certainty));
        }
        if !judgement.failures.is_empty() {
            judgement.certainty = Certainty::Incomplete;
        }
        return Ok(judgement);
    }
}
