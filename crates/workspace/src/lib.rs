//! Which files and build units a checkout has, what git did to it, and its two trees: the checkout as
//! it is, and as it would be without a session's changes.
//!
//! It knows no language server, and the only program that it runs is git.
//!
//! ```
//! use std::sync::Arc;
//! use std::time::Duration;
//! use warden_catalog::Environment;
//! use warden_files::Watches;
//! use warden_workspace::{Content, Inventory, Snapshot, Trees};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let (project, scratch) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! # let root = &dunce::canonicalize(project.path())?;
//! let deadline = tokio::time::Instant::now() + Duration::from_secs(20);
//! let watch = Watches::new(scratch.path()).get(root)?;
//! let inventory = Arc::new(Inventory::new(watch, Environment::from_process()));
//! let snapshot = Snapshot::new(tempfile::tempfile()?, None)?;
//! let mut trees = Trees::begin(inventory, snapshot, |_| true, deadline).await?;
//!
//! std::fs::write(root.join("cart.py"), "total = 1\n")?;
//! for change in trees.unsorted(deadline).await?.0 {
//!     trees.record(&change, None);
//! }
//! assert_eq!(trees.own()[&root.join("cart.py")].old, Content::Absent);
//! # Ok(())
//! # }
//! ```

mod checkout;
mod content;
mod error;
mod git;
mod inventory;
mod merge;
mod packages;
mod surroundings;
mod tree_copy;
mod trees;
mod units;

pub use checkout::{checkout_of, is_workspace, other_worktrees, uncommitted_in};
pub use content::{Content, Edit, Edits, digest};
pub use error::Error;
pub use git::{GitMove, GitMoves, GitPositions, MoveKind};
pub use inventory::Inventory;
pub use merge::{Step, Winner};
pub use packages::Packages;
#[doc(hidden)]
pub use tree_copy::Links;
pub use tree_copy::TreeCopy;
pub use trees::{Change, IsCode, Snapshot, Trees};
pub use units::{Unit, Units};

use warden_files::lock;
