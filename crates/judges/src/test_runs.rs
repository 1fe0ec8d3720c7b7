//! A test runner on one of the two trees. It has the queue, the bounds and the copies of a build.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::time::Instant;
use warden_catalog::{TestOutcome, TestRun, TestSuite, built_packages};
use warden_check::{Side, TestGap, TestOpinion, View};
use warden_server_manager::Ticket;
use warden_workspace::Content;

use crate::local::{BUILDS, Place, plain, scratch_folder};
use crate::{Judges, blocking, server, shorten};

/// A longer report lacks its end, and so counts as broken off.
const MAX_REPORT_BYTES: u64 = 64 << 20;
const MAX_MESSAGE: usize = 1_000;

impl Judges {
    pub(crate) async fn run_suite(
        &self,
        suite: &TestSuite,
        view: &Arc<View>,
        side: Side,
        deadline: Instant,
    ) -> Result<TestOpinion, TestGap> {
        let failed = |error: std::io::Error| match error.kind() {
            ErrorKind::TimedOut => TestGap::OutOfTime(suite.files.clone()),
            _ => TestGap::Failed(suite.id(), error.to_string()),
        };
        if Instant::now() >= deadline {
            return Err(failed(ErrorKind::TimedOut.into()));
        }
        // Tests write where they run, and take long, so they do not share the copies of builds.
        let copy = match side {
            Side::Without => Some("tested-without"),
            Side::Now => {
                self.borrowed().iter().any(|it| it.0 == suite.language).then_some("tested")
            }
        };
        let state = &self.catalog.folders().state;
        let tree = match copy.map(|name| self.shared.runner.copy(name)) {
            Some(slot) => {
                let tree = slot.lay_out(
                    (view, side, view.id(side)),
                    state.clone(),
                    async |_| Ok(()),
                    deadline,
                );
                Some(tree.await.map_err(failed)?)
            }
            None => None,
        };
        let (ticket, scratch) =
            (&Ticket::new(self.purpose.priority()), scratch_folder(state).map_err(failed)?);
        let (root, manager) = (self.shared.root(), self.manager());
        let place = Place { root, tree: tree.as_deref(), deadline, manager, ticket };
        let runs = suite.runs(tree.as_ref().map(|it| it.root()), scratch.path());
        let mut opinion = TestOpinion::default();
        for run in runs.ok_or(TestGap::Missing(suite.id()))? {
            place.test(suite, run, &mut opinion).await;
        }
        let built = changed_output(suite, view);
        let stale = built.iter().filter(|it| it.1 && side == Side::Now);
        opinion.gaps.extend(stale.map(|it| TestGap::StaleOutput(it.0.clone())));
        opinion.is_inexact |= !built.is_empty()
            || server::leaves_checkout(view)
            || view.has_new_packages()
            || view.edits.values().any(|it| it.old == Content::Unknown && !it.ignored)
            || opinion.results.loaded.iter().any(|it| view.edits.contains_key(it));
        Ok(opinion)
    }
}

impl Place<'_> {
    /// Adds the results of one command. What it has reported by the deadline counts.
    async fn test(self, suite: &TestSuite, run: TestRun, opinion: &mut TestOpinion) {
        let (cache, checkout) = (run.command.cache.clone(), self.root.to_owned());
        blocking(move || cache.iter().for_each(|it| BUILDS.claim(it, &checkout))).await;
        let (finished, stop) = match self.output_of(&run.command).await {
            Ok(finished) => (Some(finished), None),
            Err(error) => (None, Some(error)),
        };
        let read = move || {
            let mut report = Vec::new();
            let file = std::fs::File::open(run.report());
            let _ = file.and_then(|it| it.take(MAX_REPORT_BYTES).read_to_end(&mut report));
            let streams =
                finished.as_ref().map(|it| [&*it.stdout, &*it.stderr]).unwrap_or_default();
            let [stdout, stderr] = streams.map(|it| plain(it, &[]));
            let report = String::from_utf8_lossy(&report);
            (run.read(finished.map(|it| it.status), [&report, &stdout, &stderr]), run.files)
        };
        let Some((mut results, files)) = blocking(read).await else {
            return opinion.gaps.push(TestGap::Failed(suite.id(), "it was interrupted".to_owned()));
        };
        if results.is_missing {
            return opinion.gaps.push(TestGap::Missing(suite.id()));
        }
        let outside = |all: &[PathBuf]| Vec::from_iter(all.iter().map(|it| self.outside(it)));
        let unrun = outside(&results.unrun);
        match stop {
            None => opinion.results.unrun.extend(unrun),
            Some(error) if error.kind() == ErrorKind::TimedOut => opinion
                .gaps
                .push(TestGap::OutOfTime(if unrun.is_empty() { outside(&files) } else { unrun })),
            Some(error) => opinion.gaps.push(TestGap::Failed(suite.id(), error.to_string())),
        }
        for case in &mut results.cases {
            (case.path, case.name) = (self.outside(&case.path), self.outward(&case.name));
            if let TestOutcome::Failed(message) = &mut case.outcome {
                *message =
                    shorten(self.outward(&plain(message.as_bytes(), &[])).trim(), MAX_MESSAGE);
            }
        }
        opinion.results.empty.extend(outside(&results.empty));
        opinion.results.cases.append(&mut results.cases);
        opinion.results.loaded.append(&mut results.loaded);
        opinion.results.is_broken |= results.is_broken && opinion.gaps.is_empty();
    }
}

/// The changed packages that these tests may read through their built output, which no copy takes
/// back. Each comes with whether that output is older than its sources.
fn changed_output(suite: &TestSuite, view: &View) -> Vec<(PathBuf, bool)> {
    if !suite.language.facts().is_used_through_output {
        return Vec::new();
    }
    let (inventory, written) =
        (&view.inventory, |it: &Path| it.metadata().and_then(|it| it.modified()).ok());
    let all =
        built_packages(|name| inventory.files(|it| it.ends_with(name)), |it| inventory.owns(it));
    let used =
        all.into_iter().filter(|it| suite.files.iter().any(|file| !file.starts_with(&it.root)));
    let changed = used.filter_map(|package| {
        let sources =
            view.edits.iter().filter(|(path, edit)| !edit.ignored && package.is_built_from(path));
        let edited = sources.map(|(path, _)| written(path)).max()?;
        let built = package.records().filter_map(|it| written(&it)).max()?;
        Some((package.root, edited > Some(built)))
    });
    changed.collect()
}
