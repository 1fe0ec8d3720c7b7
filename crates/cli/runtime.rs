//! The async runtime, and the signals that end it.

use std::time::Duration;

use tokio::runtime::Builder;

/// Runs `work` on a runtime of its own.
pub(crate) fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    run(Builder::new_multi_thread().worker_threads(2), work)
}

/// [`block_on`] for a process that mostly passes messages on: waking threads would be most of its work.
pub(crate) fn block_on_this_thread<T>(
    work: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<T> {
    run(&mut Builder::new_current_thread(), work)
}

fn run<T>(
    builder: &mut Builder,
    work: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<T> {
    allow_more_open_files();
    let runtime = builder.enable_all().build()?;
    let outcome = runtime.block_on(work);
    // A read of stdin may never return, so the wait for blocking work is short.
    runtime.shutdown_timeout(Duration::from_millis(500));
    outcome
}

/// macOS begins with a limit of 256, and each session and server holds several.
fn allow_more_open_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        /// Older versions of macOS refuse more, whatever their hard limit.
        const WANTED: u64 = 10_240;
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let wanted = maximum.map_or(WANTED, |most| most.min(WANTED));
        if current.is_some_and(|current| current < wanted) {
            let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
        }
    }
}

/// Starts watching for Ctrl-C, SIGTERM and SIGHUP, and gives a future for the first of them.
#[cfg(unix)]
pub(crate) fn termination() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}

/// Starts watching for Ctrl-C, and gives a future for it.
#[cfg(windows)]
pub(crate) fn termination() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
