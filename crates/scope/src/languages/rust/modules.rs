//! Rust's modules, by where their files lie.

use std::path::{Path, PathBuf};

use crate::text::{file_name, folder, stem};

/// The name of the module that a file holds.
pub(crate) fn name_of(path: &Path) -> &str {
    if stem(path) == "mod" { file_name(folder(path)) } else { stem(path) }
}

/// The folder of a file's submodules, which see its private names.
pub(crate) fn submodules(path: &Path) -> PathBuf {
    let is_root = matches!(stem(path), "mod" | "lib" | "main" | "build")
        || matches!(file_name(folder(path)), "tests" | "examples" | "benches" | "bin");
    if is_root { folder(path).to_owned() } else { path.with_extension("") }
}

/// The files that may hold the `mod` line for a file.
pub(crate) fn parents(path: &Path) -> Vec<PathBuf> {
    if matches!(stem(path), "lib" | "main") {
        return Vec::new();
    }
    let folder = if stem(path) == "mod" { folder(folder(path)) } else { folder(path) };
    let inside = ["mod.rs", "lib.rs", "main.rs"].map(|it| folder.join(it));
    inside.into_iter().chain([folder.with_extension("rs")]).collect()
}
