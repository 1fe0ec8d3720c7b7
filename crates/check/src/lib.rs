//! What a session's changes broke, in any file of a repository.
//!
//! The session's errors are those that a judge finds in the checkout as it is, and does not find in
//! the same checkout without the session's changes. A [`Check`] is these functions in a row:
//!
//! | Function | Gives |
//! | --- | --- |
//! | `ownership` | the two trees: each new change is the session's, or goes into both |
//! | `due` | the files to read: those that are predicted, or all that a change can reach |
//! | `hearing` | what each [`Judge`] of the caller's [`Panel`] finds in both trees |
//! | `matching` | which of the errors are in both |
//! | `coverage` | how sure that is, from the files that were due less those that were read |
//! | `told` | which errors the model has not heard of yet |
//! | `tested` | where tests are asked for, which of their failures only the checkout has |
//! | `turn` | whether a turn is held, clean or unconfirmed |
//!
//! The crate starts no server and writes no English: its tests show a panel of fake judges.

mod ahead;
mod baseline;
mod check;
mod coverage;
mod due;
mod error;
mod findings;
mod gap;
mod hearing;
mod impact;
mod judge;
mod matching;
mod occasion;
mod ownership;
mod problem;
mod report;
mod repository;
mod results;
mod tested;
mod told;
mod turn;
mod view;
mod words;

pub use baseline::Baseline;
pub use check::Check;
pub use error::Error;
pub use gap::{Doubt, Gap, Reason, Uncovered};
pub use judge::{Assignment, Cause, Due, Judge, Opinion, Panel, Question, Role, Round};
pub use matching::Renamed;
pub use occasion::Occasion;
pub use problem::Problem;
pub use report::{Basis, Extent, Report};
pub use repository::{Group, Repository};
pub use tested::{Failure, TestGap, TestOpinion, Tested};
pub use turn::TurnEnd;
pub use view::{Side, View};
pub use warden_scope::impact::{ChangeOf, Changed, Impact, TestFile, Unsure, User};
pub use words::Subject;

use warden_files::lock;

/// Runs work that would hold up the runtime. It finishes even where its future is dropped.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Internal(error.to_string()))
}

fn make_private(folder: &std::path::Path) -> std::io::Result<()> {
    let mut folders = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
    folders.recursive(true).create(folder)
}
