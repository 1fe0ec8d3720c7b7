//! Short-lived commands, such as compilers, under the same supervision as servers.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;
use warden_catalog::Environment;

use super::{Gauge, Pipes, Route, Start, guard};

const MAX_OUTPUT_BYTES: u64 = 64 << 20;
/// A service that a wrapper has started can keep the streams open. All that matters is in them by then.
const LAST_READ: Duration = Duration::from_millis(250);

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

/// Runs a program in `folder` with `input` on its stdin, behind no wrapper.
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
    let start = Start::new(program, args, folder, environment);
    supervise(start, Route::default(), input, Oversight::default(), deadline).await
}

pub(crate) async fn supervise(
    start: Start<'_>,
    route: Route<'_>,
    input: &[u8],
    Oversight { gauge, stop, is_niced }: Oversight,
    deadline: Instant,
) -> io::Result<Finished> {
    let (mut tree, Pipes { mut stdin, stdout, stderr }, mark) =
        timeout_at(deadline, start.spawn(route, Some(input))).await??;
    gauge.attach(tree.leader());
    if is_niced {
        tree.lower_priority();
    }
    let (is_guarded, is_over) = (mark.is_some(), CancellationToken::new());
    let wait = async {
        let feed = async move {
            // A program may exit without reading its input; its status then tells why.
            let _ = stdin.write_all(input).await;
            // A guard would take the end of its input for ours.
            let _open = is_guarded.then_some(stdin);
            std::future::pending().await
        };
        let status = tokio::select! {
            status = timeout_at(deadline, stop.run_until_cancelled(tree.wait())) => status,
            never = feed => never,
        };
        // A child that stays behind would hold the pipes open.
        tree.kill().await;
        if is_guarded {
            is_over.cancel();
        }
        status?.ok_or(io::ErrorKind::Interrupted)?
    };
    let all =
        async { tokio::try_join!(wait, collect(stdout, &is_over), collect(stderr, &is_over)) };
    let (status, stdout, stderr) = timeout_at(deadline + Duration::from_secs(5), all).await??;
    let finished = Finished { status, stdout, stderr };
    match mark {
        Some(mark) => guard::unwrapped(&mark, finished),
        None => Ok(finished),
    }
}

async fn collect(
    stream: impl AsyncRead + Unpin,
    is_over: &CancellationToken,
) -> io::Result<Vec<u8>> {
    let (mut stream, mut bytes) = (stream.take(MAX_OUTPUT_BYTES + 1), Vec::new());
    tokio::select! {
        biased;
        outcome = stream.read_to_end(&mut bytes) => outcome.map(drop)?,
        () = async { is_over.cancelled().await; tokio::time::sleep(LAST_READ).await } => {}
    }
    if bytes.len() as u64 > MAX_OUTPUT_BYTES {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, "it printed more than 64 MB"));
    }
    Ok(bytes)
}
