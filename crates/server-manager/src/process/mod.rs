//! Process trees that end with their owner.

mod memory;
mod run;
mod stderr;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::Stdio;

pub(crate) use memory::{Gauge, Meter, machine_memory};
pub use run::{Finished, run_to_end};
pub(crate) use run::{Oversight, supervise};
pub(crate) use stderr::StderrTail;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
#[cfg(unix)]
pub(crate) use unix::ProcessTree;
use warden_catalog::Environment;
#[cfg(windows)]
pub(crate) use windows::ProcessTree;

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

/// A command with exactly this environment and all three streams piped.
pub(crate) fn command(
    program: &Path,
    args: &[impl AsRef<OsStr>],
    folder: &Path,
    environment: &Environment,
) -> Command {
    let mut command = Command::new(program);
    command.args(args).current_dir(folder).env_clear().envs(environment.iter());
    // Go takes its working directory from `PWD` where that names the same folder by a symlink.
    command.env("PWD", folder);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}
