//! The folders that an MCP host says it works in.

use std::path::PathBuf;
use std::time::Duration;

use rmcp::{Peer, RoleServer};
use warden_catalog::{Environment, resolved, workspace_of};
use warden_workspace::is_workspace;

const WAIT: Duration = Duration::from_secs(2);
/// Each gets a baseline.
const MAX_ROOTS: usize = 16;

/// Those that can be a project, in the host's order. The host is asked each time, since not every
/// one says when they change. One that has no roots, or does not answer in time, gives none.
#[expect(deprecated, reason = "hosts on the protocol's older versions have nothing else")]
pub(super) async fn of(host: &Peer<RoleServer>) -> Vec<PathBuf> {
    if host.peer_info().is_none_or(|info| info.capabilities.roots.is_none()) {
        return Vec::new();
    }
    let listed = tokio::time::timeout(WAIT, host.list_roots()).await;
    let roots = listed.into_iter().flatten().flat_map(|listed| listed.roots);
    let (environment, mut folders) = (Environment::from_process(), Vec::new());
    for folder in roots.filter_map(|root| warden_lsp_proto::uri_to_path(&root.uri)) {
        let folder = resolved(&folder);
        let is_project = folder.is_dir() && is_workspace(&workspace_of(&folder), &environment);
        if is_project && !folders.contains(&folder) && folders.len() < MAX_ROOTS {
            folders.push(folder);
        }
    }
    folders
}
