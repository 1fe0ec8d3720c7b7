//! Where a command's jobs run: in the daemon where there can be one, else in this process.

use std::path::PathBuf;

use tokio::sync::{Mutex, OnceCell};
use tokio_util::task::AbortOnDropHandle;
use warden_agent_tool::ToolResult;

use crate::daemon::{self, Address, Connection, Message};
use crate::executor::Executor;
use crate::request::{Caller, Control, Job, Lifetime, Request};

const LOST_WRITE: &str = "The daemon ended during this call, which was not sent again. A write is \
    either whole or is rolled back by the next call; `lsp-warden checkpoints` shows which.";

pub(crate) struct Backend {
    caller: Caller,
    daemon: Option<Address>,
    /// Once there is one it is kept, so that a session has one home.
    local: OnceCell<Executor>,
    /// For a long-lived caller: the connection by which the daemon sees it end.
    hold: Option<Mutex<Option<AbortOnDropHandle<()>>>>,
    /// The connection of the last job, on which the next needs no greeting and no environment.
    spare: Mutex<Option<(Seat, Connection)>>,
}

/// The session and folder of one job. An MCP server's can differ from call to call.
#[derive(Clone, PartialEq)]
pub(crate) struct Seat {
    pub(crate) session: String,
    pub(crate) lifetime: Lifetime,
    pub(crate) cwd: PathBuf,
}

enum Failure {
    /// The job did not reach the daemon.
    NotSent(anyhow::Error),
    /// It did, and no result came.
    Lost(anyhow::Error),
}

impl Backend {
    /// For a command that runs one job.
    pub(crate) fn new(caller: Caller) -> Self {
        Self { daemon: daemon::wanted(), ..Self::in_process(caller) }
    }

    pub(crate) fn in_process(caller: Caller) -> Self {
        Self { caller, daemon: None, local: OnceCell::new(), hold: None, spare: Mutex::default() }
    }

    /// For a process whose session is to close when it ends, however it ends.
    pub(crate) fn holding(caller: Caller) -> Self {
        let mut backend = Self { hold: Some(Mutex::default()), ..Self::new(caller) };
        if backend.daemon.is_none() && backend.caller.lifetime == Lifetime::UntilCallerEnds {
            backend.caller.lifetime = Lifetime::Ephemeral;
        }
        backend
    }

    pub(crate) fn has_daemon(&self) -> bool {
        self.daemon.is_some()
    }

    /// Where jobs run unless they say otherwise.
    pub(crate) fn seat(&self) -> Seat {
        let Caller { session, lifetime, cwd, .. } = &self.caller;
        Seat { session: session.clone(), lifetime: *lifetime, cwd: cwd.clone() }
    }

    fn caller_at(&self, seat: &Seat) -> Caller {
        let Seat { session, lifetime, cwd } = seat.clone();
        Caller { session, lifetime, cwd, ..self.caller.clone() }
    }

    pub(crate) async fn execute(&self, job: Job, control: &Control) -> ToolResult {
        self.execute_at(&self.seat(), job, control).await
    }

    pub(crate) async fn execute_at(&self, seat: &Seat, job: Job, control: &Control) -> ToolResult {
        if let Some(address) = self.daemon.as_ref().filter(|_| !self.local.initialized()) {
            if let Some(result) = self.ask_on_spare(seat, &job, control).await {
                return result;
            }
            let message = Message::Run(Request { caller: self.caller_at(seat), job: job.clone() });
            // The second try meets a fresh daemon.
            for _ in 0..2 {
                match self.ask(address, seat, &message, control).await {
                    Ok(result) => return result,
                    Err(Failure::Lost(_)) if !job.is_repeatable() => {
                        return ToolResult::failure(LOST_WRITE);
                    }
                    Err(_) if control.cancel.is_cancelled() => {
                        return ToolResult::failure(
                            warden_agent_tool::Error::Cancelled.to_string(),
                        );
                    }
                    Err(Failure::NotSent(error) | Failure::Lost(error)) => {
                        tracing::warn!("no answer from the daemon: {error:#}");
                    }
                }
            }
        }
        self.execute_here(seat, job, control).await
    }

    async fn execute_here(&self, seat: &Seat, job: Job, control: &Control) -> ToolResult {
        match self.local.get_or_try_init(Executor::start).await {
            Ok(executor) => executor.execute(&self.caller_at(seat), job, control).await,
            Err(error) => ToolResult::failure(error.to_string()),
        }
    }

    async fn ask(
        &self,
        address: &Address,
        seat: &Seat,
        message: &Message,
        control: &Control,
    ) -> Result<ToolResult, Failure> {
        let connect = async {
            self.renew_hold(address).await?;
            Connection::open_or_start(address).await
        };
        let connection = control.cancel.run_until_cancelled(connect).await;
        let connection = connection.unwrap_or_else(|| Err(anyhow::anyhow!("cancelled")));
        let mut connection = connection.map_err(Failure::NotSent)?;
        // The daemon acts only on a whole message.
        connection.send(message).await.map_err(Failure::NotSent)?;
        self.await_result(seat, connection, control).await.map_err(Failure::Lost)
    }

    /// Its daemon may be gone, and a write could then not tell whether it had arrived.
    async fn ask_on_spare(&self, seat: &Seat, job: &Job, control: &Control) -> Option<ToolResult> {
        let fits = |(last, _): &mut (Seat, _)| last == seat && job.is_repeatable();
        let (_, mut connection) = self.spare.lock().await.take_if(fits)?;
        connection.send(&Message::Next(job.clone())).await.ok()?;
        self.await_result(seat, connection, control).await.ok()
    }

    async fn await_result(
        &self,
        seat: &Seat,
        mut connection: Connection,
        control: &Control,
    ) -> anyhow::Result<ToolResult> {
        let result = connection.result(control).await?;
        if !control.cancel.is_cancelled() {
            *self.spare.lock().await = Some((seat.clone(), connection));
        }
        Ok(result)
    }

    async fn renew_hold(&self, address: &Address) -> anyhow::Result<()> {
        let Some(hold) = &self.hold else { return Ok(()) };
        let mut hold = hold.lock().await;
        if hold.as_ref().is_none_or(AbortOnDropHandle::is_finished) {
            let mut connection = Connection::open_or_start(address).await?;
            connection.send(&Message::Hold(self.caller.clone())).await?;
            *hold = Some(AbortOnDropHandle::new(tokio::spawn(connection.closed())));
        }
        Ok(())
    }

    /// Stops whatever runs in this process.
    pub(crate) async fn finish(&self) {
        let held = match &self.hold {
            Some(hold) => {
                hold.try_lock().is_ok_and(|it| it.as_ref().is_some_and(|it| !it.is_finished()))
            }
            None => false,
        };
        // No daemon will see this process end, so it removes its own baseline.
        if self.caller.lifetime == Lifetime::UntilCallerEnds && !held {
            self.execute_here(&self.seat(), Job::End, &Control::default()).await;
        }
        if let Some(executor) = self.local.get() {
            executor.shutdown().await;
        }
    }
}
