//! `check`, and the `lsp_diagnostics` tool.

use std::path::{Path, PathBuf};

use warden_check::{Baseline, Check, Gap, Occasion, Report, Subject};
use warden_judges::{Checkers, End};
use warden_lsp_proto::Certainty;

use crate::phrase::some_of;
use crate::render::{describe, verdict_of};
use crate::{Answer, Diagnostics, Error, LocalReport, Problem};
use warden_refactor::checkout::Checkout;

/// The files that a call names, and what it asks of the last word.
type Asked<'a> = (&'a [PathBuf], Subject);

/// A named file gets the first word, and anything else the last.
async fn word(check: Check<'_>, (files, subject): Asked<'_>) -> Result<Report, Error> {
    Ok(match files.is_empty() || subject == Subject::Everything {
        true => Box::pin(check.last_word(Occasion::Question(files), subject)).await?,
        false => Box::pin(check.first_word(Occasion::Question(files))).await?,
    })
}

/// What the changes since a revision break. It reads no session's baseline, and moves none on.
pub(crate) async fn check_since(
    checkout: &Checkout,
    revision: &str,
    asked: Asked<'_>,
    warnings: bool,
) -> Result<Report, Error> {
    let baseline =
        Baseline::since(&checkout.catalog.folders().state, &checkout.files.root, revision);
    word(Check { warnings, ..checkout.check(&baseline)? }, asked).await
}

/// A check that finds nothing changed uses its time to get ready for the next one.
pub(crate) async fn check(
    checkout: &Checkout,
    baseline: &Baseline,
    asked: Asked<'_>,
    warnings: bool,
) -> Result<Report, Error> {
    let check = Check { warnings, ..checkout.check(baseline)? };
    let report = word(check, asked).await?;
    let (inventory, is_source) =
        (check.repository.inventory(), |path: &Path| checkout.catalog.is_source(path));
    if report.extent.baseline_set && inventory.has_uncommitted(is_source, checkout.deadline).await {
        checkout.note("There are uncommitted changes. `check --since HEAD` (`since: \"HEAD\"`) shows what they broke.");
    }
    // The report counts as told, so nothing may fail the call from here on.
    let _ = match asked.0 {
        _ if report.extent.changed > 0 || !report.gaps.iter().all(Gap::is_lasting) => Ok(()),
        [] => checkout.warm_project(baseline).await,
        files => checkout.warm(baseline, files).await,
    };
    Ok(report)
}

pub(crate) async fn local(
    checkout: &Checkout,
    baseline: &Baseline,
    file: &str,
) -> Result<Answer, Error> {
    let path = checkout.source_file(file)?;
    let checkers = match Checkers::for_file(checkout, &path) {
        Ok(checkers) => checkers,
        Err(reason) => {
            let nothing = Diagnostics::new(checkout.show(&path), Vec::new(), 0, 0);
            let found =
                Diagnostics { certainty: Certainty::Skipped, gaps: vec![reason], ..nothing };
            return Ok(Answer::Local(LocalReport { found, delta: None }));
        }
    };
    let (run, id) = (checkers.run(checkout).await, checkers.id());
    let outside = || Gap::OutsideBuild { judge: id.to_owned(), files: run.unread.clone() };
    let gap = run.gap(id).or((!run.unread.is_empty()).then(outside));
    let certainty = match (&run.end, &gap) {
        (End::NotStarted(_), _) => Certainty::Skipped,
        (_, Some(_)) => Certainty::Incomplete,
        (_, None) => Certainty::Final,
    };
    if !run.whole_project && gap.is_none() {
        checkout.note(format!("{} {}", checkers.id(), checkers.limit()));
    }
    let standing = baseline.standing(checkout.deadline).await;
    let is_listed = |path: &Path| run.problems.iter().any(|(file, _)| file == path);
    let others: Vec<_> =
        standing.keys().filter(|it| !is_listed(it)).map(|it| checkout.show(it)).collect();
    if !others.is_empty() {
        checkout.note(format!(
            "Errors from this session's edits stood at the last check in {}. The `diagnostics` \
             action lists them.",
            some_of(&others, 5)
        ));
    }
    let scope = if run.whole_project { "the project of " } else { "" };
    let subject = format!("{scope}{} (by {})", checkout.show(&path), checkers.id());
    let shown = |(path, problem): &(PathBuf, Problem)| {
        let mut problem = problem.clone();
        problem.path = checkout.name(path);
        problem
    };
    let problems = run.problems.iter().map(shown).collect();
    let gaps = gap.iter().flat_map(|gap| describe(gap, checkout.cwd())).collect();
    let found =
        Diagnostics { files: 1, certainty, gaps, ..Diagnostics::new(subject, problems, 100, 0) };
    if certainty <= Certainty::Incomplete || !checkout.files.is_workspace() {
        return Ok(Answer::Local(LocalReport { found, delta: None }));
    }
    let opinion = run.into_opinion(id, std::slice::from_ref(&path));
    let delta = checkout
        .check(baseline)?
        .compare_with_last_run(checkers.project().unwrap_or(&path), opinion)
        .await?;
    let delta = delta.map(|report| verdict_of(report, checkout.cwd()));
    Ok(Answer::Local(LocalReport { found, delta }))
}
