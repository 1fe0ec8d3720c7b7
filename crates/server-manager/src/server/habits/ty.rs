//! ty: it finds a project's import roots once, when it starts.

use super::Habits;
use crate::server::State;
use crate::{ChangeKind, FileChange};

/// Each of these folders is an import root, unless it is a package.
const ROOT_PACKAGES: [&str; 2] = ["src/__init__", "python/__init__"];

#[derive(Debug)]
pub(super) struct Ty;

impl Habits for Ty {
    fn cannot_follow(&self, _: &State, changes: &[FileChange]) -> bool {
        let moved = changes.iter().filter(|it| !it.ignored && it.kind != ChangeKind::Changed);
        let mut modules = moved.map(|change| change.path.with_extension(""));
        modules.any(|module| ROOT_PACKAGES.iter().any(|root| module.ends_with(root)))
    }
}
