//! Starting the daemon.

use std::io::{self, Read};
use std::process::{Command, Stdio};

use anyhow::Context;

use super::{Address, memory, system};

/// Whether a failure to connect means that no daemon is there, rather than that we may not reach it.
pub(super) fn is_absence(error: &io::Error) -> bool {
    use io::ErrorKind::{ConnectionRefused, ConnectionReset, NotFound, UnexpectedEof};
    matches!(error.kind(), NotFound | ConnectionRefused | ConnectionReset | UnexpectedEof)
}

/// Returns once a daemon listens. Of the clients that race here, one starts it.
pub(super) fn ensure_running(address: &Address) -> anyhow::Result<()> {
    let turn = address.start_lock()?;
    turn.lock()?;
    if system::connect_blocking(&address.socket()).is_ok() {
        return Ok(());
    }
    anyhow::ensure!(!address.is_outdated(), "this program was replaced while it ran");
    let mut command = Command::new(&address.binary);
    command
        .args(["daemon", "run"])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    if std::env::var_os("LSP_WARDEN_HOME").is_some_and(|home| !home.is_empty()) {
        // The variable may be relative to a folder that the daemon is not in.
        command.env("LSP_WARDEN_HOME", &address.folders.state);
    }
    memory::prepare_launch(&mut command);
    system::prepare_launch(&mut command);
    let mut daemon = command.spawn().context("cannot start the daemon")?;
    let output = daemon.stdout.take();
    // Otherwise it would linger as a zombie under a long-lived client.
    std::thread::spawn(move || daemon.wait());
    // It prints a line once it listens, and gives up by itself if it cannot.
    let ready = output.is_some_and(|mut output| output.read_exact(&mut [0]).is_ok());
    anyhow::ensure!(ready, "the daemon ended as it started");
    Ok(())
}
