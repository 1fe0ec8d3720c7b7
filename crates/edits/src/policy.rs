//! Which paths inside the workspace may be written.

use std::path::Path;

use crate::ChangeKind;

/// A host's say over each path of a plan. Paths outside the workspace are refused before it is asked.
pub trait WritePolicy: Send + Sync {
    /// Allows a change, or gives the reason to refuse the whole edit. `path` is relative to the
    /// workspace, with links resolved. A move is a delete and a create.
    fn check(&self, path: &Path, kind: ChangeKind) -> Result<(), String>;
}

/// The default policy: all may be written but `.git`, `.hg`, `.jj` and `.svn`, whose hooks and
/// settings run as code.
#[derive(Clone, Copy, Debug, Default)]
pub struct ProtectVersionControl;

impl WritePolicy for ProtectVersionControl {
    fn check(&self, path: &Path, _: ChangeKind) -> Result<(), String> {
        let mut names = [".git", ".hg", ".jj", ".svn"].into_iter();
        match names.find(|name| path.iter().any(|part| part.eq_ignore_ascii_case(name))) {
            Some(name) => Err(format!("{name} belongs to version control; use its own commands")),
            None => Ok(()),
        }
    }
}
