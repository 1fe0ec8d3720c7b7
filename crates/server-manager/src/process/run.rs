//! Short-lived commands, such as compilers, under the same supervision as servers.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::Arc;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;
use warden_catalog::Environment;

use super::{Gauge, Pipes, ProcessTree, command};

const MAX_OUTPUT_BYTES: u64 = 64 << 20;

/// What a command left.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finished {
    /// How it ended.
    pub status: ExitStatus,
    /// Its standard output.
    pub stdout: Vec<u8>,
    /// Its standard error.
    pub stderr: Vec<u8>,
}

/// What the pool has to do with a command.
#[derive(Default)]
pub(crate) struct Oversight {
    pub(crate) gauge: Arc<Gauge>,
    /// Ends it, with [`Interrupted`](io::ErrorKind::Interrupted).
    pub(crate) stop: CancellationToken,
    /// Whether it gives way to the user's own programs, on Unix.
    pub(crate) is_niced: bool,
}

/// Runs a program in `folder` with `input` on its stdin.
///
/// It fails with [`TimedOut`](io::ErrorKind::TimedOut) at the deadline, and with
/// [`FileTooLarge`](io::ErrorKind::FileTooLarge) past 64 MB of output. However it ends, a dropped
/// future included, no process that the program started is left.
pub async fn run_to_end(
    program: &Path,
    args: &[impl AsRef<OsStr>],
    folder: &Path,
    environment: &Environment,
    input: &[u8],
    deadline: Instant,
) -> io::Result<Finished> {
    supervise(command(program, args, folder, environment), input, Oversight::default(), deadline)
        .await
}

pub(crate) async fn supervise(
    command: Command,
    input: &[u8],
    Oversight { gauge, stop, is_niced }: Oversight,
    deadline: Instant,
) -> io::Result<Finished> {
    let (mut tree, Pipes { mut stdin, stdout, stderr }) = ProcessTree::spawn(command)?;
    gauge.attach(tree.leader());
    if is_niced {
        tree.lower_priority();
    }
    let feed = async move {
        // A program may exit without reading its input; its status then tells why.
        let _ = stdin.write_all(input).await;
        Ok(())
    };
    let wait = async {
        let status = timeout_at(deadline, stop.run_until_cancelled(tree.wait())).await;
        // A child that stays behind would hold the pipes open.
        tree.kill().await;
        status?.ok_or(io::ErrorKind::Interrupted)?
    };
    let all = async { tokio::try_join!(wait, collect(stdout), collect(stderr), feed) };
    let (status, stdout, stderr, ()) =
        timeout_at(deadline + std::time::Duration::from_secs(5), all).await??;
    Ok(Finished { status, stdout, stderr })
}

async fn collect(stream: impl AsyncRead + Unpin) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if stream.take(MAX_OUTPUT_BYTES + 1).read_to_end(&mut bytes).await? as u64 > MAX_OUTPUT_BYTES {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, "it printed more than 64 MB"));
    }
    Ok(bytes)
}
