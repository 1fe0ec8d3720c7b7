//! The manager through its public interface: real servers for features, a scripted one for faults.
#![allow(clippy::unwrap_used)]

mod budget;
mod diagnostics;
mod documents;
mod edits;
mod failures;
mod pool;
mod processes;
mod protocol;
mod real;
mod rig;
mod watching;

use tokio::time::Instant;
use warden_testkit::PATIENCE;

/// A deadline that only a failing test reaches.
fn patiently() -> Instant {
    Instant::now() + PATIENCE
}
