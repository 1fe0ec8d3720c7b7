//! Atomic, checkpointed workspace edits with receipts, crash recovery and rewind.
//!
//! A write goes [`Plan`] → [`Locked`] → [`Checkpointed`] → [`Receipt`], and [`Plan::apply`] takes
//! all three steps. Every call blocks; none needs an async runtime or a language server.
//!
//! ```
//! use std::time::{Duration, Instant};
//! use warden_edits::{IfChanged, Label, Workspace};
//!
//! # let (root, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! let file = root.path().join("a.txt");
//! std::fs::write(&file, "old\n")?;
//! let workspace = Workspace::new(root.path(), state.path());
//! let deadline = Instant::now() + Duration::from_secs(30);
//!
//! let plan = workspace.plan_replace(&file, b"new\n", None)?;
//! assert!(plan.diff(4096).text.ends_with("-old\n+new\n"));
//! let receipt = plan.apply(&Label::new("format a.txt"), deadline)?;
//!
//! let rewind = workspace.plan_rewind(&receipt.checkpoint_ids, IfChanged::Refuse)?;
//! rewind.apply(&Label::new("undo"), deadline)?;
//! assert_eq!(std::fs::read(&file)?, b"old\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checkpoint;
mod commit;
mod diff;
mod disk;
mod entry;
mod error;
#[cfg(test)]
mod fault_tests;
mod lock;
mod operations;
mod overlay;
mod plan;
mod policy;
mod receipt;
mod recover;
mod rewind;
mod store;
mod system;
mod text;
mod transaction;
mod trial;
mod workspace;

pub use checkpoint::{Checkpoint, CheckpointInfo, Label};
pub use diff::Diff;
pub use entry::{Sha256, sha256};
pub use error::{Error, Failure, Refusal};
pub use plan::{ChangeKind, Plan};
pub use policy::{ProtectVersionControl, WritePolicy};
pub use receipt::Receipt;
pub use recover::Recovery;
pub use rewind::IfChanged;
pub use store::{CheckpointStore, FolderStore, Retention};
pub use system::{copy_attributes, flush, has_hard_links};
pub use transaction::{Checkpointed, Locked};
pub use trial::Trial;
pub use workspace::Workspace;
