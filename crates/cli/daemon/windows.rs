//! What the daemon needs of Windows: a named pipe, and a life apart from its first caller.
//!
//! In place of a socket, a file in the user's profile holds the pipe's random name. By default only
//! a pipe's owner and administrators can write to it, and other machines cannot open it.

use std::fs::{self, File};
use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tokio::net::windows::named_pipe::{ClientOptions, ServerOptions};
pub(super) use tokio::net::windows::named_pipe::{
    NamedPipeClient as ClientStream, NamedPipeServer as ServerStream,
};
use windows_sys::Win32::Foundation::{ERROR_PIPE_BUSY, HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

pub(super) fn socket_folder(preferred: PathBuf) -> anyhow::Result<PathBuf> {
    fs::create_dir_all(&preferred)?;
    Ok(preferred)
}

pub(super) struct Listener {
    name: String,
    next: ServerStream,
}

impl Listener {
    pub(super) fn bind(socket: &Path) -> io::Result<Self> {
        let name = format!(r"\\.\pipe\lsp-warden-{:032x}", fastrand::u128(..));
        let next = ServerOptions::new().first_pipe_instance(true).create(&name)?;
        fs::write(socket, &name)?;
        Ok(Self { name, next })
    }

    pub(super) async fn accept(&mut self) -> io::Result<ServerStream> {
        self.next.connect().await?;
        Ok(std::mem::replace(&mut self.next, ServerOptions::new().create(&self.name)?))
    }
}

pub(super) async fn connect(socket: &Path) -> io::Result<ClientStream> {
    let name = fs::read_to_string(socket)?;
    tokio::task::spawn_blocking(move || when_free(|| ClientOptions::new().open(&name))).await?
}

pub(super) fn connect_blocking(socket: &Path) -> io::Result<File> {
    let name = fs::read_to_string(socket)?;
    when_free(|| File::options().read(true).write(true).open(&name))
}

/// A read of a pipe has no time limit, so a hook waits for a frozen daemon until its own deadline.
pub(super) fn limit_reads(_: &File, _: Duration) -> io::Result<()> {
    Ok(())
}

/// The process at the other end of a connection. On Windows a frozen one is passed over, not ended.
pub(super) struct Peer;

impl Peer {
    pub(super) fn of(_: &ClientStream) -> Self {
        Self
    }

    pub(super) fn kill(self) {}
}

/// A pipe is busy between one client's arrival and the making of its next instance.
fn when_free<T>(open: impl Fn() -> io::Result<T>) -> io::Result<T> {
    for _ in 0..500 {
        match open() {
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY as i32) => {
                std::thread::sleep(Duration::from_millis(10));
            }
            outcome => return outcome,
        }
    }
    open()
}

pub(super) fn prepare_launch(command: &mut Command) {
    command.current_dir(std::env::temp_dir());
    command.creation_flags(CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP);
    // A child gets every inheritable handle, and a host waits until our pipes close.
    let handles =
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()];
    for handle in handles {
        // SAFETY: this changes one flag of a handle, and merely fails on one that is not valid.
        #[expect(unsafe_code)]
        unsafe {
            SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0);
        }
    }
}

/// The launch has done all that is needed.
pub(super) fn detach() {}
