//! Python's servers: they find a project's import roots once, when they start.

use std::collections::HashMap;
use std::path::Path;

use super::Habits;
use crate::shared::{Core, State};
use warden_files::{ChangeKind, FileChange};

/// Each of these folders is an import root, if it is there and is no package.
const ROOTS: [&str; 2] = ["src", "python"];

#[derive(Debug)]
pub(super) struct Python;

impl Habits for Python {
    fn cannot_follow(&self, core: &Core, _: &State, changes: &[FileChange]) -> bool {
        let is_root = |folder: &&Path| {
            folder.starts_with(&core.launch.root) && ROOTS.iter().any(|it| folder.ends_with(it))
        };
        let moves = |it: &&FileChange| {
            !it.ignored && it.kind != ChangeKind::Changed && core.launch.reads(&it.path)
        };
        let mut created = HashMap::<_, usize>::new();
        for FileChange { path, kind, .. } in changes.iter().filter(moves) {
            let Some(root) = path.ancestors().find(is_root) else { continue };
            if path.with_extension("") == root.join("__init__") {
                return true;
            }
            *created.entry(root).or_default() += usize::from(*kind == ChangeKind::Created);
        }
        let sources = |root| core.watch.files(|it| it.starts_with(root) && core.launch.reads(it));
        created.into_iter().any(|(root, count)| count > 0 && count >= sources(root).len())
    }
}
