//! Giving freed memory back to the system, which glibc does not do by itself.

use std::process::Command;
use std::time::Duration;

/// A quicker call has freed too little to repay a pass over the heap.
const LONG_CALL: Duration = Duration::from_millis(200);

/// glibc otherwise keeps what each thread has freed, which is a third of a large repository's
/// memory. It reads these only as a process starts. Servers get their caller's environment.
pub(super) fn prepare_launch(daemon: &mut Command) {
    daemon.env("MALLOC_ARENA_MAX", "1").env("MALLOC_MMAP_THRESHOLD_", "131072");
}

/// Syntax trees leave megabytes of free pages between blocks that are still in use.
pub(super) fn release_after(call: Duration) {
    if call >= LONG_CALL {
        tokio::task::spawn_blocking(release);
    }
}

pub(super) fn release() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, locks the heap itself, and touches only free pages.
    #[expect(unsafe_code)]
    unsafe {
        libc::malloc_trim(0);
    }
}
