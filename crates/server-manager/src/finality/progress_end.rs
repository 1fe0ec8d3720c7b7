//! A save begins a progress, and the server pushes all that changed before it ends that.

use std::path::PathBuf;

use tokio::time::Instant;
use warden_lsp_proto::Certainty;

use super::has_text;
use crate::shared::{Core, State};
use crate::{Error, FileJudgement, Judgement};

pub(super) async fn judge(
    core: &Core,
    owner: u64,
    paths: &[PathBuf],
    deadline: Instant,
) -> Result<Judgement, Error> {
    let title = core.launch.behaviour.progress_title.as_deref().unwrap_or_default();
    let mut loaded = core.state().processed;
    loop {
        let mut judgement = Judgement::new(Certainty::Incomplete);
        let mut documents = Vec::new();
        for path in core.habits.to_open(core, paths) {
            match core.open(&path, owner) {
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
            let open = documents.iter().map(|it| &it.path).chain(state.documents.keys());
            // A server may take a saved document for the file on disk, as gopls does for `go list`.
            match open.min_by_key(|path| state.has_other_text(path)).cloned() {
                Some(path) if state.processed <= state.sent.max(state.changed) => {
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
        if finished && core.habits.reload_stale(core, owner) {
            continue;
        }
        let mut state = core.state();
        // A change meanwhile cuts the run short, and its progress ends all the same.
        let undisturbed = state.sent.max(state.changed) < since;
        if finished && !(undisturbed && documents.iter().all(|document| has_text(&state, document)))
        {
            if Instant::now() < deadline {
                continue;
            }
        } else if finished && state.created > loaded {
            // The run that loads a new package may judge it before that, and call it clean.
            loaded = since;
            continue;
        } else if finished {
            state.processed = since;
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
