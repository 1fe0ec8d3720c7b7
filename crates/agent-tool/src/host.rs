//! What a host can supply in place of the defaults.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;

/// Held for as long as a write lasts. Dropping it lets the next one start.
pub type MutationGuard = Box<dyn Send + Sync>;

/// Keeps our writes and those of the host's own tools from overlapping. Reads never take it.
///
/// A host that already has an `Arc<tokio::sync::Mutex<()>>` for this can pass that.
pub trait MutationLock: Send + Sync {
    /// Waits for the lock. The future may be dropped.
    fn acquire(self: Arc<Self>) -> Pin<Box<dyn Future<Output = MutationGuard> + Send>>;
}

impl MutationLock for tokio::sync::Mutex<()> {
    fn acquire(self: Arc<Self>) -> Pin<Box<dyn Future<Output = MutationGuard> + Send>> {
        Box::pin(async move { Box::new(self.lock_owned().await) as MutationGuard })
    }
}

/// A host's record of which files the model has seen, by which its edit tool rejects stale edits.
pub trait ReadTracker: Send + Sync {
    /// We have just written, created, moved or deleted these files on the model's behalf.
    fn refresh(&self, paths: &[PathBuf]);
}

/// No tracker.
impl ReadTracker for () {
    fn refresh(&self, _: &[PathBuf]) {}
}

/// Where output that is too long for the model goes.
pub trait SpillFolder: Send + Sync {
    /// Stores the text, and returns a path from which the model can read it.
    fn spill(&self, text: &str) -> io::Result<PathBuf>;
}

/// The folder keeps only the newest files.
const MAX_SPILLED_FILES: usize = 32;
const SPILL_PREFIX: &str = "lsp-output-";

/// A private file in this folder, which keeps the newest 32.
impl SpillFolder for PathBuf {
    fn spill(&self, text: &str) -> io::Result<PathBuf> {
        std::fs::create_dir_all(self)?;
        make_room(self)?;
        let mut file =
            tempfile::Builder::new().prefix(SPILL_PREFIX).suffix(".txt").tempfile_in(self)?;
        file.write_all(text.as_bytes())?;
        Ok(file.keep()?.1)
    }
}

fn make_room(folder: &Path) -> io::Result<()> {
    let ours =
        |entry: &std::fs::DirEntry| entry.file_name().to_string_lossy().starts_with(SPILL_PREFIX);
    let mut files: Vec<_> = std::fs::read_dir(folder)?.flatten().filter(ours).collect();
    files.sort_by_cached_key(|entry| entry.metadata().and_then(|data| data.modified()).ok());
    for entry in files.iter().rev().skip(MAX_SPILLED_FILES - 1) {
        let _ = std::fs::remove_file(entry.path());
    }
    Ok(())
}
