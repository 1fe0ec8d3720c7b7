//! Keeping a server in step with the disk, whoever writes to it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;
use warden_catalog::{Dependents, DiskChanges, Launch, Readiness};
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
        let Launch { root, behaviour, .. } = &*self.launch;
        let registered = state.capabilities.watches_files();
        let told = registered || behaviour.disk_changes == DiskChanges::Notify;
        let mut unopened = self.to_open(&state, &changes);
        let too_many = unopened.len() > MAX_OPENED_CHANGES;
        let overwhelmed = too_many || state.deleted.len() > MAX_OPENED_CHANGES;
        if !told && (overwhelmed || changes.iter().any(|change| self.configures(change))) {
            return false;
        }
        if too_many {
            unopened.retain(|change| change.kind == ChangeKind::Created);
            unopened.truncate(MAX_OPENED_CHANGES);
        }

        let mut events: Vec<Value> = Vec::new();
        for change @ FileChange { path, kind, .. } in &changes {
            // One that is known to listen reads the project before it gets round to registering.
            let presumed = told && !registered && (self.serves(change) || self.configures(change));
            let watched = presumed || state.capabilities.watches(root, path, *kind);
            if watched {
                let kind = match kind {
                    ChangeKind::Created => 1,
                    ChangeKind::Changed => 2,
                    ChangeKind::Deleted => 3,
                };
                events.push(json!({ "uri": path_to_uri(path), "type": kind }));
            }
            if state.documents.contains_key(path) {
                let _ = self.load(&mut state, path);
                // Its opening may have overtaken this event.
                let open = state.documents.get(path);
                if open.is_some_and(|open| open.sent == open.opened && open.sent > state.forwarded)
                {
                    self.mark_changed(&mut state, path);
                }
            } else if watched || !change.ignored {
                state.note_change(path);
            }
            if *kind == ChangeKind::Created && self.serves(change) {
                state.created = state.tick();
            } else if *kind == ChangeKind::Deleted {
                state.pushed.remove(path);
                if behaviour.readiness == Readiness::Synced && self.serves(change) {
                    state.deleted.insert(path.clone());
                }
            }
        }
        self.refresh_unwatched(&mut state);
        if !events.is_empty() {
            state.notify("workspace/didChangeWatchedFiles", json!({ "changes": events }));
        }
        for change in unopened {
            if change.kind != ChangeKind::Deleted {
                let _ = self.load(&mut state, &change.path);
            } else if !told {
                // On closing a document, a server looks for it on disk and finds it gone.
                self.set_text(&mut state, &change.path, &"".into(), None);
                state.close(&change.path);
            }
        }
        self.trim(&mut state);
        state.forwarded = state.tick();
        true
    }

    /// The changed files that the server gets the text of, though nobody has opened them.
    fn to_open<'a>(&self, state: &State, changes: &'a [FileChange]) -> Vec<&'a FileChange> {
        let behaviour = &self.launch.behaviour;
        if self.launch.linter || behaviour.dependents == Dependents::None {
            return Vec::new();
        }
        let mut folders = HashSet::new();
        (changes.iter())
            .filter(|change| self.serves(change) && !state.documents.contains_key(&change.path))
            .filter(|change| {
                // gopls does not load a new package until one of its files is open.
                behaviour.disk_changes == DiskChanges::Open
                    || (change.kind == ChangeKind::Created && folders.insert(change.path.parent()))
            })
            .collect()
    }

    fn serves(&self, change: &FileChange) -> bool {
        !change.ignored && self.launch.serves(&change.path)
    }

    fn configures(&self, change: &FileChange) -> bool {
        self.launch.is_configured_by(&change.path)
    }

    /// Open documents can lie where no watch reaches: in ignored folders, or outside the workspace.
    fn refresh_unwatched(&self, state: &mut State) {
        let differing = state.documents.iter().filter(|(path, open)| open.stamp != Stamp::of(path));
        for path in differing.map(|(path, _)| path.clone()).collect::<Vec<PathBuf>>() {
            let _ = self.load(state, &path);
        }
    }
}
