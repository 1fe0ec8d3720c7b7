//! The latest diagnostics of each file, pushed or pulled.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use tokio::time::Instant;
use warden_lsp_proto::{Diagnostic, uri_to_path};

use super::Tick;
use super::{Core, State};
use crate::Published;

/// The most files with pushed diagnostics that are remembered.
const MAX_PUSHED_FILES: usize = 20_000;

#[derive(Clone, Debug)]
pub(crate) struct Report {
    pub(crate) diagnostics: Arc<[Diagnostic]>,
    /// The document version that it is for, where the server says.
    pub(crate) version: Option<i64>,
    pub(crate) tick: Tick,
    pub(crate) at: Instant,
}

impl Core {
    pub(crate) fn record_push(&self, state: &mut State, mut params: Value) {
        let Some(mut path) = params["uri"].as_str().and_then(uri_to_path) else { return };
        if !state.documents.contains_key(&path) {
            path = dunce::canonicalize(&path).unwrap_or(path);
        }
        let Some(Value::Array(items)) = params.get_mut("diagnostics").map(Value::take) else {
            return;
        };
        // clangd can finish with an older text after a newer one.
        let version = params["version"].as_i64();
        let newest = state.pushed.get(&path).and_then(|push| push.version);
        let newest = newest.filter(|_| state.documents.contains_key(&path));
        if version.zip(newest).is_some_and(|(version, newest)| version < newest) {
            return;
        }
        let diagnostics = items.into_iter().map(Diagnostic::from_json).collect();
        let report = self.report(state, &path, diagnostics, version);
        let known = state.documents.contains_key(&path);
        if report.diagnostics.is_empty() && !known {
            state.pushed.remove(&path);
        } else if known || state.pushed.len() < MAX_PUSHED_FILES || state.pushed.contains_key(&path)
        {
            state.pushed.insert(path, report);
        } else {
            state.overflowed = true;
        }
    }

    pub(crate) fn record_pull(&self, path: &Path, version: i32, diagnostics: Arc<[Diagnostic]>) {
        let mut state = self.state();
        let report = self.report(&mut state, path, diagnostics, Some(version.into()));
        if let Some(document) = state.documents.get_mut(path) {
            document.pulled = Some(report);
        }
    }

    fn report(
        &self,
        state: &mut State,
        path: &Path,
        diagnostics: Arc<[Diagnostic]>,
        version: Option<i64>,
    ) -> Report {
        state.counters.diagnostic_batches += 1;
        if !state.overlaid && self.events.published.receiver_count() > 0 {
            let _ = self.events.published.send(Published {
                server: self.key.clone(),
                path: path.to_owned(),
                diagnostics: Arc::clone(&diagnostics),
                encoding: state.capabilities.encoding,
            });
        }
        Report { diagnostics, version, tick: state.tick(), at: Instant::now() }
    }
}

impl State {
    pub(crate) fn known_paths(&self) -> BTreeSet<&PathBuf> {
        self.documents.keys().chain(self.pushed.keys()).collect()
    }

    fn reports(&self, path: &Path) -> impl Iterator<Item = &Report> {
        let document = self.documents.get(path);
        let pulled = document.and_then(|document| document.pulled.as_ref());
        let current = document.map(|document| i64::from(document.version));
        let outdated =
            move |report: &&Report| report.version.zip(current).is_some_and(|(a, b)| a < b);
        self.pushed.get(path).into_iter().chain(pulled).filter(move |report| !outdated(report))
    }

    /// What was last pushed and pulled for a file, less what is known to be for older text.
    pub(crate) fn latest(&self, path: &Path) -> Arc<[Diagnostic]> {
        let lists = self.reports(path).map(|report| Arc::clone(&report.diagnostics));
        lists.reduce(|first, second| union(&first, &second)).unwrap_or_default()
    }

    pub(crate) fn last_report(&self, path: &Path) -> Option<Instant> {
        self.reports(path).map(|report| report.at).max()
    }
}

/// Both lists, less what the second only repeats of the first.
pub(crate) fn union(first: &Arc<[Diagnostic]>, second: &Arc<[Diagnostic]>) -> Arc<[Diagnostic]> {
    if first.is_empty() || second.is_empty() {
        return Arc::clone(if first.is_empty() { second } else { first });
    }
    let key = |d: &Diagnostic| (d.range.start.line, d.range.start.character, d.message.clone());
    let seen: std::collections::HashSet<_> = first.iter().map(key).collect();
    first.iter().chain(second.iter().filter(|d| !seen.contains(&key(d)))).cloned().collect()
}
