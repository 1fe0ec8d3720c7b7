//! Knowing that a server has finished with exactly the text that it was sent.
//!
//! The strategies that the protocol allows are the modules here. Those that rest on one server's
//! extensions are among its [habits](crate::habits).

mod changed_push;
mod progress_end;
mod prompted_push;
mod pull;
pub(crate) mod push;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use tokio::time::Instant;
use warden_catalog::{Dependents, Finality, Launch};
use warden_lsp_proto::{Certainty, Diagnostic, Severity};

use crate::shared::{Core, State};
use crate::{Document, Error, FileJudgement, Judgement};

pub(crate) type Diagnostics = Arc<[Diagnostic]>;
/// A strategy's answer for one document.
pub(crate) type Answer = Result<(Diagnostics, Certainty), Error>;

pub(crate) async fn judge(
    core: &Core,
    owner: u64,
    paths: &[PathBuf],
    deadline: Instant,
) -> Result<Judgement, Error> {
    let mut judgement = match core.habits.judge(core, owner, paths, deadline) {
        Some(own) => own.await?,
        None => by_strategy(core, owner, paths, deadline).await?,
    };
    mark_strays(&core.launch, &mut judgement);
    soften_false_errors(&core.launch, &mut judgement);
    let state = core.state();
    if let Some(failure) = state.work.failure() {
        (judgement.certainty, judgement.trouble) =
            (Certainty::Incomplete, Some(failure.to_owned()));
        judgement.files.values_mut().for_each(|file| file.certainty = Certainty::Incomplete);
        judgement.only_strays_unjudged = false;
    }
    if core.launch.behaviour.dependents == Dependents::Workspace {
        add_other_files(&state, &mut judgement);
    }
    if judgement.certainty == Certainty::Incomplete
        && judgement.trouble.is_none()
        && !judgement.only_strays_unjudged
    {
        judgement.trouble = state.work.current().map(|task| format!("it is still busy ({task})"));
    }
    drop(state);
    core.habits.review(core, &mut judgement);
    Ok(judgement)
}

/// Judges files as the entry's `finality` says.
pub(crate) async fn by_strategy(
    core: &Core,
    owner: u64,
    paths: &[PathBuf],
    deadline: Instant,
) -> Result<Judgement, Error> {
    match core.launch.behaviour.finality {
        Finality::ProgressEnd => progress_end::judge(core, owner, paths, deadline).await,
        _ => each(core, owner, paths, deadline).await,
    }
}

/// Judges documents one by one, several at a time.
pub(crate) async fn each(
    core: &Core,
    owner: u64,
    paths: &[PathBuf],
    deadline: Instant,
) -> Result<Judgement, Error> {
    // Requests are answered in turn, while windows of quiet can all run side by side.
    let finality = core.launch.behaviour.finality;
    let waits = matches!(finality, Finality::Auto | Finality::Settle | Finality::ChangedPush);
    let at_once = if waits { 64 } else { 8 };
    let mut answers = stream::iter(0..paths.len())
        .map(|index| async move { (index, one(core, owner, &paths[index], deadline).await) })
        .buffer_unordered(at_once);
    let mut judgement = Judgement::new(Certainty::Final);
    while let Some((index, answer)) = answers.next().await {
        let certainty = match answer {
            Ok(file) => {
                let certainty = file.certainty;
                judgement.files.insert(paths[index].clone(), file);
                certainty
            }
            Err(Error::Timeout { .. }) => Certainty::Incomplete,
            Err(error @ (Error::File { .. } | Error::Response { .. })) => {
                judgement.failures.push(error);
                Certainty::Incomplete
            }
            Err(error) => return Err(error),
        };
        judgement.certainty = judgement.certainty.min(certainty);
    }
    Ok(judgement)
}

async fn one(
    core: &Core,
    owner: u64,
    path: &Path,
    deadline: Instant,
) -> Result<FileJudgement, Error> {
    loop {
        if Instant::now() >= deadline {
            return Err(core.timeout("diagnostics"));
        }
        let document = core.open(path, owner)?;
        let answer = match core.habits.judge_document(core, &document, deadline) {
            Some(own) => own.await,
            None => by_protocol(core, &document, deadline).await,
        };
        // Where the file changed meanwhile, the answer could be for either text.
        if has_text(&core.state(), &document) || core.ended.is_cancelled() {
            let (diagnostics, certainty) = answer?;
            return Ok(FileJudgement::new(Some(document.text), diagnostics, certainty));
        }
    }
}

/// Judges a document with nothing but what the protocol defines.
async fn by_protocol(core: &Core, document: &Document, deadline: Instant) -> Answer {
    match core.launch.behaviour.finality {
        Finality::Pull | Finality::Flycheck => pull::judge(core, document, deadline).await,
        Finality::ChangedPush => changed_push::judge(core, document, deadline).await,
        Finality::PromptedPush => prompted_push::judge(core, document, deadline).await,
        _ => push::judge(core, document, deadline).await,
    }
}

pub(crate) fn has_text(state: &State, document: &Document) -> bool {
    state.documents.get(&document.path).is_some_and(|open| Arc::ptr_eq(&open.text, &document.text))
}

fn mark_strays(launch: &Launch, judgement: &mut Judgement) {
    let silent = judgement.files.iter().filter(|(_, file)| file.diagnostics.is_empty());
    for path in launch.excluded(silent.map(|(path, _)| path)) {
        judgement.mark_stray(&path);
    }
    let Some(sign) = &launch.behaviour.stray_message else { return };
    let is_stray =
        |file: &FileJudgement| file.diagnostics.iter().any(|it| it.message.contains(sign));
    let strays = judgement.files.iter().filter(|(_, file)| is_stray(file));
    for path in strays.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
        judgement.mark_stray(&path);
    }
}

fn soften_false_errors(launch: &Launch, judgement: &mut Judgement) {
    for rule in &launch.behaviour.false_errors {
        let is_false = |it: &Diagnostic| {
            it.severity == Severity::Error && rule.has(&it.message, it.code.as_deref())
        };
        for (path, file) in &mut judgement.files {
            let text = file.text.as_deref().unwrap_or_default();
            if file.diagnostics.iter().any(is_false) && rule.is_for(path, text) {
                let mut all = file.diagnostics.to_vec();
                all.iter_mut()
                    .filter(|it| is_false(it))
                    .for_each(|it| it.severity = Severity::Warning);
                file.diagnostics = all.into();
            }
        }
    }
}

fn add_other_files(state: &State, judgement: &mut Judgement) {
    if state.overflowed {
        judgement.certainty = judgement.certainty.min(Certainty::Incomplete);
        judgement.trouble = Some("it reported on more than 20,000 files".to_owned());
        judgement.only_strays_unjudged = false;
    }
    let certainty =
        if judgement.only_strays_unjudged { Certainty::Final } else { judgement.certainty };
    for (path, push) in state.pushed.iter().filter(|(_, push)| !push.diagnostics.is_empty()) {
        judgement.files.entry(path.clone()).or_insert_with(|| {
            let text = state.documents.get(path).map(|open| Arc::clone(&open.text));
            FileJudgement::new(text, Arc::clone(&push.diagnostics), certainty)
        });
    }
}
