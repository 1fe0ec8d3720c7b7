//! Starts one server, and has it judge one of the project's files.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tokio::time::Instant;
use warden_catalog::Dependents;
use warden_judges::gaps_of;
use warden_judges::{Route, cannot_start};
use warden_lsp_proto::Certainty;
use warden_server_manager::{self as manager, Coverage, PoolKey, Server};

use super::{Fault, FaultKind, ServerCheckup};
use crate::render::{describe, failure};
use warden_refactor::checkout::Checkout;

pub(super) async fn examine(checkout: &Checkout, route: &Route, report: &mut ServerCheckup) {
    let launch = &route.launch;
    report.program = Some(launch.program.clone());
    report.root = Some(checkout.name(
        launch.shared_root.as_ref().filter(|_| route.units.len() > 1).unwrap_or(&launch.root),
    ));
    report.faults.extend(launch.no_marker_hint.iter().map(|it| Fault::new(FaultKind::Project, it)));
    let Some(sample) = sample(route) else { return };
    let server = match checkout.lease(launch).server(checkout.deadline).await {
        Ok(server) => {
            report.version = version(checkout, &server).await;
            server
        }
        Err(error) => {
            let may_be_replaced = cannot_start(&error);
            let mut fault = fault_of(checkout, error);
            let stand_in = match may_be_replaced {
                true => checkout.server(launch, Some(sample)).await.ok(),
                false => None,
            };
            if let Some(server) = &stand_in {
                let program = server.launch().program.display();
                fault.message += &format!("\nMeanwhile {program} answers in its place.");
            }
            report.faults.push(fault);
            let Some(server) = stand_in else { return };
            server
        }
    };
    if let Err(error) = judge(checkout, &server, sample, report).await {
        report.certainty = Certainty::Incomplete;
        report.faults.push(fault_of(checkout, error));
    }
}

/// A file that can be given to a server. Those at the top are often scripts outside the project.
fn sample(route: &Route) -> Option<&PathBuf> {
    let (top, inner): (Vec<_>, Vec<_>) =
        route.files.iter().partition(|file| file.parent() == Some(&route.launch.root));
    let readable =
        inner.into_iter().chain(top).find(|file| warden_files::read_source(file).is_ok());
    readable.or(route.files.first())
}

async fn judge(
    checkout: &Checkout,
    server: &Server,
    sample: &Path,
    report: &mut ServerCheckup,
) -> Result<(), manager::Error> {
    let launch = server.launch();
    if let Some(reason) = &launch.cannot_check {
        let kind = if launch.behaviour.dependents == Dependents::None {
            FaultKind::Optional
        } else {
            FaultKind::CannotCheck
        };
        report.faults.push(Fault::new(kind, reason));
        return Ok(());
    }
    let sample = [sample.to_owned()];
    let judgement = server.diagnose(&sample, checkout.deadline).await?;
    report.certainty = judgement.certainty;
    let mut gaps = gaps_of(&launch.id, &judgement, &sample)
        .iter()
        .flat_map(|gap| describe(gap, checkout.cwd()))
        .collect::<Vec<_>>();
    // A missing marker has been reported, with better advice.
    if gaps.is_empty()
        && launch.no_marker_hint.is_none()
        && let Coverage::Partial(reason) = server.ready(checkout.deadline).await?
    {
        gaps.push(format!("References may be incomplete: {reason}"));
    }
    let kind =
        if Instant::now() < checkout.deadline { FaultKind::Project } else { FaultKind::Unfinished };
    report.faults.extend(gaps.iter().map(|gap| Fault::new(kind, gap)));
    Ok(())
}

fn fault_of(checkout: &Checkout, error: manager::Error) -> Fault {
    let kind = match error {
        manager::Error::Timeout { .. } => FaultKind::Unfinished,
        _ => FaultKind::CannotRun,
    };
    Fault::new(kind, failure(&error, checkout.cwd()))
}

async fn version(checkout: &Checkout, server: &Server) -> Option<String> {
    let (key, pool) = (PoolKey::of(server.launch()), checkout.manager().status().await);
    let told = pool.into_iter().find(|process| process.key == key).and_then(|it| it.version);
    // A version may come with the server's name before it, and build details after.
    let is_number = |word: &&str| word.contains(|letter: char| letter.is_ascii_digit());
    let told = told.and_then(|text| Some(text.split_whitespace().find(is_number)?.to_owned()));
    told.or_else(|| npm_version(&server.launch().program))
}

/// Most servers from npm do not say their version.
fn npm_version(program: &Path) -> Option<String> {
    let program = dunce::canonicalize(program).ok()?;
    let in_a_package = |at: &&Path| at.iter().any(|part| part == "node_modules");
    program.ancestors().take_while(in_a_package).find_map(|folder| {
        let manifest = warden_files::read_source(&folder.join("package.json")).ok()?;
        Some(serde_json::from_str::<Value>(&manifest).ok()?["version"].as_str()?.to_owned())
    })
}
