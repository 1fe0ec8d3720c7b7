//! Taking over what earlier versions stored, less their copies of ignored files.

use std::path::Path;
use std::{fs, io};

use warden_files::FileLock;
use warden_workspace::Snapshot;

use super::folder::{JOURNAL, LOCK, SESSIONS, TEXTS, open};

/// Later versions only add to the lines of these, so their folders are read as they are.
pub(super) const OLD_SESSIONS: [&str; 2] = ["baselines-v1", "baselines-v2"];
/// These are made again when they are needed, or only spare a doubt.
const OLD_COPIES: [&str; 2] = ["trees-v1", "pasts-v1"];

/// Does so for every session, since most never come back. What fails is tried again next time.
pub(super) fn run(state: &Path) {
    for all in OLD_SESSIONS.map(|name| state.join(name)).iter().filter(|it| it.exists()) {
        for entry in fs::read_dir(all).into_iter().flatten().flatten() {
            let _ = take_over(&entry.path(), &state.join(SESSIONS).join(entry.file_name()));
        }
        let _ = fs::remove_dir(all);
    }
    let _ = OLD_COPIES.map(|name| fs::remove_dir_all(state.join(name)));
}

fn take_over(old: &Path, new: &Path) -> io::Result<()> {
    let file = |name| open(&old.join(name));
    let held = FileLock::try_hold(file(LOCK)?)?;
    Snapshot::resume(file(TEXTS)?, file(JOURNAL)?)?.forget_ignored()?;
    drop(held);
    // Another version may have begun the session anew.
    if new.exists() { fs::remove_dir_all(old) } else { fs::rename(old, new) }
}
