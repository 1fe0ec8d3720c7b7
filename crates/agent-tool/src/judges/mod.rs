//! The judges of a check: a checkout's language servers, the project's own checkers beside them,
//! and local checkers where it has neither.

mod batch;
mod checker;
mod configs;
mod old_state;
mod opinion;
mod project_checker;
mod quick_fix;
mod server;
mod templates;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) use checker::opinion_of_run;
use futures_util::future::{BoxFuture, join_all};
pub(crate) use opinion::{Subject, gaps_of, opinion_of};
use tokio::time::Instant;
use warden_catalog::{Dependents, NoServer};
use warden_check::{Assignment, Baseline, Cause, Check, Due, Group, Pace, Panel};

use self::checker::CheckerJudge;
use crate::Error;
use crate::checkout::{Checkout, Linters, Route};
use crate::local::Checkers;

/// A server is only set going, so that it is warm when its turn comes.
const NUDGE: Duration = Duration::from_millis(20);
const MAX_WOKEN: usize = 4;

impl Checkout {
    /// A check of this checkout against a session's baseline.
    pub(crate) fn check<'a>(&'a self, baseline: &'a Baseline) -> Result<Check<'a>, Error> {
        let (repository, catalog) = (self.files.repository()?, &self.catalog);
        let (deadline, pace) = (self.deadline, Pace::Whole);
        Ok(Check {
            baseline,
            repository,
            catalog,
            panel: self,
            deadline,
            pace,
            warnings: false,
            is_automatic: false,
        })
    }

    /// The same for one of the host's own tool calls.
    pub(crate) fn automatic_check<'a>(
        &'a self,
        baseline: &'a Baseline,
    ) -> Result<Check<'a>, Error> {
        Ok(Check {
            warnings: self.catalog.warnings_after_edit(),
            is_automatic: true,
            ..self.check(baseline)?
        })
    }

    /// Starts the servers of the project, and takes the baselines that are best had before an edit.
    pub(crate) async fn warm_project(&self, baseline: &Baseline) -> Result<(), Error> {
        let mut routes = self.project_routes().await?;
        // Nobody has asked about this project's code yet, so none of it is run without trust.
        routes.retain(|route| self.catalog.is_trusted() || !route.launch.builds_project);
        let samples: Vec<_> = routes.into_iter().flat_map(|route| route.files).collect();
        Ok(self.check(baseline)?.warm(&samples).await?)
    }

    fn routes_to_wake(&self, files: &[PathBuf]) -> Vec<Route> {
        let mut routes =
            self.route_to_judges(files.iter().map(|it| (it.clone(), Linters::Too))).served;
        routes.truncate(MAX_WOKEN);
        routes
    }
}

impl Panel for Checkout {
    fn group_of(&self, path: &Path) -> Option<Group> {
        Group::of(path, self.primary(path).ok().as_deref())
    }

    fn configured_by(&self, project_file: &Path) -> Vec<PathBuf> {
        let Ok(repository) = self.files.repository() else { return Vec::new() };
        let Some(folder) = self.catalog.folder_configured_by(project_file) else {
            return Vec::new();
        };
        let files =
            repository.inventory().files(|it| it.starts_with(folder) && self.catalog.is_source(it));
        let checked = project_checker::configured_by(self, project_file, &files);
        let is_configured = |file: &&PathBuf| {
            checked.contains(file.as_path())
                || self.primary(file).is_ok_and(|launch| {
                    launch.behaviour.dependents != Dependents::None
                        && launch.project_files.iter().any(|name| project_file.ends_with(name))
                })
        };
        files.iter().filter(is_configured).cloned().collect()
    }

    fn servers(&self, due: &[Due]) -> (Vec<Assignment<'_>>, Vec<(PathBuf, NoServer)>) {
        // A linter looks at one file at a time, so a change elsewhere is nothing to it.
        let with_linters = |due: &Due| match due.cause {
            Cause::Changed | Cause::Outstanding | Cause::Standing => {
                (due.path.clone(), Linters::Too)
            }
            _ => (due.path.clone(), Linters::Not),
        };
        let mut routes = self.route_to_judges(due.iter().map(with_linters));
        let by_path: HashMap<_, _> = due.iter().map(|due| (&due.path, due)).collect();
        let assign = |route: Route| {
            let stands_alone = route.launch.behaviour.dependents == Dependents::None;
            let due = route.files.iter().filter_map(|path| by_path.get(path).copied());
            let due: Vec<_> =
                due.filter(|due| !stands_alone || due.cause != Cause::Survey).cloned().collect();
            Assignment { judge: batch::judge_of(self, route, &due), due }
        };
        let beside = project_checker::assign(self, due, &mut routes.unserved);
        (routes.served.into_iter().map(assign).chain(beside).collect(), routes.unserved)
    }

    fn checkers(&self, due: &[Due]) -> Vec<Assignment<'_>> {
        let mut planned: Vec<(Checkers, Vec<Due>)> = Vec::new();
        // Each folder and kind of file has the same checkers, and finding them looks at the disk.
        let mut places: HashMap<_, Option<usize>> = HashMap::new();
        for due in due {
            let kind = (due.path.parent(), due.path.extension());
            let is_own = matches!(due.cause, Cause::Changed | Cause::Outstanding | Cause::Standing)
                && due.path.is_file();
            let place = match places.get(&kind) {
                Some(&place) if place.is_some() || !is_own => place,
                _ => Checkers::for_file(self, &due.path).ok().and_then(|checkers| {
                    let is_whole = checkers.project().is_some();
                    let known = planned.iter().position(|(other, _)| other.covers(&checkers));
                    let place = known.or_else(|| {
                        // A checker of single files cannot see what a change elsewhere broke.
                        (is_whole || is_own).then(|| planned.push((checkers, Vec::new())))?;
                        Some(planned.len() - 1)
                    });
                    places.insert(kind, place.filter(|_| is_whole));
                    place
                }),
            };
            place.into_iter().for_each(|place| planned[place].1.push(due.clone()));
        }
        let assign = |(checkers, due)| Assignment {
            judge: Box::new(CheckerJudge::new(self, checkers)),
            due,
        };
        planned.into_iter().map(assign).collect()
    }

    fn start<'a>(&'a self, files: &'a [PathBuf]) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            let leases =
                self.routes_to_wake(files).into_iter().map(|route| self.lease(&route.launch));
            let nudges = leases.map(async |lease| drop(lease.server(Instant::now() + NUDGE).await));
            join_all(nudges.collect::<Vec<_>>()).await;
        })
    }

    fn wake<'a>(&'a self, files: &'a [PathBuf]) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            // The others do nothing with a change until they are asked.
            let is_eager = |route: &Route| {
                route.launch.behaviour.finality == warden_catalog::Finality::ProgressEnd
            };
            for route in self.routes_to_wake(files).into_iter().filter(is_eager) {
                if let Some(server) = self.lease(&route.launch).running().await {
                    let _ = server.sync(Instant::now() + NUDGE).await;
                }
            }
        })
    }
}
