//! What happens around the sessions: to their folders, and to their saved state.

use std::fs;
use std::path::Path;

/// Moves the folder above a workspace away, and puts a copy of the workspace in its place.
pub(crate) fn replace_parent(root: &Path) {
    let parent = root.parent().expect("a folder above");
    let away = parent.with_added_extension("away");
    let files = sources(root);
    fs::rename(parent, &away).expect("a moved folder");
    lay(root, &files);
    // A server may still be writing its caches there.
    let _ = fs::remove_dir_all(&away).or_else(|_| fs::remove_dir_all(&away));
}

/// Removes or cuts short the errors file of every saved session.
pub(crate) fn damage_baselines(state: &Path, dice: &mut fastrand::Rng) {
    for session in fs::read_dir(state.join("baselines-v3")).into_iter().flatten().flatten() {
        let errors = session.path().join("errors.json");
        let _ = match dice.bool() {
            true => fs::remove_file(errors),
            false => fs::File::options().write(true).open(errors).and_then(|it| it.set_len(9)),
        };
    }
}

/// A workspace's files, without what servers have built there.
pub(crate) fn sources(root: &Path) -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(root).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.path().is_file() {
            files.extend(fs::read(entry.path()).map(|bytes| (name, bytes)));
        } else if !["target", ".cache"].contains(&&*name) {
            files.extend(
                sources(&entry.path()).into_iter().map(|it| (format!("{name}/{}", it.0), it.1)),
            );
        }
    }
    files.sort();
    files
}

pub(crate) fn lay(root: &Path, files: &[(String, Vec<u8>)]) {
    for (name, bytes) in files {
        let path = root.join(name);
        fs::create_dir_all(path.parent().expect("a folder")).expect("new folders");
        fs::write(path, bytes).expect("a copy");
    }
}
