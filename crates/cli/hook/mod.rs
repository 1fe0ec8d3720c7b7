//! `hook`: judges an agent's edits as it makes them.
//!
//! A hook must never get in the agent's way. Whatever happens, it ends in time with status 0, and
//! writes nothing to stderr.

mod event;
mod place;
mod reply;
mod tools;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Context;
use warden_agent_tool::{ToolResult, TurnEnd, one_line};
use warden_catalog::workspace_of;

use self::event::{Event, Meaning};
use self::reply::{Dialect, Reply};
use crate::backend::Backend;
use crate::daemon::{self, Message};
use crate::request::{Caller, Control, Job, Moment, Request};
use crate::setup::Host;
use crate::{input, log, mcp, runtime, trail};

const VERDICT_SECONDS: u32 = 20;
/// On top of the wait for a verdict, for starting and winding up. Hosts are set to wait 10 s more.
const MARGIN: Duration = Duration::from_secs(7);
/// The user waits for this one.
const PROMPT_LIMIT: Duration = Duration::from_secs(5);
/// For a report that the host will not pass on. The hook still has to note whose the changes are.
const UNHEARD_LIMIT: Duration = Duration::from_secs(2);

/// Handle one hook event of an agent, given as JSON on stdin
#[derive(clap::Args)]
#[command(after_help = "`lsp-warden setup HOST` registers this with an agent.")]
pub(crate) struct Args {
    host: Host,
}

pub(crate) fn run(args: &Args, timeout: Option<u32>) {
    log::take_panics();
    let limit = Duration::from_secs(timeout.unwrap_or(VERDICT_SECONDS).clamp(5, 300).into());
    if let Err(error) = handle(args.host, limit) {
        tracing::warn!("hook {}: {error:#}", args.host.name());
    }
}

fn handle(host: Host, limit: Duration) -> anyhow::Result<()> {
    let deadline = Instant::now() + limit + MARGIN;
    let read = by(deadline, || {
        let text = input::read_head(std::io::stdin())?;
        Ok((Event::read(&text)?, text))
    });
    let (event, text) = read.context("cannot read the event")?;
    let (meaning, dialect) = (event.meaning()?, event.dialect(host));
    let reports = matches!(meaning, Meaning::After(_) | Meaning::AfterBatch);
    let is_stop = matches!(meaning, Meaning::Stop);
    let limit = if dialect == Dialect::Goose { UNHEARD_LIMIT } else { limit };
    let reply = Hook::new(host, &event, limit, deadline).and_then(|hook| {
        // Copilot and VS Code give an event to every entry of ours that they find.
        let may_repeat = dialect == Dialect::Copilot && event.is_dated();
        if may_repeat && !matches!(meaning, Meaning::Nothing) && trail::is_repeat(&text) {
            trail::note_heard(&host.name(), &hook.workspace);
            return Ok(None);
        }
        hook.act_on(&event, meaning)
    });
    let reply = reply.unwrap_or_else(|error| {
        tracing::warn!("hook {}: {error:#}", host.name());
        // Silence would read as a clean verdict.
        let text = format!("Incomplete: lsp-warden could not check this change: {error:#}");
        let text = one_line(&text);
        reports
            .then_some(Reply::Context(text))
            .or(is_stop.then(|| Reply::Notice(unconfirmed(&error))))
    });
    if let Some(reply) = reply.and_then(|reply| reply.to_json(dialect, event.name())) {
        writeln!(std::io::stdout(), "{reply}")?;
    }
    Ok(())
}

fn unconfirmed(error: &anyhow::Error) -> String {
    one_line(&format!("lsp-warden could not confirm this turn's changes: {error:#}"))
}

/// One run of the hook, for one session.
struct Hook {
    host: Host,
    session: String,
    /// The agent's folder, unless that is gone.
    cwd: Option<PathBuf>,
    workspace: PathBuf,
    limit: Duration,
    deadline: Instant,
}

impl Hook {
    fn new(host: Host, event: &Event, limit: Duration, deadline: Instant) -> anyhow::Result<Self> {
        let session = event.session()?;
        let cwd = event.cwd().and_then(|cwd| dunce::canonicalize(cwd).ok());
        // goose names no folder until its first tool call, and its hooks inherit its own.
        let inherited = || {
            let folder = dunce::canonicalize(".").ok().filter(|_| host == Host::Goose)?;
            place::workspace(&session, Some(&folder))
        };
        let workspace = place::workspace(&session, cwd.as_deref()).or_else(inherited);
        let workspace = workspace.context("cannot find the event's `cwd`")?;
        Ok(Self { host, session, cwd, workspace, limit, deadline })
    }

    fn act_on(&self, event: &Event, meaning: Meaning) -> anyhow::Result<Option<Reply>> {
        let is_subagent = trail::parent_of(&self.session).is_some();
        let is_over = matches!(meaning, Meaning::Stop | Meaning::LastStop);
        if matches!(meaning, Meaning::Nothing)
            || (is_subagent && is_over && trail::workspaces(&self.session).is_empty())
        {
            return Ok(None);
        }
        let is_after_command = matches!(&meaning, Meaning::After(paths) if paths.is_empty());
        let left = is_after_command
            .then(|| trail::workspaces(&self.session).pop())
            .flatten()
            .filter(|it| *it != self.workspace && it.is_dir());
        let visited = trail::enter(&self.host.name(), &self.session, &self.workspace);
        let (here, limit) = (|moment| self.ask(&self.workspace, Job::Hook(moment)), self.limit);
        if let Some(is_running) = event.has_background() {
            here(Moment::Background(is_running))?;
        }
        let reply = match meaning {
            Meaning::Nothing => None,
            Meaning::End => self.ask(&self.workspace, Job::Close).map(|_| None)?,
            Meaning::Start => here(Moment::Start).map(|_| None)?,
            Meaning::Prompt => {
                here(Moment::Prompt { limit: limit.min(PROMPT_LIMIT) })?.map(Reply::Context)
            }
            Meaning::Before(paths) => here(Moment::Before(paths)).map(|_| None)?,
            Meaning::After(paths) => {
                // One command can write in a checkout and then leave it.
                let job = Job::Hook(Moment::After {
                    paths: Vec::new(),
                    named: Vec::new(),
                    limit: limit / 2,
                });
                let there = left.and_then(|it| self.ask(&it, job).ok()?);
                let limit = limit.min(self.time_left());
                let mut named = event.named_paths();
                named.retain(|path| !visited.contains(&workspace_of(path)));
                let texts = there.into_iter().chain(here(Moment::After { paths, named, limit })?);
                texts.reduce(|all, text| format!("{all}\n{text}")).map(Reply::Context)
            }
            Meaning::AfterBatch => here(Moment::AfterBatch { limit })?.map(Reply::Context),
            Meaning::BeforeOwnTool(mut arguments) => {
                mcp::add_place(&mut arguments, &self.session, self.cwd_in_workspace());
                Some(Reply::Arguments(arguments))
            }
            Meaning::Stop => match self.end_of_turn(&visited) {
                TurnEnd::Held(errors) => Some(Reply::SendBack(errors)),
                TurnEnd::Clean => None,
                TurnEnd::Unconfirmed(line) => line.map(Reply::Notice),
            },
            Meaning::LastStop => here(Moment::LastStop).map(|_| None)?,
        };
        if is_subagent && is_over && !matches!(reply, Some(Reply::SendBack(_))) {
            self.ask(&self.workspace, Job::Close)?;
        }
        Ok(reply)
    }

    fn cwd_in_workspace(&self) -> &Path {
        self.cwd
            .as_deref()
            .filter(|cwd| cwd.starts_with(&self.workspace))
            .unwrap_or(&self.workspace)
    }

    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now() + MARGIN)
    }

    fn end_of_turn(&self, visited: &[PathBuf]) -> TurnEnd {
        let end_in = |workspace: &PathBuf| {
            let limit = self.time_left();
            let moment = match *workspace == self.workspace {
                true => Moment::Stop { limit },
                false => Moment::StopElsewhere { limit },
            };
            let result = match self.run(workspace, Job::Hook(moment)) {
                Ok(result) => result,
                Err(error) => return TurnEnd::Unconfirmed(Some(unconfirmed(&error))),
            };
            let notice = result.details["notice"].as_str().map(str::to_owned);
            self.placed(workspace, result.text).map_or(TurnEnd::Unconfirmed(notice), TurnEnd::Held)
        };
        visited.iter().rev().filter(|it| it.is_dir()).map(end_in).fold(TurnEnd::Clean, TurnEnd::and)
    }

    /// What the model is to hear of a job, if anything.
    fn ask(&self, workspace: &Path, job: Job) -> anyhow::Result<Option<String>> {
        Ok(self.placed(workspace, self.run(workspace, job)?.text))
    }

    fn run(&self, workspace: &Path, job: Job) -> anyhow::Result<ToolResult> {
        let request = Request { caller: Caller::at(&self.session, workspace.to_owned()), job };
        by(self.deadline, || execute(request))
    }

    fn placed(&self, workspace: &Path, text: String) -> Option<String> {
        match self.cwd.as_deref() == Some(workspace) {
            _ if text.is_empty() => None,
            true => Some(text),
            false => Some(format!(
                "Paths are relative to {}.\n{text}",
                one_line(&workspace.to_string_lossy())
            )),
        }
    }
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

fn execute(request: Request) -> anyhow::Result<ToolResult> {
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
    Ok(result)
}

fn in_daemon(request: &Request) -> Option<ToolResult> {
    let address = daemon::wanted()?;
    let (message, start) = (Message::Run(request.clone()), !matches!(request.job, Job::Close));
    let ask = || {
        daemon::ask_blocking(&address, &message, start)
            .inspect_err(|error| tracing::warn!("no answer from the daemon: {error:#}"))
    };
    // The second try meets a fresh daemon.
    ask().or_else(|_| ask()).ok()?
}
