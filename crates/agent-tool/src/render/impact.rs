//! What a change reaches in under 2 KB, and what its tests found.

use std::path::{Path, PathBuf};

use warden_check::{Failure, TestGap, Tested, Unsure};
use warden_refactor::printable::report;

use crate::phrase::{count, display_path, relative, shorten, some_of};
use crate::{Changed, Impact, TestFailure, TestReport, one_line};

/// The room of each part of the text, in bytes. That of the declarations is what the others leave.
pub(crate) const MAX_COMMAND_BYTES: usize = 520;
const TEST_BYTES: usize = 380;
const GAP_BYTES: usize = 380;
const ALL_BYTES: usize = 1_850;
const FAILURE_BYTES: usize = 1_500;
const MAX_FAILURES: usize = 200;

pub(super) fn text(impact: &Impact) -> String {
    let since = match &impact.since {
        Some(revision) => format!("since {}", cut(revision, 60)),
        None => "by this session".to_owned(),
    };
    if impact.files == 0 && impact.gaps.is_empty() {
        return format!("No file was changed {since}.");
    }
    let gaps = impact.gaps.iter().map(|it| format!("Incomplete: {}", cut(it, 250)));
    let mut rest = impact.run.as_ref().map_or_else(|| tests(impact), |run| results(impact, run));
    let room = if impact.run.is_some() { FAILURE_BYTES } else { GAP_BYTES };
    rest.extend(within(room, gaps, impact.gaps.len()));
    let mut lines = vec![match impact.changed_total {
        0 => format!("{} changed {since}, and no declaration.", count(impact.files, "file")),
        all => format!(
            "{} in {} changed {since}:",
            count(all, "declaration"),
            count(impact.files, "file")
        ),
    }];
    let used: usize = lines.iter().chain(&rest).map(|it| one_line(it).len() + 1).sum();
    let room = ALL_BYTES.saturating_sub(used).max(300);
    lines.extend(within(room, impact.changed.iter().map(changed), impact.changed_total));
    report(lines.into_iter().chain(rest))
}

fn changed(it: &Changed) -> String {
    let users =
        Vec::from_iter(it.users.iter().take(3).map(|it| format!("{}:{}", it.path, it.line)));
    let users = match (it.users_total.saturating_sub(users.len()), users.join(", ")) {
        (0, some) if some.is_empty() => some,
        (0, all) => format!(", used at {all}"),
        (more, some) => format!(", used at {some} and {more} more"),
    };
    let change = format!("{:?}", it.change).to_lowercase();
    cut(&format!("  {}:{} {} ({change}){users}", it.path, it.line, it.name), 260)
}

fn tests(impact: &Impact) -> Vec<String> {
    let all = count(impact.test_files, "test file");
    if impact.tests_total == 0 {
        let known = if impact.complete { "can" } else { "is known to" };
        return vec![format!("No test {known} reach this (of {all}).")];
    }
    let mut lines =
        vec![format!("{} of {all} can reach this, the nearest first:", impact.tests_total)];
    let tests = impact.tests.iter().map(|it| match &*it.via {
        "" => cut(&format!("  {}", it.path), 300),
        via => cut(&format!("  {} (via {via})", it.path), 300),
    });
    lines.extend(within(TEST_BYTES, tests, impact.tests_total));
    let (head, commands) = match &impact.nearest {
        None => (
            "Run them with `apply` (--run), or:".to_owned(),
            Vec::from_iter(impact.commands.iter().map(|it| &it.shell)),
        ),
        Some((0, _)) => ("Run them with `apply` (--run).".to_owned(), Vec::new()),
        Some((some, lines)) => (
            format!("Run them all with `apply` (--run), or the nearest {some}:"),
            Vec::from_iter(lines),
        ),
    };
    lines.extend((!impact.commands.is_empty()).then_some(head));
    lines.extend(commands.into_iter().map(|it| format!("  {it}")));
    lines
}

fn results(impact: &Impact, run: &TestReport) -> Vec<String> {
    if impact.tests_total == 0 {
        return tests(impact);
    }
    let counts = [(run.failed_before, "failed before the changes too"), (run.skipped, "skipped")];
    let others =
        counts.iter().filter(|it| it.0 > 0).map(|(number, what)| format!(", {number} {what}"));
    let counts = format!("{} passed{}", run.passed, String::from_iter(others));
    let files = count(impact.tests_total, "test file");
    let mut lines = vec![match run.failed_total {
        0 if impact.complete => format!("No new failure in {files} ({counts})."),
        0 => format!("It is not known whether the changes break a test in {files} ({counts})."),
        all => format!("{} in {files} ({counts}):", count(all, "new failure")),
    }];
    lines.extend(within(FAILURE_BYTES, run.failed.iter().map(failure), run.failed_total));
    if run.undecided_total > 0 {
        lines.push(format!("{} that may be new or old:", count(run.undecided_total, "failure")));
        lines.extend(within(FAILURE_BYTES, run.undecided.iter().map(failure), run.undecided_total));
    }
    lines
}

/// What sends a model back to its failing tests.
pub(crate) fn test_reminder(run: &TestReport) -> String {
    let head = "This session's changes make tests fail. Fix them, or tell the user why they stay.";
    let failures = within(FAILURE_BYTES, run.failed.iter().map(failure), run.failed_total);
    report([head.to_owned()].into_iter().chain(failures))
}

/// For the user, why the tests at the end of a turn do not confirm it.
pub(crate) fn test_doubt(tested: &Tested, cwd: &Path) -> Option<String> {
    let named = |all: &[Failure]| {
        some_of(
            &Vec::from_iter(
                all.iter().map(|it| format!("{} {}", display_path(cwd, &it.path), it.name)),
            ),
            2,
        )
    };
    Some(match (&*tested.failed, &*tested.undecided) {
        ([], []) => describe_test_gaps(&tested.gaps, cwd).into_iter().next()?,
        ([], all) => {
            format!("{} may be new or old: {}", count(all.len(), "test failure"), named(all))
        }
        (all, _) => format!("Tests still fail: {}", named(all)),
    })
}

fn failure(it: &TestFailure) -> String {
    let message = Vec::from_iter(it.message.split_whitespace()).join(" ");
    let name = if it.name.is_empty() { "(the whole file)" } else { &it.name };
    format!("  {} {}: {}", cut(&it.path, 300), cut(name, 200), cut(&message, 400))
}

/// As many of `total` lines as fit in `room` bytes, with one that counts the rest.
fn within(mut room: usize, lines: impl Iterator<Item = String>, total: usize) -> Vec<String> {
    let fits =
        |line: &String| room.checked_sub(line.len() + 1).inspect(|left| room = *left).is_some();
    let mut lines = Vec::from_iter(lines.take_while(fits));
    lines.extend((total > lines.len()).then(|| format!("  and {} more", total - lines.len())));
    lines
}

/// As one line of about so many bytes at most.
fn cut(text: &str, bytes: usize) -> String {
    let line = one_line(text);
    if line.len() <= bytes {
        line
    } else {
        format!("{}…", &line[..line.floor_char_boundary(bytes)])
    }
}

pub(crate) fn test_report(tested: &Tested, cwd: &Path) -> TestReport {
    let shown = |all: &[Failure]| {
        Vec::from_iter(all.iter().take(MAX_FAILURES).map(|it| TestFailure {
            path: display_path(cwd, &it.path),
            name: shorten(&it.name, 500),
            message: relative(&it.message, cwd),
        }))
    };
    TestReport {
        failed: shown(&tested.failed),
        failed_total: tested.failed.len(),
        undecided: shown(&tested.undecided),
        undecided_total: tested.undecided.len(),
        failed_before: tested.failed_before,
        passed: tested.passed,
        skipped: tested.skipped,
    }
}

/// What is unknown, and what to do about it.
pub(crate) fn describe_test_gaps(gaps: &[TestGap], cwd: &Path) -> Vec<String> {
    const LONGER: &str = "Ask again, with a longer `timeout`.";
    let some = |files: &[PathBuf]| {
        some_of(&Vec::from_iter(files.iter().map(|it| display_path(cwd, it))), 3)
    };
    let (mut unread, mut unknown, mut lines) = (Vec::new(), Vec::new(), Vec::new());
    for gap in gaps {
        lines.push(match gap {
            TestGap::Unlisted(Unsure::Unread(path)) => {
                unread.push(path.clone());
                continue;
            }
            TestGap::Unlisted(Unsure::NoRunner(path)) => {
                unknown.push(path.clone());
                continue;
            }
            TestGap::Unlisted(Unsure::OutOfTime) => format!("Time ran out in the search for tests. {LONGER}"),
            TestGap::Untrusted => "No test was run, since tests are the project's own code. If you trust it, run `lsp-warden trust`.".into(),
            TestGap::NoRunner(files) => format!("No test runner is known for {}.", some(files)),
            TestGap::Missing(id) => format!("{id} is not installed, so its tests were not run."),
            TestGap::Failed(id, cause) => format!("{id} gave no result: {}", relative(cause, cwd)),
            TestGap::OutOfTime(files) => format!("Time ran out for the tests in {}. {LONGER}", some(files)),
            TestGap::NotRun(files) => format!("The runner gave no result for the tests in {}.", some(files)),
            TestGap::Lost(files) => format!(
                "Tests in {} pass without the changes, and are now skipped or not found.",
                some(files)
            ),
            TestGap::AllSkipped => "Every test was skipped.".into(),
            TestGap::StaleOutput(package) => format!(
                "Tests may read the built output of {}/, which lacks the changes. Build it, and run them again.",
                display_path(cwd, package)
            ),
            TestGap::KeptChanging => "Files changed while the tests ran. Run them again.".into(),
        });
    }
    let unread = (!unread.is_empty())
        .then(|| format!("Tests may be missing, since {} could not be read.", some(&unread)));
    let unknown = (!unknown.is_empty())
        .then(|| format!("Tests are not looked for in the language of {}.", some(&unknown)));
    lines.into_iter().chain(unread).chain(unknown).take(20).collect()
}
