//! A checker's cache that counts whole seconds misses a write of the same size, if it was filled in
//! the second of the write before. So such a checker starts only when that second has ended.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use tokio::time::{Instant, sleep_until};

/// A file's time lags the clock by up to a tick of the kernel.
const LAG: Duration = Duration::from_millis(20);

/// Whether any of these files was written in the current second.
pub(super) fn wrote_any(files: impl Iterator<Item = PathBuf>) -> bool {
    let now = file_time_now().as_secs();
    let mut written = files.filter_map(|path| path.metadata().ok()?.modified().ok());
    written.any(|time| (now..=now + 1).contains(&since_epoch(time).as_secs()))
}

/// Returns once a write would get a later second than any so far.
pub(super) async fn wait_for_end(deadline: Instant) {
    let into_second = Duration::from_nanos(since_epoch(SystemTime::now()).subsec_nanos().into());
    sleep_until(deadline.min(Instant::now() + Duration::from_secs(1) + LAG - into_second)).await;
}

/// The earliest time that a file written now can get.
fn file_time_now() -> Duration {
    since_epoch(SystemTime::now()).saturating_sub(LAG)
}

fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}
