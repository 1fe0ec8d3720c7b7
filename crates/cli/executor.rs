//! Runs requests on one warden, in a command's own process or in the daemon.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;
use tokio_util::task::TaskTracker;
use warden_agent_tool::{
    Action, CallOptions, CancellationToken, Error, Session, Step, ToolResult, TurnEnd, Warden,
};

use crate::outcome::success;
use crate::request::{Caller, Control, Job, Moment};
use crate::sessions::{self, Sessions};

/// An agent waits this long at most before its edit.
const BEFORE_EDIT: Duration = Duration::from_secs(2);
/// A project's first compiler run can be slow, and nobody waits for this one.
const WARM_UP: Duration = Duration::from_secs(600);
/// The time that cancelled jobs get to end. Only a write takes any.
const DRAIN: Duration = Duration::from_secs(30);

pub(crate) struct Executor {
    warden: Warden,
    pub(crate) sessions: Sessions,
    /// Whether the process outlives a request, so that work in the background is of use.
    resident: bool,
    jobs: TaskTracker,
    closing: CancellationToken,
}

impl Executor {
    /// For one command.
    pub(crate) async fn start() -> Result<Self, Error> {
        let (sessions, jobs, closing) = Default::default();
        Ok(Self { warden: Warden::start().await?, sessions, resident: false, jobs, closing })
    }

    /// For the daemon.
    pub(crate) async fn start_resident() -> Result<Self, Error> {
        Ok(Self { resident: true, ..Self::start().await? })
    }

    pub(crate) async fn execute(&self, caller: &Caller, job: Job, control: &Control) -> ToolResult {
        let (began, kind) = (Instant::now(), kind_of(&job));
        let work = self.jobs.track_future(self.run(caller, job, control.options()));
        let cancel_on_closing = async {
            self.closing.cancelled().await;
            control.cancel.cancel();
            std::future::pending().await
        };
        let outcome = tokio::select! {
            outcome = work => outcome,
            never = cancel_on_closing => never,
        };
        let result = outcome.unwrap_or_else(|error| ToolResult::failure(error.to_string()));
        let (certainty, ms) = (result.details["certainty"].as_str(), began.elapsed().as_millis());
        tracing::info!(success = result.success, certainty, ms, "{kind}");
        result
    }

    async fn run(
        &self,
        caller: &Caller,
        job: Job,
        options: CallOptions,
    ) -> Result<ToolResult, Error> {
        let slot = self.sessions.slot(caller);
        let mut choices = sessions::options(caller);
        if self.resident {
            choices = choices.work_in_background();
        }
        if matches!(job, Job::Hook(Moment::After { .. })) {
            choices = choices.after_a_change();
        }
        let open = || slot.open(&self.warden, caller, choices);
        Ok(match job {
            Job::Open => open().await.map(|_| success("", json!({})))?,
            Job::End => self.end(caller).await.map(|()| success("", json!({})))?,
            Job::Close => {
                drop(slot);
                self.sessions.close_everywhere(&caller.session).await;
                success("", json!({}))
            }
            Job::Tool { name, arguments } => {
                open().await?.call_with(&name, &arguments, options).await
            }
            Job::Apply(edit) => {
                let parsed = tokio::task::spawn_blocking(move || serde_json::from_str(&edit));
                let Ok(Ok(edit)) = parsed.await else {
                    return Ok(ToolResult::failure("The edit is nested too deeply to be read."));
                };
                let session = open().await?;
                session.render(&session.apply_edit(&edit, options).await)
            }
            Job::Checkpoints => {
                let session = open().await?;
                session.render(&session.checkpoints().await)
            }
            Job::SupportBundle => {
                let bundle = open().await?.support_bundle().await;
                success(format!("{bundle:#}"), bundle)
            }
            Job::Hook(moment) => {
                slot.note_hook(caller);
                let session = open().await?;
                let goes_on =
                    matches!(moment, Moment::Start | Moment::Before(_) | Moment::After { .. });
                let report = report_on(moment, &session, options).await;
                if self.resident && goes_on && slot.claim_warm_up() {
                    self.warm_up(session);
                }
                report
            }
        })
    }

    async fn end(&self, caller: &Caller) -> Result<(), Error> {
        let session = self.warden.open(sessions::options(caller).defer_baseline()).await;
        self.sessions.close(caller);
        session?.delete().await;
        Ok(())
    }

    /// Starts the project's servers, in the background.
    fn warm_up(&self, session: Arc<Session>) {
        let options = CallOptions::default().timeout(WARM_UP).cancel_on(self.closing.clone());
        self.jobs.spawn(async move { session.warm_up(options).await });
    }

    /// Closes the sessions of checkouts that are gone, and removes the copies of those. This blocks.
    pub(crate) fn tidy(&self) {
        self.sessions.close_orphans();
        self.warden.sweep();
    }

    /// Cancels the jobs, lets a write finish, and stops every server.
    pub(crate) async fn shutdown(&self) {
        self.closing.cancel();
        self.jobs.close();
        let _ = tokio::time::timeout(DRAIN, self.jobs.wait()).await;
        self.sessions.close_all();
        self.warden.shutdown().await;
    }
}

/// The text is for the model. What the user is to hear is `notice` in the details.
async fn report_on(moment: Moment, session: &Session, options: CallOptions) -> ToolResult {
    let mut notice = None;
    let mut of_turn = |end| match end {
        TurnEnd::Held(text) => Some(text),
        TurnEnd::Clean => None,
        TurnEnd::Unconfirmed(line) => {
            notice = line;
            None
        }
    };
    let turn = |limit| session.turn().with(options.timeout(limit));
    let text = match moment {
        Moment::Prompt { limit } => turn(limit).begin().await,
        Moment::After { paths, named, limit } => {
            turn(limit).after(&Step::edit(paths).naming(named)).await
        }
        Moment::AfterBatch { limit } => turn(limit).after_batch().await,
        Moment::Stop { limit } => of_turn(turn(limit).end().await),
        Moment::StopElsewhere { limit } => of_turn(turn(limit).end_elsewhere().await),
        silent => {
            match silent {
                Moment::Background(is_running) => session.turn().background(is_running).await,
                Moment::Before(paths) => turn(BEFORE_EDIT).before(&Step::edit(paths)).await,
                Moment::LastStop => session.turn().abandon().await,
                _ => session.recover().await,
            }
            None
        }
    };
    success(text.unwrap_or_default(), json!({ "notice": notice }))
}

/// What a job is called in the log, with nothing of the user's text.
fn kind_of(job: &Job) -> &'static str {
    match job {
        Job::Open => "open",
        Job::End | Job::Close => "end",
        Job::Tool { arguments, .. } => {
            let mut names = Action::ALL.iter().map(|action| action.name());
            names.find(|name| arguments["action"] == *name).unwrap_or("tool")
        }
        Job::Apply(_) => "apply",
        Job::Checkpoints => "checkpoints",
        Job::SupportBundle => "support bundle",
        Job::Hook(Moment::Before(_)) => "hook before a tool",
        Job::Hook(Moment::After { .. }) => "hook after a tool",
        Job::Hook(_) => "hook",
    }
}
