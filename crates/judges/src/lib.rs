//! Language servers and a project's own build as the judges of a [`warden_check::Check`].
//!
//! | Part | Its job |
//! | --- | --- |
//! | [`Judges`] | Finds the judges of each round for some files, and leases their servers |
//! | `server` | A language server as a judge. It is shown the other tree in memory where it can be |
//! | `build` | A checker, a linter or a compiler as a judge |
//! | `test_runs` | A test runner as a judge |
//! | [`Guest`] | A host's own judge |
//! | `local` | One run of such a program, and the reading of its output |
//! | `runner` | The builds: each is run once for a tree, whichever checkout asks, and ends at the next edit |
//! | `pace` | How long a hook waits for a judge |
//! | [`Background`] | Has the verdicts that hooks went without, starts the last word when edits pause, and warms the servers |

mod background;
mod build;
mod built_aside;
mod choices;
mod fleet;
mod guest;
mod judges;
mod leases;
mod local;
mod pace;
mod panel;
mod problems;
mod purpose;
mod routes;
mod runner;
mod server;
mod test_runs;

pub use background::{Background, Foreground};
pub use fleet::{Fleet, sweep};
pub use guest::Guest;
pub use judges::{Judges, Notes, SharedCheckout, cannot_start};
pub use leases::{Active, Leases};
pub use local::{Checkers, End, Run};
pub use problems::{problems_of, shorten};
pub use purpose::Purpose;
pub use routes::{Linters, Route, Routes};
pub use server::gaps_of;

use warden_files::lock;

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Runs work that would hold up the runtime. It gives nothing only as the runtime ends.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    tokio::task::spawn_blocking(work).await.ok()
}
