//! Finds a `compile_commands.json` in a build folder where clangd does not look.

use std::path::{Path, PathBuf};

use crate::config::{Entry, read_text};
use crate::folders::paths_matching;

const NAME: &str = "compile_commands.json";
/// What clangd finds by itself.
const USUAL: [&str; 3] = [NAME, "compile_flags.txt", "build/compile_commands.json"];

/// The folder of the newest database among a server's root markers, where it would find none.
pub(crate) fn folder(entry: &Entry, root: &Path) -> Option<PathBuf> {
    let places = entry.root_markers.iter().flatten().filter(|marker| marker.ends_with(NAME));
    let databases = places.flat_map(|place| paths_matching(root, Path::new(place)));
    let newest = databases.max_by_key(|file| file.metadata().and_then(|it| it.modified()).ok())?;
    let is_found = USUAL.iter().any(|name| root.join(name).exists())
        || read_text(&root.join(".clangd")).is_some_and(|it| it.contains("CompilationDatabase"));
    newest.parent().filter(|_| !is_found).map(Path::to_owned)
}
