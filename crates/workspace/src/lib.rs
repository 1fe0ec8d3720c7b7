//! Which files and build units a checkout has, what changed, and what a file held before.
//!
//! It knows no language server, and the only program that it runs is git.
//!
//! ```
//! use std::sync::Arc;
//! use std::time::Duration;
//! use warden_catalog::Environment;
//! use warden_server_manager::{Manager, Options};
//! use warden_workspace::{History, Inventory, Snapshot};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let (project, scratch) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! # let root = &dunce::canonicalize(project.path())?;
//! let deadline = tokio::time::Instant::now() + Duration::from_secs(20);
//! let watch = Manager::start(Options::new(scratch.path())).await?.watch(root)?;
//! let inventory = Arc::new(Inventory::new(watch, Environment::from_process()));
//! let snapshot = Snapshot::new(tempfile::tempfile()?, None)?;
//! let mut history = History::begin(inventory, snapshot, &|_, _| true, deadline).await?;
//!
//! std::fs::write(root.join("cart.py"), "total = 1\n")?;
//! history.catch_up(&|_, _| true, deadline).await?;
//! let (edits, _) = history.edits(&[], 100, deadline).await;
//! assert!(edits.contains_key(&root.join("cart.py")));
//! # Ok(())
//! # }
//! ```

mod baseline_tree;
mod checkout;
mod embeds;
mod error;
mod file_lock;
mod git;
mod history;
mod installed;
mod inventory;
mod reflog;
mod settings;
mod units;

pub use baseline_tree::BaselineTree;
pub use checkout::{checkout_of, is_workspace, other_worktrees};
pub use embeds::Embedder;
pub use error::Error;
pub use file_lock::FileLock;
pub use history::{Edit, Edits, Follows, History, Snapshot, Text};
pub use installed::{Install, Installed};
pub use inventory::Inventory;
pub use settings::{Effect, effects_of, is_lock_file};
pub use units::{Ecosystem, Unit, Units};

/// Locks a mutex whose data stays sound after another holder's panic.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
