//! The daemon's life: taking over its socket, accepting clients, and leaving.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Context;
use tokio::time::{Instant, interval, timeout};
use tokio_util::task::TaskTracker;
use warden_agent_tool::CancellationToken;

use super::address::lock_file;
use super::conversation::Daemon;
use super::launch::is_absence;
use super::system::{self, Listener};
use super::{Address, Connection, Message};
use crate::executor::Executor;
use crate::request::Control;
use crate::{log, runtime};

const IDLE: Duration = Duration::from_secs(15 * 60);
/// Once every session has ended nobody is expected back, except an agent that restarts.
const DESERTED: Duration = Duration::from_secs(3);
const TICK: Duration = Duration::from_millis(500);
const TIDY_EVERY: Duration = Duration::from_secs(2);
/// The wait for a predecessor to stop its servers and let go of its baselines.
const HANDOVER: Duration = Duration::from_secs(6);
/// Further clients wait in the socket's queue.
const MAX_CLIENTS: usize = 512;

pub(super) fn run() -> anyhow::Result<()> {
    system::detach();
    log::take_panics();
    runtime::block_on(serve()).inspect_err(|error| tracing::error!("the daemon failed: {error:#}"))
}

async fn serve() -> anyhow::Result<()> {
    let termination = runtime::termination()?;
    let address = Address::find()?;
    let socket = address.socket();
    let _sole_owner = own(&socket).await.context("another daemon has the socket")?;
    let _ = timeout(HANDOVER, retire_others(&address)).await;
    let executor = Executor::start_resident().await?;
    let _ = fs::remove_file(&socket);
    let listener =
        Listener::bind(&socket).with_context(|| format!("cannot listen on {socket:?}"))?;
    let _ = writeln!(std::io::stdout(), "listening");

    let (stopping, stopped) = (CancellationToken::new(), CancellationToken::new());
    let daemon = Arc::new(Daemon { address, executor, started: Instant::now(), stopping, stopped });
    let clients = TaskTracker::new();
    tokio::select! {
        () = termination => {}
        () = daemon.stopping.cancelled() => {}
        () = tidy(&daemon) => {}
        () = accept_until_idle(listener, &daemon, &clients) => {}
    }
    let _ = fs::remove_file(&socket);
    daemon.stopping.cancel();
    daemon.executor.shutdown().await;
    daemon.stopped.cancel();
    clients.close();
    let _ = timeout(Duration::from_secs(1), clients.wait()).await;
    Ok(())
}

/// Keeps letting go of what sessions and checkouts have left behind, and of the memory that held.
///
/// It stays on one thread. A task for each round would keep all of the runtime's spare threads
/// alive, and with them the blocks that each has cached.
async fn tidy(daemon: &Arc<Daemon>) {
    let (daemon, (_running, ended)) = (Arc::clone(daemon), mpsc::channel::<()>());
    let rounds = tokio::task::spawn_blocking(move || {
        while ended.recv_timeout(TIDY_EVERY) == Err(RecvTimeoutError::Timeout) {
            daemon.executor.tidy();
            super::memory::release();
        }
    });
    let _ = rounds.await;
    std::future::pending().await
}

/// Locks the file that makes this process the only one to use the socket.
async fn own(socket: &Path) -> anyhow::Result<File> {
    let file = lock_file(&socket.with_extension("lock"))?;
    let locked = tokio::task::spawn_blocking(move || file.lock().map(|()| file));
    Ok(timeout(HANDOVER, locked).await???)
}

/// Stops the daemons whose binary was replaced, and clears away the files of those that are gone.
async fn retire_others(address: &Address) {
    for socket in address.sockets().into_iter().filter(|socket| *socket != address.socket()) {
        match Connection::open(&socket).await {
            Ok(mut other) => {
                if other.send(&Message::StopIfOutdated).await.is_ok() {
                    let _ = other.result(&Control::default()).await;
                }
            }
            Err(error) if is_absence(&error) => {
                let lock = socket.with_extension("lock");
                if lock_file(&lock).is_ok_and(|file| file.try_lock().is_ok()) {
                    let _ = (fs::remove_file(socket), fs::remove_file(lock));
                }
            }
            Err(_) => {}
        }
    }
}

async fn accept_until_idle(mut listener: Listener, daemon: &Arc<Daemon>, clients: &TaskTracker) {
    let seconds =
        std::env::var("LSP_WARDEN_DAEMON_IDLE_SECONDS").ok().and_then(|it| it.parse().ok());
    let idle = seconds.map_or(IDLE, Duration::from_secs);
    let (mut ticks, mut busy_at) = (interval(TICK), Instant::now());
    loop {
        tokio::select! {
            client = listener.accept(), if clients.len() < MAX_CLIENTS => match client {
                Ok(stream) => {
                    busy_at = Instant::now();
                    clients.spawn(Arc::clone(daemon).converse(stream));
                }
                // An error such as a lack of descriptors passes, so the daemon goes on.
                Err(error) => {
                    tracing::warn!("cannot accept a client: {error}");
                    ticks.tick().await;
                }
            },
            _ = ticks.tick() => {
                let sessions = &daemon.executor.sessions;
                sessions.close_idle(idle.max(IDLE));
                if !clients.is_empty() {
                    busy_at = Instant::now();
                }
                let patience = if sessions.count() == 0 { DESERTED.min(idle) } else { idle };
                let unreachable = !daemon.address.socket().exists();
                if unreachable || busy_at.elapsed() > patience.max(TICK) {
                    return;
                }
            }
        }
    }
}
