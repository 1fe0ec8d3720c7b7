//! The filesystem steps that a write is made of, each of which a test can make fail.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::Path;

use crate::entry::{Access, Entry, Snapshot};
use crate::system::{self, access_of, flush, new_file, new_folder, when_free};

#[derive(Clone, Debug, Default)]
pub(crate) struct Disk {
    /// For new files and folders, beside the process's own.
    pub(crate) umask: u32,
    #[cfg(test)]
    pub(crate) faults: std::sync::Arc<crate::fault_tests::Faults>,
}

impl Disk {
    fn step(&self) -> io::Result<()> {
        #[cfg(test)]
        self.faults.step()?;
        Ok(())
    }

    /// What is at `path` itself, links not followed.
    pub(crate) fn inspect(&self, path: &Path) -> io::Result<Option<Metadata>> {
        self.step()?;
        unless_absent(fs::symlink_metadata(path))
    }

    /// Reads one byte more than `size` at most, so a growing file cannot exhaust memory.
    pub(crate) fn read(&self, path: &Path, size: u64) -> io::Result<Vec<u8>> {
        self.step()?;
        let mut bytes = Vec::with_capacity(size as usize + 1);
        File::open(path)?.take(size + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub(crate) fn open(&self, path: &Path) -> io::Result<Option<File>> {
        self.step()?;
        unless_absent(File::open(path))
    }

    pub(crate) fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        self.step()?;
        let entries = unless_absent(fs::read_dir(folder))?.into_iter().flatten();
        entries.map(|entry| Ok(entry?.file_name())).collect()
    }

    /// Whether `path` is still as `snapshot` found it.
    pub(crate) fn holds(&self, path: &Path, snapshot: &Snapshot) -> io::Result<bool> {
        let Some(found) = self.inspect(path)? else { return Ok(!snapshot.entry.exists()) };
        Ok(match &snapshot.entry {
            Entry::Missing => false,
            Entry::Folder { .. } => found.is_dir(),
            Entry::Link { target } => found.is_symlink() && fs::read_link(path)? == *target,
            Entry::File { size, access, .. } => {
                found.is_file()
                    && access_of(path, &found) == *access
                    && self.read(path, *size)? == *snapshot.bytes
            }
        })
    }

    /// Writes a new file or link, durably.
    pub(crate) fn create(&self, path: &Path, snapshot: &Snapshot) -> io::Result<()> {
        self.step()?;
        if let Entry::Link { target } = &snapshot.entry {
            return system::symlink(target, path);
        }
        let access = snapshot.entry.access();
        let mode = if access.is_some() { 0o600 } else { self.masked(0o666) };
        self.fill(new_file(path, mode)?, &snapshot.bytes, access)
    }

    /// Gives a file new contents, and stays the same file for its other hard links.
    pub(crate) fn overwrite(&self, path: &Path, snapshot: &Snapshot) -> io::Result<()> {
        self.step()?;
        let now = self.inspect(path)?.and_then(|found| access_of(path, &found));
        let access = snapshot.entry.access().filter(|wanted| Some(*wanted) != now.as_ref());
        self.fill(File::options().write(true).open(path)?, &snapshot.bytes, access)
    }

    fn fill(&self, mut file: File, bytes: &[u8], access: Option<&Access>) -> io::Result<()> {
        self.step()?;
        file.write_all(bytes)?;
        self.step()?;
        file.set_len(bytes.len() as u64)?;
        self.step()?;
        access.map_or(Ok(()), |access| system::grant(&file, access))?;
        self.step()?;
        flush(&file)
    }

    fn masked(&self, mode: u32) -> u32 {
        mode & !self.umask
    }

    /// Makes a folder that is no more open than `access`, and that its owner can fill.
    pub(crate) fn create_folder(&self, path: &Path, access: Option<&Access>) -> io::Result<()> {
        self.step()?;
        new_folder(access.map_or(self.masked(0o777), |access| access.mode | 0o700)).create(path)
    }

    pub(crate) fn create_private_folders(&self, path: &Path) -> io::Result<()> {
        self.step()?;
        new_folder(0o700).recursive(true).create(path)
    }

    pub(crate) fn set_access(&self, path: &Path, access: &Access) -> io::Result<()> {
        self.step()?;
        system::set_access(path, access)
    }

    pub(crate) fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.step()?;
        when_free(|| fs::rename(from, to))
    }

    /// Removes a file or a link, if there is one.
    pub(crate) fn remove(&self, path: &Path) -> io::Result<()> {
        self.step()?;
        unless_absent(when_free(|| fs::remove_file(path))).map(drop)
    }

    pub(crate) fn remove_folder(&self, path: &Path) -> io::Result<()> {
        self.step()?;
        fs::remove_dir(path)
    }

    /// Makes a folder's list of names durable, where the system offers that.
    pub(crate) fn sync_folder(&self, path: &Path) -> io::Result<()> {
        self.step()?;
        system::sync_folder(path)
    }

    /// Puts a private file into `folder`, whole or not at all. The caller holds the lock.
    pub(crate) fn publish(
        &self,
        folder: &Path,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        // One fixed name, so that what a crash leaves is reused and cannot pile up.
        let draft = folder.join("draft.tmp");
        let write = || {
            self.remove(&draft)?;
            let mut writer = BufWriter::with_capacity(1 << 16, new_file(&draft, 0o600)?);
            self.step()?;
            fill(&mut writer)?;
            flush(&writer.into_inner()?)?;
            self.rename(&draft, &folder.join(name))?;
            self.sync_folder(folder)
        };
        write().inspect_err(|_| drop(self.remove(&draft)))
    }
}

fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    result.map(Some).or_else(|error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(None),
        _ => Err(error),
    })
}
