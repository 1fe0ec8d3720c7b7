//! A lock on a file in the state folder, among threads and processes alike.

use std::fs::{File, TryLockError};

/// An advisory lock that is free again as soon as this value is dropped, or its holder dies.
#[derive(Debug)]
pub struct FileLock(File);

impl FileLock {
    /// Takes the lock without waiting for it.
    pub fn try_hold(file: File) -> Result<Self, TryLockError> {
        file.try_lock().map(|()| Self(file))
    }

    /// The locked file.
    pub fn file(&self) -> &File {
        &self.0
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // Closing is not enough: a child that another thread is starting has a copy of the
        // descriptor, and with it the lock, until it runs its program.
        let _ = self.0.unlock();
    }
}
