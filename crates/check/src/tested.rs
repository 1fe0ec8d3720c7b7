//! A test runner as one more judge of the two trees: the session's failures are those that the
//! checkout has, and that the tree without its changes has not.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use warden_catalog::{Language, TestCase, TestOutcome, TestResults, TestSuite};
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
    /// Tests in these files pass without the session's changes, and no longer run.
    Lost(Vec<PathBuf>),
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
                | (TestGap::Lost(known), TestGap::Lost(more))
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
            let is_due = |file: &&PathBuf| {
                !seen.contains(*file) || now.results.cases.iter().any(|it| it.path == **file)
            };
            let part = part.with_files(part.files.iter().filter(is_due).cloned().collect());
            seen.extend(now.results.cases.iter().map(|it| it.path.clone()));
            self.judge_part(&part, &now, view, &mut tested).await;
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
        TestOpinion { results: now, gaps, .. }: &TestOpinion,
        view: &Arc<View>,
        tested: &mut Tested,
    ) {
        let is_new = |path: &Path| view.edits.get(path).is_some_and(|it| it.old == Content::Absent);
        let failing = now.cases.iter().filter(|it| it.has_failed()).map(|it| &it.path);
        let failing = HashSet::<_>::from_iter(failing);
        // Which of the files has a crash, or brings in a test from elsewhere, is not known.
        let is_vague = now.is_broken || failing.iter().any(|it| !part.files.contains(it));
        // A file in which nothing ran may have had tests that did.
        let mut idle =
            HashSet::<_>::from_iter(now.cases.iter().map(|it| &it.path).chain(&now.empty));
        for case in now.cases.iter().filter(|it| it.outcome != TestOutcome::Skipped) {
            idle.remove(&case.path);
        }
        let files = |wanted: &dyn Fn(&PathBuf) -> bool| {
            Vec::from_iter(part.files.iter().filter(|it| wanted(it)).cloned())
        };
        let run_again = async |side, files: Vec<PathBuf>| match files.is_empty() {
            true => TestOpinion::default(),
            false => self.panel.test(&part.with_files(files), view, side, self.deadline).await,
        };
        let moved = now.cases.iter().filter(|it| it.has_failed() && is_new(&it.path));
        let former = BTreeSet::from_iter(moved.flat_map(|it| former_files(it, &part.root, view)));
        let mut asked =
            files(&|it| (is_vague || failing.contains(it) || idle.contains(it)) && !is_new(it));
        asked.extend(former.iter().map(|it| it.to_path_buf()));
        let without = run_again(Side::Without, asked).await;
        let is_whole = without.gaps.is_empty() && !without.results.is_broken;
        let before = HashMap::<_, _>::from_iter(keyed(&without.results.cases));
        // A test that the other tree has no result for is new only if its file was run there.
        let has_run = |path: &Path| {
            let was_empty =
                without.results.unrun.iter().chain(&without.results.empty).any(|it| it == path);
            is_whole
                && !before.get(&(path, "", 0)).is_some_and(|it| it.has_failed())
                && (!was_empty || view.edits.contains_key(path))
        };
        let current = HashSet::<_>::from_iter(keyed(&now.cases).map(|it| it.0));
        let vanished = before.iter().filter(|it| !current.contains(it.0) && !it.0.1.is_empty());
        let vanished =
            HashSet::<_>::from_iter(vanished.filter_map(|(key, case)| match &case.outcome {
                TestOutcome::Failed(message) => Some((key.0, gist(message))),
                _ => None,
            }));
        let mut failures = Vec::new();
        for (key, case) in keyed(&now.cases) {
            let TestOutcome::Failed(message) = &case.outcome else {
                let is_passed = case.outcome == TestOutcome::Passed;
                *(if is_passed { &mut tested.passed } else { &mut tested.skipped }) += 1;
                continue;
            };
            let homes = former.iter().copied().filter(|_| is_new(&case.path)).chain([key.0]);
            let earlier = homes.filter_map(|it| before.get(&(it, key.1, key.2)));
            // Of several namesakes, one that passed may be this test.
            let is_own = match earlier.min_by_key(|it| it.has_failed()).map(|it| &it.outcome) {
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
                // It may be an old failure under a new name, as when a parameter's value is in that.
                None if vanished.contains(&(key.0, gist(message))) => false,
                None => {
                    has_run(&case.path)
                        || (is_new(&case.path) && !now.is_broken && former.is_empty())
                }
            };
            let (path, name, message) = (case.path.clone(), case.name.clone(), message.clone());
            failures.push((key, is_own, Failure { path, name, message }));
        }
        // Where a failure or a gap is reported, that explains the tests which did not run.
        if gaps.is_empty() && !now.is_broken {
            let mut lost = lost_files(&without.results, now, |it| {
                view.edits.contains_key(it) && !idle.contains(it)
            });
            failures.iter().for_each(|it| _ = lost.remove(&it.2.path));
            let lost = files(&|it| lost.contains(it) && !now.unrun.contains(it));
            let is_known = is_whole && !without.is_inexact;
            let unknown =
                files(&|it| !is_known && idle.contains(it) && !is_new(it) && !lost.contains(it));
            let unknown = (!unknown.is_empty()).then_some(TestGap::NotRun(unknown));
            let lost = (!lost.is_empty()).then_some(TestGap::Lost(lost));
            lost.into_iter().chain(unknown).for_each(|it| tested.add_gap(it));
        }
        // A test that passes at a second try failed by chance, or through another file's tests.
        let suspects = failures.iter().filter(|it| it.1 && !it.2.name.is_empty());
        let suspects = HashSet::<_>::from_iter(suspects.map(|it| it.0.0));
        let second = files(&|it| suspects.contains(&**it));
        let second = run_again(Side::Now, second).await;
        let passing = keyed(&second.results.cases).filter(|it| it.1.outcome == TestOutcome::Passed);
        let passing = HashSet::<_>::from_iter(passing.map(|it| it.0));
        for (key, is_own, failure) in failures {
            let is_own = is_own && !passing.contains(&key);
            if is_own { &mut tested.failed } else { &mut tested.undecided }.push(failure);
        }
    }
}

/// The files with a test that passed, and is now skipped, or gone without having been edited away.
fn lost_files<'a>(
    without: &'a TestResults,
    now: &TestResults,
    is_edited: impl Fn(&PathBuf) -> bool,
) -> HashSet<&'a PathBuf> {
    let now = HashMap::<_, _>::from_iter(keyed(&now.cases));
    let passed = keyed(&without.cases).filter(|it| it.1.outcome == TestOutcome::Passed);
    let lost = passed.filter(|(key, case)| match now.get(key) {
        Some(it) => it.outcome == TestOutcome::Skipped,
        None => !is_edited(&case.path),
    });
    lost.map(|it| &it.1.path).collect()
}

/// The deleted test files under `root` that a test may have come from, since they spell its name.
fn former_files<'a>(case: &TestCase, root: &Path, view: &'a View) -> Vec<&'a Path> {
    let name = case.name.split(['[', '/', '(']).next().unwrap_or_default();
    let words = name.split(|it: char| !it.is_alphanumeric() && it != '_');
    let word = words.max_by_key(|it| it.len()).unwrap_or_default();
    let former = view.edits.iter().filter(|(path, edit)| {
        let below = path.strip_prefix(root).unwrap_or(Path::new("")).to_string_lossy();
        edit.new == Content::Absent
            && (below.contains("test") || below.contains("spec"))
            && Language::of_name(path) == Language::of_name(&case.path)
            && edit.old.text().is_some_and(|it| !word.is_empty() && it.contains(word))
    });
    former.map(|it| &**it.0).collect()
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
