//! The daemon's end of a connection.

use std::io;
use std::sync::Arc;

use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader, ReadHalf, WriteHalf};
use tokio::time::{Instant, timeout};
use warden_agent_tool::{CancellationToken, ToolResult};

use super::system::ServerStream;
use super::wire::{self, Frame, PULSE};
use super::{Address, Message, memory};
use crate::executor::Executor;
use crate::outcome::success;
use crate::request::{Caller, Control, Job, Lifetime};

type Reader = BufReader<ReadHalf<ServerStream>>;
type Writer = WriteHalf<ServerStream>;

pub(super) struct Daemon {
    pub(super) address: Address,
    pub(super) executor: Executor,
    pub(super) started: Instant,
    pub(super) stopping: CancellationToken,
    /// Cancelled once every server is gone.
    pub(super) stopped: CancellationToken,
}

impl Daemon {
    /// A failure here is a client that left, which is its right.
    pub(super) async fn converse(self: Arc<Self>, stream: ServerStream) -> io::Result<()> {
        let (reader, mut writer) = tokio::io::split(stream);
        let mut reader = BufReader::new(reader);
        wire::send(&mut writer, &Frame::Alive).await?;
        let mut caller = None;
        while let Some(result) = self.answer(&mut caller, &mut reader, &mut writer).await {
            wire::send(&mut writer, &Frame::Done(result)).await?;
            // Anything but a new message ends the conversation: a late cancellation, or the client's leaving.
            let next = self.stopping.run_until_cancelled(reader.fill_buf()).await;
            if !matches!(next, Some(Ok([b'{', ..]))) {
                break;
            }
        }
        Ok(())
    }

    async fn answer(
        &self,
        caller: &mut Option<Caller>,
        reader: &mut Reader,
        writer: &mut Writer,
    ) -> Option<ToolResult> {
        match wire::receive(reader).await {
            Ok(Message::Run(request)) => {
                self.run(caller.insert(request.caller), request.job, reader, writer).await
            }
            Ok(Message::Next(job)) => self.run(caller.as_ref()?, job, reader, writer).await,
            Ok(Message::Hold(caller)) => {
                self.hold(&caller, reader).await;
                None
            }
            Ok(Message::Status) => Some(self.status()),
            Ok(Message::StopIfOutdated) if !self.address.is_outdated() => Some(self.status()),
            Ok(Message::Stop | Message::StopIfOutdated) => {
                self.stopping.cancel();
                self.stopped.cancelled().await;
                Some(self.status())
            }
            Err(error) => Some(ToolResult::failure(format!("The request cannot be read: {error}"))),
        }
    }

    /// Gives no result for a read that our own stopping cut short, so that its client asks anew.
    async fn run(
        &self,
        caller: &Caller,
        job: Job,
        reader: &mut Reader,
        writer: &mut Writer,
    ) -> Option<ToolResult> {
        let (control, finished) = (Control::default(), CancellationToken::new());
        let mut lines = control.progress.subscribe();
        let (repeatable, is_hook) = (job.is_repeatable(), matches!(job, Job::Hook(_)));
        let work = async {
            let result = self.executor.execute(caller, job, &control).await;
            finished.cancel();
            result
        };
        let listen = finished.run_until_cancelled(async {
            let _ = reader.fill_buf().await;
            control.cancel.cancel();
        });
        // Only its waits are cut short, so no frame is left half written.
        let inform = async {
            while let Some(news) =
                finished.run_until_cancelled(timeout(PULSE, lines.changed())).await
            {
                let frame = news.map_or(Frame::Alive, |_| Frame::Progress(lines.borrow().clone()));
                if wire::send(writer, &frame).await.is_err() {
                    return control.cancel.cancel();
                }
            }
        };
        let began = Instant::now();
        let (result, ..) = tokio::join!(work, listen, inform);
        memory::release_after(began.elapsed());
        // A hook's job never fails: cut short, it reports an incomplete verdict.
        let cut_short = self.stopping.is_cancelled() && (is_hook || !result.success);
        (!(cut_short && repeatable)).then_some(result)
    }

    async fn hold(&self, caller: &Caller, reader: &mut Reader) {
        let _slot = self.executor.sessions.slot(caller);
        // Should we stop first, the caller takes its session to our successor.
        if self.stopping.run_until_cancelled(reader.fill_buf()).await.is_none() {
            return;
        }
        if caller.lifetime == Lifetime::Durable {
            self.executor.sessions.close(caller);
        } else {
            self.executor.execute(caller, Job::End, &Control::default()).await;
            for cwd in self.executor.sessions.workspaces_of(&caller.session) {
                let there = Caller { cwd, ..caller.clone() };
                self.executor.execute(&there, Job::End, &Control::default()).await;
            }
            self.executor.sessions.close_everywhere(&caller.session).await;
        }
    }

    fn status(&self) -> ToolResult {
        let details = json!({
            "pid": std::process::id(),
            "version": env!("CARGO_PKG_VERSION"),
            "uptime_seconds": self.started.elapsed().as_secs(),
            "sessions": self.executor.sessions.count(),
            "socket": self.address.socket().to_string_lossy(),
            "log": crate::log::path().unwrap_or_default().to_string_lossy(),
        });
        success("", details)
    }
}
