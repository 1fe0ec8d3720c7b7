//! What a change reaches, and what its tests found.

use std::collections::BTreeMap;

use serde::Serialize;
use warden_check::ChangeOf;

/// The changed declarations, and the tests that can reach them.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Impact {
    /// The revision that the changes are counted from, or `None` for the session's own.
    pub since: Option<String>,
    /// How many files have changed.
    pub files: usize,
    /// At most 500.
    pub changed: Vec<Changed>,
    /// How many there are.
    pub changed_total: usize,
    /// The test files, the nearest first. At most 10,000.
    pub tests: Vec<TestFile>,
    /// How many there are.
    pub tests_total: usize,
    /// How many test files the checkout has.
    pub test_files: usize,
    /// What runs them all.
    pub commands: Vec<TestCommand>,
    /// Whether no test can be missing from the list, nor from a run.
    pub complete: bool,
    /// Why not.
    pub gaps: Vec<String>,
    /// What the tests found, where they were run.
    #[serde(flatten)]
    pub run: Option<TestReport>,
    /// Where the commands are too long to show, how many of the nearest files these lines run.
    #[serde(skip)]
    pub(crate) nearest: Option<(usize, Vec<String>)>,
}

/// A declaration that has changed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Changed {
    /// Its file.
    pub path: String,
    /// Its name.
    pub name: String,
    /// How it differs.
    pub change: ChangeOf,
    /// Its line.
    pub line: u32,
    /// Some of its users.
    pub users: Vec<User>,
    /// How many it has.
    pub users_total: usize,
}

/// A place that uses a changed declaration.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct User {
    /// Its file.
    pub path: String,
    /// Its line.
    pub line: u32,
    /// The declaration that it lies in, if any.
    pub name: String,
}

/// A file with tests that can reach a change.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TestFile {
    /// The file.
    pub path: String,
    /// The declaration that it uses, and that leads to the change.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub via: String,
}

/// A command that runs tests.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TestCommand {
    /// Its folder.
    pub cwd: String,
    /// The program and its arguments.
    pub argv: Vec<String>,
    /// The variables that it needs.
    pub env: BTreeMap<String, String>,
    /// All that as one line for a POSIX shell in the working directory.
    pub shell: String,
}

/// What a run of tests found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TestReport {
    /// The failing tests that pass without the changes, or are new. At most 200.
    pub failed: Vec<TestFailure>,
    /// How many there are.
    pub failed_total: usize,
    /// The failing tests of which that is not known. At most 200.
    pub undecided: Vec<TestFailure>,
    /// How many there are.
    pub undecided_total: usize,
    /// How many fail in the same way without the changes.
    pub failed_before: usize,
    /// How many passed.
    pub passed: usize,
    /// How many the project leaves out.
    pub skipped: usize,
}

/// A test that fails.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TestFailure {
    /// Its file.
    pub path: String,
    /// It is empty where the file failed as a whole, as by an import, a compile error or a crash.
    pub name: String,
    /// In the runner's words.
    pub message: String,
}
