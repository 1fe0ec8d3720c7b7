//! The points at which servers differ. Each server's own answers are in `crate::habits`.

use std::fmt::Debug;
use std::future::ready;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio::time::Instant;
use warden_files::FileChange;
use warden_lsp_proto::{Certainty, Diagnostic};

use super::{Core, Document, State};
use crate::{Coverage, Error, Judgement};

/// Work that waits for the server.
pub(crate) type Waiting<'a, T> = BoxFuture<'a, Result<T, Error>>;

/// The files that a judgement is made for.
#[derive(Debug, Default)]
pub struct Focus<'a> {
    /// Those that changed, or that had errors.
    pub touched: Vec<&'a Path>,
    /// Those that changed, or that a change reaches.
    pub reached: Vec<&'a Path>,
}

/// The defaults suit a server that follows the protocol.
pub(crate) trait Habits: Debug + Sync {
    /// Judges files in a way of its own, and waits for the server's signal that it has finished.
    fn judge<'a>(
        &self,
        _: &'a Core,
        _owner: u64,
        _: &'a [PathBuf],
        _: Instant,
    ) -> Option<Waiting<'a, Judgement>> {
        None
    }

    /// The same for one open document.
    fn judge_document<'a>(
        &self,
        _: &'a Core,
        _: &'a Document,
        _: Instant,
    ) -> Option<Waiting<'a, (Arc<[Diagnostic]>, Certainty)>> {
        None
    }

    /// Whether a request of its own only prompts an editor's user, so that an empty answer will do.
    fn is_for_a_person(&self, _method: &str) -> bool {
        false
    }

    /// Waits for its index in a way of its own. `sample` is an open document.
    fn ready<'a>(
        &self,
        _: &'a Core,
        _owner: u64,
        _sample: PathBuf,
        _: Instant,
    ) -> Option<Waiting<'a, Coverage>> {
        None
    }

    /// The files that must be open for a save to have these judged.
    fn to_open(&self, _: &Core, paths: &[PathBuf]) -> Vec<PathBuf> {
        paths.to_vec()
    }

    /// After such a save, corrects what the server knows wrongly, and says whether there was any.
    fn reload_stale(&self, _: &Core, _owner: u64) -> bool {
        false
    }

    /// Other texts for the files of a judgement, with which the server would read more.
    fn second_texts(&self, _: &Core, _: &Judgement, _: &Focus<'_>) -> Vec<(PathBuf, Arc<str>)> {
        Vec::new()
    }

    /// Adds what it found in those.
    fn add_second_look(&self, _: &mut Judgement, _paths: &[PathBuf], _again: &Judgement) {}

    /// Whether it must hear of a folder's move as one, though it asks only for files.
    fn takes_folder_moves(&self) -> bool {
        false
    }

    /// Whether it answers from files before it has registered for their events, and so must hear of
    /// every change unasked.
    fn registers_late(&self) -> bool {
        false
    }

    /// Why it cannot resolve the standard library, and what mends that.
    fn library_fault(&self, _: &State) -> Option<&'static str> {
        None
    }

    /// Whether it may keep an import where it led, though this new file takes that over.
    fn may_miss_new_file(&self, _: &Path) -> bool {
        false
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
    fn review(&self, _: &Core, _: &mut Judgement) {}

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
