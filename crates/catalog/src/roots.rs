//! Finds the folder that a tool should take as the project.

use std::path::{Path, PathBuf};

use crate::Catalog;
use crate::config::{Entry, Marker, read_text};
use crate::folders::{is_checkout, paths_matching};
use crate::workspaces::Workspaces;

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

impl Catalog {
    /// A server's root for the files in a folder.
    pub(crate) fn root_for(&self, entry: &Entry, folder: &Path) -> PathBuf {
        let is_marked =
            |folder: &&Path| entry.root_markers.iter().flatten().any(|name| holds(folder, name));
        // An agent in a shell often stands in a folder below its project's root.
        let marked = within_checkout(folder, self.workspace()).find(is_marked);
        // Python's imports start above a package, so the agent's folder may be too far down.
        let is_root = |it: &&Path| folder.starts_with(it) && !it.join("__init__.py").is_file();
        let top = up_to(self.cwd(), self.workspace()).find(is_root).unwrap_or(self.workspace());
        let root = marked.or_else(|| within_checkout(folder, top).last()).unwrap_or(self.cwd());
        self.widened(root, entry.workspaces).to_owned()
    }

    /// The workspace that declares a package, else the package.
    pub(crate) fn widened<'a>(&'a self, package: &'a Path, kind: Option<Workspaces>) -> &'a Path {
        let above = within_checkout(package, self.workspace());
        kind.and_then(|kind| kind.declaring(package, above)).unwrap_or(package)
    }

    /// Whether the project has one of these markers in a folder or above. An empty list asks nothing.
    pub(crate) fn meets(&self, markers: Option<&[Marker]>, folder: &Path) -> bool {
        let Some(markers) = markers.filter(|markers| !markers.is_empty()) else { return true };
        within_checkout(folder, self.workspace())
            .any(|folder| markers.iter().any(|marker| marker.is_in(folder)))
    }
}

impl Marker {
    pub(crate) fn is_in(&self, folder: &Path) -> bool {
        match self {
            Self::Named(name) => holds(folder, name),
            Self::Containing { file, contains } => {
                read_text(&folder.join(file)).is_some_and(|text| text.contains(contains))
            }
        }
    }
}
