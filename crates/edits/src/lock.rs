//! One writer at a time in a workspace, among threads and processes alike.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::mpsc;
use std::time::Instant;

use crate::{Error, Workspace};

pub(crate) const LOCK: &str = "lock";

/// An advisory lock, which the system releases when its holder dies.
#[derive(Debug)]
pub(crate) struct Lock(File);

impl Lock {
    pub(crate) fn acquire(workspace: &Workspace, deadline: Instant) -> Result<Self, Error> {
        let folder = &workspace.state;
        workspace.disk.create_private_folders(folder).map_err(Error::io("create", folder))?;
        Self::at(&folder.join(LOCK), deadline)
    }

    /// Whether someone holds the lock on this file. Those who only ask do not count.
    pub(crate) fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| file.try_lock_shared().map(|()| Self(file)).is_err())
    }

    pub(crate) fn at(path: &Path, deadline: Instant) -> Result<Self, Error> {
        let file = File::options().create(true).write(true).truncate(false).open(path);
        let file = file.map_err(Error::io("open", path))?;
        match file.try_lock() {
            Ok(()) => return Ok(Self(file)),
            Err(TryLockError::Error(error)) => return Err(Error::io("lock", path)(error)),
            Err(TryLockError::WouldBlock) => {}
        }
        let patience = deadline.saturating_duration_since(Instant::now());
        if patience.is_zero() {
            return Err(Error::Busy);
        }
        // The system has no timed wait. A lock that comes too late is dropped with its message.
        let (sender, receiver) = mpsc::sync_channel(1);
        std::thread::Builder::new()
            .name("warden-edits-lock".into())
            .spawn(move || drop(sender.send(file.lock().map(|()| Self(file)))))
            .map_err(Error::io("wait for", path))?;
        receiver.recv_timeout(patience).map_err(|_| Error::Busy)?.map_err(Error::io("lock", path))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that is just being spawned shares the descriptor.
        let _ = self.0.unlock();
    }
}
