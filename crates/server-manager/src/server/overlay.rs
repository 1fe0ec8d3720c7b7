//! Text that a server has for a moment, and that is not the disk's.

use std::path::PathBuf;
use std::sync::Arc;

use super::Core;

/// Text that the server has in place of the disk's, until this is dropped.
pub(crate) struct Overlay<'a> {
    core: &'a Core,
    texts: &'a [(PathBuf, Arc<str>)],
}

impl<'a> Overlay<'a> {
    pub(super) fn lay(core: &'a Core, texts: &'a [(PathBuf, Arc<str>)]) -> Self {
        let mut state = core.state();
        state.overlaid = true;
        for (path, text) in texts {
            let was_open = state.documents.contains_key(path);
            core.set_text(&mut state, path, text, None);
            if !was_open {
                core.mark_changed(&mut state, path);
            }
        }
        Self { core, texts }
    }
}

impl Drop for Overlay<'_> {
    fn drop(&mut self) {
        let mut state = self.core.state();
        for (path, _) in self.texts {
            let _ = self.core.load(&mut state, path);
        }
        state.documents.values_mut().for_each(|document| document.pulled = None);
        state.overlaid = false;
        self.core.trim(&mut state);
    }
}

/// Deleted files, open and empty until this is dropped. An index that hears of no deletion forgets
/// a file only once it has read such a text.
pub(crate) struct Tombstones<'a> {
    core: &'a Core,
    paths: Vec<PathBuf>,
}

impl<'a> Tombstones<'a> {
    pub(crate) fn lay(core: &'a Core) -> Self {
        let mut state = core.state();
        state.deleted.retain(|path| !path.exists());
        let paths: Vec<_> = state.deleted.iter().cloned().collect();
        for path in &paths {
            core.set_text(&mut state, path, &"".into(), None);
        }
        Self { core, paths }
    }

    /// The server has read them, so they are not needed again.
    pub(crate) fn were_read(self) {
        self.core.state().deleted.retain(|path| !self.paths.contains(path));
    }
}

impl Drop for Tombstones<'_> {
    fn drop(&mut self) {
        let mut state = self.core.state();
        for path in &self.paths {
            let _ = self.core.load(&mut state, path);
        }
    }
}
