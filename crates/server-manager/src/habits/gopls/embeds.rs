//! gopls matches the patterns of `go:embed` when it lists a package, and not again when a file
//! comes or goes.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{is_source, module_of};
use crate::shared::Core;
use warden_files::{ChangeKind, FileChange, read_source};

const MAX_FOLDERS: usize = 1_000;

/// The folders under which a file that is not Go has come or gone since the last judgement.
#[derive(Debug, Default)]
pub(super) struct Folders(HashSet<PathBuf>);

impl Folders {
    pub(super) fn note(&mut self, FileChange { path, kind, .. }: &FileChange) {
        let may_be_embedded = *kind != ChangeKind::Changed && !is_source(path);
        let Some(module) = may_be_embedded.then(|| module_of(path)).flatten() else { return };
        let above = path.ancestors().skip(1).take_while(|folder| folder.starts_with(module));
        // The folders nearest the top have the most under them.
        let room = MAX_FOLDERS.saturating_sub(self.0.len());
        self.0.extend(Vec::from_iter(above).into_iter().rev().take(room).map(PathBuf::from));
    }
}

/// One file with a `go:embed` from each such folder that has one.
pub(super) fn stale(core: &Core) -> Vec<PathBuf> {
    let Folders(folders) = std::mem::take(&mut core.state().notes::<super::Notes>().folders);
    let embeds = |path: &PathBuf| {
        is_source(path) && read_source(path).is_ok_and(|text| text.contains("//go:embed"))
    };
    let files = |folder: PathBuf| Some(folder.read_dir().ok()?.flatten().map(|it| it.path()));
    folders.into_iter().filter_map(files).filter_map(|mut files| files.find(embeds)).collect()
}
