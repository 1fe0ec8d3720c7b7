//! `check`, and the `lsp_diagnostics` tool.

use std::path::Path;

use warden_check::{Baseline, Check, Gap, Report, Subject};
use warden_server_manager::Certainty;

use crate::checkout::Checkout;
use crate::judges::opinion_of_run;
use crate::local::{Checkers, Runner};
use crate::phrase::some_of;
use crate::render::{describe, verdict_of};
use crate::{Answer, Diagnostics, Error, LocalReport};

/// What the changes since a revision break. It reads no session's baseline, and moves none on.
pub(crate) async fn check_since(
    checkout: &Checkout,
    revision: &str,
    subject: Subject<'_>,
    warnings: bool,
) -> Result<Report, Error> {
    let baseline =
        Baseline::since(&checkout.catalog.folders().state, &checkout.files.root, revision);
    Ok(Check { warnings, ..checkout.check(&baseline)? }.run(subject).await?)
}

/// A check that finds nothing changed uses its time to take the baselines for the next one.
pub(crate) async fn check(
    checkout: &Checkout,
    baseline: &Baseline,
    subject: Subject<'_>,
    warnings: bool,
) -> Result<Report, Error> {
    let check = Check { warnings, ..checkout.check(baseline)? };
    let report = check.run(subject).await?;
    let (inventory, is_source) =
        (check.repository.inventory(), |path: &Path| checkout.catalog.is_source(path));
    if report.extent.baseline_set && inventory.has_uncommitted(is_source, checkout.deadline).await {
        checkout.note("There are uncommitted changes. `check --since HEAD` (`since: \"HEAD\"`) shows what they broke.");
    }
    match subject {
        Subject::Files(files)
            if report.extent.changed == 0 && report.extent.whole_units.len() == 1 =>
        {
            check.warm(files).await?;
        }
        Subject::Everything if report.extent.judges.is_empty() => {
            checkout.warm_project(baseline).await?
        }
        _ => {}
    }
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
    let files = std::slice::from_ref(&path);
    let mut run =
        checkers.run(Runner { checkout, tree: None, deadline: checkout.deadline }, files).await;
    if run.certainty > Certainty::Incomplete && !run.unread.is_empty() {
        run.certainty = Certainty::Incomplete;
        run.gap =
            Some(Gap::OutsideBuild { judge: checkers.id().to_owned(), files: run.unread.clone() });
    }
    if !run.whole_project && run.certainty > Certainty::Incomplete {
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
    let problems = run.problems.iter().map(|(_, problem)| problem.clone()).collect();
    let gaps = run.gap.iter().flat_map(|gap| describe(gap, checkout.cwd())).collect();
    let certainty = run.certainty;
    let found =
        Diagnostics { files: 1, certainty, gaps, ..Diagnostics::new(subject, problems, 100, 0) };
    if certainty <= Certainty::Incomplete || !checkout.files.is_workspace() {
        return Ok(Answer::Local(LocalReport { found, delta: None }));
    }
    let opinion = opinion_of_run(&checkers, run, files).await;
    let delta = checkout.check(baseline)?.compare_with_last_run(&path, opinion).await?;
    let delta = delta.map(|report| verdict_of(report, checkout.cwd()));
    Ok(Answer::Local(LocalReport { found, delta }))
}
