//! `hook`: judges an agent's edits as it makes them.
//!
//! A hook must never get in the agent's way. Whatever happens, it ends in time with status 0, and
//! writes nothing to stderr.

mod event;

use std::io::Write;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Context;
use serde_json::json;
use warden_agent_tool::ToolResult;

use self::event::Event;
use crate::backend::Backend;
use crate::daemon::{self, Message};
use crate::request::{Caller, Control, Job, Moment, Request};
use crate::{input, log, runtime};

const VERDICT_SECONDS: u32 = 20;
/// On top of the wait for a verdict, for starting and winding up. Hosts are set to wait 30 s in all.
const MARGIN: Duration = Duration::from_secs(7);
const MAX_CONTEXT_BYTES: usize = 10_000;

/// Handle one hook event of an agent, given as JSON on stdin
#[derive(clap::Args)]
#[command(after_help = "`lsp-warden setup HOST` registers this with an agent.")]
pub(crate) struct Args {
    #[arg(value_parser = ["claude", "codex", "gemini"])]
    host: String,
}

pub(crate) fn run(args: &Args, timeout: Option<u32>) {
    log::take_panics();
    let limit = Duration::from_secs(timeout.unwrap_or(VERDICT_SECONDS).clamp(5, 300).into());
    if let Err(error) = handle(limit) {
        tracing::warn!("hook {}: {error:#}", args.host);
    }
}

fn handle(limit: Duration) -> anyhow::Result<()> {
    let deadline = Instant::now() + limit + MARGIN;
    let read = by(deadline, || input::read_json::<Event>(std::io::stdin()));
    let event = read.context("cannot read the event")?;
    let job = event.job(limit)?;
    let cwd = dunce::canonicalize(&event.cwd).context("cannot find the event's `cwd`")?;
    let workspace = event.workspace();
    let replies = matches!(job, Job::Hook(Moment::After { .. }));
    let request = Request { caller: Caller::at(&event.session_id, workspace.clone()), job };
    let report = by(deadline, || execute(request));
    let context = match &report {
        _ if !replies => return report.map(drop),
        Ok(text) if text.is_empty() => return Ok(()),
        Ok(text) if cwd == workspace => text.clone(),
        Ok(text) => format!("Paths are relative to {}.\n{text}", workspace.display()),
        // Silence would read as a clean verdict.
        Err(error) => format!("Incomplete: lsp-warden could not check this change: {error:#}"),
    };
    let output =
        json!({ "hookEventName": event.hook_event_name, "additionalContext": fit(context) });
    writeln!(std::io::stdout(), "{}", json!({ "hookSpecificOutput": output }))?;
    report.map(drop)
}

/// Runs work on a thread, which is left behind at the deadline.
fn by<T: Send + 'static>(
    deadline: Instant,
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> anyhow::Result<T> {
    let (done, outcome) = mpsc::sync_channel(1);
    std::thread::Builder::new().spawn(move || done.send(work()))?;
    match outcome.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
        Ok(outcome) => outcome,
        Err(mpsc::RecvTimeoutError::Timeout) => anyhow::bail!("it took too long"),
        Err(mpsc::RecvTimeoutError::Disconnected) => {
            anyhow::bail!("an internal fault; see the log")
        }
    }
}

fn execute(request: Request) -> anyhow::Result<String> {
    let result = match in_daemon(&request) {
        Some(result) => result,
        None => runtime::block_on(async {
            let backend = Backend::in_process(request.caller);
            let result = backend.execute(request.job, &Control::default()).await;
            backend.finish().await;
            Ok(result)
        })?,
    };
    anyhow::ensure!(result.success, result.text);
    Ok(result.text)
}

fn in_daemon(request: &Request) -> Option<ToolResult> {
    let address = daemon::wanted()?;
    let (message, start) = (Message::Run(request.clone()), !matches!(request.job, Job::End));
    let ask = || {
        daemon::ask_blocking(&address, &message, start)
            .inspect_err(|error| tracing::warn!("no answer from the daemon: {error:#}"))
    };
    // The second try meets a fresh daemon.
    ask().or_else(|_| ask()).ok()?
}

/// Cuts a report at a line's end, to what hosts pass on.
fn fit(mut text: String) -> String {
    const CUT: &str = "\n… cut short. `lsp-warden diagnostics FILE` lists a file's errors.";
    if text.len() > MAX_CONTEXT_BYTES {
        text.truncate(text.floor_char_boundary(MAX_CONTEXT_BYTES - CUT.len()));
        text.truncate(text.rfind('\n').unwrap_or(text.len()));
        text.push_str(CUT);
    }
    text
}
