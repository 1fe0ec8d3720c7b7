//! How the checkouts of one repository relate: the main one, and its worktrees.

use std::path::{Path, PathBuf};

use crate::disk::{checkout_of, is_checkout, read_text, rebased, resolved};

/// Any folder can claim to be a worktree, so the repository must name it in return.
pub(crate) fn main_checkout_of(worktree: &Path) -> Option<PathBuf> {
    let link = worktree.join(".git");
    let record = resolved(&worktree.join(read_text(&link)?.strip_prefix("gitdir:")?.trim()));
    let is_named_back = resolved(&record.join(read_text(&record.join("gitdir"))?.trim())) == link;
    let main = record.ancestors().nth(3)?;
    (is_named_back && record.parent()? == main.join(".git").join("worktrees")).then(|| main.into())
}

/// For a path in another checkout of the same repository, its place in this one. Both are resolved.
pub fn own_counterpart(path: &Path, checkout: &Path) -> Option<PathBuf> {
    let mut others = path.ancestors().take_while(|it| *it != checkout).filter(|it| is_checkout(it));
    rebased(path, others.find(|it| repository_of(it) == repository_of(checkout))?, checkout)
}

/// Whether a path exists in a checkout of a repository, in no submodule, and git does not ignore it.
pub(crate) fn is_source(path: &Path, repository: &Path) -> bool {
    let top = checkout_of(path).filter(|it| repository_of(it) == repository);
    let (Some(top), goal) = (top, path.to_owned()) else { return false };
    let mut walk = ignore::WalkBuilder::new(top);
    walk.hidden(false).ignore(false).filter_entry(move |it| goal.starts_with(it.path()));
    walk.build().flatten().any(|it| it.path() == path)
}

/// The checkout whose ignored files a worktree lacks: the one that it lies in, else the main one.
pub(crate) fn lender_of(checkout: &Path) -> Option<PathBuf> {
    let mut above = checkout.ancestors().skip(1).filter(|it| is_checkout(it));
    let around = above.find(|it| repository_of(it) == repository_of(checkout));
    around.map(PathBuf::from).or_else(|| main_checkout_of(checkout))
}

/// Whether the repository has other checkouts than this one.
pub(crate) fn has_other_checkouts(checkout: &Path) -> bool {
    repository_of(checkout).join("worktrees").is_dir()
}

/// The git folder that all checkouts of a repository share.
pub fn repository_of(checkout: &Path) -> PathBuf {
    let link = read_text(&checkout.join(".git")).unwrap_or_default();
    let own = checkout.join(link.strip_prefix("gitdir:").map_or(".git", str::trim));
    resolved(&own.join(read_text(&own.join("commondir")).unwrap_or_default().trim()))
}
