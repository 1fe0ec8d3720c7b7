//! The disk as the module resolver sees it. Left alone, it would read a manifest that is a pipe or
//! a link to an endless device.

use std::io;
use std::path::{Path, PathBuf};

use oxc_resolver::{FileMetadata, FileSystem, FileSystemOs, ResolveError};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct RegularFiles {
    /// Files that it is to find though they are not there, and the folders above them.
    absent: FxHashMap<PathBuf, FileMetadata>,
}

impl RegularFiles {
    pub(super) fn with_absent(files: &[&Path]) -> Self {
        let paths = files.iter().flat_map(|file| file.ancestors().enumerate());
        let entry =
            |(up, path): (_, &Path)| (path.into(), FileMetadata::new(up == 0, up > 0, false));
        Self { absent: paths.map(entry).collect() }
    }
}

impl FileSystem for RegularFiles {
    fn new() -> Self {
        Self::default()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(String::into_bytes)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        crate::text::read(path).ok_or(io::ErrorKind::NotFound.into())
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        FileSystemOs::new()
            .metadata(path)
            .or_else(|error| self.absent.get(path).copied().ok_or(error))
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        FileSystemOs::new()
            .symlink_metadata(path)
            .or_else(|error| self.absent.get(path).copied().ok_or(error))
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        FileSystemOs::new().read_link(path)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        FileSystemOs::new().canonicalize(path)
    }
}
