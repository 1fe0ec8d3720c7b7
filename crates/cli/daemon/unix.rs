//! What the daemon needs of Unix: a private socket, and a life apart from its first caller.

use std::fs;
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Context;
use rustix::process::{Pid, Signal, geteuid, kill_process};
use tokio::net::UnixListener;
pub(super) use tokio::net::{UnixStream as ClientStream, UnixStream as ServerStream};

/// A socket's path can be 103 bytes long on macOS, and its name takes 27.
const MAX_FOLDER_BYTES: usize = 76;

/// Makes the folder for sockets, and refuses one that anyone else can enter.
pub(super) fn socket_folder(preferred: PathBuf) -> anyhow::Result<PathBuf> {
    let user = geteuid().as_raw();
    // Not TMPDIR, which is long on macOS and differs from one caller to the next.
    let short = || PathBuf::from(format!("/tmp/lsp-warden-{user}"));
    let folder = if preferred.as_os_str().len() > MAX_FOLDER_BYTES { short() } else { preferred };
    let data = fs::symlink_metadata(&folder).or_else(|_| {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        fs::symlink_metadata(&folder)
    });
    let data = data.with_context(|| format!("cannot make {}", folder.display()))?;
    anyhow::ensure!(
        data.is_dir() && data.uid() == user && data.mode() & 0o077 == 0,
        "{} is not a folder that only you can use; remove it",
        folder.display()
    );
    Ok(folder)
}

pub(super) struct Listener(UnixListener);

impl Listener {
    pub(super) fn bind(socket: &Path) -> io::Result<Self> {
        UnixListener::bind(socket).map(Self)
    }

    pub(super) async fn accept(&mut self) -> io::Result<ServerStream> {
        loop {
            if let Ok(stream) = of_this_user(self.0.accept().await?.0) {
                return Ok(stream);
            }
        }
    }
}

pub(super) async fn connect(socket: &Path) -> io::Result<ClientStream> {
    of_this_user(ClientStream::connect(socket).await?)
}

/// The folder vouches for the other end: nobody else can put a socket there.
pub(super) fn connect_blocking(socket: &Path) -> io::Result<std::os::unix::net::UnixStream> {
    std::os::unix::net::UnixStream::connect(socket)
}

pub(super) fn limit_reads(
    stream: &std::os::unix::net::UnixStream,
    limit: Duration,
) -> io::Result<()> {
    stream.set_read_timeout(Some(limit))
}

/// The process at the other end of a connection.
pub(super) struct Peer(Option<Pid>);

impl Peer {
    pub(super) fn of(stream: &ClientStream) -> Self {
        // The id is 0 for a process in another PID namespace.
        Self(stream.peer_cred().ok().and_then(|peer| Pid::from_raw(peer.pid()?)))
    }

    pub(super) fn kill(self) {
        let _ = self.0.map(|pid| kill_process(pid, Signal::KILL));
    }
}

fn of_this_user(stream: ClientStream) -> io::Result<ClientStream> {
    let ours = stream.peer_cred()?.uid() == geteuid().as_raw();
    ours.then_some(stream).ok_or_else(|| io::Error::other("the other end is another user's"))
}

pub(super) fn prepare_launch(command: &mut Command) {
    command.current_dir("/");
}

/// Leaves the caller's session, and closes what it passed down: a host may wait on any such pipe.
/// This must run before the process opens anything.
pub(super) fn detach() {
    let _ = rustix::process::setsid();
    let entries = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let listed: Vec<i32> = entries.filter_map(|it| it.file_name().to_str()?.parse().ok()).collect();
    // The listing had a descriptor of its own, which is closed by now.
    let is_open = |number: &i32| fs::metadata(format!("/dev/fd/{number}")).is_ok();
    for number in listed.into_iter().filter(|number| *number > 2).filter(is_open) {
        // SAFETY: it is open, and was inherited, so nothing in this process owns it.
        #[expect(unsafe_code)]
        unsafe {
            rustix::io::close(number);
        }
    }
}
