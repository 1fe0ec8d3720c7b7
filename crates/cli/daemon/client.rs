//! The client's end of a connection.

use std::io::{self, BufRead, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, ReadHalf, WriteHalf};
use tokio::time::timeout;
use warden_agent_tool::ToolResult;

use super::launch::{ensure_running, is_absence};
use super::system::{self, ClientStream};
use super::wire::{self, Frame, PULSE};
use super::{Address, Message};
use crate::request::Control;
use crate::runtime;

const GREETING: Duration = Duration::from_secs(5);
/// After two missed pulses, a new connection shows whether the daemon still lives.
const QUIET: Duration = PULSE.saturating_mul(2);
const START: Duration = Duration::from_secs(15);

pub(crate) struct Connection {
    reader: BufReader<ReadHalf<ClientStream>>,
    writer: WriteHalf<ClientStream>,
    socket: PathBuf,
}

impl Connection {
    /// A daemon that takes the connection and does not greet is frozen, and would keep its socket
    /// and its sessions' baselines for ever. It is killed, and then counts as absent.
    pub(super) async fn open(socket: &Path) -> io::Result<Self> {
        let mute = |_| {
            let fault = format!("the daemon at {} does not answer", socket.display());
            io::Error::new(io::ErrorKind::TimedOut, fault)
        };
        let stream = timeout(GREETING, system::connect(socket)).await.map_err(mute)??;
        let daemon = system::Peer::of(&stream);
        let (reader, writer) = tokio::io::split(stream);
        let mut reader = BufReader::new(reader);
        if timeout(GREETING, reader.fill_buf()).await.is_err() {
            tracing::warn!("the daemon does not answer, and is replaced");
            daemon.kill();
        }
        timeout(GREETING, wire::receive::<Frame>(&mut reader)).await.map_err(mute)??;
        Ok(Self { reader, writer, socket: socket.to_owned() })
    }

    pub(crate) async fn open_or_start(address: &Address) -> anyhow::Result<Self> {
        match Self::open(&address.socket()).await {
            Err(error) if is_absence(&error) => {}
            connection => return Ok(connection?),
        }
        let wanted = address.clone();
        let start = tokio::task::spawn_blocking(move || ensure_running(&wanted));
        timeout(START, start).await.context("the daemon did not start in time")???;
        Ok(Self::open(&address.socket()).await?)
    }

    pub(crate) async fn send(&mut self, message: &Message) -> anyhow::Result<()> {
        Ok(wire::send(&mut self.writer, message).await?)
    }

    /// Waits for the result. A cancelled job has one too, which for a write is its receipt.
    pub(crate) async fn result(&mut self, control: &Control) -> anyhow::Result<ToolResult> {
        let Self { reader, writer, socket } = self;
        let pass_on_cancellation = async {
            control.cancel.cancelled().await;
            let _ = writer.write_all(b"\n").await;
            std::future::pending().await
        };
        let read = async {
            loop {
                if timeout(QUIET, reader.fill_buf()).await.is_err() {
                    let _ = Self::open(socket).await;
                }
                match wire::receive(reader).await? {
                    Frame::Alive => {}
                    Frame::Progress(line) => drop(control.progress.send_replace(line)),
                    Frame::Done(result) => return Ok(result),
                }
            }
        };
        tokio::select! {
            result = read => result,
            never = pass_on_cancellation => never,
        }
    }

    /// Resolves when the daemon has closed its end.
    pub(crate) async fn closed(mut self) {
        let _ = self.reader.fill_buf().await;
    }
}

/// One exchange with no runtime and no deadline, for a hook: it must be quick, and keeps its own time.
/// It is `None` where no daemon runs and none is to be started.
pub(crate) fn ask_blocking(
    address: &Address,
    message: &Message,
    start: bool,
) -> anyhow::Result<Option<ToolResult>> {
    let stream = match system::connect_blocking(&address.socket()) {
        Err(error) if is_absence(&error) && !start => return Ok(None),
        Err(error) if is_absence(&error) => {
            ensure_running(address)?;
            system::connect_blocking(&address.socket())?
        }
        stream => stream?,
    };
    // A hook's job can be sent again, so it need not wait for the greeting.
    (&stream).write_all(&wire::encode(message)?)?;
    system::limit_reads(&stream, QUIET)?;
    let (mut reader, mut line) = (io::BufReader::new(&stream), Vec::new());
    loop {
        match reader.by_ref().take(wire::MAX_LINE_BYTES).read_until(b'\n', &mut line) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                let probe = async { Ok(Connection::open(&address.socket()).await.map(drop)?) };
                runtime::block_on_this_thread(probe)?;
                continue;
            }
            read => read?,
        };
        if let Frame::Done(result) = wire::decode(&std::mem::take(&mut line))? {
            return Ok(Some(result));
        }
    }
}
