//! What this process holds and has started, as `/proc` tells it.

use std::fs;
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;
use warden_testkit::PATIENCE;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Census {
    /// Our children, zombies too, and whatever inherited the marker.
    processes: Vec<u32>,
    descriptors: usize,
    threads: usize,
    tasks: usize,
}

impl Census {
    pub(crate) fn take(runtime: &Runtime) -> Self {
        Self {
            processes: numbers("/proc").filter(|&pid| is_child(pid) || is_marked(pid)).collect(),
            descriptors: numbers("/proc/self/fd").count(),
            threads: numbers("/proc/self/task").count(),
            tasks: runtime.metrics().num_alive_tasks(),
        }
    }

    /// Polls until all is as it was `before`, and returns the last count either way.
    pub(crate) fn settle(runtime: &Runtime, before: &Self) -> Self {
        let deadline = Instant::now() + PATIENCE / 2;
        loop {
            let now = Self::take(runtime);
            if now == *before || Instant::now() > deadline {
                return now;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

/// A variable that only this run's servers and their descendants have.
pub(crate) fn marker() -> (&'static str, String) {
    ("WARDEN_SOAK", std::process::id().to_string())
}

pub(crate) fn resident_megabytes() -> u64 {
    status("self", "VmRSS:").unwrap_or(0) / 1024
}

/// What can be done to a server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Blow {
    Kill,
    Freeze,
}

/// Strikes one of the servers that this process started.
pub(crate) fn strike_a_server(dice: &mut fastrand::Rng, blow: Blow) -> bool {
    let is_watchdog =
        |pid| fs::read_to_string(format!("/proc/{pid}/comm")).is_ok_and(|name| name == "sh\n");
    let servers = numbers("/proc").filter(|&pid| is_child(pid) && is_marked(pid));
    dice.choice(servers.filter(|&pid| !is_watchdog(pid)).collect::<Vec<_>>())
        .is_some_and(|pid| strike(pid, blow))
}

#[cfg(unix)]
fn strike(pid: u32, blow: Blow) -> bool {
    use rustix::process::{Pid, Signal, kill_process};
    let signal = if blow == Blow::Kill { Signal::KILL } else { Signal::STOP };
    Pid::from_raw(pid.cast_signed()).is_some_and(|pid| kill_process(pid, signal).is_ok())
}

#[cfg(not(unix))]
fn strike(_: u32, _: Blow) -> bool {
    false
}

fn is_child(pid: u32) -> bool {
    status(pid, "PPid:") == Some(std::process::id().into())
}

fn is_marked(pid: u32) -> bool {
    let (name, value) = marker();
    let wanted = format!("{name}={value}");
    let variables = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    variables.split(|byte| *byte == 0).any(|variable| variable == wanted.as_bytes())
}

fn status(process: impl std::fmt::Display, key: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}

fn numbers(folder: &str) -> impl Iterator<Item = u32> {
    let entries = fs::read_dir(folder).expect("a folder of /proc").flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}
