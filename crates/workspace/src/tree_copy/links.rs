//! Links in a copy of a tree, also for a user who may make no symbolic ones.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use warden_catalog::resolved;

/// A larger file on another drive is left out, since it would be copied for every build.
const MAX_LENT_BYTES: u64 = 64 << 20;

/// The links that a user may make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Links {
    /// Symbolic ones.
    Symbolic,
    /// As on Windows without Developer Mode. A folder gets a junction. A file is lent while the tree
    /// is held: as a hard link, or from another drive as a copy.
    Unprivileged,
}

impl Links {
    /// Tries a link in a folder that the caller holds alone.
    pub(super) fn allowed_in(folder: &Path) -> Self {
        let trial = folder.join("link");
        let _ = symlink(Path::new("nowhere"), &trial, false);
        let is_made = trial.is_symlink();
        let _ = fs::remove_file(trial);
        if is_made { Self::Symbolic } else { Self::Unprivileged }
    }
}

/// Makes the links of one tree, and takes back the lent files when it is dropped.
#[derive(Debug)]
pub(super) struct Linker {
    links: Links,
    /// Each target with its link's place. A target in the tree may not have been copied yet.
    waiting: Mutex<Vec<(PathBuf, PathBuf)>>,
    lent: Mutex<Vec<PathBuf>>,
}

impl Linker {
    pub(super) fn new(links: Links) -> Self {
        Self { links, waiting: Mutex::default(), lent: Mutex::default() }
    }

    /// A link to what is not known to be a folder may be missing until [`Self::finish`].
    pub(super) fn link(&self, target: &Path, at: &Path, is_folder: bool) -> io::Result<()> {
        match self.links {
            Links::Symbolic => symlink(target, at, is_folder),
            Links::Unprivileged if is_folder => junction(&at.with_file_name(target), at),
            Links::Unprivileged => {
                let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
                waiting.push((at.with_file_name(target), at.to_owned()));
                Ok(())
            }
        }
    }

    /// Makes the links that have waited for their targets, unless their place has been taken.
    pub(super) fn finish(&self, keep_deadline: impl Fn() -> io::Result<()>) -> io::Result<()> {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let mut lent = self.lent.lock().unwrap_or_else(PoisonError::into_inner);
        let is_free = |at: &Path| is_behind_no_link(at) && at.symlink_metadata().is_err();
        for (target, at) in waiting.drain(..).filter(|(_, at)| is_free(at)) {
            keep_deadline()?;
            let Ok(data) = target.metadata() else { continue };
            if data.is_dir() {
                junction(&target, &at)?;
            } else if data.is_file() {
                if fs::hard_link(resolved(&target), &at).is_err() && data.len() <= MAX_LENT_BYTES {
                    // A file that cannot be read is missing for the judge in either place.
                    let _ = fs::copy(&target, &at);
                }
                lent.push(at);
            }
        }
        Ok(())
    }
}

/// A lent file may hold secrets, which must not outlast their original.
impl Drop for Linker {
    fn drop(&mut self) {
        let lent = self.lent.get_mut().unwrap_or_else(PoisonError::into_inner);
        lent.iter().filter(|it| is_behind_no_link(it)).for_each(|it| drop(fs::remove_file(it)));
    }
}

/// A link in the place of one of its folders would lead into the checkout.
fn is_behind_no_link(path: &Path) -> bool {
    path.parent().is_some_and(|folder| resolved(folder) == folder)
}

#[cfg(unix)]
fn symlink(target: &Path, at: &Path, _is_folder: bool) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

#[cfg(windows)]
fn symlink(target: &Path, at: &Path, is_folder: bool) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if is_folder { symlink_dir(target, at) } else { symlink_file(target, at) }
}

/// A junction acts as a symbolic link to a folder's full path, which is what it is elsewhere.
fn junction(target: &Path, at: &Path) -> io::Result<()> {
    #[cfg(windows)]
    let made = junction::create(target, at);
    #[cfg(not(windows))]
    let made = symlink(target, at, true);
    made.map_err(|error| {
        let advice = "Put the state folder on a drive that has links, such as one with NTFS";
        io::Error::new(
            error.kind(),
            format!("{} cannot be linked ({error}). {advice}", at.display()),
        )
    })
}
