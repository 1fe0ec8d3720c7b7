//! Looking at paths and other tools' files.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::Value;
use sha2::{Digest, Sha256};

const MAX_BYTES: u64 = 1 << 20;

/// Only regular files are read: a cloned repository can link a name to a device that never ends.
pub(crate) fn read_bytes(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match path.metadata() {
        Ok(file) if !file.is_file() => Ok(None),
        Ok(file) if file.len() > MAX_BYTES => Err(io::Error::other("it is over the limit of 1 MB")),
        Ok(_) => std::fs::read(path).map(Some),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// The text of another tool's settings, as TOML or as JSON with comments by the file's name. `None`
/// is for one that is not valid.
pub fn parse_settings(path: &Path, text: &str) -> Option<Value> {
    match path.extension().is_some_and(|it| it == "toml") {
        true => toml::from_str(text).ok(),
        false => jsonc_parser::parse_to_serde_value(text, &Default::default()).ok(),
    }
}

/// Another tool's manifest, where it can be read. Its faults are that tool's to report.
pub(crate) fn read_text(path: &Path) -> Option<String> {
    let bytes = read_bytes(path).ok()??;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}

/// The same, parsed. One that is missing or not valid is `null`.
pub(crate) fn read_settings(path: &Path) -> Value {
    read_text(path).and_then(|text| parse_settings(path, &text)).unwrap_or_default()
}

pub(crate) fn written(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|it| it.modified()).ok()
}

/// Writes a file of ours in the state folder, whole or not at all. It can be run, if it is a script.
pub(crate) fn write_whole(path: &Path, bytes: &[u8]) -> Option<()> {
    std::fs::create_dir_all(path.parent()?).ok()?;
    let mut new = tempfile::NamedTempFile::new_in(path.parent()?).ok()?;
    new.write_all(bytes).ok()?;
    #[cfg(unix)]
    if bytes.starts_with(b"#!") {
        let mode = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        new.as_file().set_permissions(mode).ok()?;
    }
    new.into_temp_path().persist(path).ok()
}

/// The strings in a list of settings.
pub(crate) fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// What a folder holds, each with its name.
pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = (PathBuf, String)> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))
}

/// Whether a path has one of these extensions, which have no dot.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own == *it))
}

/// Where a path under `from` lies under `to`.
pub fn rebased(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    Some(to.iter().chain(path.strip_prefix(from).ok()?).collect())
}

pub(crate) fn checkout_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| is_checkout(folder))
}

/// Whether a folder is the top of a git checkout. In a worktree or a submodule, `.git` is a file.
/// An empty `.git` folder is none: Codex's sandbox puts one in each writable root while a command runs.
pub fn is_checkout(folder: &Path) -> bool {
    let git = folder.join(".git");
    git.is_file() || git.join("HEAD").exists()
}

/// Resolves the symlinks in as much of a path as exists.
pub fn resolved(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolved(parent).join(name),
        _ => path.to_owned(),
    })
}

/// The paths under a folder that exist and match a pattern. One `*` in a name stands for any text.
pub(crate) fn paths_matching(folder: &Path, pattern: &Path) -> Vec<PathBuf> {
    let mut found = vec![folder.to_owned()];
    for part in pattern {
        let Some((start, end)) = part.to_str().and_then(|part| part.split_once('*')) else {
            found.iter_mut().for_each(|path| path.push(part));
            continue;
        };
        let fits = |name: &str| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
        let entries = found.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        let entries = entries.filter(|entry| fits(&entry.file_name().to_string_lossy()));
        found = entries.map(|entry| entry.path()).collect();
    }
    found.retain(|path| path.exists());
    found
}

/// A folder and those above it, as far as `top`. Nothing, for a folder outside `top`.
pub(crate) fn up_to<'a>(folder: &'a Path, top: &'a Path) -> impl Iterator<Item = &'a Path> {
    folder.ancestors().take_while(move |folder| folder.starts_with(top))
}

/// Like [`up_to`], but a nested checkout ends it: a worktree is a project of its own.
pub(crate) fn within_checkout<'a>(
    folder: &'a Path,
    top: &'a Path,
) -> impl Iterator<Item = &'a Path> {
    let mut below: Option<&Path> = None;
    up_to(folder, top).take_while(move |folder| !below.replace(folder).is_some_and(is_checkout))
}

/// Whether a folder holds a file of this name. `*.sln` stands for any name that ends so.
pub(crate) fn holds(folder: &Path, name: &str) -> bool {
    !paths_matching(folder, Path::new(name)).is_empty()
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
