//! A test runner as one more judge of the two trees: the session's failures are those that the
//! checkout has, and that the tree without its changes has not.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use warden_catalog::{TestCase, TestOutcome, TestResults, TestSuite};
use warden_workspace::Content;

use crate::{Check, Error, Impact, Side, Unsure, View, blocking};

/// Of the time that is left, a fifth is kept for the other tree, and at most this much.
const MAX_RESERVE: Duration = Duration::from_secs(20);

/// What a run of tests found. No list is capped, and the nearest come first.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tested {
    /// The tests that pass without the session's changes, or are new.
    pub failed: Vec<Failure>,
    /// The failing tests of which that is not known.
    pub undecided: Vec<Failure>,
    /// How many fail in the same way in both trees.
    pub failed_before: usize,
    /// How many passed.
    pub passed: usize,
    /// How many the project leaves out.
    pub skipped: usize,
    /// What keeps it from being all that there is to find.
    pub gaps: Vec<TestGap>,
}

/// A test that fails in the checkout.
#[derive(Clone, Debug)]
pub struct Failure {
    /// Its file.
    pub path: PathBuf,
    /// It is empty where the file failed as a whole.
    pub name: String,
    /// In the runner's words.
    pub message: String,
}

/// Why tests have no result, or one that cannot be relied on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TestGap {
    /// Tests are the project's own code, and it is not trusted.
    Untrusted,
    /// The list of tests may lack some.
    Unlisted(Unsure),
    /// No runner is known for these files.
    NoRunner(Vec<PathBuf>),
    /// This runner is not installed.
    Missing(&'static str),
    /// This runner could not be started, or was stopped, for this reason.
    Failed(&'static str, String),
    /// Time ran out before these files had a result.
    OutOfTime(Vec<PathBuf>),
    /// The runner ended, with no result for tests in these files.
    NotRun(Vec<PathBuf>),
    /// Every test was skipped.
    AllSkipped,
    /// Tests may have read the built output of the package in this folder, which is older than its sources.
    StaleOutput(PathBuf),
    /// Files changed during the run.
    KeptChanging,
}

impl TestGap {
    /// Whether another run would only meet it again.
    pub fn is_lasting(&self) -> bool {
        matches!(self, Self::Missing(_) | Self::NoRunner(_) | Self::Unlisted(Unsure::NoRunner(_)))
    }
}

/// A runner's answer about one tree, by the checkout's paths.
#[derive(Debug, Default)]
pub struct TestOpinion {
    /// What it reported.
    pub results: TestResults,
    /// What went wrong.
    pub gaps: Vec<TestGap>,
    /// Whether it may have seen some of the session's changes in the tree that should have none.
    pub is_inexact: bool,
}

impl Tested {
    /// Whether every test has a result, and every failure an owner.
    pub fn is_complete(&self) -> bool {
        self.gaps.is_empty() && self.undecided.is_empty()
    }

    fn add_gap(&mut self, gap: TestGap) {
        for known in &mut self.gaps {
            match (known, &gap) {
                (TestGap::OutOfTime(known), TestGap::OutOfTime(more))
                | (TestGap::NotRun(known), TestGap::NotRun(more)) => {
                    return known.extend_from_slice(more);
                }
                (known, _) if *known == gap => return,
                _ => {}
            }
        }
        self.gaps.push(gap);
    }
}

impl Check<'_> {
    /// Runs the tests of an impact on these trees, the nearest first, and those that fail in the
    /// other tree too.
    pub async fn run_tests(&self, view: &Arc<View>, impact: &Impact) -> Result<Arc<Tested>, Error> {
        let mut tested = Tested::default();
        if !self.catalog.is_trusted() {
            tested.gaps.push(TestGap::Untrusted);
            return Ok(Arc::new(tested));
        }
        let (catalog, files) =
            (self.catalog.clone(), impact.tests.iter().map(|it| it.path.clone()));
        let files = Vec::from_iter(files);
        let ranks = HashMap::<_, _>::from_iter(files.iter().cloned().zip(0..));
        let (suites, unknown) = blocking(move || catalog.test_suites(&files)).await?;
        let mut parts = Vec::from_iter(suites.iter().flat_map(TestSuite::parts));
        parts.sort_by_key(|it| it.files.first().and_then(|it| ranks.get(it)));
        let left = self.deadline.saturating_duration_since(Instant::now());
        let (deadline, mut seen) = (self.deadline - MAX_RESERVE.min(left / 5), HashSet::new());
        for part in parts {
            let mut now = self.panel.test(&part, view, Side::Now, deadline).await;
            // A runner may take more files than it was given, and so one twice.
            now.results.cases.retain(|it| it.name.is_empty() || !seen.contains(&it.path));
            seen.extend(now.results.cases.iter().map(|it| it.path.clone()));
            self.judge_part(&part, &now.results, view, &mut tested).await;
            let unrun = Some(now.results.unrun).filter(|it| !it.is_empty()).map(TestGap::NotRun);
            now.gaps.into_iter().chain(unrun).for_each(|gap| tested.add_gap(gap));
        }
        let ran =
            tested.passed + tested.failed.len() + tested.undecided.len() + tested.failed_before;
        let is_idle = ran == 0 && !suites.is_empty() && tested.gaps.is_empty();
        tested.gaps.extend(is_idle.then(|| match tested.skipped {
            0 => TestGap::NotRun(suites.iter().flat_map(|it| it.files.clone()).collect()),
            _ => TestGap::AllSkipped,
        }));
        tested.gaps.extend((!unknown.is_empty()).then_some(TestGap::NoRunner(unknown)));
        tested.gaps.extend(impact.doubts.iter().cloned().map(TestGap::Unlisted));
        tested.gaps.extend((!view.is_current().await).then_some(TestGap::KeptChanging));
        let tested = Arc::new(tested);
        if tested.is_complete() {
            self.late().state().await?.tested = Some((view.ids(), Arc::clone(&tested)));
        }
        Ok(tested)
    }

    /// The tests of the trees that the last word was about. They are run once for those.
    pub(crate) async fn tests_at_end(&self) -> Result<Arc<Tested>, Error> {
        let state = self.late().state().await?;
        let Some(view) = state.last_view.clone().filter(|it| !it.edits.is_empty()) else {
            return Ok(Arc::default());
        };
        if let Some((_, tested)) = state.tested.as_ref().filter(|it| it.0 == view.ids()) {
            return Ok(Arc::clone(tested));
        }
        drop(state);
        let tested = self.run_tests(&view, &self.impact(&view.edits).await?).await?;
        self.late().state().await?.tested = Some((view.ids(), Arc::clone(&tested)));
        Ok(tested)
    }

    /// Counts the results of one part, and finds whose its failures are.
    async fn judge_part(
        &self,
        part: &TestSuite,
        now: &TestResults,
        view: &Arc<View>,
        tested: &mut Tested,
    ) {
        let is_new = |path: &Path| view.edits.get(path).is_some_and(|it| it.old == Content::Absent);
        let failing = now.cases.iter().filter(|it| it.has_failed()).map(|it| &it.path);
        let failing = HashSet::<_>::from_iter(failing);
        // Which of the files has a crash, or brings in a test from elsewhere, is not known.
        let is_vague = now.is_broken || failing.iter().any(|it| !part.files.contains(it));
        let run_again = async |side, wanted: &(dyn Fn(&PathBuf) -> bool + Sync)| {
            let again =
                part.with_files(part.files.iter().filter(|it| wanted(it)).cloned().collect());
            match again.files.is_empty() {
                true => TestOpinion::default(),
                false => self.panel.test(&again, view, side, self.deadline).await,
            }
        };
        let without =
            run_again(Side::Without, &|it| (is_vague || failing.contains(it)) && !is_new(it)).await;
        let before = HashMap::<_, _>::from_iter(keyed(&without.results.cases));
        // A test that the other tree has no result for is new only if its file was run there.
        let has_run = |path: &Path| {
            let is_whole = without.gaps.is_empty() && !without.results.is_broken;
            let was_empty = without.results.unrun.iter().any(|it| it == path);
            is_whole
                && !before.get(&(path, "", 0)).is_some_and(|it| it.has_failed())
                && (!was_empty || view.edits.contains_key(path))
        };
        let mut failures = Vec::new();
        for (key, case) in keyed(&now.cases) {
            let TestOutcome::Failed(message) = &case.outcome else {
                let is_passed = case.outcome == TestOutcome::Passed;
                *(if is_passed { &mut tested.passed } else { &mut tested.skipped }) += 1;
                continue;
            };
            let is_own = match before.get(&key).map(|it| &it.outcome) {
                Some(TestOutcome::Passed) => true,
                // A test can fail in a copy for reasons of the copy's own, and a file that loads in
                // neither tree says nothing of its tests.
                Some(TestOutcome::Failed(old))
                    if !without.is_inexact
                        && !case.name.is_empty()
                        && gist(old) == gist(message) =>
                {
                    tested.failed_before += 1;
                    continue;
                }
                Some(_) => false,
                None => has_run(&case.path) || (is_new(&case.path) && !now.is_broken),
            };
            let (path, name, message) = (case.path.clone(), case.name.clone(), message.clone());
            failures.push((key, is_own, Failure { path, name, message }));
        }
        // A test that passes at a second try failed by chance, or through another file's tests.
        let suspects = failures.iter().filter(|it| it.1 && !it.2.name.is_empty());
        let suspects = HashSet::<_>::from_iter(suspects.map(|it| it.0.0));
        let second = run_again(Side::Now, &|it| suspects.contains(&**it)).await;
        let passing = keyed(&second.results.cases).filter(|it| it.1.outcome == TestOutcome::Passed);
        let passing = HashSet::<_>::from_iter(passing.map(|it| it.0));
        for (key, is_own, failure) in failures {
            let is_own = is_own && !passing.contains(&key);
            if is_own { &mut tested.failed } else { &mut tested.undecided }.push(failure);
        }
    }
}

/// Each test by its file and name, and by how many before it have the same.
fn keyed(cases: &[TestCase]) -> impl Iterator<Item = ((&Path, &str, usize), &TestCase)> {
    let mut counts = HashMap::new();
    cases.iter().map(move |case| {
        let count = counts.entry((&case.path, &case.name)).and_modify(|it| *it += 1).or_insert(0);
        ((&*case.path, &*case.name, *count), case)
    })
}

/// The first words of a message, less the numbers and paths that differ from run to run.
fn gist(message: &str) -> Vec<&str> {
    let is_steady =
        |word: &&str| !word.contains(|it: char| it.is_ascii_digit() || matches!(it, '/' | '\\'));
    message.split_whitespace().filter(is_steady).take(12).collect()
}
