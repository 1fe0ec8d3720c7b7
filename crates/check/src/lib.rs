//! What a change broke, in any file of a repository.
//!
//! [`Check::run`] is a row of stages, each a function from the last one's value to the next:
//!
//! | Stage | Gives |
//! | --- | --- |
//! | changes | the files that differ from the [`Baseline`] |
//! | reach | the files that those changes can break, over the whole [`Repository`] |
//! | plan | a [`Judge`] for each of those, from the caller's [`Panel`], and whoever has none |
//! | hearing | each judge's errors, now and before the changes |
//! | attribution | which errors are new |
//! | verdict | a [`Report`], with a [`Gap`] for whatever is unknown |
//!
//! Moving the baseline on is a last, separate step. The crate starts no server and writes no
//! English: its tests show a panel of fake judges.

mod ahead;
mod baseline;
mod claims;
mod error;
mod gap;
mod judge;
mod prepare;
mod problem;
mod report;
mod repository;
mod run;
mod shadowing;
mod stages;
mod sweep;

pub use baseline::{Baseline, Renamed};
pub use error::Error;
pub use gap::{Gap, Reason, Uncovered};
pub use judge::{Assignment, Cause, Due, FileOpinion, Judge, Opinion, Panel, Question, Stride};
pub use problem::Problem;
pub use report::{Extent, Report};
pub use repository::{Group, Repository};
pub use run::{Check, Subject};
pub use stages::pace::Pace;
pub use sweep::Swept;

/// Locks a mutex whose data stays sound after another holder's panic.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Runs work that would hold up the runtime. It finishes even where its future is dropped.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Internal(error.to_string()))
}
