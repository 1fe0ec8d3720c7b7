//! What Linux tells of processes: their time on a processor, and their memory.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// A server goes on working after it has answered, which must not slow the other side down.
const QUIET_WINDOW: Duration = Duration::from_millis(200);
/// The daemon begins to warm once a session has been quiet for this long.
const BEFORE_WARMING: Duration = Duration::from_millis(300);
/// Longer than the slowest checker takes on two trees.
const QUIET_LIMIT: Duration = Duration::from_secs(120);
/// By then a server is done with a small edit, so that what is still at work is the runner.
const AFTER_FIRST_WORD: Duration = Duration::from_secs(1);
const RUNNER_STARTS_WITHIN: Duration = Duration::from_secs(10);

fn threads(pid: u32) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten().map(|it| it.path())
}

fn numbers(file: PathBuf) -> Vec<u64> {
    let text = fs::read_to_string(file).unwrap_or_default();
    text.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}

/// These processes and all that descend from them.
fn families(pids: &[u32]) -> Vec<u32> {
    let children = pids.iter().flat_map(|&pid| threads(pid));
    let children = children.flat_map(|thread| numbers(thread.join("children")));
    let children: Vec<_> = children.map(|pid| pid as u32).collect();
    if children.is_empty() { pids.to_vec() } else { [pids.to_vec(), families(&children)].concat() }
}

/// The nanoseconds that each thread of these processes has run.
fn run_times(pids: &[u32]) -> HashMap<PathBuf, u64> {
    let time =
        |thread: PathBuf| Some((thread.clone(), *numbers(thread.join("schedstat")).first()?));
    pids.iter().flat_map(|&pid| threads(pid)).filter_map(time).collect()
}

/// How long these processes, without their children, were on a processor during `work`.
pub(super) fn processor_time<T>(pids: &[u32], work: impl FnOnce() -> T) -> (T, Duration) {
    let before = run_times(pids);
    let outcome = work();
    let spent = |(thread, time): (_, u64)| time.saturating_sub(*before.get(&thread).unwrap_or(&0));
    (outcome, Duration::from_nanos(run_times(pids).into_iter().map(spent).sum()))
}

/// Watches these processes, our own children and all their descendants for a moment.
pub(super) fn are_busy(pids: &[u32]) -> bool {
    let me = std::process::id();
    let mut all = families(&[pids, &[me]].concat());
    all.retain(|&pid| pid != me);
    processor_time(&all, || std::thread::sleep(QUIET_WINDOW)).1 >= QUIET_WINDOW / 20
}

/// Waits until the processes that [`are_busy`] watches have come to rest.
pub(super) fn wait_for_quiet(pids: &[u32]) {
    let start = Instant::now();
    while start.elapsed() < QUIET_LIMIT && are_busy(pids) {}
}

/// Stands for the time that a model takes between two calls, in which the daemon warms ahead.
pub(super) fn think(pids: &[u32]) {
    std::thread::sleep(BEFORE_WARMING);
    wait_for_quiet(pids);
}

/// Waits until the daemon's runner is at work on the last word for an edit that was just made.
pub(super) fn wait_for_runner(daemon: u32) -> Result<()> {
    let start = Instant::now();
    std::thread::sleep(AFTER_FIRST_WORD);
    while !are_busy(&[daemon]) {
        ensure!(start.elapsed() < RUNNER_STARTS_WITHIN, "no runner went to work after the edit");
    }
    Ok(())
}

/// The megabytes that a process has resident, and the part of them that it shares with no other.
pub(super) fn memory(pid: u32) -> Option<[f64; 2]> {
    let totals = fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).ok()?;
    let field = |name| totals.split_once(name)?.1.split_whitespace().next()?.parse::<f64>().ok();
    let private = field("Private_Clean:")? + field("Private_Dirty:")?;
    Some([field("Rss:")? / 1024.0, private / 1024.0])
}

/// The megabytes that all descendants of a process have resident. A page that several share counts
/// for each, as it does in the budget.
pub(super) fn descendants_memory(pid: u32) -> f64 {
    let resident = |pid: &u32| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        // Until a child has started its program, it shows the daemon's own pages.
        (!status.starts_with("Name:\ttokio")).then_some(())?;
        status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse::<f64>().ok()
    };
    families(&[pid])[1..].iter().filter_map(resident).sum::<f64>() / 1024.0
}
