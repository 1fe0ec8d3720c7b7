//! rust-analyzer: its own analysis misses much, so the compiler is run through it, and the two
//! reports are merged.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;
use warden_lsp_proto::{Certainty, Diagnostic, Severity, uri_to_path};

use super::{Habits, Waiting};
use crate::finality::each;
use crate::shared::Tick;
use crate::shared::{Core, State};
use crate::{Error, FileJudgement, Judgement};
use warden_files::FileChange;

const PROGRESS: &str = "flycheck";
/// The server begins a run that it has been told of, or has decided on, within this time.
const RESTART_WINDOW: Duration = Duration::from_millis(400);

#[derive(Debug)]
pub(super) struct RustAnalyzer;

#[derive(Default)]
struct Notes {
    /// When a compiler run was asked for that has not been seen to begin.
    run_asked: Option<Tick>,
}

impl Habits for RustAnalyzer {
    fn judge<'a>(
        &self,
        core: &'a Core,
        owner: u64,
        paths: &'a [PathBuf],
        deadline: Instant,
    ) -> Option<Waiting<'a, Judgement>> {
        let is_own = core.launch.behaviour.finality.reads_disk();
        is_own.then(|| Box::pin(judge(core, owner, paths, deadline)) as _)
    }

    /// It expands no standard macro without the library's source and the crates that this depends on.
    fn library_fault(&self, state: &State) -> Option<&'static str> {
        state.work.status.as_ref().filter(|status| status.message.contains("sysroot")).map(|_| {
            "it could not load the standard library, and so cannot see into macros such as `vec!`. \
         Run `rustup component add rust-src`, and start it once with the network on"
        })
    }

    fn review(&self, _: &Core, judgement: &mut Judgement) {
        move_to_macro_calls(judgement);
    }

    /// The compiler can read a file of any kind, also one that git ignores.
    fn changed_on_disk(&self, _: &Core, state: &mut State, _: &FileChange) {
        state.changed = state.tick();
    }

    /// A save could begin a compiler run that cancels ours.
    fn saves_changes(&self) -> bool {
        false
    }
}

async fn judge(
    core: &Core,
    owner: u64,
    paths: &[PathBuf],
    deadline: Instant,
) -> Result<Judgement, Error> {
    if !core.holds(deadline, |state| state.work.is_quiescent()).await? {
        return Ok(Judgement::new(Certainty::Incomplete));
    }
    // Only a pull tells whether the build includes a file, and which of its lines.
    let pulled = each(core, owner, paths, deadline);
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
    if let Some([flat, nested]) = paths.iter().filter(|_| builds).find_map(|it| rival_files(it)) {
        let (flat, nested) = (flat.display(), nested.display());
        judgement.trouble =
            Some(format!("{flat} and {nested} are one module. Remove one of them."));
        judgement.certainty = Certainty::Incomplete;
    }
    let mut left_out = Vec::new();
    for path in paths {
        let file = judgement
            .files
            .entry(path.clone())
            .or_insert_with(|| FileJudgement::new(None, [].into(), Certainty::Final));
        file.certainty = file.certainty.min(judgement.certainty);
        let pushed = state.pushed.get(path).filter(|_| compiled);
        let pushed = pushed.map_or(&[][..], |push| &push.diagnostics);
        let covered: HashSet<_> = pushed.iter().map(|d| (d.range.start.line, d.severity)).collect();
        let has_code = |d: &Diagnostic, code: &str| d.code.as_deref() == Some(code);
        let unlinked = file.diagnostics.iter().any(|d| has_code(d, "unlinked-file"));
        let inactive = file.diagnostics.iter().filter(|d| has_code(d, "inactive-code"));
        file.inactive = inactive.map(|d| d.range.start.line..=d.range.end.line).collect();
        left_out.extend(unlinked.then_some(path));
        // Where the compiler built the file, an error that only the server sees is false.
        let was_built = builds && !unlinked;
        let adds = |d: &&Diagnostic| {
            // The server finds no module outside its package. The compiler looks for those first.
            let is_looked_for = compiled && !unlinked && has_code(d, "E0583");
            let refuted =
                is_looked_for || (was_built && is_error(d) && !has_code(d, "syntax-error"));
            !refuted && !covered.contains(&(d.range.start.line, d.severity))
        };
        file.diagnostics =
            pushed.iter().chain(file.diagnostics.iter().filter(adds)).cloned().collect();
    }
    left_out.into_iter().for_each(|path| judgement.mark_stray(path));
    Ok(judgement)
}

/// Both `a.rs` and `a/mod.rs`, where this is one of them. The compiler rejects that, but Cargo does
/// not run it for a file that the last build never read.
fn rival_files(path: &Path) -> Option<[PathBuf; 2]> {
    let module =
        if path.ends_with("mod.rs") { path.parent()?.into() } else { path.with_extension("") };
    let holds_crates = |it| module.parent().is_some_and(|folder| folder.ends_with(it));
    let is_crate = ["bin", "tests", "examples", "benches"].into_iter().any(holds_crates);
    let files = [module.with_added_extension("rs"), module.join("mod.rs")];
    (!is_crate && files.iter().all(|it| it.is_file())).then_some(files)
}

/// The server puts an error inside the macro that gave it. Where that is another crate's, which
/// did compile, the compiler puts it at the call.
fn move_to_macro_calls(judgement: &mut Judgement) {
    let mut moved = Vec::new();
    for (path, file) in &mut judgement.files {
        let mut stays = |diagnostic: &&Diagnostic| {
            let call = at_macro_call(path, diagnostic);
            call.map(|call| moved.push((call, file.certainty))).is_none()
        };
        file.diagnostics = file.diagnostics.iter().filter(&mut stays).cloned().collect();
    }
    for ((path, diagnostic), certainty) in moved {
        let new = || FileJudgement::new(None, [].into(), certainty);
        let file = judgement.files.entry(path).or_insert_with(new);
        let place = |it: &Diagnostic| (it.range.start.line, it.severity);
        let is_echo =
            |it: &Diagnostic| it.source != diagnostic.source && place(it) == place(&diagnostic);
        let mut others: Vec<_> =
            file.diagnostics.iter().filter(|it| !is_echo(it)).cloned().collect();
        others.push(diagnostic);
        file.diagnostics = others.into();
    }
}

/// An error or warning in the place that the compiler's own text gives, if that is in another file.
fn at_macro_call(path: &Path, diagnostic: &Diagnostic) -> Option<(PathBuf, Diagnostic)> {
    let rendered = diagnostic.raw["data"]["rendered"].as_str()?;
    let place = rendered.lines().find_map(|line| line.trim_start().strip_prefix("--> "))?;
    let (file, line) = place.rsplit_once(':')?.0.rsplit_once(':')?;
    let line = line.parse::<u64>().ok()?.checked_sub(1)?;
    let is_grave = matches!(diagnostic.severity, Severity::Error | Severity::Warning);
    let related = diagnostic.raw["relatedInformation"].as_array().filter(|_| is_grave)?;
    related.iter().map(|it| &it["location"]).find_map(|location| {
        let other = uri_to_path(location["uri"].as_str()?).filter(|other| other != path)?;
        let is_here = path.ends_with(file) && u64::from(diagnostic.range.start.line) == line;
        (!is_here && other.ends_with(file) && location["range"]["start"]["line"] == line).then(
            || {
                let mut raw = diagnostic.raw.clone();
                raw["range"] = location["range"].clone();
                (other, Diagnostic::from_json(raw))
            },
        )
    })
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
///
/// A cancelled run ends like a finished one, so this must know that nothing cancelled it. Only
/// another run or a reload of the project does.
async fn compile(core: &Core, deadline: Instant) -> Result<bool, Error> {
    let needed = core.state().changed;
    let Some(_alone) = core.within(deadline, core.checking.lock()).await? else { return Ok(false) };
    let is_current = |state: &State| {
        state.processed > needed.max(state.work.reloaded) && !state.work.is_running(PROGRESS)
    };
    // A run that was asked for and given up on would be taken for ours, unless it begins first.
    let abandoned = core.state().notes::<Notes>().run_asked;
    if let Some(asked) = abandoned {
        begins(core, asked, deadline).await?;
    }
    let mut may_repeat = true;
    while !is_current(&core.state()) {
        let at_rest = core.holds(deadline, |state| state.work.is_quiescent()).await?;
        if !at_rest || Instant::now() >= deadline {
            return Ok(false);
        }
        let asked = {
            let mut state = core.state();
            state.notify("rust-analyzer/runFlycheck", json!({ "textDocument": null }));
            let tick = state.tick();
            *state.notes::<Notes>().run_asked.insert(tick)
        };
        let finished = begins(core, asked, deadline).await? && ends(core, deadline).await?;
        let mut state = core.state();
        // A build script that fails is noticed only by a run that has nothing else to compile.
        if finished && state.work.built_script > asked && std::mem::take(&mut may_repeat) {
            continue;
        } else if finished {
            state.processed = asked;
        } else if state.work.reloaded < asked {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Waits for the run that was asked for at this moment. A reload may have swallowed the request.
async fn begins(core: &Core, asked: Tick, deadline: Instant) -> Result<bool, Error> {
    let began = |state: &State| state.work.began_since(PROGRESS, asked);
    let window = Instant::now() + begin_window(&core.state());
    core.holds(deadline.min(window), |state| began(state) || state.work.reloaded > asked).await?;
    if !began(&core.state()) && core.holds(deadline, |state| state.work.is_quiescent()).await? {
        core.holds(deadline.min(Instant::now() + RESTART_WINDOW), began).await?;
    }
    let mut state = core.state();
    let began = began(&state);
    state.notes::<Notes>().run_asked.take_if(|_| began || Instant::now() < deadline);
    Ok(began)
}

/// Waits until no run is under way, and what the last one found has been pushed.
async fn ends(core: &Core, deadline: Instant) -> Result<bool, Error> {
    let running = |state: &State| state.work.is_running(PROGRESS);
    // The catalog turns the server's own runs off. Where they are back on, only time can tell.
    let has_own_runs = core.launch.initialization_options["checkOnSave"] != false;
    loop {
        if !core.holds(deadline, |state| !running(state)).await? {
            return Ok(false);
        }
        let window = Instant::now() + RESTART_WINDOW;
        if !has_own_runs {
            break;
        } else if !core.holds(window.min(deadline), running).await? {
            if deadline < window {
                return Ok(false);
            }
            break;
        }
    }
    // Pushes leave through the server's worker threads, so follow them with a job for those.
    let flush = core.request("rust-analyzer/fetchDependencyList", json!({}), deadline).await;
    Ok(!matches!(flush, Err(Error::Timeout { .. })) && core.round_trip(deadline).await?)
}
