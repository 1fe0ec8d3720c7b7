//! Watching a folder, reading a source file, locking a file, and clearing away caches. It starts no process.
//!
//! ```
//! use std::time::Duration;
//! use warden_files::{Watches, read_source};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let (project, scratch) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! # let root = &dunce::canonicalize(project.path())?;
//! let deadline = tokio::time::Instant::now() + Duration::from_secs(20);
//! let watch = Watches::new(scratch.path()).get(root)?;
//! watch.barrier(deadline).await?;
//! let changes = watch.subscribe();
//!
//! std::fs::write(root.join("cart.py"), "\u{feff}total = 1\n")?;
//! watch.barrier(deadline).await?;
//! assert_eq!(&*read_source(&changes.take()[0].path)?, "total = 1\n");
//! # Ok(())
//! # }
//! ```

mod caches;
mod error;
mod file_lock;
mod source;
mod watch;

pub use caches::Caches;
pub use error::Error;
pub use file_lock::FileLock;
pub use source::{MAX_FILE_BYTES, Stamp, decode_source, read_source};
pub use watch::{ChangeKind, Changes, Events, FileChange, IgnoreRules, Watch, Watches, git_folder};

/// Locks a mutex whose data stays sound after another holder's panic.
#[doc(hidden)]
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
