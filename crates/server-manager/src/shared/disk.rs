//! Keeping a server in step with the disk, whoever writes to it.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;
use warden_catalog::{Dependents, DiskChanges, ProjectChanges, Readiness};
use warden_lsp_proto::path_to_uri;

use super::{Core, State, project_files};
use crate::Error;
use warden_files::{ChangeKind, FileChange, Stamp};

/// The most changed files that a server is given one by one.
pub(crate) const MAX_SINGLE_CHANGES: usize = 200;
/// Between calls, changes are gathered this long, so that a checkout is one batch.
const GATHER: Duration = Duration::from_millis(150);

impl Core {
    /// Tells the server of every change up to now, before a call.
    pub(crate) async fn sync(&self, deadline: Instant) -> Result<(), Error> {
        self.watch.barrier(deadline).await?;
        {
            let mut state = self.state();
            let changes = [self.take_changes(), self.take_ignored_changes(&mut state)].concat();
            self.forward(&mut state, changes);
            state.forwarded = state.tick();
        }
        if self.ended.is_cancelled() {
            return Err(self.end_error());
        }
        self.habits.catch_up(self, deadline).await
    }

    /// Forwards changes between calls too, so that subscribers hear of their effects. Ignored files
    /// wait for the next call, so that all the output of a build reaches the server as one batch.
    pub(crate) async fn follow_disk(&self) -> ! {
        loop {
            self.changes.arrived().await;
            tokio::time::sleep(GATHER).await;
            // A call that follows does the same, so giving up here loses nothing.
            let deadline = Instant::now() + Duration::from_secs(60);
            if let Ok(_shared) = self.share(deadline).await
                && self.watch.barrier(deadline).await.is_ok()
            {
                self.forward(&mut self.state(), self.take_changes());
            }
        }
    }

    fn take_changes(&self) -> Vec<FileChange> {
        self.changes.take().into_iter().filter(|change| !change.ignored).collect()
    }

    fn take_ignored_changes(&self, state: &mut State) -> Vec<FileChange> {
        let changes = self.ignored_changes.take();
        state.links.notice(&changes);
        changes.into_iter().filter(|change| change.ignored).collect()
    }

    /// Stops the server instead, where only a fresh process would know the truth.
    fn forward(&self, state: &mut State, mut changes: Vec<FileChange>) {
        let aliases = self.aliases(state, &changes);
        changes.extend(aliases);
        let mut unopened = self.to_open(state, &changes);
        if self.needs_restart(state, &changes, &unopened) {
            return self.stop_locked(state, "its project changed more than it can follow");
        }
        if unopened.len() > MAX_SINGLE_CHANGES {
            unopened.retain(|change| change.kind == ChangeKind::Created);
            unopened.truncate(MAX_SINGLE_CHANGES);
        }

        let is_build = changes.iter().filter(|change| change.ignored).count() > MAX_SINGLE_CHANGES;
        let mut events = self.folder_events(&changes);
        for change in &changes {
            let is_noise = is_build && change.ignored && !self.is_input(change);
            let announced = !is_noise && self.wants_event(state, change);
            events.extend(announced.then(|| event(&change.path, change.kind)));
            self.record(state, change, announced);
        }
        self.refresh_unwatched(state);
        if !events.is_empty() {
            state.notify("workspace/didChangeWatchedFiles", json!({ "changes": events }));
        }
        for change in unopened {
            if change.kind != ChangeKind::Deleted {
                let _ = self.load(state, &change.path);
            } else if !self.takes_events(state) {
                // On closing a document, a server looks for it on disk and finds it gone.
                self.set_text(state, &change.path, &"".into(), None);
                state.close(&change.path);
            }
        }
        self.trim(state);
    }

    /// The coming and going of the folders around sources, for a server that needs to be told. Which
    /// folders are new is not known, so it is told of all those above a new file.
    fn folder_events(&self, changes: &[FileChange]) -> Vec<Value> {
        if self.launch.behaviour.disk_changes != DiskChanges::Folders {
            return Vec::new();
        }
        let (root, mut folders) = (&self.launch.root, BTreeSet::new());
        let moves =
            |it: &&FileChange| it.kind != ChangeKind::Changed && self.launch.reads(&it.path);
        for FileChange { path, kind, .. } in changes.iter().filter(moves) {
            let above =
                path.ancestors().skip(1).take_while(|it| it.starts_with(root) && it != root);
            folders.extend(above.filter(|it| *kind == ChangeKind::Created || !it.exists()));
        }
        let kind =
            |path: &Path| if path.exists() { ChangeKind::Created } else { ChangeKind::Deleted };
        folders.into_iter().map(|path| event(path, kind(path))).collect()
    }

    /// The same changes under the paths that links give them. Those count as ignored, as links do.
    fn aliases(&self, state: &mut State, changes: &[FileChange]) -> Vec<FileChange> {
        let mut aliases = Vec::new();
        for change in changes.iter().filter(|it| self.launch.languages.id_of(&it.path).is_some()) {
            let paths = state.links.aliases(&self.watch, &change.path).into_iter();
            aliases.extend(paths.map(|path| FileChange { path, kind: change.kind, ignored: true }));
        }
        aliases
    }

    /// The changed files that the server gets the text of, though nobody has opened them.
    fn to_open<'a>(&self, state: &State, changes: &'a [FileChange]) -> Vec<&'a FileChange> {
        let behaviour = &self.launch.behaviour;
        if self.launch.linter || behaviour.dependents == Dependents::None {
            return Vec::new();
        }
        let mut folders = HashSet::new();
        (changes.iter())
            .filter(|change| !change.ignored && self.launch.reads(&change.path))
            .filter(|change| !state.documents.contains_key(&change.path))
            .filter(|change| {
                // gopls does not load a new package until one of its files is open.
                behaviour.disk_changes != DiskChanges::Notify
                    || (change.kind == ChangeKind::Created
                        && self.launch.serves(&change.path)
                        && folders.insert(change.path.parent()))
            })
            .collect()
    }

    fn needs_restart(
        &self,
        state: &State,
        changes: &[FileChange],
        to_open: &[&FileChange],
    ) -> bool {
        let launch = &self.launch;
        let too_many = to_open.len() > MAX_SINGLE_CHANGES;
        let reconfigured = || project_files::have_changed(launch, &self.watch, changes);
        if self.habits.cannot_follow(self, state, changes) {
            return true;
        }
        if !self.takes_events(state) {
            return too_many || reconfigured();
        }
        if self.outruns_listing(changes) {
            return true;
        }
        // Such a server acts late on events from outside its root, and caches failed imports.
        let is_missed = |change: &&FileChange| {
            !change.path.starts_with(&launch.root)
                && (too_many || change.kind != ChangeKind::Changed)
        };
        launch.behaviour.project_changes == ProjectChanges::Restart
            && (to_open.iter().any(is_missed) || reconfigured())
    }

    /// Whether a server that lists the project would miss that sources have come or gone: where its
    /// config leaves them out, or where they are too many to open before an import leads to them.
    fn outruns_listing(&self, changes: &[FileChange]) -> bool {
        let launch = &self.launch;
        if launch.behaviour.readiness != Readiness::Listed {
            return false;
        }
        let is_source = |it: &&FileChange| !it.ignored && launch.reads(&it.path);
        let moved = changes.iter().filter(|it| it.kind != ChangeKind::Changed).filter(is_source);
        // Tests are often left out, and a new one is imported by nothing.
        let is_new_test = |it: &&FileChange| {
            let name = it.path.file_stem().unwrap_or_default().to_string_lossy();
            it.kind == ChangeKind::Created && (name.starts_with("test_") || name.ends_with("_test"))
        };
        let moved = moved.filter(|it| !is_new_test(it));
        let created = moved.clone().filter(|it| it.kind == ChangeKind::Created).count();
        moved.clone().next().is_some()
            && (created > MAX_SINGLE_CHANGES
                || !launch.unlisted(moved.map(|it| &it.path)).is_empty())
    }

    fn takes_events(&self, state: &State) -> bool {
        state.capabilities.watches_files()
            || self.launch.behaviour.disk_changes == DiskChanges::Notify
    }

    fn wants_event(&self, state: &State, change: &FileChange) -> bool {
        // A server reads files before it registers for them, and gopls never registers for a module
        // that it reads through `replace`. So where no opening follows, it is told unasked.
        let is_only_news =
            change.ignored || self.launch.behaviour.disk_changes == DiskChanges::Notify;
        (is_only_news && self.is_input(change))
            || (self.habits.registers_late() && self.launch.reaches(&change.path))
            || state.capabilities.watches(&self.launch.root, &change.path, change.kind)
    }

    /// Whether the file is a source that the server may read, or a project file of one.
    fn is_input(&self, FileChange { path, .. }: &FileChange) -> bool {
        self.launch.reads(path)
            || (self.launch.reaches(path) && project_files::is_named(&self.launch, path))
    }

    /// Sends an open document's new text, and notes any change for the judgements that follow.
    fn record(&self, state: &mut State, change: &FileChange, announced: bool) {
        let FileChange { path, kind, ignored } = change;
        let is_read = self.launch.reads(path);
        if state.documents.contains_key(path) {
            let _ = self.load(state, path);
            // The document may have been opened after the change, but before this report of it.
            let open = state.documents.get(path);
            if open.is_some_and(|open| open.sent == open.opened && open.sent > state.forwarded) {
                self.mark_changed(state, path);
            }
        } else if announced || is_read || !ignored {
            self.note_change(state, path);
            // A server that lists the project heeds no event about a file that its config leaves out.
            let is_heeded = !ignored
                && path.starts_with(&self.launch.root)
                && self.launch.behaviour.readiness != Readiness::Listed;
            if is_read && !is_heeded && *kind == ChangeKind::Changed {
                state.changed_unopened.insert(path.clone());
            }
        }
        match kind {
            ChangeKind::Created if is_read => state.created = state.tick(),
            ChangeKind::Deleted => {
                state.pushed.remove(path);
                state.changed_unopened.remove(path);
            }
            _ => {}
        }
        self.habits.changed_on_disk(self, state, change);
    }

    /// Open documents can lie where no watch reaches: in ignored folders, or outside the workspace.
    fn refresh_unwatched(&self, state: &mut State) {
        let differing = state.documents.iter().filter(|(path, open)| open.stamp != Stamp::of(path));
        for path in differing.map(|(path, _)| path.clone()).collect::<Vec<PathBuf>>() {
            let _ = self.load(state, &path);
        }
    }
}

fn event(path: &Path, kind: ChangeKind) -> Value {
    let kind = match kind {
        ChangeKind::Created => 1,
        ChangeKind::Changed => 2,
        ChangeKind::Deleted => 3,
    };
    json!({ "uri": path_to_uri(path), "type": kind })
}
