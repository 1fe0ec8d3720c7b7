//! Which checkout a file belongs to.

use std::path::{Path, PathBuf};

use tokio::time::Instant;
use warden_catalog::{Environment, Language, is_checkout, resolved};
use warden_files::{git_folder, read_source};

use crate::git::Git;

/// Whether a folder can be a workspace. The home folder and those above it cannot: following one
/// would read and copy everything that the user has.
pub fn is_workspace(folder: &Path, environment: &Environment) -> bool {
    let home = environment.get(if cfg!(windows) { "USERPROFILE" } else { "HOME" });
    let holds_home = |home| resolved(Path::new(home)).starts_with(folder);
    folder.parent().is_some() && !home.is_some_and(holds_home)
}

/// The top of the git checkout that holds a file or folder. Outside git it is the outermost folder
/// with a manifest, and `None` where there is none.
pub fn checkout_of(path: &Path, environment: &Environment) -> Option<PathBuf> {
    let above = || path.ancestors().take_while(|folder| is_workspace(folder, environment));
    let has_manifest = |folder: &&Path| {
        let mut names = Language::ALL.iter().flat_map(|it| it.facts().manifests);
        names.any(|name| folder.join(name).is_file())
    };
    let checkout = above().find(|folder| is_checkout(folder));
    checkout.or_else(|| above().filter(has_manifest).last()).map(PathBuf::from)
}

/// The files of a checkout that are new or may have changed since its last commit.
pub async fn uncommitted_in(
    top: &Path,
    environment: &Environment,
    deadline: Instant,
) -> Vec<PathBuf> {
    Git { workspace: top, environment, deadline }.uncommitted().await.unwrap_or_default()
}

/// The other checkouts of a checkout's repository: its linked worktrees, and its main one.
pub fn other_worktrees(checkout: &Path) -> Vec<PathBuf> {
    let Some(git) = git_folder(checkout) else { return Vec::new() };
    // These files hold one path, which may be relative to their folder.
    let named = |folder: &Path, file: &str| {
        Some(resolved(&folder.join(read_source(&folder.join(file)).ok()?.trim())))
    };
    let common = named(&git, "commondir").unwrap_or(git);
    let linked = common.join("worktrees").read_dir().into_iter().flatten().flatten();
    let gits = linked.filter_map(|entry| named(&entry.path(), "gitdir")).chain([common]);
    let gits = gits.filter(|git| git.ends_with(".git") && git.exists());
    gits.filter_map(|git| git.parent().map(PathBuf::from)).filter(|top| top != checkout).collect()
}
