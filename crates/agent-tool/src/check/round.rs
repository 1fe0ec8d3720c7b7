//! One attempt at a check: every server and checker that the changes concern, side by side.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use warden_catalog::{Dependents, Launch};
use warden_server_manager::{Certainty, PoolKey, Server, Watch};

use super::baseline::{Baseline, Edits, Text};
use super::by_server::Job;
use super::findings::Findings;
use super::gaps::{describe_failure, describe_unserved};
use super::ledger::judge_key;
use super::{by_checker, by_server};
use crate::Error;
use crate::call::{Call, Route, cannot_start};

#[derive(Default)]
pub(super) struct Round {
    pub(super) findings: Vec<Findings>,
    pub(super) servers: Vec<Server>,
    /// Why some files had no judge, or only a lesser one.
    pub(super) skipped: Vec<String>,
    /// What no judge can tell.
    pub(super) gaps: Vec<String>,
    /// The roots, short of the whole workspace, to which a search for dependents was confined.
    pub(super) searched_under: Vec<String>,
    launches: Vec<Arc<Launch>>,
}

impl Round {
    pub(super) async fn run(
        call: &Call<'_>,
        baseline: &mut Baseline,
        files: &[PathBuf],
        edits: &Edits,
        all_files: bool,
    ) -> Result<Self, Error> {
        let mut round = Self::default();
        let unreadable =
            |path: &PathBuf| edits.get(path).is_some_and(|edit| edit.new == Text::Unknown);
        for error in files
            .iter()
            .filter(|path| unreadable(path))
            .filter_map(|path| warden_server_manager::read_source(path).err())
            .take(3)
        {
            round.gaps.push(format!("Not checked: {}", describe_failure(call, &error.into())));
        }
        // A file that is followed only because it configures a project needs no judge of its own.
        let judged = |path: &&PathBuf| {
            !unreadable(path) && (call.catalog.is_source(path) || !edits.contains_key(*path))
        };
        let mut routes = call.route_to_judges(files.iter().filter(judged).cloned());
        routes.unserved.retain(|(path, _)| path.exists() || call.catalog.is_source(path));
        if all_files {
            for route in call.project_routes().await? {
                if route.launch.cannot_check.is_none() {
                    add_route(&mut routes.served, &route.launch, None);
                }
            }
        }
        round.note_configuration(
            call,
            &baseline.watch,
            &mut routes.served,
            files
                .iter()
                .filter(|path| edits.contains_key(*path) && call.catalog.is_project_file(path)),
        );
        if baseline.watch.is_truncated() {
            round.gaps.push(
                "The workspace has too many files to follow them all. Ignore some in .gitignore."
                    .to_owned(),
            );
        }

        let indexes: Vec<_> =
            routes.served.iter().map(|route| index(call, baseline, &route.launch)).collect();
        let searched = routes.served.iter().zip(&indexes).filter(|(_, index)| index.is_some());
        let roots = searched
            .filter_map(|(route, _)| route.launch.root.strip_prefix(baseline.watch.root()).ok());
        round.searched_under =
            roots.filter(|root| *root != "").map(|root| root.display().to_string()).collect();
        let baseline = &*baseline;
        let jobs = routes.served.iter().zip(indexes).map(|(route, index)| Job {
            route,
            baseline,
            edits,
            index,
            all_files,
        });
        let outcomes =
            join_all(jobs.map(|job| by_server::judge(call, job)).collect::<Vec<_>>()).await;

        let mut serverless: Vec<_> = routes.unserved.iter().map(|(path, _)| path.clone()).collect();
        let mut broken = Vec::new();
        for (Route { launch, files }, outcome) in routes.served.into_iter().zip(outcomes) {
            match outcome {
                Ok((findings, server)) => {
                    round.findings.push(findings);
                    round.servers.push(server);
                }
                Err(Error::Server(error)) if cannot_start(&error) && launch.linter => {
                    round.skipped.push(describe_failure(call, &error.into()));
                }
                Err(Error::Server(error)) if cannot_start(&error) => {
                    serverless.extend(files.iter().cloned());
                    broken.push(failed(call, &launch, files, &error.into()));
                }
                Err(error) => round.findings.push(failed(call, &launch, files, &error)),
            }
            round.launches.push(launch);
        }

        let (checkers, without) = by_checker::plan(call, serverless);
        let ledger = &baseline.memory.ledger;
        let runs = stream::iter(0..checkers.len())
            .map(|at| by_checker::judge(call, &checkers[at].0, &checkers[at].1, ledger, edits));
        for mut findings in runs.buffered(4).collect::<Vec<_>>().await {
            if findings.certainty == Certainty::Skipped {
                round.skipped.append(&mut findings.gaps);
                continue;
            }
            let reach = if findings.whole { "" } else { ", which looks at no other file" };
            let reason = routes.unserved.iter().find(|(path, _)| findings.covers.contains(path));
            let reason = reason.map(|(_, reason)| format!(" {reason}")).unwrap_or_default();
            let note =
                format!("Checked with the local {} checker only{reach}.{reason}", findings.id);
            if !round.skipped.contains(&note) {
                round.skipped.push(note);
            }
            round.findings.push(findings);
        }
        // Only a checker of the whole project makes up for a server that is there and fails to start.
        for mut failure in broken {
            let made_up = |path: &PathBuf| {
                round
                    .findings
                    .iter()
                    .any(|it| it.whole && it.covers.contains(path) && !it.unread.contains(path))
            };
            if failure.covers.iter().all(made_up) {
                round.skipped.append(&mut failure.gaps);
            } else {
                round.findings.push(failure);
            }
        }
        routes.unserved.retain(|(path, _)| without.contains(path));
        round.skipped.extend(describe_unserved(&routes.unserved));
        Ok(round)
    }

    /// Whether a change to this file could have altered what the round found.
    pub(super) fn concerns(&self, path: &Path) -> bool {
        let same_kind = |findings: &Findings| {
            findings.covers.iter().any(|file| serves_alike(file, path, findings.whole))
        };
        self.launches.iter().any(|launch| launch.serves(path))
            || self.findings.iter().any(same_kind)
    }

    /// A changed project file can break any file. A server that judges its whole project is asked
    /// again; for the others that would cost a full build on every version bump, so it is only said.
    fn note_configuration<'a>(
        &mut self,
        call: &Call<'_>,
        watch: &Watch,
        routes: &mut Vec<Route>,
        changed: impl Iterator<Item = &'a PathBuf>,
    ) {
        for path in changed {
            for launch in &configured_by(call, watch, path) {
                match launch.behaviour.dependents {
                    Dependents::Workspace => add_route(routes, launch, Some(path)),
                    Dependents::None => {}
                    _ => self.gaps.push(format!(
                        "{} changed, which can affect any file of {}. To see them all, run `diagnostics` on the folder.",
                        call.show(path),
                        launch.id,
                    )),
                }
            }
        }
    }
}

fn failed(call: &Call<'_>, launch: &Launch, files: Vec<PathBuf>, error: &Error) -> Findings {
    let mut findings = Findings::new(&launch.id, judge_key(&launch.id, &launch.root), files);
    findings.gaps.push(describe_failure(call, error));
    findings
}

/// The primary servers whose project this file configures, running or not.
fn configured_by(call: &Call<'_>, watch: &Watch, file: &Path) -> Vec<Arc<Launch>> {
    let folder = file.parent().unwrap_or(file);
    let mut samples = watch.files(|path| path.starts_with(folder) && call.catalog.is_source(path));
    samples.sort_by(|(a, _), (b, _)| a.extension().cmp(&b.extension()));
    samples.dedup_by(|(a, _), (b, _)| a.extension() == b.extension());
    let launches = samples.iter().filter_map(|(path, _)| call.catalog.select(path).primary.ok());
    let mut launches: Vec<_> =
        launches.filter(|launch| launch.is_configured_by(file)).map(Arc::new).collect();
    launches.sort_by(|a, b| a.id.cmp(&b.id));
    launches.dedup_by(|a, b| a.id == b.id);
    launches
}

fn serves_alike(file: &Path, changed: &Path, whole: bool) -> bool {
    file == changed || (whole && file.extension() == changed.extension())
}

fn add_route(routes: &mut Vec<Route>, launch: &Arc<Launch>, file: Option<&PathBuf>) {
    let key = PoolKey::of(launch);
    match routes.iter_mut().find(|route| PoolKey::of(&route.launch) == key) {
        Some(route) => route.files.extend(file.cloned()),
        None => routes
            .push(Route { launch: Arc::clone(launch), files: file.cloned().into_iter().collect() }),
    }
}

/// The word index for a server that needs to be told which dependents to look at.
fn index(
    call: &Call<'_>,
    baseline: &mut Baseline,
    launch: &Arc<Launch>,
) -> Option<Arc<super::dependents::SharedIndex>> {
    if launch.linter
        || matches!(launch.behaviour.dependents, Dependents::None | Dependents::Workspace)
    {
        return None;
    }
    let index = call.session.warden.0.indexes.get(launch, &baseline.watch);
    baseline.indexes.retain(|other| !other.is_for(&index));
    baseline.indexes.push(Arc::clone(&index));
    Some(index)
}
