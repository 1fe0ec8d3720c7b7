//! Finds the folder that a tool should take as the project.

use std::path::{Path, PathBuf};

use crate::config::Entry;
use crate::disk::{holds, up_to, within_checkout};
use crate::ecosystems::keys::Workspaces;
use crate::marker::Marker;
use crate::{Catalog, Language};

impl Catalog {
    /// A server's root for the files in a folder.
    pub(super) fn root_for(&self, entry: &Entry, folder: &Path) -> PathBuf {
        let is_marked =
            |folder: &&Path| entry.root_markers.iter().flatten().any(|name| holds(folder, name));
        // An agent in a shell often stands in a folder below its project's root.
        let marked = self.site.above(folder).find(is_marked);
        // Imports may start above a package, so the agent's folder may be too far down.
        let is_root = |at: &&Path| {
            folder.starts_with(at)
                && !Language::ALL.iter().any(|it| it.tooling().is_inside_package(at))
        };
        let top = up_to(self.cwd(), self.workspace()).find(is_root).unwrap_or(self.workspace());
        let root = marked.or_else(|| within_checkout(folder, top).last()).unwrap_or(self.cwd());
        self.widened(root, entry.workspaces).to_owned()
    }

    /// The workspace that declares a package, else the package.
    pub(super) fn widened<'a>(&'a self, package: &'a Path, kind: Option<Workspaces>) -> &'a Path {
        let Some(language) = kind.and_then(Workspaces::language) else { return package };
        let above = Vec::from_iter(self.site.above(package));
        language.tooling().workspace_of(package, &above).unwrap_or(package)
    }

    /// The folder above a unit's root where its process runs, if it shares one.
    pub(super) fn shared_root(&self, entry: &Entry, root: &Path) -> Option<PathBuf> {
        let has_own_config = entry.own_config.iter().flatten().any(|marker| marker.is_in(root));
        let shared = entry.sharing.filter(|_| !has_own_config)?.root(&self.site, root);
        shared.filter(|shared| *shared != root).map(Path::to_owned)
    }

    /// Whether the project has one of these markers in a folder or above. An empty list asks nothing.
    pub(super) fn meets(&self, markers: Option<&[Marker]>, folder: &Path) -> bool {
        let Some(markers) = markers.filter(|markers| !markers.is_empty()) else { return true };
        self.site.above(folder).any(|folder| markers.iter().any(|marker| marker.is_in(folder)))
    }
}
