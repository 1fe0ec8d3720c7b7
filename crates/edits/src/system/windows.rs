//! On Windows a new file takes its rights from its folder, so none are read or set.

use std::fs::{DirBuilder, File, Metadata};
use std::io;
pub(crate) use std::os::windows::fs::symlink_file as symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::entry::Access;

pub(crate) fn access_of(_: &Path, _: &Metadata) -> Option<Access> {
    None
}

pub(crate) fn grant(_: &File, _: &Access) -> io::Result<()> {
    Ok(())
}

pub(crate) fn set_access(_: &Path, _: &Access) -> io::Result<()> {
    Ok(())
}

/// Does nothing: extended attributes are kept on Unix alone.
pub fn copy_attributes(_: &Path, _: &File) -> io::Result<()> {
    Ok(())
}

/// Whether what was `found` at a path is a file that has other names too.
pub fn has_hard_links(path: &Path, found: &Metadata) -> bool {
    let information = || File::open(path).and_then(winapi_util::file::information);
    found.is_file() && information().is_ok_and(|it| it.number_of_links() > 1)
}

pub(crate) fn new_file(path: &Path, _mode: u32) -> io::Result<File> {
    File::create_new(path)
}

pub(crate) fn new_folder(_mode: u32) -> DirBuilder {
    DirBuilder::new()
}

/// A file cannot be replaced or removed while most programs have it open. Virus scanners, indexers
/// and servers open it just after it was written, and only for a moment.
pub(crate) fn when_free(change: impl Fn() -> io::Result<()>) -> io::Result<()> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    let deadline = Instant::now() + Duration::from_secs(2);
    loop {
        let outcome = change();
        let cause = outcome.as_ref().err().and_then(io::Error::raw_os_error);
        if !matches!(cause, Some(ACCESS_DENIED | SHARING_VIOLATION)) || Instant::now() > deadline {
            return outcome;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Makes a file durable.
pub fn flush(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// A folder cannot be opened as a file, to be flushed.
pub(crate) fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

/// A path is made of 16-bit units, and has no form in bytes.
pub(crate) fn path_to_bytes(_: &Path) -> Option<&[u8]> {
    None
}

pub(crate) fn path_from_bytes(_: Vec<u8>) -> Option<PathBuf> {
    None
}
