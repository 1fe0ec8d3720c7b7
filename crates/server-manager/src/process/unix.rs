//! On Unix a watchdog process does the killing, so that it also happens after the host's SIGKILL.
//!
//! A library cannot take over its host's signals. The watchdog is `/bin/sh` with a fixed script,
//! reading a pipe that only the host holds. When that closes, it kills the leader's descendants,
//! its process group, and every process whose environment has the tree's random mark. The mark is
//! read from `/proc`, so on macOS a process that has left both its group and its parent is missed.

use std::fs::Permissions;
use std::io::{self, PipeWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tempfile::TempDir;
use tokio::process::{Child, Command};

use super::Pipes;

const WATCHDOG: &str = concat!(include_str!("ending.sh"), include_str!("watchdog.sh"));

/// A process and all its descendants. Dropping it ends them.
pub(crate) struct ProcessTree {
    leader: Child,
    watchdog: Child,
    /// The watchdog acts when this closes.
    lifeline: PipeWriter,
}

impl ProcessTree {
    /// `mark` names a variable that only the tree's processes have.
    pub(crate) fn spawn(mut command: Command, mark: &str) -> io::Result<(Self, Pipes)> {
        let mut search_path = std::ffi::OsString::from("/usr/bin:/bin");
        if let Some((_, Some(path))) = command.as_std().get_envs().find(|(name, _)| *name == "PATH")
        {
            search_path.push(":");
            search_path.push(path);
        }
        let scratch = own_scratch(&mut command);
        let (input, mut lifeline) = io::pipe()?;
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG, "lsp-warden-watchdog", mark])
            .args(scratch.as_ref().map(TempDir::path))
            .env_clear()
            .env("PATH", search_path)
            .current_dir("/")
            .stdin(input)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // A signal to the host's group must not reach it.
            .process_group(0)
            .spawn()?;
        // The watchdog removes it from here on.
        let _ = scratch.map(TempDir::keep);
        let mut leader = command.process_group(0).spawn()?;
        if let Some(id) = leader.id() {
            lifeline.write_all(format!("{id}\n").as_bytes())?;
        }
        let pipes = Pipes::new(leader.stdin.take(), leader.stdout.take(), leader.stderr.take())?;
        Ok((Self { leader, watchdog, lifeline }, pipes))
    }

    pub(crate) fn leader(&self) -> Option<u32> {
        self.leader.id()
    }

    /// Has its processes, and those that they start, give way to others.
    pub(crate) fn lower_priority(&self) {
        const NICENESS: i32 = 10;
        let group = self.leader.id().and_then(|id| rustix::process::Pid::from_raw(id as i32));
        if group.is_some() {
            let _ = rustix::process::setpriority_pgrp(group, NICENESS);
        }
    }

    /// Waits for the first process alone.
    pub(crate) async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.leader.wait().await
    }

    /// Ends every process, and returns once they are gone.
    pub(crate) async fn kill(self) {
        let Self { mut leader, mut watchdog, lifeline } = self;
        drop(lifeline);
        let _ = tokio::time::timeout(Duration::from_secs(3), watchdog.wait()).await;
        // In case someone ended the watchdog before its time.
        if let Some(group) = leader.id().and_then(|id| rustix::process::Pid::from_raw(id as i32)) {
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
        let _ = tokio::time::timeout(Duration::from_secs(1), leader.wait()).await;
    }
}

/// A status as a shell gives it, which is 128 more than a signal's number.
pub(crate) fn exit_status(code: u8) -> ExitStatus {
    let code = i32::from(code);
    ExitStatus::from_raw(if (129..160).contains(&code) { code - 128 } else { code << 8 })
}

/// Gives a command a temporary folder of its own, inside the one that it would have used. A process
/// that is killed leaves its files behind, and clangd's hold precompiled source.
fn own_scratch(command: &mut Command) -> Option<TempDir> {
    let named = command.as_std().get_envs().find(|(name, _)| *name == "TMPDIR").and_then(|it| it.1);
    let outer = named.map(Path::new).filter(|it| it.is_absolute()).unwrap_or(Path::new("/tmp"));
    let mut builder = tempfile::Builder::new();
    builder.prefix("lw-").permissions(Permissions::from_mode(0o700));
    let scratch = builder.tempdir_in(outer).ok()?;
    command.env("TMPDIR", scratch.path());
    Some(scratch)
}
