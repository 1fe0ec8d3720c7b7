//! What the checkouts of one host share, so that worktrees do not repeat each other's work.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use crate::runner::Run;

/// The builds that are under way in any checkout, and what is known of how long judges take.
#[derive(Debug, Default)]
pub struct Fleet {
    pub(crate) runs: Mutex<Vec<Run>>,
    /// By judge and project, how long the first answer took in the last worktree that had one.
    pub(crate) first_answers: Mutex<HashMap<u64, Duration>>,
}

/// Removes the copies and build folders of checkouts that are gone or have long not been used. This blocks.
pub fn sweep(state: &Path) {
    warden_workspace::TreeCopy::ALL.sweep(state);
    crate::local::BUILDS.sweep(state);
    crate::local::sweep_scratch(state);
}
