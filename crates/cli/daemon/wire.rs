//! What passes between a client and the daemon: lines of JSON, one message at a time.
//!
//! The daemon greets, the client sends a [`Message`], and [`Frame`]s follow up to the result.
//! Anything from the client before that, its leaving included, cancels the job. Only `Status`, `Stop` and
//! `StopIfOutdated` pass between different builds, so they and their answers must keep their form.

use std::io;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::timeout;
use warden_agent_tool::ToolResult;

use crate::request::{Caller, Job, Request};

pub(super) const MAX_LINE_BYTES: u64 = 128 << 20;
/// How often the daemon shows that it is still at work.
pub(super) const PULSE: Duration = Duration::from_secs(2);
/// After this long without a line, the other end is taken to hang.
const SILENCE: Duration = Duration::from_secs(30);

#[derive(Serialize, Deserialize)]
pub(crate) enum Message {
    Run(Request),
    /// A further job of the caller whose job ran last on this connection.
    Next(Job),
    /// Keeps a session for as long as this connection lasts. It has no answer.
    Hold(Caller),
    Status,
    Stop,
    StopIfOutdated,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Frame {
    /// The greeting, and the pulse. Once it has greeted, the daemon does not leave for idleness.
    Alive,
    Progress(String),
    Done(ToolResult),
}

pub(super) fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}

pub(super) fn decode<T: DeserializeOwned>(line: &[u8]) -> io::Result<T> {
    if !line.ends_with(b"\n") {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(serde_json::from_slice(line)?)
}

pub(super) async fn send(
    stream: &mut (impl AsyncWrite + Unpin),
    value: &impl Serialize,
) -> io::Result<()> {
    timeout(SILENCE, stream.write_all(&encode(value)?)).await?
}

pub(super) async fn receive<T: DeserializeOwned>(
    stream: &mut (impl AsyncBufRead + Unpin),
) -> io::Result<T> {
    let mut line = Vec::new();
    timeout(SILENCE, stream.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)).await??;
    decode(&line)
}
