//! Before an edit: the baselines that cannot be had after it, because their judges read the disk.

use std::path::PathBuf;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::Instant;

use super::baseline::Baseline;
use super::findings::Findings;
use super::ledger::{Origin, judge_key};
use super::{MAX_EDITS, by_checker, by_server};
use crate::Error;
use crate::call::{Call, Route};

/// Any other server is only set going, so that it is warm when the check comes.
const NUDGE: Duration = Duration::from_millis(20);

/// Prepares for an edit of these files, or with none of any file of the project.
pub(crate) async fn prepare(call: &Call<'_>, files: &[PathBuf]) -> Result<(), Error> {
    let mut baseline = Baseline::acquire(call).await?;
    let files: Vec<_> = files.iter().filter(|path| call.catalog.is_source(path)).cloned().collect();
    let (routes, unserved) = if files.is_empty() {
        (call.project_routes().await?, Vec::new())
    } else {
        files.iter().try_for_each(|path| baseline.follow(path, true))?;
        if !std::mem::replace(&mut baseline.memory.begun, true) {
            baseline.save()?;
        }
        let routes = call.route_to_judges(files);
        (routes.served, routes.unserved.into_iter().map(|(path, _)| path).collect())
    };
    let ledger = &baseline.memory.ledger;
    let lacks_baseline = |route: &&Route| {
        let record = ledger.get(&judge_key(&route.launch.id, &route.launch.root));
        route.launch.behaviour.finality.reads_disk() && !record.is_some_and(|record| record.whole)
    };
    let (due, others): (Vec<_>, Vec<_>) = routes.iter().partition(lacks_baseline);
    let (mut checkers, _) = by_checker::plan(call, unserved);
    checkers.retain(|(checkers, files)| {
        let record = ledger.get(&by_checker::key(checkers));
        files.iter().any(|path| record.is_none_or(|record| record.get(path).is_none()))
    });
    let nothing_due = due.is_empty() && checkers.is_empty();
    let edits =
        if nothing_due { Default::default() } else { baseline.edits(call, &[], MAX_EDITS).await.0 };
    let (watch, meanwhile) = (baseline.watch.clone(), baseline.watch.subscribe());
    let raced = if nothing_due { Vec::new() } else { baseline.catch_up(call).await? };
    // A first compiler run can take minutes, and checks of other languages must go on meanwhile.
    drop(baseline);

    let nudge =
        async |route: &Route| drop(call.lease(&route.launch).server(Instant::now() + NUDGE).await);
    join_all(others.into_iter().map(nudge).collect::<Vec<_>>()).await;
    if nothing_due {
        return Ok(());
    }
    let ask = async |route: &Route| {
        let server =
            call.server(&route.launch, route.files.first().map(PathBuf::as_path)).await.ok()?;
        let present: Vec<_> = route.files.iter().filter(|path| path.is_file()).cloned().collect();
        let judgement = server.diagnose(&present, call.deadline).await.ok()?;
        let mut findings = Findings::new(
            &route.launch.id,
            judge_key(&route.launch.id, &route.launch.root),
            present,
        );
        by_server::take_in(call, &server, &judgement, &mut findings);
        Some(findings)
    };
    let answers = join_all(due.iter().copied().map(ask).collect::<Vec<_>>()).await;
    let mut found: Vec<(Findings, Option<&Route>)> = answers
        .into_iter()
        .zip(due)
        .filter_map(|(findings, route)| Some((findings?, Some(route))))
        .collect();
    for (checkers, files) in checkers {
        found.push((
            by_checker::findings(&checkers, &checkers.run(call, &files).await, files),
            None,
        ));
    }
    found.retain(|(findings, _)| {
        findings.whole || findings.files.values().any(|file| file.finished)
    });
    if found.is_empty() {
        return Ok(());
    }

    let mut baseline = Baseline::acquire(call).await?;
    watch.barrier(call.deadline).await?;
    let raced: Vec<_> =
        meanwhile.take().into_iter().map(|change| change.path).chain(raced).collect();
    for (findings, route) in found {
        let sees = |path: &PathBuf| match route {
            // The compiler writes its lock file by itself.
            Some(route) => {
                route.launch.serves(path)
                    || (route.launch.is_configured_by(path)
                        && path.extension().is_none_or(|it| it != "lock"))
            }
            None => findings.covers.iter().any(|file| file.extension() == path.extension()),
        };
        // An edit that landed meanwhile would have its errors taken for old ones.
        if !raced.iter().any(sees) {
            let origin = if edits.keys().any(sees) { Origin::Unreported } else { Origin::Old };
            findings.record(&mut baseline.memory.ledger, origin);
        }
    }
    baseline.save()
}
