//! What a package's `Cargo.toml` says of its library.

use std::path::Path;

use crate::text::read;

/// The folder and the manifest of a file's package.
pub(super) fn package(path: &Path) -> Option<(&Path, String)> {
    path.ancestors().skip(1).find_map(|it| Some((it, read(&it.join("Cargo.toml"))?)))
}

/// The string under a key of a table, which is given with its brackets.
pub(super) fn value<'m>(manifest: &'m str, table: &str, key: &str) -> Option<&'m str> {
    let lines = manifest.lines().map(str::trim).skip_while(|it| !it.starts_with(table)).skip(1);
    let mut pairs = lines.take_while(|it| !it.starts_with('[')).filter_map(|it| it.split_once('='));
    pairs.find(|it| it.0.trim() == key)?.1.split(['"', '\'']).nth(1)
}

/// The name by which code outside the library refers to that.
pub(super) fn library_name(manifest: &str) -> Option<String> {
    let name = value(manifest, "[lib]", "name").or_else(|| value(manifest, "[package]", "name"))?;
    Some(name.replace('-', "_"))
}
