//! Why an edit was not made.

use std::io;
use std::path::{Path, PathBuf};

use crate::Receipt;

/// Why an edit could not be planned, written or recovered.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The edit cannot be made as it stands.
    #[error("{}: {reason}", path.display())]
    Refused {
        /// The file at fault, relative to the workspace where it lies inside.
        path: PathBuf,
        /// What is wrong.
        reason: Refusal,
    },
    /// A filesystem step failed.
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        /// The step, as a verb.
        action: &'static str,
        /// What it worked on.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The deadline came before the workspace's lock.
    #[error("another write to this workspace is still running; try again when it has ended")]
    Busy,
    /// The store has no such checkpoint.
    #[error("this workspace has no checkpoint `{0}`; list the checkpoints to see which are kept")]
    UnknownCheckpoint(String),
    /// The checkpoint store failed.
    #[error("the checkpoint store failed: {0}")]
    Store(io::Error),
    /// An interrupted write is still on disk in part. No other write starts until it is gone.
    #[error(
        "an interrupted write could not be rolled back: {cause}. Fix that and try again, or delete \
         {} to keep the files as they are",
        journal.display()
    )]
    Unrecovered {
        /// The record of the interrupted write.
        journal: PathBuf,
        /// What stopped the rollback.
        cause: Box<Error>,
    },
}

/// What is wrong with an edit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// Two edits claim the same text. The number is a 1-based line.
    #[error("two edits overlap at line {0}; send ranges that do not")]
    Overlap(u64),
    /// A range ends before it starts. The number is a 1-based line.
    #[error("a range at line {0} ends before it starts")]
    ReversedRange(u64),
    /// The file is UTF-16.
    #[error("the file is UTF-16; convert it to UTF-8 first")]
    Utf16,
    /// The edit would put UTF-8 into a file of another encoding, or lose bytes that its maker
    /// could not decode.
    #[error(
        "the file is not saved as UTF-8, so only ASCII can be written into it or taken from it; \
         use escapes, or convert the file first"
    )]
    Lossy,
    /// A move would part a file from its other names.
    #[error("it has other hard links, which a move here would not keep; move it with `mv`")]
    HardLinked,
    /// The path is not below the workspace's root.
    #[error("it resolves to {}, and only paths inside the workspace are written", .0.display())]
    Outside(PathBuf),
    /// The file is not what the edit was computed for.
    #[error("it changed on disk after the edit was computed; ask for the edit again")]
    Stale,
    /// A rewind would overwrite newer work. The number counts further such files.
    #[error("it changed after the checkpoint{}; force the rewind to overwrite that", others(*.0))]
    ChangedSince(usize),
    /// Nothing is there.
    #[error("there is no such file")]
    Missing,
    /// The destination is taken.
    #[error("it exists already; choose another name")]
    Exists,
    /// A file is needed.
    #[error("it is a folder, and this step needs a file")]
    IsFolder,
    /// A folder is needed.
    #[error("it is not a folder, so nothing can be put inside it")]
    NotAFolder,
    /// The folder has contents, and the delete is not recursive.
    #[error("the folder is not empty; set `recursive` to delete it with its contents")]
    NotEmpty,
    /// One end of a move lies inside the other.
    #[error("a move's source and destination cannot lie inside one another")]
    Nested,
    /// Both names of a move are one file on this filesystem, since they differ in a folder's letter case.
    #[error("this filesystem ignores case, so both names are one file; rename its folder instead")]
    SameFile,
    /// A socket, a pipe or a device.
    #[error("it is not a file, a folder or a link")]
    Special,
    /// Links that lead to one another.
    #[error("its symbolic links form a loop")]
    LinkLoop,
    /// The file, or the batch with it, is past a limit. The number is that limit in MB.
    #[error("it takes the edit past the limit of {0} MB")]
    TooLarge(u64),
    /// The write policy said no, for this reason.
    #[error("{0}")]
    Policy(String),
}

fn others(count: usize) -> String {
    if count == 0 { String::new() } else { format!(", as did {count} more") }
}

impl Refusal {
    pub(crate) fn at(self, path: &Path) -> Error {
        Error::Refused { path: path.to_owned(), reason: self }
    }
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }
}

/// A write that failed, with what it left on disk.
#[derive(Debug, thiserror::Error)]
#[error("{error}")]
#[non_exhaustive]
pub struct Failure {
    /// What stopped it.
    pub error: Error,
    /// What was rolled back, and what could not be. Empty where no write had begun.
    pub receipt: Box<Receipt>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, receipt: Box::default() }
    }
}
