//! Which workspace an event is about.

use std::path::{Path, PathBuf};

use warden_catalog::{Environment, is_checkout, workspace_of};
use warden_workspace::{checkout_of, is_workspace};

use crate::trail;

/// Where hosts name the folder that they were started in.
const PROJECT_VARIABLES: [&str; 2] = ["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"];

/// The checkout that holds the event's folder. An agent that merely runs a command in some folder
/// outside git stays in the workspace that its session has.
pub(super) fn workspace(session: &str, cwd: Option<&Path>) -> Option<PathBuf> {
    let environment = Environment::from_process();
    let here = cwd.map(workspace_of);
    let is_usable = |top: &&PathBuf| is_checkout(top) && is_workspace(top, &environment);
    if let Some(checkout) = here.as_ref().filter(is_usable) {
        return Some(checkout.clone());
    }
    let sessions = [session].into_iter().chain(trail::parent_of(session));
    let earlier = sessions.flat_map(|id| trail::workspaces(id).into_iter().rev());
    let named = PROJECT_VARIABLES.into_iter().filter_map(std::env::var_os).map(PathBuf::from);
    let known = earlier.chain(named.filter(|it| it.is_absolute()).map(workspace_of));
    let known: Vec<_> = known.filter(|it| it.is_dir() && is_workspace(it, &environment)).collect();
    let Some(cwd) = cwd else { return known.into_iter().next() };
    let around = known.iter().find(|folder| cwd.starts_with(folder)).cloned();
    let is_project = checkout_of(cwd, &environment).is_some();
    let own = around.or_else(|| known.into_iter().next().filter(|_| !is_project));
    // Codex starts a hook in the project, and names the command's folder in the event.
    let started_in = || std::env::current_dir().ok().map(workspace_of);
    own.or_else(|| started_in().filter(|_| !is_workspace(cwd, &environment)))
        .or_else(|| Some(cwd.to_owned()))
}
