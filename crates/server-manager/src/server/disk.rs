//! Keeping a server in step with the disk, whoever writes to it.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;
use warden_catalog::DiskChanges;
use warden_lsp_proto::path_to_uri;

use super::{Core, State};
use crate::{ChangeKind, Error, FileChange, Stamp};

/// The most changed files that are opened in one go.
const MAX_OPENED_CHANGES: usize = 200;
/// Between calls, changes are gathered this long, so that a checkout is one batch.
const GATHER: Duration = Duration::from_millis(150);

impl Core {
    pub(super) async fn sync(&self, deadline: Instant) -> Result<(), Error> {
        self.watch.barrier(deadline).await?;
        if !self.forward_changes() {
            self.stop("its project changed more than it can follow");
        }
        if self.ended.is_cancelled() { Err(self.end_error()) } else { Ok(()) }
    }

    /// Forwards changes between calls too, so that subscribers hear of their effects.
    pub(super) async fn follow_disk(&self) -> ! {
        loop {
            self.changes.arrived().await;
            tokio::time::sleep(GATHER).await;
            // A call that follows does the same, so giving up here loses nothing.
            let deadline = Instant::now() + Duration::from_secs(60);
            if let Ok(_shared) = self.share(deadline).await {
                let _ = self.sync(deadline).await;
            }
        }
    }

    /// Returns `false` where only a fresh process would know the truth.
    fn forward_changes(&self) -> bool {
        let mut state = self.state();
        let changes = self.changes.take();
        let launch = &self.launch;
        let told = state.capabilities.watches_files();
        let in_project = |change: &&FileChange| change.path.starts_with(&launch.root);
        let unopened: Vec<&FileChange> = (changes.iter().filter(in_project))
            .filter(|change| !change.ignored && launch.languages.id_of(&change.path).is_some())
            .filter(|change| !state.documents.contains_key(&change.path))
            .filter(|_| launch.behaviour.disk_changes == DiskChanges::Open && !launch.linter)
            .filter(|_| launch.behaviour.dependents != warden_catalog::Dependents::None)
            .collect();
        let configures = |change: &FileChange| {
            launch.project_files.iter().any(|name| change.path.ends_with(name))
                && launch.languages.id_of(&change.path).is_none()
        };
        let too_many = unopened.len() > MAX_OPENED_CHANGES;
        if !told && (too_many || changes.iter().filter(in_project).any(configures)) {
            return false;
        }

        let mut events: Vec<Value> = Vec::new();
        for change in &changes {
            let watched = state.capabilities.watches(&launch.root, &change.path, change.kind);
            if watched {
                let kind = match change.kind {
                    ChangeKind::Created => 1,
                    ChangeKind::Changed => 2,
                    ChangeKind::Deleted => 3,
                };
                events.push(json!({ "uri": path_to_uri(&change.path), "type": kind }));
            }
            if state.documents.contains_key(&change.path) {
                let _ = self.load(&mut state, &change.path);
            } else if watched || !change.ignored {
                state.changed = state.tick();
            }
            if change.kind == ChangeKind::Deleted {
                state.pushed.remove(&change.path);
            }
        }
        self.refresh_unwatched(&mut state);
        if !events.is_empty() {
            state.notify("workspace/didChangeWatchedFiles", json!({ "changes": events }));
        }
        for change in unopened.into_iter().filter(|_| !too_many) {
            if change.kind != ChangeKind::Deleted {
                let _ = self.load(&mut state, &change.path);
            } else if !told {
                // On closing a document, a server looks for it on disk and finds it gone.
                self.set_text(&mut state, &change.path, &"".into(), None);
                state.close(&change.path);
            }
        }
        self.trim(&mut state);
        true
    }

    /// Open documents can lie where no watch reaches: in ignored folders, or outside the workspace.
    fn refresh_unwatched(&self, state: &mut State) {
        let differing = state.documents.iter().filter(|(path, open)| open.stamp != Stamp::of(path));
        for path in differing.map(|(path, _)| path.clone()).collect::<Vec<PathBuf>>() {
            let _ = self.load(state, &path);
        }
    }
}
