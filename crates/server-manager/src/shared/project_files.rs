//! Telling which changes are to a project's configuration.

use std::path::Path;

use warden_catalog::{Launch, files_loaded_with, may_be_extended};

use warden_files::{FileChange, Watch};

/// Whether a file has the name of one of the server's project files, wherever it lies.
pub(crate) fn is_named(launch: &Launch, path: &Path) -> bool {
    launch.project_files.iter().any(|name| path.ends_with(name))
        && launch.languages.id_of(path).is_none()
}

/// Whether a project file has changed, or a file that one extends.
pub(crate) fn have_changed(launch: &Launch, watch: &Watch, changes: &[FileChange]) -> bool {
    // A workspace keeps its lock file above its packages.
    let is_above = |path: &Path| path.parent().is_some_and(|it| launch.root.starts_with(it));
    let applies =
        |path: &Path| is_named(launch, path) && (path.starts_with(&launch.root) || is_above(path));
    if changes.iter().any(|it| applies(&it.path) && (!it.ignored || is_above(&it.path))) {
        return true;
    }
    if !changes.iter().any(|it| applies(&it.path) || may_be_extended(&it.path)) {
        return false;
    }
    let own: Vec<_> = watch.files(applies).into_iter().map(|(path, _)| path).collect();
    // An ignored lock file lies beside its manifest. The `package.json` of a build's output does not.
    let is_beside_own = |path: &Path| own.iter().any(|file| file.parent() == path.parent());
    let extended = files_loaded_with(own.clone());
    (changes.iter().map(|change| &change.path))
        .any(|path| extended.contains(path) || (applies(path) && is_beside_own(path)))
}
