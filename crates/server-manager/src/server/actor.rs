//! The actor that owns one process tree or one socket, from its start to its end.

use std::net::Ipv4Addr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use ractor::{Actor, ActorProcessingErr, ActorRef};
use serde_json::Value;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use warden_lsp_proto::{Direction, Disconnect};

use crate::process::{Pipes, Start};
use crate::shared::Core;
use crate::{Error, Stage};

/// How long a server gets to exit by itself.
const EXIT_GRACE: Duration = Duration::from_millis(300);
const CONNECT_LIMIT: Duration = Duration::from_secs(5);

pub(crate) struct ServerActor;

/// The process has ended; the core says why.
pub(crate) struct Ended;

/// Marks the server as gone however its task ends: in order, by an abort or by a panic.
struct ExitReport(Arc<Core>, ActorRef<Ended>);

impl Drop for ExitReport {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let cause = "the task that supervised it failed, which is a bug in lsp-warden".into();
            let (server, stderr) = (self.0.launch.id.clone(), String::new());
            self.0.end(Error::Crashed { server, cause, stderr });
        }
        self.0.stop("its manager ended");
        self.0.connection.close();
        self.0.gone.cancel();
        let _ = self.1.cast(Ended);
    }
}

impl Actor for ServerActor {
    type Msg = Ended;
    /// The process lives in this task, so it also ends where the actor is killed.
    type State = (Arc<Core>, AbortOnDropHandle<()>);
    /// The server, and the ones that must be gone before it starts.
    type Arguments = (Arc<Core>, Vec<CancellationToken>);

    async fn pre_start(
        &self,
        myself: ActorRef<Ended>,
        (core, predecessors): Self::Arguments,
    ) -> Result<Self::State, ActorProcessingErr> {
        let report = ExitReport(Arc::clone(&core), myself);
        let task = tokio::spawn(async move {
            let report = report;
            for gone in predecessors {
                gone.cancelled().await;
            }
            let core = &report.0;
            if core.ended.is_cancelled() {
                return;
            }
            core.announce(Stage::Starting);
            tracing::info!(server = core.launch.id, "starting");
            trace(core);
            match core.launch.port {
                Some(port) => visit(core, port).await,
                None => live(core).await,
            }
            tracing::info!(server = core.launch.id, "ended");
        });
        Ok((core, AbortOnDropHandle::new(task)))
    }

    async fn handle(
        &self,
        myself: ActorRef<Ended>,
        _: Ended,
        (core, _): &mut Self::State,
    ) -> Result<(), ActorProcessingErr> {
        if matches!(core.end_error(), Error::Stopped { .. }) {
            myself.stop(None);
            return Ok(());
        }
        // The error itself holds stderr, which stays out of logs.
        Err(format!("{} failed", core.launch.id).into())
    }
}

fn trace(core: &Core) {
    if core.launch.trace {
        let server = core.launch.id.clone();
        core.connection.observe(move |direction, body| {
            let arrow = if direction == Direction::Sent { "<-" } else { "->" };
            let body = String::from_utf8_lossy(body);
            tracing::info!(target: "warden_trace", "{server} {arrow} {body}");
        });
    }
}

/// Talks to a server that someone else runs, such as an editor. It is left without `shutdown`,
/// which would end it for its owner too.
async fn visit(core: &Core, port: u16) {
    let talk = async {
        let connecting = TcpStream::connect((Ipv4Addr::LOCALHOST, port));
        let stream = match timeout(CONNECT_LIMIT, connecting).await {
            Ok(Ok(stream)) => stream,
            Ok(Err(error)) => return format!("nothing answers on port {port}: {error}"),
            Err(_) => return format!("nothing answers on port {port}"),
        };
        let _ = stream.set_nodelay(true);
        let (reader, writer) = stream.into_split();
        tokio::select! {
            reason = core.connection.run(reader, writer, |it| core.receive(it)) => reason.to_string(),
            cause = core.serve() => cause,
        }
    };
    if let Some(cause) = core.ended.run_until_cancelled(talk).await {
        core.fail(cause);
    }
}

/// Runs a server's process until it ends, or is told to.
async fn live(core: &Core) {
    let launch = &core.launch;
    let start = Start::new(&launch.program, &launch.args, &launch.root, &launch.environment);
    let spawned = start.spawn(core.route(), None).await;
    let (mut tree, Pipes { stdin, stdout, stderr }, _) = match spawned {
        Ok(spawned) => spawned,
        Err(error) => return core.fail(format!("{}: {error}", launch.program.display())),
    };
    core.gauge.attach(tree.leader());
    let mut drain = pin!(core.stderr.drain(stderr).fuse());
    let supervise = async {
        let mut wire = pin!(core.connection.run(stdout, stdin, |message| core.receive(message)));
        let cause = tokio::select! {
            biased;
            () = core.ended.cancelled() => {
                let farewell = async {
                    let _ = core.connection.request("shutdown", Value::Null).await;
                    core.connection.notify("exit", Value::Null);
                    tree.wait().await
                };
                if core.state().initialized {
                    let _ = timeout(EXIT_GRACE, async {
                        tokio::select! { _ = wire => {}, _ = farewell => {} }
                    }).await;
                }
                None
            }
            reason = &mut wire => Some(match reason {
                Disconnect::Closed => match timeout(EXIT_GRACE * 3, tree.wait()).await {
                    Ok(Ok(status)) => status.to_string(),
                    _ => "it closed its input or output".to_owned(),
                },
                other => other.to_string(),
            }),
            status = tree.wait() => Some(status.map_or_else(|e| e.to_string(), |s| s.to_string())),
            cause = core.serve() => Some(cause),
        };
        tree.kill().await;
        cause
    };
    let mut supervise = pin!(supervise);
    let mut drained = false;
    let cause = loop {
        tokio::select! {
            cause = &mut supervise => break cause,
            () = &mut drain => drained = true,
        }
    };
    if let Some(cause) = cause {
        if !drained {
            let _ = timeout(EXIT_GRACE, drain).await;
        }
        core.fail(cause);
    }
}

impl Core {
    /// Initializes the server and keeps it in step with the disk. Returns only with a failure.
    async fn serve(&self) -> String {
        match self.initialize().await {
            Ok(()) => self.follow_disk().await,
            Err(cause) => cause,
        }
    }

    fn fail(&self, cause: String) {
        tracing::warn!(server = self.launch.id, "the server failed");
        let (server, stderr) = (self.launch.id.clone(), self.stderr.text());
        let initialized = self.state().initialized;
        self.end(if initialized {
            Error::Crashed { server, cause, stderr }
        } else {
            Error::Start { server, cause, stderr, install_hint: self.launch.install_hint.clone() }
        });
    }
}
