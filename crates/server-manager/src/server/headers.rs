//! Keeping an index of C files in step with their headers.
//!
//! clangd indexes a file when it gets its text, against the headers of that moment. A use of a name
//! that they lack is left out, and stays out when a header declares it later. What gives such a file
//! away is its errors.

use std::path::{Path, PathBuf};

use warden_catalog::Readiness;
use warden_lsp_proto::Severity;

use super::{Core, State};

const HEADER_EXTENSIONS: [&str; 5] = ["h", "hh", "hpp", "hxx", "cuh"];

impl State {
    /// Records that a file changes now, on disk or in an overlay.
    pub(super) fn note_change(&mut self, path: &Path) {
        self.changed = self.tick();
        if path.extension().is_some_and(|it| HEADER_EXTENSIONS.iter().any(|known| it == *known)) {
            self.header_changed = self.changed;
        }
    }

    fn had_errors(&self, path: &Path) -> bool {
        let push = self.pushed.get(path);
        push.is_some_and(|push| push.diagnostics.iter().any(|it| it.severity == Severity::Error))
    }

    /// Whether the server has pushed for the text that it was last sent.
    pub(super) fn has_judged(&self, path: &Path) -> bool {
        let both = self.documents.get(path).zip(self.pushed.get(path));
        both.is_some_and(|(open, push)| push.version == Some(open.version.into()))
    }
}

impl Core {
    /// Has the files indexed again whose errors are older than a header's change.
    pub(crate) fn reindex_after_headers(&self) {
        let mut state = self.state();
        let outdated: Vec<PathBuf> = (state.documents.iter())
            .filter(|(path, open)| {
                open.others_seen < state.header_changed && state.had_errors(path)
            })
            .map(|(path, _)| path.clone())
            .collect();
        outdated.iter().for_each(|path| self.reopen(&mut state, path));
    }

    /// Whether a document must outlast its owners: the index keeps what it has of a closed file.
    pub(super) fn index_needs(&self, state: &State, path: &Path) -> bool {
        self.launch.behaviour.readiness == Readiness::Synced
            && (!state.has_judged(path) || state.had_errors(path))
    }
}
