//! clangd: a push with our version may still rest on old headers, until its `sync` request returns.
//!
//! It indexes a file when it gets its text, against the headers of that moment. A use of a name
//! that they lack is left out of the index, and stays out when a header declares it later. Such a
//! file has errors, so files with errors stay open, and are indexed again after a header's change.

mod templates;

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tokio::time::Instant;
use warden_catalog::{Build, Finality, Language, Readiness};
use warden_lsp_proto::{Certainty, Severity, WorkspaceEdit, uri_to_path};

use super::{Habits, Waiting};
use crate::finality::{self, Answer, Diagnostics, has_text, push};
use crate::readiness::{coverage, first_diagnostics, sources};
use crate::shared::Tick;
use crate::shared::disk::MAX_SINGLE_CHANGES;
use crate::shared::{Core, State};
use crate::{Coverage, Document, Error, Focus, Judgement};
use warden_files::{ChangeKind, FileChange};

/// The compiler reached its limit of errors, and says nothing of the rest of the file.
const GAVE_UP: &str = "fatal_too_many_errors";
const UNKNOWN_TARGET: &str = "it cannot parse with the flags of the compile database, such as a \
    `-march` that it does not know. Take that out with `CompileFlags: Remove` in `.clangd`";
/// How long inactive regions are waited for after a push. None come for a file that has no AST.
const REGIONS_GRACE: Duration = Duration::from_millis(500);
/// The most files that are opened for a server that has no index of its own.
const MAX_FILES_WITHOUT_INDEX: usize = 200;

#[derive(Debug)]
pub(super) struct Clangd;

#[derive(Debug, Default)]
struct Notes {
    /// When a header last changed.
    header_changed: Tick,
    /// Deleted files that the index may still hold.
    deleted: HashSet<PathBuf>,
    /// The lines of open documents that the preprocessor leaves out, and when the server said so.
    inactive: HashMap<PathBuf, (Tick, Vec<RangeInclusive<u32>>)>,
}

impl Habits for Clangd {
    fn judge<'a>(
        &self,
        core: &'a Core,
        owner: u64,
        paths: &'a [PathBuf],
        deadline: Instant,
    ) -> Option<Waiting<'a, Judgement>> {
        Some(Box::pin(async move {
            let mut judgement = finality::by_strategy(core, owner, paths, deadline).await?;
            for (path, file) in &mut judgement.files {
                match inactive_lines(core, path, deadline).await? {
                    Some(lines) => file.inactive = lines,
                    None if is_parsed(core, owner, path, deadline).await => {}
                    None => {
                        (file.certainty, judgement.certainty) =
                            (Certainty::Incomplete, Certainty::Incomplete);
                        judgement.trouble = Some(UNKNOWN_TARGET.to_owned());
                    }
                }
            }
            Ok(judgement)
        }))
    }

    fn judge_document<'a>(
        &self,
        core: &'a Core,
        document: &'a Document,
        deadline: Instant,
    ) -> Option<BoxFuture<'a, Answer>> {
        let is_own = core.launch.behaviour.finality == Finality::SyncedPush;
        is_own.then(|| Box::pin(judge(core, document, deadline)) as _)
    }

    fn ready<'a>(
        &self,
        core: &'a Core,
        owner: u64,
        sample: PathBuf,
        deadline: Instant,
    ) -> Option<Waiting<'a, Coverage>> {
        let is_own = core.launch.behaviour.readiness == Readiness::Synced;
        is_own.then(|| Box::pin(ready(core, owner, sample, deadline)) as _)
    }

    fn second_texts(
        &self,
        core: &Core,
        judgement: &Judgement,
        focus: &Focus<'_>,
    ) -> Vec<(PathBuf, Arc<str>)> {
        templates::texts(core, judgement, focus)
    }

    fn add_second_look(&self, judgement: &mut Judgement, paths: &[PathBuf], again: &Judgement) {
        templates::add(judgement, paths, again);
    }

    /// A header's change can give a call to another overload, and the index would not know.
    fn request<'a>(
        &self,
        core: &'a Core,
        owner: u64,
        method: &'a str,
        params: Value,
        deadline: Instant,
    ) -> Waiting<'a, Value> {
        Box::pin(async move {
            if method == "textDocument/rename" && core.state().notes::<Notes>().header_changed > 0 {
                let draft = core.request(method, params.clone(), deadline).await?;
                let Ok(edit) = WorkspaceEdit::from_json(&draft) else { return Ok(draft) };
                let files: Vec<_> = edit.paths().map(Path::to_owned).collect();
                finality::each(core, owner, &files, deadline).await?;
                if !sync(core, deadline).await? {
                    return Err(core.timeout("its index to follow a changed header"));
                }
            }
            core.request(method, params, deadline).await
        })
    }

    /// A save makes it look at every open file again.
    fn saves_changes(&self) -> bool {
        false
    }

    /// When clangd closes a document that has two texts queued, one of its workers blocks for good.
    /// So a text that it has not judged yet is replaced, and never followed by another.
    fn must_reopen(&self, state: &State, path: &Path) -> bool {
        !has_judged(state, path)
    }

    /// The index keeps what it last had of a closed file.
    fn keeps_open(&self, state: &State, path: &Path) -> bool {
        !has_judged(state, path) || had_errors(state, path)
    }

    /// While one overlaid file is reopened, another that includes it must not be read.
    fn prepare_overlay<'a>(
        &self,
        core: &'a Core,
        owner: u64,
        overlaid: &'a [PathBuf],
        asked: &'a [PathBuf],
        deadline: Instant,
    ) -> Waiting<'a, ()> {
        Box::pin(async move {
            let both: Vec<_> = asked.iter().filter(|path| overlaid.contains(path)).collect();
            for path in both.iter().filter(|_| both.len() > 1) {
                core.reopen(&mut core.state(), path);
                finality::judge(core, owner, std::slice::from_ref(path), deadline).await?;
            }
            Ok(())
        })
    }

    fn text_changed(&self, state: &mut State, path: &Path) {
        let Build::Includes { headers, .. } = Language::C.facts().build else { return };
        if path.extension().is_some_and(|it| headers.iter().any(|known| it == *known)) {
            state.notes::<Notes>().header_changed = state.changed;
        }
    }

    fn changed_on_disk(&self, core: &Core, state: &mut State, change: &FileChange) {
        // A file of any kind can be included, also one that git ignores.
        state.changed = state.tick();
        if change.kind == ChangeKind::Deleted && !change.ignored && core.launch.serves(&change.path)
        {
            state.notes::<Notes>().deleted.insert(change.path.clone());
        }
    }

    fn cannot_follow(&self, _: &Core, state: &State, _: &[FileChange]) -> bool {
        state.noted().is_some_and(|it: &Notes| it.deleted.len() > MAX_SINGLE_CHANGES)
    }

    fn notified(&self, state: &mut State, method: &str, params: &Value) {
        let path = params["textDocument"]["uri"].as_str().and_then(uri_to_path);
        let Some(path) = path.filter(|_| method == "textDocument/inactiveRegions") else { return };
        let line = |at: &Value| u32::try_from(at["line"].as_u64()?).ok();
        let regions = params["regions"].as_array().into_iter().flatten();
        let lines =
            regions.filter_map(|it| Some(line(&it["start"])?..=line(&it["end"])?)).collect();
        let now = state.tick();
        let mut inactive = std::mem::take(&mut state.notes::<Notes>().inactive);
        inactive.insert(path, (now, lines));
        inactive.retain(|path, _| state.documents.contains_key(path));
        state.notes::<Notes>().inactive = inactive;
    }
}

async fn judge(core: &Core, document: &Document, deadline: Instant) -> Answer {
    let path = &document.path;
    let (outdated, edited, idle) = {
        let state = core.state();
        let Some(open) = state.documents.get(path) else { return Err(core.timeout("diagnostics")) };
        (open.others_seen < state.changed, open.sent > open.opened, state.work.is_idle())
    };
    // Headers are compared by size and second, so only opening anew is sure to read them again. That
    // also stands in for `sync` while an index is being built, which `sync` would wait for.
    let mut reopen = outdated || (edited && !idle);
    if edited && !reopen {
        // A text that it has judged before may get no push of its own.
        reopen = !sync(core, deadline).await? || last_push(&core.state(), path).is_none();
    }
    if reopen && has_text(&core.state(), document) {
        core.reopen(&mut core.state(), path);
    }
    let answered = |state: &State| last_push(state, path).is_some() || !has_text(state, document);
    let finished = core.holds(deadline, answered).await?;
    let last = last_push(&core.state(), path);
    let gave_up = |list: &Diagnostics| list.iter().any(|it| it.code.as_deref() == Some(GAVE_UP));
    let whole = finished && last.as_ref().is_some_and(|last| !gave_up(last));
    let certainty = if whole { Certainty::Final } else { Certainty::Incomplete };
    Ok((last.unwrap_or_default(), certainty))
}

/// A push without a version only clears a document that was closed.
fn last_push(state: &State, path: &Path) -> Option<Diagnostics> {
    push::current(state, path)
        .filter(|push| push.version.is_some())
        .map(|push| push.diagnostics.clone())
}

/// Waits until the server has worked through every text sent so far.
async fn sync(core: &Core, deadline: Instant) -> Result<bool, Error> {
    let tick = {
        let mut state = core.state();
        if state.processed > state.sent {
            return Ok(true);
        }
        state.tick()
    };
    match core.request("sync", Value::Null, deadline).await {
        Ok(_) => {
            let mut state = core.state();
            state.processed = state.processed.max(tick);
            Ok(true)
        }
        Err(Error::Timeout { .. } | Error::Response { .. }) => Ok(false),
        Err(error) => Err(error),
    }
}

/// Whether the server has pushed for the text that it was last sent.
fn has_judged(state: &State, path: &Path) -> bool {
    let both = state.documents.get(path).zip(state.pushed.get(path));
    both.is_some_and(|(open, push)| push.version == Some(open.version.into()))
}

fn had_errors(state: &State, path: &Path) -> bool {
    let push = state.pushed.get(path);
    push.is_some_and(|push| push.diagnostics.iter().any(|it| it.severity == Severity::Error))
}

/// Where clangd cannot set up its compiler for a file, it pushes no errors and refuses all requests.
async fn is_parsed(core: &Core, owner: u64, path: &Path, deadline: Instant) -> bool {
    let Ok(document) = core.open(path, owner) else { return true };
    let params = json!({ "textDocument": { "uri": document.uri } });
    let answer = core.request("textDocument/documentLink", params, deadline).await;
    !answer.is_err_and(|it| it.to_string().contains("invalid AST"))
}

/// A server that reports inactive regions does so right after its push. `None` if it has not.
async fn inactive_lines(
    core: &Core,
    path: &Path,
    deadline: Instant,
) -> Result<Option<Vec<RangeInclusive<u32>>>, Error> {
    let reported = |state: &State| {
        let (at, lines) = state.noted::<Notes>()?.inactive.get(path)?;
        (*at > state.documents.get(path)?.sent).then(|| lines.clone())
    };
    if core.state().capabilities.offer("textDocument/inactiveRegions").is_none() {
        return Ok(Some(Vec::new()));
    }
    let until = deadline.min(Instant::now() + REGIONS_GRACE);
    core.until(until, reported).await
}

/// Waits until the index covers the project as it is now.
///
/// `sync` holds up every other request while it waits, so it comes last.
async fn ready(
    core: &Core,
    owner: u64,
    sample: PathBuf,
    deadline: Instant,
) -> Result<Coverage, Error> {
    if !first_diagnostics(core, owner, sample, deadline).await?
        || !core.holds(deadline, |state| state.work.is_idle()).await?
    {
        return Ok(coverage(core, false));
    }
    let deleted = DeletedFiles::open(core);
    if !sync(core, deadline).await? {
        return Ok(coverage(core, false));
    }
    deleted.were_read();
    reindex_after_headers(core);
    if !sync(core, deadline).await? {
        return Ok(coverage(core, false));
    }
    if core.state().work.announced {
        return Ok(Coverage::Whole);
    }
    // It never began an index, so it knows open files only.
    let files = sources(core);
    if files.len() > MAX_FILES_WITHOUT_INDEX {
        let reason = "it has no index and knows only open files; give it a compile_commands.json";
        return Ok(Coverage::Partial(reason.to_owned()));
    }
    let launch = &core.launch;
    let has = |extension: &str| files.iter().any(|it| it.extension() == Some(extension.as_ref()));
    let configured = launch.project_files.iter().any(|name| launch.root.join(name).exists());
    if !configured && has("c") && has("h") {
        let reason = "without flags it takes headers for C++, and does not link them to C files; \
                      give it a compile_commands.json or compile_flags.txt";
        return Ok(Coverage::Partial(reason.to_owned()));
    }
    let _open: Vec<_> = files.iter().filter_map(|path| core.open(path, owner).ok()).collect();
    Ok(coverage(core, sync(core, deadline).await?))
}

/// Has the files indexed again whose errors are older than a header's change.
fn reindex_after_headers(core: &Core) {
    let mut state = core.state();
    let header_changed = state.notes::<Notes>().header_changed;
    let outdated: Vec<PathBuf> = (state.documents.iter())
        .filter(|(path, open)| open.others_seen < header_changed && had_errors(&state, path))
        .map(|(path, _)| path.clone())
        .collect();
    outdated.iter().for_each(|path| core.reopen(&mut state, path));
}

/// Deleted files, open and empty until this is dropped. clangd takes no file events, so its index
/// forgets a file only once it has read an empty text for it.
struct DeletedFiles<'a> {
    core: &'a Core,
    paths: Vec<PathBuf>,
}

impl<'a> DeletedFiles<'a> {
    fn open(core: &'a Core) -> Self {
        let mut state = core.state();
        state.notes::<Notes>().deleted.retain(|path| !path.exists());
        let paths: Vec<_> = state.notes::<Notes>().deleted.iter().cloned().collect();
        for path in &paths {
            core.set_text(&mut state, path, &"".into(), None);
        }
        Self { core, paths }
    }

    /// The server has read them, so they are not needed again.
    fn were_read(self) {
        self.core.state().notes::<Notes>().deleted.retain(|path| !self.paths.contains(path));
    }
}

impl Drop for DeletedFiles<'_> {
    fn drop(&mut self) {
        let mut state = self.core.state();
        for path in &self.paths {
            let _ = self.core.load(&mut state, path);
        }
    }
}
