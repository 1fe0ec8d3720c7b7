//! typescript-language-server: its pushes carry no version and skip clean files, and it takes no
//! file events. So the tsserver behind it is asked and told directly.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use futures_util::future::{BoxFuture, try_join_all};
use serde_json::{Value, json};
use tokio::time::Instant;
use warden_lsp_proto::{Certainty, Diagnostic};

use super::{Habits, Waiting};
use crate::finality::{Answer, Diagnostics};
use crate::shared::Tick;
use crate::shared::disk::MAX_SINGLE_CHANGES;
use crate::shared::line_ends::Direction;
use crate::shared::{Core, State};
use crate::{Document, Error, Judgement};
use warden_files::{ChangeKind, FileChange};

const COMMAND: &str = "typescript.tsserverRequest";

#[derive(Debug)]
pub(super) struct Tsserver;

#[derive(Debug, Default)]
struct Notes {
    /// The files that changed while they were not open, and when. tsserver's own watcher would
    /// see that too late.
    outdated: HashMap<PathBuf, Tick>,
    /// The sources that were deleted since its projects were last loaded.
    deleted: HashSet<PathBuf>,
    /// When it last lost track of which files are in a project. One of those that comes back can be
    /// left in none, and a declaration file is in one only while no source has its name.
    confused: Tick,
}

impl Habits for Tsserver {
    fn takes_folder_moves(&self) -> bool {
        true
    }

    fn review(&self, core: &Core, judgement: &mut Judgement) {
        super::typescript::drop_false_errors(core, judgement);
    }

    /// After an extraction it offers to rename what was made, and fails if that is refused.
    fn is_for_a_person(&self, method: &str) -> bool {
        method == "_typescript.rename"
    }

    fn may_miss_new_file(&self, file: &Path) -> bool {
        has_namesake(file)
    }

    fn judge_document<'a>(
        &self,
        core: &'a Core,
        document: &'a Document,
        deadline: Instant,
    ) -> Option<BoxFuture<'a, Answer>> {
        Some(Box::pin(judge(core, document, deadline)))
    }

    fn resolve_imports_again<'a>(&self, core: &'a Core, deadline: Instant) -> Waiting<'a, ()> {
        Box::pin(resolve_imports_again(core, deadline))
    }

    fn accepts_overlay(&self, core: &Core, path: &Path) -> bool {
        !is_read_only_from_disk(core, path)
    }

    fn changed_on_disk(&self, core: &Core, state: &mut State, change: &FileChange) {
        if core.launch.reads(&change.path) || is_read_only_from_disk(core, &change.path) {
            let now = state.tick();
            state.notes::<Notes>().outdated.insert(change.path.clone(), now);
            let notes = state.notes::<Notes>();
            if change.kind == ChangeKind::Deleted && !change.ignored {
                notes.deleted.insert(change.path.clone());
            } else if notes.deleted.remove(&change.path) {
                notes.confused = now;
            }
            if change.kind != ChangeKind::Changed && has_declaration_file(change) {
                notes.confused = now;
            }
            if change.kind == ChangeKind::Created {
                state.created = now;
            }
        }
    }

    fn catch_up<'a>(&self, core: &'a Core, deadline: Instant) -> Waiting<'a, ()> {
        Box::pin(reload_outdated(core, deadline))
    }
}

/// Whether an import that leads to this script could lead to something beside it too.
fn has_namesake(script: &Path) -> bool {
    let stem = |path: &Path| path.file_name()?.to_str()?.split('.').next().map(str::to_owned);
    let module = if stem(script).as_deref() == Some("index") {
        script.parent().unwrap_or(script)
    } else {
        script
    };
    let is_module = |path: &PathBuf| {
        path.is_dir()
            || path
                .file_name()
                .and_then(|it| it.to_str())
                .is_some_and(|it| it.matches('.').count() == 1 || it.contains(".d."))
    };
    let mut others =
        module.with_file_name("").read_dir().into_iter().flatten().flatten().map(|it| it.path());
    others.any(|other| other != module && stem(&other) == stem(module) && is_module(&other))
}

fn has_declaration_file(change: &FileChange) -> bool {
    let is_typescript = change.path.extension().is_some_and(|it| it == "ts" || it == "tsx");
    is_typescript && !change.ignored && change.path.with_extension("d.ts").is_file()
}

/// Whether a file is of a kind that can be imported, but not opened.
fn is_read_only_from_disk(core: &Core, path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "json") || core.launch.also_reads.id_of(path).is_some()
}

/// Has tsserver read the outdated files again. It does so before it answers any later request.
async fn reload_outdated(core: &Core, deadline: Instant) -> Result<(), Error> {
    let (since, files, is_lost) = {
        let mut state = core.state();
        let Notes { outdated, deleted, confused } = state.notes();
        let (mut files, deleted, confused) =
            (Vec::from_iter(outdated.keys().cloned()), deleted.len(), *confused);
        let is_open = |path: &Path| state.documents.get(path).is_some_and(|open| !open.imported);
        files.retain(|path| !is_open(path));
        let is_lost = confused > state.processed || deleted > MAX_SINGLE_CHANGES;
        (state.tick(), files, is_lost)
    };
    if is_lost || files.len() > MAX_SINGLE_CHANGES {
        reload_projects(core, deadline).await?;
    } else {
        let reload = |file: &PathBuf| {
            tell(core, "reload", json!({ "file": file.to_string_lossy() }), deadline)
        };
        try_join_all(files.iter().map(reload)).await?;
    }
    core.state().notes::<Notes>().outdated.retain(|_, changed| *changed > since);
    Ok(())
}

async fn reload_projects(core: &Core, deadline: Instant) -> Result<(), Error> {
    let since = core.state().tick();
    tell(core, "reloadProjects", json!({}), deadline).await?;
    let mut state = core.state();
    state.processed = since;
    state.notes::<Notes>().deleted.clear();
    Ok(())
}

async fn judge(core: &Core, document: &Document, deadline: Instant) -> Answer {
    let lacks_command = |state: &State| {
        let offer = state.capabilities.offer("workspace/executeCommand");
        let commands = offer.and_then(|offer| offer["commands"].as_array());
        commands.is_some_and(|all| all.iter().all(|it| it != COMMAND))
    };
    if lacks_command(&core.state())
        && let Some(error) = core.too_old()
    {
        return Err(error);
    }
    let in_doubt = has_new_files(&core.state());
    let (diagnostics, certainty) = diagnose(core, document, deadline).await?;
    let unresolved = &core.launch.behaviour.unresolved_import_codes;
    let mut codes = diagnostics.iter().filter_map(|diagnostic| diagnostic.code.as_ref());
    if !in_doubt || !codes.any(|code| unresolved.contains(code)) {
        return Ok((diagnostics, certainty));
    }
    resolve_imports_again(core, deadline).await?;
    diagnose(core, document, deadline).await
}

fn has_new_files(state: &State) -> bool {
    state.created > state.processed
}

/// tsserver remembers where an import led until its own watcher sees a new file. That comes late,
/// and never for a file that is opened first.
async fn resolve_imports_again(core: &Core, deadline: Instant) -> Result<(), Error> {
    let alone = core.within(deadline, core.checking.lock()).await?;
    let _alone = alone.ok_or_else(|| core.timeout("diagnostics"))?;
    if has_new_files(&core.state()) {
        reload_projects(core, deadline).await?;
    }
    Ok(())
}

/// Sends a command whose answer is not waited for.
async fn tell(
    core: &Core,
    command: &str,
    arguments: Value,
    deadline: Instant,
) -> Result<(), Error> {
    send(core, json!([command, arguments, { "expectsResult": false }]), deadline).await.map(drop)
}

async fn send(core: &Core, arguments: Value, deadline: Instant) -> Result<Value, Error> {
    let params = json!({ "command": COMMAND, "arguments": arguments });
    core.request("workspace/executeCommand", params, deadline).await
}

async fn diagnose(core: &Core, document: &Document, deadline: Instant) -> Answer {
    let ask = |request: &str| send(core, json!([request, { "file": document.uri }]), deadline);
    let (syntax, meaning) =
        tokio::try_join!(ask("syntacticDiagnosticsSync"), ask("semanticDiagnosticsSync"))?;
    // Without a body, tsserver was cancelled or has died behind a server that lives on.
    let (Some(syntax), Some(meaning)) = (syntax["body"].as_array(), meaning["body"].as_array())
    else {
        if [&syntax, &meaning].iter().any(|reply| reply["type"] == "noServer") {
            core.stop("the tsserver behind it has died");
            return Err(core.end_error());
        }
        return Ok((Diagnostics::default(), Certainty::Incomplete));
    };
    let in_our_lines = |mut item: Value| {
        core.convert_lines(&mut item, Some(&document.uri), Direction::FromServer);
        Diagnostic::from_json(item)
    };
    let diagnostics: Diagnostics =
        syntax.iter().chain(meaning).map(convert).map(in_our_lines).collect();
    core.record_pull(&document.path, document.version, diagnostics.clone());
    Ok((diagnostics, Certainty::Final))
}

/// tsserver counts lines and UTF-16 columns from 1.
fn convert(item: &Value) -> Value {
    let zero_based = |number: &Value| number.as_u64().unwrap_or(1).saturating_sub(1);
    let position = |at: &Value| json!({ "line": zero_based(&at["line"]), "character": zero_based(&at["offset"]) });
    let severity = match item["category"].as_str() {
        Some("warning") => 2,
        Some("message") => 3,
        Some("suggestion") => 4,
        _ => 1,
    };
    json!({
        "range": { "start": position(&item["start"]), "end": position(&item["end"]) },
        "severity": severity,
        "code": item["code"],
        "source": item["source"].as_str().unwrap_or("typescript"),
        "message": item["text"],
    })
}
