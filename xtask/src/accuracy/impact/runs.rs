//! Runs a project's whole suite in a copy, and tells which of its files notice a fault.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use regex::Regex;
use tempfile::TempDir;

use crate::projects::{
    Files, Language, PYTEST_ARGS, STOPPED, Tested, VITEST_ARGS, change_tree, run_in, write_tree,
};

/// Tests, each as its file and its name.
type Tests = BTreeSet<(String, String)>;

pub(super) struct Runs<'a> {
    language: Language,
    files: &'a Files,
    folder: TempDir,
    /// Those that pass in each of two runs without a fault.
    passing: Tests,
}

impl<'a> Runs<'a> {
    pub(super) fn start(project: Tested, files: &'a Files) -> Result<Self> {
        let (language, folder) = (project.language(), TempDir::with_prefix("warden-suite-")?);
        let mut runs = Self { language, files, folder, passing: Tests::new() };
        write_tree(runs.root(), files)?;
        project.install(runs.root())?;
        let [first, second] = [runs.passed(&[])?, runs.passed(&[])?].map(Option::unwrap_or_default);
        runs.passing = &first & &second;
        ensure!(!runs.passing.is_empty(), "no test passes before any change");
        Ok(runs)
    }

    pub(super) fn root(&self) -> &Path {
        self.folder.path()
    }

    pub(super) fn test_files(&self) -> Vec<String> {
        files_of(&self.passing)
    }

    /// The files with a test that passes only without the fault. `None` where the run tells nothing:
    /// the project does not build, or a test hangs or takes the others down with it.
    pub(super) fn failing(&self, faulty: &Files) -> Result<Option<Vec<String>>> {
        change_tree(self.root(), self.files, faulty)?;
        let mut failing = self.passed(&[])?.map(|passed| &self.passing - &passed);
        // Some of these tests go by the clock, and can fail once on a busy machine.
        if matches!(self.language, Language::Python | Language::TypeScript)
            && let Some(first) = failing.take_if(|it| !it.is_empty())
        {
            failing = self.passed(&files_of(&first))?.map(|passed| &first - &passed);
        }
        change_tree(self.root(), faulty, self.files)?;
        Ok(failing.as_ref().map(files_of))
    }

    /// The test files that `vitest related` picks for a source file.
    pub(super) fn related(&self, path: &str) -> Result<Vec<String>> {
        // Under a name that no test has, it reports each as skipped.
        let args = format!("related {path} --run {VITEST_ARGS} --testNamePattern=^$");
        let (succeeded, printed) = self.run("node_modules/.bin/vitest", &args)?;
        ensure!(succeeded, "`vitest related {path}` failed: {printed}");
        Ok(files_of(&tests_in(&printed, r"^ok \d+ - (?<file>\S+)(?<name>)")?))
    }

    /// Runs every test, or with pytest and Vitest `only` some files.
    fn passed(&self, only: &[String]) -> Result<Option<Tests>> {
        let (program, args, pattern) = match self.language {
            // What one test leaves to the garbage collector must not fail another file's.
            Language::Python => (
                ".venv/bin/python",
                format!(
                    "{PYTEST_ARGS} --tb=no --continue-on-collection-errors \
                     -p no:unraisableexception -p no:threadexception {}",
                    if only.is_empty() { "tests".into() } else { only.join(" ") }
                ),
                r"^PASSED (?<file>[^:]+)::(?<name>.*)",
            ),
            Language::TypeScript => (
                "node_modules/.bin/vitest",
                format!("run {VITEST_ARGS} {}", only.join(" ")),
                r"^ok \d+ - (?<file>\S+) > (?<name>.*?)( # time=.*)?$",
            ),
            Language::JavaScript => return self.passed_in_node(),
            Language::Rust => return self.passed_in_cargo(),
            Language::Go => return self.passed_in_go(),
        };
        let (_, printed) = self.run(program, &args)?;
        (printed != STOPPED).then(|| tests_in(&printed, pattern)).transpose()
    }

    /// One process for each file, so that an uncaught exception ends no other file's tests.
    fn passed_in_node(&self) -> Result<Option<Tests>> {
        let files = self.files.keys().filter(|path| path.ends_with(".test.js"));
        whole_files(files.map(|path| Ok((path, run_in(self.root(), "node".as_ref(), path)?))))
    }

    /// One process for each file, since a panic ends all the tests of its package.
    fn passed_in_go(&self) -> Result<Option<Tests>> {
        let (test, built) = (Regex::new(r"(?m)^func ((?:Test|Example)\w*)")?, TempDir::new()?);
        let (mut programs, mut runs) = (BTreeMap::new(), Vec::new());
        for (path, text) in self.files.iter().filter(|(path, _)| path.ends_with("_test.go")) {
            let package = self.root().join(path.rsplit_once('/').map_or("", |it| it.0));
            if !programs.contains_key(&package) {
                let program = built.path().join(programs.len().to_string());
                let build = format!("test -c -vet=off -o {}", program.display());
                if !run_in(&package, "go".as_ref(), &build)?.0 {
                    return Ok(None);
                }
                programs.insert(package.clone(), program);
            }
            let names = Vec::from_iter(test.captures_iter(text).map(|it| it[1].to_owned()));
            // The skipped tests compare the clock with a limit.
            let args = format!("-test.skip=Performance -test.run=^({})$", names.join("|"));
            if !names.is_empty() {
                runs.push(run_in(&package, &programs[&package], &args).map(|run| (path, run)));
            }
        }
        whole_files(runs.into_iter())
    }

    fn passed_in_cargo(&self) -> Result<Option<Tests>> {
        let (_, printed) = run_in(self.root(), "cargo".as_ref(), "test --offline --no-fail-fast")?;
        let is_void =
            [STOPPED, "could not compile", "(signal: "].iter().any(|it| printed.contains(it));
        (!is_void).then(|| cargo_tests(&printed, self.files)).transpose()
    }

    fn run(&self, program: &str, args: &str) -> Result<(bool, String)> {
        run_in(self.root(), &self.root().join(program), args)
    }
}

fn files_of(tests: &Tests) -> Vec<String> {
    Vec::from_iter(BTreeSet::from_iter(tests.iter().map(|(file, _)| file.clone())))
}

fn tests_in(printed: &str, pattern: &str) -> Result<Tests> {
    let pattern = Regex::new(pattern)?;
    let found = printed.lines().filter_map(|line| pattern.captures(line));
    Ok(found.map(|it| (it["file"].into(), it["name"].into())).collect())
}

/// Takes each file's run as one test.
fn whole_files<'a>(
    runs: impl Iterator<Item = Result<(&'a String, (bool, String))>>,
) -> Result<Option<Tests>> {
    let mut passed = Tests::new();
    for run in runs {
        match run? {
            (_, (_, printed)) if printed == STOPPED => return Ok(None),
            (path, (true, _)) => drop(passed.insert((path.clone(), String::new()))),
            _ => {}
        }
    }
    Ok(Some(passed))
}

/// The tests that passed. A doctest names its file, and another is in that of its innermost module.
fn cargo_tests(printed: &str, files: &Files) -> Result<Tests> {
    let line =
        r"^ +Running (?:unittests )?(?<target>\S+)|^test (?<name>(?<first>\S+).*) \.\.\. ok$";
    let (line, mut target, mut passed) = (Regex::new(line)?, "", Tests::new());
    for found in printed.lines().filter_map(|it| line.captures(it)) {
        if let Some(next) = found.name("target") {
            target = next.as_str();
            continue;
        }
        let folder = target.split('/').next().unwrap_or_default();
        let module = format!("{folder}/{}", found["first"].replace("::", "/"));
        let outer = module.rmatch_indices('/').map(|(at, _)| &module[..at]);
        let homes = outer.flat_map(|it| [format!("{it}.rs"), format!("{it}/mod.rs")]);
        let mut homes = [found["first"].to_owned()].into_iter().chain(homes);
        let file = homes.find(|it| files.contains_key(it)).unwrap_or(target.into());
        passed.insert((file, found["name"].into()));
    }
    Ok(passed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rust_test_belongs_to_the_file_that_declares_it() {
        let files = ["src/a/mod.rs", "src/a/b.rs", "src/c.rs", "src/d.rs", "tests/e.rs"];
        let printed = "     Running unittests src/lib.rs (x)\ntest a::b::tests::t ... ok\n\
            test c::tests::t ... FAILED\n     Running tests/e.rs (y)\ntest t ... ok\n   Doc-tests z\n\
            test src/d.rs - d::D (line 3) ... ok\n";
        let files = Files::from_iter(files.map(|it| (it.into(), String::new())));
        let found = files_of(&cargo_tests(printed, &files).unwrap());
        assert_eq!(found, ["src/a/b.rs", "src/d.rs", "tests/e.rs"]);
    }
}
