//! Local checkers: as the `lsp_diagnostics` tool, and in a check where no server can judge a file.

use std::path::{Path, PathBuf};

use warden_lsp_proto::Severity;
use warden_server_manager::{Certainty, read_source};

use super::baseline::{Baseline, Edits};
use super::findings::{FileFindings, Findings, Prior};
use super::gaps::describe_unread;
use super::ledger::{Ledger, judge_key};
use crate::call::Call;
use crate::local::{Checkers, Run};
use crate::{Answer, Diagnostics, Error, LocalReport, Verdict};

/// The checkers for these files, each run once, with the files that it answers for; and the files
/// that have none.
pub(super) fn plan(
    call: &Call<'_>,
    files: Vec<PathBuf>,
) -> (Vec<(Checkers, Vec<PathBuf>)>, Vec<PathBuf>) {
    let (mut planned, mut without): (Vec<(Checkers, Vec<PathBuf>)>, _) = Default::default();
    for file in files {
        match Checkers::for_file(call, &file) {
            Ok(checkers) => match planned.iter_mut().find(|(other, _)| other.covers(&checkers)) {
                Some((_, files)) => files.push(file),
                None if checkers.project().is_some() || file.is_file() => {
                    planned.push((checkers, vec![file]))
                }
                None => {}
            },
            Err(_) => Vec::push(&mut without, file),
        }
    }
    (planned, without)
}

pub(super) fn key(checkers: &Checkers) -> String {
    judge_key(checkers.id(), checkers.project().unwrap_or(Path::new("")))
}

/// A run's errors, with no priors yet.
pub(super) fn findings(checkers: &Checkers, run: &Run, covers: Vec<PathBuf>) -> Findings {
    let finished = run.certainty > Certainty::Incomplete;
    let mut findings = Findings::new(checkers.id(), key(checkers), covers.clone());
    let errors = run.problems.iter().filter(|(_, problem)| problem.severity == Severity::Error);
    let named = covers.iter().filter(|path| path.is_file()).map(|path| (path, None));
    for (path, error) in named.chain(errors.map(|(path, problem)| (path, Some(problem.clone())))) {
        let file = findings.files.entry(path.clone()).or_insert_with(|| {
            let text = read_source(path).unwrap_or_default();
            FileFindings { errors: Vec::new(), text, prior: Prior::Unknown, finished }
        });
        file.errors.extend(error);
    }
    (findings.certainty, findings.whole) = (run.certainty, finished && run.whole_project);
    findings.gaps.extend(run.gap.clone());
    findings.unread.extend(run.unread.iter().filter(|_| finished).cloned());
    findings
}

pub(super) async fn judge(
    call: &Call<'_>,
    checkers: &Checkers,
    files: &[PathBuf],
    ledger: &Ledger,
    edits: &Edits,
) -> Findings {
    let mut found = findings(checkers, &checkers.run(call, files).await, files.to_vec());
    found.look_up(ledger.get(&found.key), edits);
    found
}

/// The `lsp_diagnostics` tool.
pub(crate) async fn local_report(call: &Call<'_>, file: &str) -> Result<Answer, Error> {
    let path = call.source_file(file)?;
    let checkers = match Checkers::for_file(call, &path) {
        Ok(checkers) => checkers,
        Err(reason) => {
            let nothing = Diagnostics::new(call.show(&path), Vec::new(), 0);
            let found =
                Diagnostics { certainty: Certainty::Skipped, gaps: vec![reason], ..nothing };
            return Ok(Answer::Local(LocalReport { found, delta: None }));
        }
    };
    let mut run = checkers.run(call, std::slice::from_ref(&path)).await;
    if run.certainty > Certainty::Incomplete && !run.unread.is_empty() {
        run.certainty = Certainty::Incomplete;
        run.gap = describe_unread(call, checkers.id(), &run.unread);
    }
    let scope = if run.whole_project { "the project of " } else { "" };
    let subject = format!("{scope}{} (by {})", call.show(&path), checkers.id());
    let problems = run.problems.iter().map(|(_, problem)| problem.clone()).collect();
    let (certainty, gaps) = (run.certainty, run.gap.iter().cloned().collect());
    let found =
        Diagnostics { files: 1, certainty, gaps, ..Diagnostics::new(subject, problems, 100) };
    if certainty <= Certainty::Incomplete {
        return Ok(Answer::Local(LocalReport { found, delta: None }));
    }

    let mut baseline = Baseline::acquire(call).await?;
    let mut findings = findings(&checkers, &run, vec![path.clone()]);
    let record = baseline.memory.local_tool.get(&findings.key);
    let seen_before = record.is_some_and(|record| record.get(&path).is_some());
    findings.look_up(record, &Edits::new());
    if seen_before {
        // Errors that this run finds in other files are new as well.
        let first_seen =
            findings.files.values_mut().filter(|file| matches!(file.prior, Prior::Unchanged));
        first_seen.for_each(|file| file.prior = Prior::Known(Default::default()));
    }
    let mut delta = Verdict::new(Certainty::Final);
    delta.scope.files = 1;
    findings.settle(&mut baseline.memory.local_tool, 0, None, &mut delta);
    delta.scope.changed = usize::from(delta.introduced.len() + delta.resolved > 0);
    super::finish(call, &baseline.memory.local_tool, &mut delta);
    baseline.save()?;
    Ok(Answer::Local(LocalReport { found, delta: seen_before.then_some(delta) }))
}
