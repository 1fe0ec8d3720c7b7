//! A project's build and its tests, run in a copy of its own.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use tempfile::TempDir;

use super::registries::install_npm;
use super::tested::{Language, Tested};
use super::tree::read_tree_except;
use super::{Files, TYPESCRIPT_7, change_tree, write_tree};

/// A change can make a test loop for ever, and print all the while.
const DEADLINE: Duration = Duration::from_secs(180);
const MOST_BYTES: u64 = 16 << 20;
/// A test has newly failed if it passes in all the runs before a change, in none of those with it,
/// and again once the change is taken back.
const RUNS_BEFORE: usize = 2;
const RUNS_AFTER: usize = 3;
/// How many lines of each kind describe a breakage.
const SHOWN: usize = 8;

/// What stands for the output of a run that had to be ended.
pub(crate) const STOPPED: &str = "Stopped: it ran too long, or printed too much";
/// Bytecode goes by a file's size and its time in seconds, so it could outlive a swap.
/// The deselected tests of click race with the pager that they start.
pub(crate) const PYTEST_ARGS: &str = "-B -m pytest -q -rp -p no:cacheprovider \
    --deselect=tests/test_utils.py::test_echo_via_pager[test5 \
    --deselect=tests/test_utils.py::test_echo_via_pager[test6";
/// The tests mostly sleep, so there are more workers than cores.
pub(crate) const VITEST_ARGS: &str = "--environment=jsdom --pool=vmThreads --minWorkers=3 \
    --maxWorkers=3 --no-cache --reporter=tap-flat";

/// How many tests of each name passed. Names can repeat.
type Passed = BTreeMap<String, usize>;

/// One error of the build.
struct Error {
    /// Its code or rule. Its place and its words change when code is moved.
    kind: String,
    line: String,
}

pub(crate) struct Suite {
    language: Language,
    folder: TempDir,
    untouched: Files,
    on_disk: Files,
    old_errors: Vec<Error>,
    passing: Passed,
}

impl Suite {
    /// Makes the copy, and learns which errors it has and which tests pass before any change.
    pub(crate) fn start(project: Tested, files: &Files) -> Result<Self> {
        let mut suite = Self {
            language: project.language(),
            folder: TempDir::with_prefix("warden-suite-")?,
            untouched: files.clone(),
            on_disk: files.clone(),
            old_errors: Vec::new(),
            passing: Passed::new(),
        };
        write_tree(suite.root(), files)?;
        project.install(suite.root())?;
        suite.old_errors = suite.build()?;
        let (mut passing, printed) = suite.test()?;
        ensure!(!passing.is_empty(), "no test passes before any change: {printed}");
        for _ in 1..RUNS_BEFORE {
            let (again, _) = suite.test()?;
            passing.retain(|name, count| again.get(name) == Some(count));
        }
        suite.passing = passing;
        Ok(suite)
    }

    pub(crate) fn root(&self) -> &Path {
        self.folder.path()
    }

    /// How many tests pass before any change.
    pub(crate) fn size(&self) -> usize {
        self.passing.values().sum()
    }

    pub(crate) fn write(&mut self, files: &Files) -> Result<()> {
        change_tree(self.root(), &self.on_disk, files)?;
        self.on_disk = files.clone();
        Ok(())
    }

    /// What the copy holds after another program has written to it.
    pub(crate) fn read(&mut self) -> Result<Files> {
        self.on_disk = read_checkout(self.root())?;
        Ok(self.on_disk.clone())
    }

    /// Describes the new errors of the build in `files`, or else the tests that newly fail.
    pub(crate) fn breakage(&mut self, files: &Files) -> Result<Option<String>> {
        self.write(files)?;
        let errors = self.build()?;
        let new = new_errors(&self.old_errors, &errors);
        if !new.is_empty() {
            return Ok(Some(format!("The build has new errors:\n{}", first_lines(new))));
        }
        let (mut failing, mut printed) = (self.passing.clone(), String::new());
        for _ in 0..RUNS_AFTER {
            let passed;
            (passed, printed) = self.test()?;
            failing.retain(|name, count| passed.get(name).is_none_or(|now| now < count));
            if failing.is_empty() {
                return Ok(None);
            }
        }
        // A test that goes by the clock may fail as long as the machine is busy.
        self.write(&self.untouched.clone())?;
        let (passed, _) = self.test()?;
        failing.retain(|name, count| passed.get(name) == Some(count));
        if failing.is_empty() {
            return Ok(None);
        }
        let cause = Regex::new(r"^E  |Error\b.*:|^ *error|^panic|\.go:\d+:|^Stopped")?;
        Ok(Some(format!(
            "Tests no longer pass:\n{}\nThe runner printed:\n{}",
            first_lines(failing.keys().map(String::as_str).collect()),
            first_lines(printed.lines().filter(|it| cause.is_match(it)).collect()),
        )))
    }

    fn build(&self) -> Result<Vec<Error>> {
        let tsc = || anyhow::Ok(install_npm(&[TYPESCRIPT_7])?.join("node_modules/.bin/tsc"));
        let (program, args, pattern) = match self.language {
            Language::Python => {
                ("ty".into(), "check --output-format=concise", r": error\[(?<kind>[\w-]+)")
            }
            Language::TypeScript => (tsc()?, "--pretty false", r"error (?<kind>TS\d+)"),
            // Untyped code is held only to its syntax, and to names and modules that exist.
            Language::JavaScript => (
                tsc()?,
                "--pretty false --checkJs --noEmit --strict false --module node16 --types node \
                 --skipLibCheck index.js",
                r"error (?<kind>TS(1\d{3}|230[047]|2451|2552)):",
            ),
            Language::Rust => {
                ("cargo".into(), "test --no-run --offline --message-format=short", r"(^|: )error")
            }
            Language::Go => ("go".into(), "build ./...", r"\.go:\d+:|import cycle|^found packages"),
        };
        let (succeeded, printed) = run_in(self.root(), &program, args)?;
        let pattern = Regex::new(pattern)?;
        let error = |line: &str| {
            let kind = pattern.captures(line)?.name("kind").map_or("", |it| it.as_str());
            Some(Error { kind: kind.into(), line: line.into() })
        };
        let mut errors = Vec::from_iter(printed.lines().filter_map(error));
        if !succeeded && errors.is_empty() && !printed.contains("error TS") {
            errors.push(Error { kind: "unknown".into(), line: printed });
        }
        Ok(errors)
    }

    /// Runs every test. Also returns what the runner printed.
    fn test(&self) -> Result<(Passed, String)> {
        const TAP: &str = r"^ *ok \d+ - (?<name>.*?)( # time=.*)?$";
        let (program, args, pattern) = match self.language {
            Language::Python => (
                self.root().join(".venv/bin/python"),
                &*format!("{PYTEST_ARGS} --tb=short"),
                r"^PASSED (?<name>.*)",
            ),
            Language::TypeScript => {
                (self.root().join("node_modules/.bin/vitest"), &*format!("run {VITEST_ARGS}"), TAP)
            }
            Language::JavaScript => (
                "node".into(),
                "--test --experimental-test-isolation=none --test-reporter=tap test/*.test.js",
                TAP,
            ),
            // A doctest is named by its file and line, which a change may move: they are counted.
            Language::Rust => (
                "cargo".into(),
                "test --offline --no-fail-fast",
                r"^test ((?<name>\S+)|.*\(line \d+\).*) \.\.\. ok$",
            ),
            // The skipped tests compare the clock with a limit.
            Language::Go => (
                "go".into(),
                "test -v -vet=off -skip=Performance ./...",
                r"^ *--- PASS: (?<name>\S+)",
            ),
        };
        let ((_, printed), pattern) = (run_in(self.root(), &program, args)?, Regex::new(pattern)?);
        let mut passed = Passed::new();
        for found in printed.lines().filter_map(|line| pattern.captures(line)) {
            let name = found.name("name").map_or("a doctest", |it| it.as_str());
            *passed.entry(name.into()).or_default() += 1;
        }
        Ok((passed, printed))
    }
}

/// Runs a program as [`run_bounded`] does, apart from our own build and environment.
pub(crate) fn run_in(folder: &Path, program: &Path, args: &str) -> Result<(bool, String)> {
    let mut command = Command::new(program);
    command.args(args.split_whitespace()).current_dir(folder);
    command.env_remove("CARGO_TARGET_DIR").env_remove("VIRTUAL_ENV").env("NO_COLOR", "1");
    run_bounded(command)
}

/// The text files of a checkout, without what is installed or built in it.
pub(crate) fn read_checkout(root: &Path) -> Result<Files> {
    read_tree_except(root, &[".git", ".venv", "Cargo.lock", "node_modules", "target"])
}

/// Whether a command succeeds within the deadline, and what it prints on both streams.
pub(crate) fn run_bounded(mut command: Command) -> Result<(bool, String)> {
    let (reader, writer) = std::io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.spawn().with_context(|| format!("cannot run {command:?}"))?;
    // It holds the pipe open.
    drop(command);
    let (sender, printed) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = reader.take(MOST_BYTES).read_to_end(&mut bytes);
        sender.send(bytes)
    });
    let bytes = printed.recv_timeout(DEADLINE).ok().filter(|it| (it.len() as u64) < MOST_BYTES);
    if bytes.is_none() {
        #[cfg(unix)]
        let _ = Command::new("kill").args(["-KILL", "--", &format!("-{}", child.id())]).status();
        child.kill()?;
    }
    let bytes = bytes.unwrap_or_else(|| STOPPED.into());
    Ok((child.wait()?.success(), String::from_utf8_lossy(&bytes).into_owned()))
}

/// The errors of each kind that has more of them than before. If some of those have new
/// words, only these, since the rest have just moved.
fn new_errors<'a>(old: &[Error], now: &'a [Error]) -> Vec<&'a str> {
    let count = |errors: &[Error], kind| errors.iter().filter(|it| it.kind == kind).count();
    let grown = now.iter().filter(|it| count(now, &*it.kind) > count(old, &*it.kind));
    let words = |line: &str| line.split_once(": ").map(|(_, words)| words.to_owned());
    let is_known = |line: &&str| old.iter().any(|it| words(&it.line) == words(line));
    let (known, unknown): (Vec<_>, Vec<_>) = grown.map(|it| &*it.line).partition(is_known);
    if unknown.is_empty() { known } else { unknown }
}

fn first_lines(lines: Vec<&str>) -> String {
    let more = lines.len().checked_sub(SHOWN).filter(|&more| more > 0);
    let shown = lines.iter().take(SHOWN).map(|it| format!("  {it}"));
    Vec::from_iter(shown.chain(more.map(|more| format!("  and {more} more")))).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moved_error_is_old_and_one_more_of_its_kind_is_new() {
        let error = |kind: &str, line: &str| Error { kind: kind.into(), line: line.into() };
        let old = [error("name", "a:1: no x")];
        assert_eq!(new_errors(&old, &[error("name", "b:7: no x")]), [""; 0]);
        assert_eq!(new_errors(&old, &[error("type", "a:1: bad")]), ["a:1: bad"]);
        let now = [error("name", "b:7: no x"), error("name", "b:8: no y")];
        assert_eq!(new_errors(&old, &now), ["b:8: no y"]);
    }
}
