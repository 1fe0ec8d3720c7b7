//! What a checker is told to check: the words that `${files}` stands for in each of its runs.

use std::io;
use std::path::{Path, PathBuf};

use crate::placeholders::Values;
use crate::{Coverage, Environment, LocalCommand};

/// The system limits the length of a command line. On Windows that of `cmd.exe` is the lowest.
const MAX_BYTES: usize = if cfg!(windows) { 6_000 } else { 500_000 };

/// What a checker needs beyond its entry. The defaults suit one that judges the files it is given.
pub(crate) trait Targets: Sync {
    /// For each run its targets, relative to `root`, and how much the runs look at together.
    fn runs(&self, root: &Path, files: &[PathBuf]) -> (Vec<Vec<PathBuf>>, Coverage) {
        (short_lists(present(root, files)), Coverage::File)
    }

    /// Whether a target is left to the checker that runs in that target's own folder.
    fn has_own_checker(&self, _target: &Path, _markers: &[&String]) -> bool {
        false
    }

    /// Whether a file with one of its extensions is its business.
    fn takes(&self, _file: &Path) -> bool {
        true
    }

    /// For a checker of code that was not written for it, a regular expression for the codes of
    /// the errors that count.
    fn counted_codes(&self) -> Option<&'static str> {
        None
    }

    /// The placeholders of a run with these targets.
    fn placeholders(&self, _root: &Path, _targets: &[PathBuf], _: &Environment) -> Values {
        Values::new()
    }

    fn complete(&self, _: &mut LocalCommand) {}

    /// Readies its cache folder for the runs on some files.
    fn prepare(&self, _cache: &Path, _root: &Path, _files: &[PathBuf]) -> io::Result<()> {
        Ok(())
    }

    /// Whether one run of this program keeps every core busy.
    fn is_threaded(&self, _program: &Path) -> bool {
        false
    }

    /// Whether errors in these files, from a run with these targets, show that its cache misled it.
    fn is_cache_stale(&self, _root: &Path, _targets: &[PathBuf], _with_errors: &[&Path]) -> bool {
        false
    }

    /// Whether it reads other packages through their built declarations.
    fn reads_built_output(&self) -> bool {
        false
    }
}

/// The files that are to be judged.
pub(crate) struct Files;

impl Targets for Files {}

/// Those of some files that exist, relative to `root`.
pub(crate) fn present(root: &Path, files: &[PathBuf]) -> Vec<PathBuf> {
    let present = files.iter().filter(|file| file.is_file());
    present.filter_map(|file| file.strip_prefix(root).ok()).map(PathBuf::from).collect()
}

/// The files in lists that each fit on a command line.
pub(crate) fn short_lists(files: Vec<PathBuf>) -> Vec<Vec<PathBuf>> {
    let (mut lists, mut room) = (Vec::<Vec<_>>::new(), 0);
    for file in files {
        let bytes = file.as_os_str().len() + 12;
        if bytes > room {
            lists.push(Vec::new());
            room = MAX_BYTES;
        }
        room = room.saturating_sub(bytes);
        lists.last_mut().into_iter().for_each(|list| list.push(file.clone()));
    }
    lists
}
