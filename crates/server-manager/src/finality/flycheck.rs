//! rust-analyzer's own analysis misses much, so run the compiler through it and merge the two.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;
use warden_catalog::Finality;
use warden_lsp_proto::{Diagnostic, Severity};

use super::each;
use crate::server::{Core, State};
use crate::{Certainty, Error, FileJudgement, Judgement};

const PROGRESS: &str = "flycheck";
/// A cancelled run ends like a finished one. Its successor begins within this time.
const RESTART_WINDOW: Duration = Duration::from_millis(400);
/// The server waits longer than this before it begins a run that was asked for.
const DEBOUNCE: Duration = Duration::from_millis(40);
/// Only this many files are pulled; the compiler covers the rest.
const MAX_PULLED: usize = 16;

pub(super) async fn judge(
    core: &Core,
    owner: u64,
    paths: &[PathBuf],
    deadline: Instant,
) -> Result<Judgement, Error> {
    if !core.holds(deadline, |state| state.work.is_quiescent()).await? {
        return Ok(Judgement::new(Certainty::Incomplete));
    }
    let pulled =
        each(core, owner, &paths[..paths.len().min(MAX_PULLED)], Finality::Flycheck, deadline);
    let (mut judgement, compiled) = tokio::try_join!(pulled, compile(core, deadline))?;

    let state = core.state();
    let status = state.work.status.as_ref().filter(|status| status.health != "ok");
    let failed = status.filter(|status| !compiled || status.message.contains("check failed"));
    judgement.trouble = failed.map(|status| status.message.trim().to_owned());
    // Until a run has finished, the pushes are those of the run before.
    let compiled = compiled && failed.is_none();
    if !compiled {
        judgement.certainty = Certainty::Incomplete;
    }
    let is_error = |diagnostic: &Diagnostic| diagnostic.severity == Severity::Error;
    let builds =
        compiled && !state.pushed.values().any(|push| push.diagnostics.iter().any(is_error));
    let mut left_out = None;
    for path in paths {
        let file = judgement.files.entry(path.clone()).or_insert_with(|| FileJudgement {
            text: None,
            diagnostics: [].into(),
            certainty: Certainty::Final,
        });
        file.certainty = file.certainty.min(judgement.certainty);
        let pushed = state.pushed.get(path).filter(|_| compiled);
        let pushed = pushed.map_or(&[][..], |push| &push.diagnostics);
        let covered: HashSet<_> = pushed.iter().map(|d| (d.range.start.line, d.severity)).collect();
        let has_code = |d: &Diagnostic, code: &str| d.code.as_deref() == Some(code);
        let unlinked = file.diagnostics.iter().any(|d| has_code(d, "unlinked-file"));
        if unlinked {
            file.certainty = Certainty::Incomplete;
            left_out.get_or_insert(path);
        }
        // The compiler has the last word on what it builds.
        let vouched = builds && !unlinked;
        let adds = |d: &&Diagnostic| {
            let refuted = vouched && is_error(d) && !has_code(d, "syntax-error");
            !refuted && !covered.contains(&(d.range.start.line, d.severity))
        };
        file.diagnostics =
            pushed.iter().chain(file.diagnostics.iter().filter(adds)).cloned().collect();
    }
    if let Some(path) = left_out {
        let path = path.strip_prefix(&core.launch.root).unwrap_or(path).display();
        judgement.only_strays_unjudged = judgement.certainty == Certainty::Final;
        judgement.certainty = Certainty::Incomplete;
        judgement.trouble.get_or_insert_with(|| {
            format!("no `mod` declaration leads to {path}, so the compiler does not read it")
        });
    }
    Ok(judgement)
}

/// A server that begins no run in this time has no project to run on, and nothing else says so.
fn begin_window(state: &State) -> Duration {
    Duration::from_secs(match state.work.status.as_ref().map(|status| status.health.as_str()) {
        Some("error") => 1,
        Some("warning") => 10,
        _ => 300,
    })
}

/// Returns whether a run that began after the last change has finished, and its pushes have come.
async fn compile(core: &Core, deadline: Instant) -> Result<bool, Error> {
    let needed = core.state().changed;
    let Some(_alone) = core.within(deadline, core.checking.lock()).await? else { return Ok(false) };
    let (since, contended) = {
        let mut state = core.state();
        if state.digested > needed && !state.work.is_running(PROGRESS) {
            return Ok(true);
        }
        let status = state.work.status.as_ref();
        // The server starts a run of its own whenever it has loaded a project.
        let just_loaded = status.is_none_or(|status| status.since.elapsed() < RESTART_WINDOW);
        let contended = just_loaded || std::mem::replace(&mut state.run_pending, true);
        state.notify("rust-analyzer/runFlycheck", json!({ "textDocument": null }));
        (state.tick(), contended)
    };
    let began =
        |state: &State| state.work.is_running(PROGRESS) || state.work.ran_since(PROGRESS, since);
    // A run that begins this early is the server's own, which ours is about to cancel.
    let contended = contended || core.holds(deadline.min(Instant::now() + DEBOUNCE), began).await?;
    loop {
        let window = begin_window(&core.state());
        let reloads = core.state().work.reloads;
        if core.holds(deadline.min(Instant::now() + window), began).await? {
            break;
        }
        let state = core.state();
        if Instant::now() >= deadline
            || (state.work.is_quiescent() && state.work.reloads == reloads)
        {
            return Ok(false);
        }
    }
    let ended = |state: &State| {
        state.work.ran_since(PROGRESS, since)
            && !state.work.is_running(PROGRESS)
            && state.work.is_quiescent()
    };
    let started = Instant::now();
    loop {
        if !core.holds(deadline, ended).await? {
            return Ok(false);
        }
        let reloaded =
            core.state().work.status.as_ref().is_some_and(|status| status.since > started);
        let window = Instant::now() + RESTART_WINDOW;
        if !(contended || reloaded)
            || !core.holds(window.min(deadline), |state| !ended(state)).await?
        {
            if (contended || reloaded) && deadline < window {
                return Ok(false);
            }
            break;
        }
    }
    // Pushes leave through the server's worker threads, so follow them with a job for those.
    let flush = core.request("rust-analyzer/fetchDependencyList", json!({}), deadline).await;
    let flushed = !matches!(flush, Err(Error::Timeout { .. })) && core.round_trip(deadline).await?;
    if flushed {
        let mut state = core.state();
        (state.digested, state.run_pending) = (since, false);
    }
    Ok(flushed)
}
