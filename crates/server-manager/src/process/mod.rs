//! Process trees that end with their owner.

mod guard;
mod memory;
mod run;
mod start;
mod stderr;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io;

pub(crate) use memory::{Gauge, Meter, machine_memory};
pub use run::{Finished, run_to_end};
pub(crate) use run::{Oversight, supervise};
pub(crate) use start::Route;
pub use start::{Spawner, Start};
pub(crate) use stderr::StderrTail;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
#[cfg(unix)]
pub(crate) use unix::{ProcessTree, exit_status};
#[cfg(windows)]
pub(crate) use windows::{ProcessTree, exit_status};

/// Our ends of a process's three streams.
pub(crate) struct Pipes {
    pub(crate) stdin: ChildStdin,
    pub(crate) stdout: ChildStdout,
    pub(crate) stderr: ChildStderr,
}

impl Pipes {
    fn new(
        stdin: Option<ChildStdin>,
        stdout: Option<ChildStdout>,
        stderr: Option<ChildStderr>,
    ) -> io::Result<Self> {
        let ((stdin, stdout), stderr) =
            stdin.zip(stdout).zip(stderr).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { stdin, stdout, stderr })
    }
}
