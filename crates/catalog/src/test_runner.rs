//! What an ecosystem says of its test runners: their arguments, and how to read what they report.

use std::path::{Path, PathBuf};

use crate::LocalCommand;
use crate::targets::short_lists;

/// So much of a runner's output explains a failure that it did not report.
const MAX_SAID_BYTES: usize = 600;

/// A program that runs tests. All paths are absolute, and those of the tree that it runs in.
pub(crate) trait TestRunner: Sync + std::fmt::Debug {
    fn id(&self) -> &'static str;

    /// What it can only run as a whole, for a file of the project in `root`.
    fn unit<'a>(&self, _root: &'a Path, file: &'a Path) -> &'a Path {
        file
    }

    /// The commands that a person would run in `root` for these files, the first file's first.
    fn selections(&self, root: &Path, files: &[PathBuf]) -> Vec<Selection>;

    /// Makes such a command go on after a failure, leave the tree alone, and give a result for each
    /// test. It may write the file `report`, and others beside that.
    fn prepare(&self, command: &mut LocalCommand, report: &Path);

    fn read(&self, output: TestOutput<'_>) -> TestResults;
}

/// How the tests of one project are started.
#[derive(Clone, Debug)]
pub(crate) struct Invocation {
    pub runner: &'static dyn TestRunner,
    /// A name, or a whole path.
    pub program: String,
    /// Where it would be once it is installed, if not on `PATH`.
    pub usual_folder: &'static str,
    /// The project's own arguments, which come first.
    pub options: Vec<String>,
    pub variables: Vec<(String, String)>,
}

impl Invocation {
    pub(crate) fn new(runner: &'static dyn TestRunner, program: impl Into<String>) -> Self {
        let (usual_folder, options, variables) = Default::default();
        Self { runner, program: program.into(), usual_folder, options, variables }
    }
}

/// The arguments of one command, and the files that it answers for.
pub(crate) struct Selection {
    pub args: Vec<String>,
    pub files: Vec<PathBuf>,
}

impl Selection {
    /// As few commands as hold the `fixed` arguments, and then a `word` for each file's path from `root`.
    pub(crate) fn lists(
        fixed: &[&str],
        (root, files): (&Path, &[PathBuf]),
        word: impl Fn(&Path) -> String,
    ) -> Vec<Self> {
        let selection = |files: Vec<PathBuf>| {
            let mut seen = std::collections::HashSet::new();
            let words = files.iter().map(|it| word(it.strip_prefix(root).unwrap_or(it)));
            let words = words.filter(|it| seen.insert(it.clone()));
            Self { args: fixed.iter().map(|it| it.to_string()).chain(words).collect(), files }
        };
        short_lists(files.to_vec()).into_iter().map(selection).collect()
    }
}

/// A relative path with forward slashes, which cannot be taken for an option.
pub(crate) fn path_word(path: &Path) -> String {
    let word = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if word.starts_with(char::is_alphanumeric) { word } else { format!("./{word}") }
}

/// What a command left.
#[derive(Clone, Copy)]
pub(crate) struct TestOutput<'a> {
    pub root: &'a Path,
    /// Those of its [`Selection`], at least one.
    pub files: &'a [PathBuf],
    pub args: &'a [String],
    pub report: &'a str,
    pub stdout: &'a str,
    pub stderr: &'a str,
}

/// What became of one test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TestOutcome {
    /// It ran, and passed.
    Passed,
    /// The project leaves it out.
    Skipped,
    /// It failed with this message.
    Failed(String),
}

/// One test in one run.
#[derive(Clone, Debug)]
pub struct TestCase {
    /// Its file.
    pub path: PathBuf,
    /// It is empty for a failure of the whole file, as where that cannot be loaded.
    pub name: String,
    /// What became of it.
    pub outcome: TestOutcome,
}

impl TestCase {
    /// Whether it failed.
    pub fn has_failed(&self) -> bool {
        matches!(self.outcome, TestOutcome::Failed(_))
    }
}

/// What a runner reported.
#[derive(Clone, Debug, Default)]
pub struct TestResults {
    /// In the order of its report.
    pub cases: Vec<TestCase>,
    /// The given files that have tests with no result.
    pub unrun: Vec<PathBuf>,
    /// The given files in which the runner finds no test, or that its settings leave out.
    pub empty: Vec<PathBuf>,
    /// Whether it broke off, or failed in a way that no test accounts for.
    pub is_broken: bool,
    /// Whether the runner turned out not to be installed.
    pub is_missing: bool,
    /// The sources that the tests loaded, where the runner says so.
    pub loaded: Vec<PathBuf>,
    /// The file that it was at last, where it says so.
    pub(crate) last: Option<PathBuf>,
}

impl TestResults {
    pub(crate) fn add(&mut self, path: PathBuf, name: &str, outcome: TestOutcome) {
        self.cases.push(TestCase { path, name: name.to_owned(), outcome });
    }

    /// Notes which of these files have no result at all.
    pub(crate) fn expect<'a>(&mut self, files: impl IntoIterator<Item = &'a PathBuf>) {
        let known = std::collections::HashSet::<_>::from_iter(self.cases.iter().map(|it| &it.path));
        self.unrun.extend(files.into_iter().filter(|it| !known.contains(it)).cloned());
    }

    /// The same for a runner that reports every test that it finds, if it gets to its end.
    pub(crate) fn expect_unless_empty(&mut self, files: &[PathBuf]) {
        self.expect(files);
        if !self.is_broken {
            self.empty = std::mem::take(&mut self.unrun);
        }
    }

    /// Reads the report that our own scripts write, which has a JSON object on each line.
    pub(crate) fn from_lines(output: TestOutput<'_>) -> Self {
        let mut results = Self { is_broken: true, ..Self::default() };
        let lines = output.report.lines().map(serde_json::from_str::<serde_json::Value>);
        for line in lines.flatten() {
            let text = |key: &str| line[key].as_str().unwrap_or_default();
            let path =
                line["file"].as_str().map_or(output.files[0].clone(), |it| output.root.join(it));
            match text("event") {
                "passed" => results.add(path, text("name"), TestOutcome::Passed),
                "skipped" => results.add(path, text("name"), TestOutcome::Skipped),
                "failed" => {
                    results.add(path, text("name"), TestOutcome::Failed(text("message").into()))
                }
                "began" => results.last = Some(path),
                "loaded" => results.loaded.push(path),
                "missing" => results.is_missing = true,
                "ended" => (results.is_broken, results.last) = (false, None),
                _ => {}
            }
        }
        results.expect_unless_empty(output.files);
        results
    }

    /// Adds a failure for an end that the report does not explain, so that it cannot pass for a success.
    pub(crate) fn account_for(&mut self, status: std::process::ExitStatus, output: TestOutput<'_>) {
        self.is_broken |= !status.success() && !self.cases.iter().any(TestCase::has_failed);
        if self.is_broken {
            let path = self.last.take().or(self.unrun.first().cloned());
            let path = path.unwrap_or(output.files[0].clone());
            let said = cause_in(&format!("{}\n{}", output.stdout, output.stderr));
            self.unrun.retain(|it| *it != path);
            self.add(path, "", TestOutcome::Failed(format!("{said} ({status})")));
        }
    }
}

/// The part of some output that begins at its first error, or else its end.
pub(crate) fn cause_in(output: &str) -> String {
    let output = output.trim();
    let starts = ["\nerror", "\nError", "\nFatal", "\npanic", "\nfatal"];
    let first = starts.iter().filter_map(|it| output.find(it)).min();
    let start = first.unwrap_or(output.len().saturating_sub(MAX_SAID_BYTES));
    let rest = &output[output.ceil_char_boundary(start)..];
    rest[..rest.floor_char_boundary(MAX_SAID_BYTES)].trim().to_owned()
}
