//! The other paths under which a server may know a file, because of symlinks in the workspace.

use std::path::{Path, PathBuf};

use warden_files::{ChangeKind, FileChange, Watch};

/// The workspace's symlinks, each with its real path. They are listed on first use.
#[derive(Debug, Default)]
pub(crate) struct Links(Option<Vec<(PathBuf, PathBuf)>>);

impl Links {
    /// Lists the links anew on the next use, if one of these changes is to a link.
    pub(crate) fn notice(&mut self, changes: &[FileChange]) {
        let is_to_link = |links: &[(PathBuf, PathBuf)], change: &FileChange| match change.kind {
            ChangeKind::Deleted => links.iter().any(|(link, _)| *link == change.path),
            _ => change.path.is_symlink(),
        };
        self.0.take_if(|links| changes.iter().any(|it| it.ignored && is_to_link(links, it)));
    }

    /// The paths that lead to a file through one link.
    pub(crate) fn aliases(&mut self, watch: &Watch, file: &Path) -> Vec<PathBuf> {
        let links = self.0.get_or_insert_with(|| list(watch));
        let alias = |(link, target): &(PathBuf, PathBuf)| {
            Some(link.iter().chain(file.strip_prefix(target).ok()?).collect())
        };
        links.iter().filter_map(alias).collect()
    }
}

/// A link to a folder above itself is left out, since it would give every file there an alias.
fn list(watch: &Watch) -> Vec<(PathBuf, PathBuf)> {
    // The watch counts every link as an ignored file.
    (watch.ignored_files(|_| true).into_iter().map(|(path, _)| path))
        .filter(|path| path.is_symlink() && !path.ends_with("node_modules"))
        .filter_map(|link| dunce::canonicalize(&link).ok().map(|target| (link, target)))
        .filter(|(link, target)| !link.starts_with(target))
        .collect()
}
