//! What some servers need beyond the protocol, in one module each.
//!
//! The catalog selects a module by the strategies that it names, never by a server's id, so a
//! user's own server can use any of them.

pub(crate) mod clangd;
pub(super) mod gopls;
mod python;
pub(crate) mod rust_analyzer;
pub(super) mod svelte;
pub(super) mod tsserver;

use std::fmt::Debug;
use std::future::ready;
use std::path::{Path, PathBuf};

use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio::time::Instant;
use warden_catalog::{Behaviour, Dependents, DiskChanges, Finality, Readiness};

use super::{Core, State};
use crate::finality::{self, Answer};
use crate::{Document, Error, Judgement};
use warden_files::FileChange;

/// Work that waits for the server.
type Waiting<'a, T> = BoxFuture<'a, Result<T, Error>>;

/// The points at which servers differ. The defaults suit one that follows the protocol.
pub(crate) trait Habits: Debug + Sync {
    /// Judges files, and waits for the server's signal that it has finished.
    fn judge<'a>(
        &self,
        core: &'a Core,
        owner: u64,
        paths: &'a [PathBuf],
        deadline: Instant,
    ) -> Waiting<'a, Judgement> {
        Box::pin(finality::each(core, owner, paths, deadline))
    }

    /// Judges one open document, for [`finality::each`].
    fn judge_document<'a>(
        &self,
        core: &'a Core,
        document: &'a Document,
        deadline: Instant,
    ) -> BoxFuture<'a, Answer> {
        Box::pin(finality::by_protocol(core, document, deadline))
    }

    /// Sends a caller's request.
    fn request<'a>(
        &self,
        core: &'a Core,
        _owner: u64,
        method: &'a str,
        params: Value,
        deadline: Instant,
    ) -> Waiting<'a, Value> {
        Box::pin(core.request(method, params, deadline))
    }

    /// Corrects a judgement, once it holds all the files that the server has reported on.
    fn review(&self, _: &mut Judgement) {}

    /// Waits until requests cover the files that are new, and says whether they do.
    fn load_new_files<'a>(&self, _: &'a Core, _owner: u64, _: Instant) -> Waiting<'a, bool> {
        Box::pin(ready(Ok(true)))
    }

    /// Has the server find out anew where imports lead, if files have come since it last did.
    fn resolve_imports_again<'a>(&self, _: &'a Core, _: Instant) -> Waiting<'a, ()> {
        Box::pin(ready(Ok(())))
    }

    /// Whether a changed text is followed by `didSave`, on which many servers lint.
    fn saves_changes(&self) -> bool {
        true
    }

    /// Whether a document's next text must be sent by closing and opening it.
    fn must_reopen(&self, _: &State, _: &Path) -> bool {
        false
    }

    /// Whether a document stays open after its last owner has gone.
    fn keeps_open(&self, _: &State, _: &Path) -> bool {
        false
    }

    /// Sends the text of a file that the server imports, but does not take as a document.
    fn send_imported(&self, _: &mut State, _: &Path) {}

    /// Whether the server can be given other text for a file than the disk's.
    fn accepts_overlay(&self, _: &Core, _: &Path) -> bool {
        true
    }

    /// Runs once the `overlaid` files have their other text, and before the `asked` are judged.
    fn prepare_overlay<'a>(
        &self,
        _: &'a Core,
        _owner: u64,
        _overlaid: &'a [PathBuf],
        _asked: &'a [PathBuf],
        _: Instant,
    ) -> Waiting<'a, ()> {
        Box::pin(ready(Ok(())))
    }

    /// A file has changed, on disk or in an overlay.
    fn text_changed(&self, _: &mut State, _: &Path) {}

    /// The watcher has reported a change.
    fn changed_on_disk(&self, _: &Core, _: &mut State, _: &FileChange) {}

    /// Whether, with these further changes, only a new process would know the truth.
    fn cannot_follow(&self, _: &Core, _: &State, _: &[FileChange]) -> bool {
        false
    }

    /// Runs before each call, once the changes on disk have been forwarded.
    fn catch_up<'a>(&self, _: &'a Core, _: Instant) -> Waiting<'a, ()> {
        Box::pin(ready(Ok(())))
    }

    /// The server has sent a notification that the protocol does not define.
    fn notified(&self, _: &mut State, _method: &str, _params: &Value) {}
}

#[derive(Debug)]
struct Standard;

impl Habits for Standard {}

pub(super) fn of(behaviour: &Behaviour) -> &'static dyn Habits {
    match behaviour.finality {
        Finality::Flycheck => &rust_analyzer::RustAnalyzer,
        Finality::ProgressEnd => &gopls::Gopls,
        Finality::TsserverRequest => &tsserver::Tsserver,
        Finality::SyncedPush => &clangd::Clangd,
        _ if behaviour.readiness == Readiness::Synced => &clangd::Clangd,
        _ if behaviour.disk_changes == DiskChanges::Svelte => &svelte::Svelte,
        _ if behaviour.dependents == Dependents::Python => &python::Python,
        _ => &Standard,
    }
}
