//! One server's part in a check: its scope, its errors, and a baseline where the ledger has none.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use warden_catalog::Dependents;
use warden_lsp_proto::Severity;
use warden_server_manager::{Certainty, FileJudgement, Judgement, Server, read_source};

use super::baseline::{Baseline, Edits, Text};
use super::dependents::SharedIndex;
use super::findings::{FileFindings, Findings, Prior, pooled};
use super::gaps::describe_gaps;
use super::ledger::{Marks, Origin, judge_key};
use crate::answer::problems_of;
use crate::call::{Call, Route};
use crate::render::some_of;
use crate::{Error, Problem};

/// What a server is to look at.
pub(super) struct Job<'a> {
    pub(super) route: &'a Route,
    pub(super) baseline: &'a Baseline,
    /// Every unchecked change, whether this check is about it or not.
    pub(super) edits: &'a Edits,
    pub(super) index: Option<Arc<SharedIndex>>,
    /// Every file of the server's, in place of the dependents.
    pub(super) all_files: bool,
}

pub(super) async fn judge(call: &Call<'_>, job: Job<'_>) -> Result<(Findings, Server), Error> {
    let Job { route, baseline, .. } = job;
    let launch = &route.launch;
    let visible = |path: &Path| {
        launch.serves(path)
            || launch.is_configured_by(path)
            || route.files.iter().any(|file| file == path)
    };
    let edits: Edits = job
        .edits
        .iter()
        .filter(|(path, _)| visible(path))
        .map(|(p, e)| (p.clone(), e.clone()))
        .collect();
    let own: Edits = route
        .files
        .iter()
        .filter_map(|path| Some((path.clone(), edits.get(path)?.clone())))
        .collect();

    let search = async {
        let index = job.index.filter(|_| !own.is_empty() && !job.all_files);
        let Some(index) = index else { return Ok(None) };
        index.dependents(&own, call.with_reserve()).await.map(Some)
    };
    let sample = route.files.iter().find(|path| launch.languages.id_of(path).is_some());
    let (server, scope) =
        tokio::try_join!(call.server(launch, sample.map(PathBuf::as_path)), search)?;
    let key = judge_key(&server.launch().id, &launch.root);
    let record = baseline.memory.ledger.get(&key);
    let mut findings = Findings::new(&server.launch().id, key, route.files.clone());

    let whole = server.launch().behaviour.dependents == Dependents::Workspace;
    let present = |path: &PathBuf| launch.languages.id_of(path).is_some() && path.is_file();
    let mut files: Vec<PathBuf> =
        route.files.iter().filter(|path| present(path)).cloned().collect();
    let named = files.len();
    if let Some(scope) = &scope {
        files.extend(scope.files.iter().cloned());
        findings.names.clone_from(&scope.names);
    }
    // An edit elsewhere may have mended what earlier ones broke.
    let open_cases =
        record.map(|record| record.files_with(|origin| origin != Origin::Old)).unwrap_or_default();
    files.extend(
        open_cases.into_iter().map(|(path, _)| path).filter(|path| !whole && present(path)),
    );
    if job.all_files && !whole {
        files.extend(
            baseline.watch.files(|path| launch.serves(path)).into_iter().map(|(path, _)| path),
        );
    }
    let mut seen = HashSet::new();
    files.retain(|path| seen.insert(path.clone()));
    // An unfinished check goes on where it stopped, as long as nothing has changed since.
    if !whole && !own.is_empty() {
        let due = files.len();
        files.retain(|path| {
            !record.is_some_and(|record| record.judged_in(path, baseline.generation))
        });
        findings.carried = due - files.len();
    }

    // Only a long list needs time kept back for the baseline.
    let deadline = if whole || files.len() <= named { call.deadline } else { call.with_reserve() };
    let mut judgement = server.diagnose(&files, deadline).await?;
    // A file that is no part of the project breaks nothing, and asking again would not change that.
    if judgement.only_strays_unjudged {
        judgement.certainty = Certainty::Final;
        judgement.files.values_mut().for_each(|file| file.certainty = Certainty::Final);
        findings.unread = std::mem::take(&mut judgement.strays);
    }
    findings.gaps = describe_gaps(call, &server, &judgement, &files);
    let reached = |path: &&PathBuf| {
        judgement.files.get(*path).is_some_and(|file| file.certainty > Certainty::Incomplete)
    };
    findings.left = files.len() - files.iter().filter(reached).count();
    take_in(call, &server, &judgement, &mut findings);
    if scope.is_some_and(|scope| !scope.complete) {
        findings.certainty = Certainty::Incomplete;
        findings.gaps.push("The search for dependents ran out of time. Check again.".to_owned());
    }
    findings.skipped.extend(blind_spots(&server, &findings));
    findings.look_up(record, &edits);
    rebuild_priors(call, &server, &edits, &mut findings).await?;
    Ok((findings, server))
}

/// Names the files in which one error may be hiding others.
fn blind_spots(server: &Server, findings: &Findings) -> Option<String> {
    let codes = &server.launch().behaviour.blinding_codes;
    let blinds = |error: &&Problem| error.code.as_ref().is_some_and(|code| codes.contains(code));
    let errors: Vec<_> =
        findings.files.values().filter_map(|file| file.errors.iter().find(blinds)).collect();
    let files: Vec<_> = errors.iter().map(|error| error.path.clone()).collect();
    Some(format!(
        "In {}, more errors may be hidden behind this one: {}",
        some_of(&files, 3),
        errors.first()?.message
    ))
}

/// Takes a judgement's errors, with no priors yet.
pub(super) fn take_in(
    call: &Call<'_>,
    server: &Server,
    judgement: &Judgement,
    findings: &mut Findings,
) {
    let whole = server.launch().behaviour.dependents == Dependents::Workspace;
    findings.certainty = judgement.certainty;
    findings.whole = whole && judgement.certainty > Certainty::Incomplete;
    for (path, file) in &judgement.files {
        let finished = file.certainty > Certainty::Incomplete;
        // What such a server has said before it finishes is about older text.
        if finished || !whole {
            let (errors, text) = errors_of(call, server, path, file);
            findings.files.insert(
                path.clone(),
                FileFindings { errors, text, prior: Prior::Unknown, finished },
            );
        }
    }
}

fn errors_of(
    call: &Call<'_>,
    server: &Server,
    path: &Path,
    file: &FileJudgement,
) -> (Vec<Problem>, Arc<str>) {
    let errors =
        || file.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let on_disk = || errors().next().and_then(|_| read_source(path).ok());
    let text = file.text.clone().or_else(on_disk).unwrap_or_default();
    let mut problems = problems_of(&call.show(path), &text, errors(), server.encoding());
    problems.sort();
    problems.dedup();
    (problems, text)
}

/// Asks about the files that have errors and no prior once more, with the old texts in memory.
async fn rebuild_priors(
    call: &Call<'_>,
    server: &Server,
    edits: &Edits,
    findings: &mut Findings,
) -> Result<(), Error> {
    let wanting =
        |file: &FileFindings| matches!(file.prior, Prior::Unknown) && !file.errors.is_empty();
    let wanted: Vec<_> = findings
        .files
        .iter()
        .filter(|(_, file)| wanting(file))
        .map(|(path, _)| path.clone())
        .collect();
    let launch = server.launch();
    // A project's configuration cannot be given in memory.
    let old_text = |(path, edit): (&PathBuf, &super::baseline::Edit)| match &edit.old {
        _ if launch.languages.id_of(path).is_none() => None,
        Text::Known(text) => Some((path.clone(), Arc::clone(text))),
        Text::Absent => Some((path.clone(), "".into())),
        Text::Unknown => None,
    };
    let Some(texts) =
        edits.iter().map(old_text).collect::<Option<Vec<_>>>().filter(|_| !wanted.is_empty())
    else {
        return Ok(());
    };
    let created = |path: &PathBuf| edits.get(path).is_some_and(|edit| edit.old == Text::Absent);
    let deleted: Vec<_> = edits
        .iter()
        .filter(|(_, edit)| edit.new == Text::Absent)
        .map(|(path, _)| path.clone())
        .collect();
    let mut asked: Vec<_> = wanted.iter().filter(|path| !created(path)).cloned().collect();
    if wanted.iter().any(created) {
        asked.extend(deleted.iter().cloned());
    }
    let before = match server.diagnose_with_text(&texts, &asked, call.deadline).await {
        Err(warden_server_manager::Error::Timeout { .. }) => return Ok(()),
        outcome => outcome?,
    };
    let marks = |path: &PathBuf| {
        let file = before.files.get(path).filter(|file| file.certainty > Certainty::Incomplete)?;
        let (errors, text) = errors_of(call, server, path, file);
        Some(Marks { text: Some(Arc::clone(&text)), ..Marks::new(&errors, &text) })
    };
    let stems: Arc<[String]> = deleted.iter().filter_map(|path| module_name(path)).collect();
    for (path, file) in findings.files.iter_mut().filter(|(_, file)| wanting(file)) {
        let old = if created(path) {
            deleted.iter().map(marks).collect::<Option<_>>().map(pooled)
        } else {
            marks(path)
        };
        file.prior = old.map_or(Prior::Unknown, |old| Prior::Rebuilt(old, Arc::clone(&stems)));
    }
    Ok(())
}

/// The name by which other files import this one.
fn module_name(path: &Path) -> Option<String> {
    let stem = path.file_name()?.to_str()?.split('.').next()?;
    let is_package = matches!(stem, "index" | "__init__" | "mod");
    Some(if is_package { path.parent()?.file_name()?.to_str()? } else { stem }.to_owned())
}
