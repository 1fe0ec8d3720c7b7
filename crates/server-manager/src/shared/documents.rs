//! Open documents: opened once, with rising versions, and closed with their last owner.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use tokio::time::Instant;
use warden_lsp_proto::path_to_uri;

use super::Tick;
use super::line_ends::{counts_otherwise, to_send};
use super::reports::Report;
use super::{Core, State};
use crate::Error;
use warden_files::{Stamp, read_source};

/// Past this many, the least recently used documents that nobody is working on are closed.
const MAX_OPEN: usize = 256;

/// A file's text as a server has it. While this lives, the document is not closed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Document {
    /// The file.
    pub path: PathBuf,
    /// Its URI, for requests.
    pub uri: String,
    /// The version that the server got with this text.
    pub version: i32,
    /// The text, without a BOM.
    pub text: Arc<str>,
    _pin: Arc<()>,
}

#[derive(Debug)]
pub(crate) struct OpenDocument {
    pub(crate) version: i32,
    pub(crate) text: Arc<str>,
    /// `None` while the text is not the disk's.
    pub(crate) stamp: Option<Stamp>,
    /// When its text was last sent.
    pub(crate) sent: Tick,
    pub(crate) opened: Tick,
    /// When it was last sent with a text that is new to the server.
    pub(crate) edited: Tick,
    /// No other file has changed between its opening and this.
    pub(crate) others_seen: Tick,
    pub(crate) pulled: Option<Report>,
    /// The server only imports it, and does not know it as a document.
    pub(crate) imported: bool,
    /// The text that the server was last sent has other line ends for it than for us.
    pub(crate) counts_otherwise: bool,
    /// The text that a lease has set in place of the disk's, and that lease.
    held: Option<(u64, Arc<str>)>,
    owners: HashSet<u64>,
    used: Tick,
    pin: Arc<()>,
}

/// A file's text, and its stamp from just before it was read.
struct OnDisk(Option<Stamp>, Result<Arc<str>, Error>);

impl Core {
    fn on_disk(&self, path: &Path) -> OnDisk {
        // Left open under its old spelling, a file would still satisfy the imports of that.
        match self.watch.respelled(path) {
            Some(listed) => {
                let cause = format!("no such file. It is spelled {}.", listed.display());
                OnDisk(None, Err(warden_files::Error::File { path: path.to_owned(), cause }.into()))
            }
            None => OnDisk(Stamp::of(path), read_source(path).map_err(Error::from)),
        }
    }

    pub(crate) fn open(&self, path: &Path, owner: u64) -> Result<Document, Error> {
        let last_change = self.state().changed;
        let early = self.on_disk(path);
        let mut state = self.state();
        let overlaid =
            state.overlaid && state.documents.get(path).is_some_and(|d| d.stamp.is_none());
        if !overlaid {
            // A text that was read outside the lock must not overtake a newer one.
            let is_current = state.changed == last_change;
            self.give(&mut state, path, if is_current { early } else { self.on_disk(path) })?;
        }
        let used = state.tick();
        let document = state.documents.get_mut(path).ok_or(Error::ShutDown)?;
        document.owners.insert(owner);
        document.used = used;
        let document = Document {
            path: path.to_owned(),
            uri: path_to_uri(path),
            version: document.version,
            text: Arc::clone(&document.text),
            _pin: Arc::clone(&document.pin),
        };
        self.trim(&mut state);
        Ok(document)
    }

    /// Gives the server other text for a file than the disk's, until `owner` lets go of it.
    pub(crate) fn hold(&self, path: &Path, text: Arc<str>, owner: u64) {
        let mut state = self.state();
        self.set_other_text(&mut state, path, &text);
        state.documents.entry(path.to_owned()).and_modify(|open| open.held = Some((owner, text)));
    }

    /// Sends a text that is not the disk's. Returns whether the document was opened for that.
    pub(crate) fn set_other_text(&self, state: &mut State, path: &Path, text: &Arc<str>) -> bool {
        let is_new = !state.documents.contains_key(path);
        self.set_text(state, path, text, None);
        if is_new {
            self.mark_changed(state, path);
        }
        is_new
    }

    /// Gives the server a file's text from the disk, or closes it where it cannot be read. Reading
    /// under the lock keeps an older text from overtaking a newer one.
    pub(crate) fn load(&self, state: &mut State, path: &Path) -> Result<(), Error> {
        self.give(state, path, self.on_disk(path))
    }

    fn give(
        &self,
        state: &mut State,
        path: &Path,
        OnDisk(stamp, text): OnDisk,
    ) -> Result<(), Error> {
        if let Some((_, held)) = state.documents.get(path).and_then(|open| open.held.clone()) {
            self.set_text(state, path, &held, None);
            return Ok(());
        }
        let text = text.inspect_err(|_| {
            if state.documents.contains_key(path) {
                self.note_change(state, path);
                state.close(path);
            }
        })?;
        let was_outdated =
            state.changed_unopened.remove(path) && !state.documents.contains_key(path);
        let sent = self.set_text(state, path, &text, stamp);
        if was_outdated {
            self.mark_changed(state, path);
        }
        // Where a save begins the run that a judgement waits for, that sends its own.
        let is_timed = self.launch.behaviour.finality == warden_catalog::Finality::ProgressEnd;
        if sent && !is_timed && self.habits.saves_changes() {
            state.save(path);
        }
        Ok(())
    }

    /// Records that a file changes now, on disk or in an overlay.
    pub(crate) fn note_change(&self, state: &mut State, path: &Path) {
        state.changed = state.tick();
        self.habits.text_changed(state, path);
    }

    /// Returns whether anything was sent.
    pub(crate) fn set_text(
        &self,
        state: &mut State,
        path: &Path,
        text: &Arc<str>,
        stamp: Option<Stamp>,
    ) -> bool {
        let (tick, last_change) = (state.tick(), state.changed);
        let Some(document) = state.documents.get_mut(path) else {
            let (owners, pin) = Default::default();
            let text = Arc::clone(text);
            let document = OpenDocument {
                version: 0,
                text,
                stamp,
                sent: tick,
                opened: tick,
                edited: 0,
                others_seen: tick,
                pulled: None,
                imported: self.launch.also_reads.id_of(path).is_some(),
                counts_otherwise: false,
                held: None,
                owners,
                used: tick,
                pin,
            };
            state.documents.insert(path.to_owned(), document);
            state.first_open.get_or_insert_with(Instant::now);
            self.send_open(state, path);
            return true;
        };
        document.stamp = stamp;
        if document.text == *text {
            return false;
        }
        document.text = Arc::clone(text);
        document.used = tick;
        let has_seen_others = document.others_seen >= last_change;
        self.note_change(state, path);
        if let Some(document) = state.documents.get_mut(path).filter(|_| has_seen_others) {
            document.others_seen = state.changed;
        }
        self.send_edit(state, path);
        true
    }

    /// For a document that was opened with other text than the server may have read from the disk.
    /// pyright checks a file's dependents again after a change, but not after an opening.
    pub(crate) fn mark_changed(&self, state: &mut State, path: &Path) {
        self.note_change(state, path);
        self.send_edit(state, path);
    }

    fn send_edit(&self, state: &mut State, path: &Path) {
        self.resend(state, path);
        state.documents.get_mut(path).into_iter().for_each(|open| open.edited = open.sent);
    }

    /// Sends a document's whole text under a new version.
    pub(crate) fn resend(&self, state: &mut State, path: &Path) {
        // typescript-language-server turns a whole new text into a range, and miscounts its end.
        let miscounts = |open: &OpenDocument| {
            open.counts_otherwise || counts_otherwise(self.launch.behaviour.line_ends, &open.text)
        };
        if self.habits.must_reopen(state, path) || state.documents.get(path).is_some_and(miscounts)
        {
            return self.reopen(state, path);
        }
        let Some(document) = state.next_version(path) else { return };
        if document.imported {
            return self.habits.send_imported(state, path);
        }
        let params = json!({
            "textDocument": { "uri": path_to_uri(path), "version": document.version },
            "contentChanges": [{ "text": to_send(self.launch.behaviour.line_ends, &document.text) }],
            // Servers ignore what they do not know; clangd skips its wait for more keystrokes.
            "wantDiagnostics": true,
        });
        state.notify("textDocument/didChange", params);
    }

    /// Closes and opens a document, which makes a server forget all that it derived from it.
    pub(crate) fn reopen(&self, state: &mut State, path: &Path) {
        let Some(document) = state.documents.get(path) else { return };
        if !document.imported {
            state.notify("textDocument/didClose", identify(path));
        }
        self.send_open(state, path);
    }

    fn send_open(&self, state: &mut State, path: &Path) {
        let Some(document) = state.next_version(path) else { return };
        (document.opened, document.others_seen) = (document.sent, document.sent);
        document.counts_otherwise =
            counts_otherwise(self.launch.behaviour.line_ends, &document.text);
        if document.imported {
            return self.habits.send_imported(state, path);
        }
        let language = self.launch.languages.id_to_open(path);
        let item = json!({
            "uri": path_to_uri(path),
            "languageId": language,
            "version": document.version,
            "text": to_send(self.launch.behaviour.line_ends, &document.text),
        });
        state.notify("textDocument/didOpen", json!({ "textDocument": item }));
    }

    pub(crate) fn trim(&self, state: &mut State) {
        while state.documents.len() > MAX_OPEN && !state.overlaid {
            let free = state
                .documents
                .iter()
                .filter(|(_, open)| Arc::strong_count(&open.pin) == 1 && open.held.is_none());
            let oldest = free.min_by_key(|(_, open)| open.used).map(|(path, _)| path.clone());
            let Some(path) = oldest else { return };
            state.close(&path);
        }
    }

    pub(crate) fn disown(&self, owner: u64) {
        self.disown_where(owner, |_| true);
    }

    pub(crate) fn disown_where(&self, owner: u64, chosen: impl Fn(&Path) -> bool) {
        let mut state = self.state();
        let given_back = |(path, open): (&PathBuf, &mut OpenDocument)| {
            open.held.take_if(|(holder, _)| *holder == owner && chosen(path)).map(|_| path.clone())
        };
        for path in Vec::from_iter(state.documents.iter_mut().filter_map(given_back)) {
            let _ = self.load(&mut state, &path);
        }
        let mut orphans = Vec::new();
        for (path, open) in state.documents.iter_mut().filter(|(path, _)| chosen(path)) {
            if open.owners.remove(&owner) && open.owners.is_empty() && open.stamp.is_some() {
                orphans.push(path.clone());
            }
        }
        orphans.retain(|path| !self.habits.keeps_open(&state, path));
        orphans.iter().for_each(|path| state.close(path));
    }
}

impl State {
    /// Versions rise across all documents, so one that is opened again never repeats a number.
    fn next_version(&mut self, path: &Path) -> Option<&mut OpenDocument> {
        self.sent = self.tick();
        self.last_version = self.last_version.saturating_add(1);
        let document = self.documents.get_mut(path)?;
        (document.version, document.sent) = (self.last_version, self.sent);
        Some(document)
    }

    pub(crate) fn save(&mut self, path: &Path) {
        let Some(options) = self.capabilities.offer("textDocument/didSave") else { return };
        let Some(document) = self.documents.get(path).filter(|open| !open.imported) else { return };
        let mut params = identify(path);
        if options["includeText"] == true {
            params["text"] = json!(document.text);
        }
        self.notify("textDocument/didSave", params);
    }

    pub(crate) fn close(&mut self, path: &Path) {
        if self.documents.remove(path).is_some_and(|open| !open.imported) {
            self.notify("textDocument/didClose", identify(path));
        }
        if self.pushed.get(path).is_some_and(|push| push.diagnostics.is_empty()) {
            self.pushed.remove(path);
        }
    }
}

fn identify(path: &Path) -> Value {
    json!({ "textDocument": { "uri": path_to_uri(path) } })
}
