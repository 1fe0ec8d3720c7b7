//! Text that a server has for a moment, and that is not the disk's.

use std::path::PathBuf;
use std::sync::Arc;

use super::Core;

/// Text that the server has in place of the disk's, until this is dropped.
pub(crate) struct Overlay<'a> {
    core: &'a Core,
    pub(crate) paths: Vec<PathBuf>,
    /// Those of the paths that lead through a link, and were opened only for this.
    aliases: Vec<PathBuf>,
}

impl<'a> Overlay<'a> {
    pub(crate) fn lay(core: &'a Core, texts: &[(PathBuf, Arc<str>)]) -> Self {
        let (mut paths, mut aliases) = (Vec::new(), Vec::new());
        let mut state = core.state();
        state.overlaid = true;
        for (file, text) in texts {
            for path in [file.clone()].into_iter().chain(state.links.aliases(&core.watch, file)) {
                if core.set_other_text(&mut state, &path, text) {
                    aliases.extend((path != *file).then(|| path.clone()));
                }
                paths.push(path);
            }
        }
        Self { core, paths, aliases }
    }
}

impl Drop for Overlay<'_> {
    fn drop(&mut self) {
        let mut state = self.core.state();
        for path in &self.paths {
            let _ = self.core.load(&mut state, path);
        }
        self.aliases.iter().for_each(|path| state.close(path));
        state.documents.values_mut().for_each(|document| document.pulled = None);
        state.overlaid = false;
        self.core.trim(&mut state);
    }
}
