//! A project's files in memory, and putting them on disk.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::output;

/// Text files by their path in a project, with forward slashes.
pub(crate) type Files = BTreeMap<String, String>;

/// The text files under `root`.
pub(super) fn read_tree(root: &Path) -> Result<Files> {
    read_tree_except(root, &[])
}

/// Likewise, without the files and folders at these paths.
pub(super) fn read_tree_except(root: &Path, left_out: &[&str]) -> Result<Files> {
    let (mut files, mut folders) = (Files::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder)).with_context(|| root.display().to_string())? {
            let entry = entry?;
            let path = format!("{folder}{}", entry.file_name().display());
            if left_out.contains(&path.as_str()) {
                continue;
            }
            if entry.path().is_dir() {
                folders.push(path + "/");
            } else if let Ok(text) = String::from_utf8(fs::read(entry.path())?) {
                files.insert(path, text);
            }
        }
    }
    Ok(files)
}

pub(crate) fn write_tree(root: &Path, files: &Files) -> Result<()> {
    change_tree(root, &Files::new(), files)
}

/// Takes `root` from one state to another, touching only the files that differ.
pub(crate) fn change_tree(root: &Path, old: &Files, new: &Files) -> Result<()> {
    for path in differing(old, new) {
        let file = root.join(path);
        fs::create_dir_all(file.parent().unwrap_or(root))?;
        match new.get(path) {
            Some(text) => fs::write(file, text)?,
            None => fs::remove_file(file)?,
        }
    }
    Ok(())
}

/// The paths that are changed, created or deleted.
pub(crate) fn differing<'a>(old: &'a Files, new: &'a Files) -> Vec<&'a String> {
    let created = new.keys().filter(|path| !old.contains_key(*path));
    old.keys().filter(|path| old.get(*path) != new.get(*path)).chain(created).collect()
}

/// Writes files, and commits them to the repository in `root`, which it makes if there is none.
pub(crate) fn commit(root: &Path, files: &Files) -> Result<()> {
    write_tree(root, files)?;
    git(root, &["init", "--initial-branch=main"])?;
    git(root, &["add", "."])?;
    git(root, &["commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message=Import"])
}

pub(crate) fn git(root: &Path, args: &[&str]) -> Result<()> {
    let settings =
        ["-c", "user.name=xtask", "-c", "user.email=x@example.invalid", "-c", "gc.auto=0"];
    output(Command::new("git").args(settings).args(args).current_dir(root)).map(drop)
}
