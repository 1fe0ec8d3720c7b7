//! `go test`, which runs whole packages.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::disk::{entries, read_text};
use crate::test_runner::{Selection, TestOutput, TestRunner, cause_in, path_word};
use crate::{LocalCommand, TestOutcome, TestResults};

#[derive(Debug)]
pub(super) struct GoTest;

impl TestRunner for GoTest {
    fn id(&self) -> &'static str {
        "go"
    }

    fn unit<'a>(&self, root: &'a Path, file: &'a Path) -> &'a Path {
        file.parent().unwrap_or(root)
    }

    fn selections(&self, root: &Path, files: &[PathBuf]) -> Vec<Selection> {
        let package = |file: &Path| match path_word(file.parent().unwrap_or(file)) {
            word if word == "./" => ".".to_owned(),
            word => format!("./{}", word.trim_start_matches("./")),
        };
        Selection::lists(&["test"], (root, files), package)
    }

    /// Go's cache of results does not know of the programs that a test builds or starts.
    fn prepare(&self, command: &mut LocalCommand, _: &Path) {
        command.args.splice(1..1, ["-json", "-count=1", "-failfast=false"].map(String::from));
    }

    fn read(&self, TestOutput { root, files, stdout, .. }: TestOutput<'_>) -> TestResults {
        let module = super::name(&read_text(&root.join("go.mod")).unwrap_or_default());
        // By package and test, what it printed and how it ended. The package's own test has no name.
        let mut packages = HashMap::<PathBuf, BTreeMap<String, (String, String)>>::new();
        let mut builds = HashMap::<String, String>::new();
        for event in stdout.lines().flat_map(serde_json::from_str::<Value>) {
            let text = |key: &str| event[key].as_str().unwrap_or_default();
            let Some(folder) = text("Package").strip_prefix(&module) else {
                *builds.entry(text("ImportPath").to_owned()).or_default() += text("Output");
                continue;
            };
            let tests = packages.entry(root.join(folder.trim_start_matches('/'))).or_default();
            let (said, end) = tests.entry(text("Test").to_owned()).or_default();
            let is_frame = ["=== ", "--- ", "FAIL"]
                .iter()
                .any(|it| text("Output").trim_start().starts_with(it));
            match text("Action") {
                "output" if !is_frame => *said += text("Output"),
                action @ ("pass" | "fail" | "skip") => {
                    *said += builds.get(text("FailedBuild")).map_or("", |it| it);
                    action.clone_into(end);
                }
                _ => {}
            }
        }
        let mut results = TestResults::default();
        let mut by_folder = BTreeMap::<_, Vec<_>>::new();
        files.iter().for_each(|it| by_folder.entry(self.unit(root, it)).or_default().push(it));
        for (folder, given) in by_folder {
            let tests = packages.remove(folder).unwrap_or_default();
            let (declared, first) = (declared_in(folder), results.cases.len());
            let (said, end) = tests.get("").cloned().unwrap_or_default();
            for (name, (said, end)) in tests.iter().filter(|it| !it.0.is_empty()) {
                let path = declared.get(name.split('/').next().unwrap_or(name)).unwrap_or(given[0]);
                let has_failed_part = || {
                    let parts = tests.range(format!("{name}/")..format!("{name}0"));
                    parts.into_iter().any(|(_, (_, end))| end == "fail")
                };
                let outcome = match &**end {
                    "pass" => TestOutcome::Passed,
                    "skip" => TestOutcome::Skipped,
                    _ if said.is_empty() && has_failed_part() => continue,
                    // A test with no end is one that was running when its process died.
                    _ => TestOutcome::Failed(said.clone()),
                };
                results.add(path.clone(), name, outcome);
            }
            results.is_broken |= end.is_empty();
            if end == "fail" && !results.cases[first..].iter().any(|it| it.has_failed()) {
                results.add(given[0].clone(), "", TestOutcome::Failed(cause_in(&said)));
                results.unrun.extend(given.into_iter().skip(1).cloned());
                continue;
            }
            // `TestMain` can panic after the tests, whatever became of those.
            if end == "fail" && said.lines().any(|it| it.starts_with("panic: ")) {
                results.add(given[0].clone(), "", TestOutcome::Failed(cause_in(&said)));
            }
            // A build tag leaves tests out, and so does a panic in an earlier one.
            let lacks = |file: &&PathBuf| {
                declared.iter().any(|(name, path)| {
                    path == *file && name.starts_with("Test") && !tests.contains_key(name)
                })
            };
            results.unrun.extend(given.into_iter().filter(lacks).cloned());
        }
        results
    }
}

/// The file of each test in a package.
fn declared_in(folder: &Path) -> HashMap<String, PathBuf> {
    let mut all = HashMap::new();
    for (path, _) in entries(folder).filter(|it| it.1.ends_with("_test.go")) {
        let text = read_text(&path).unwrap_or_default();
        let heads = text.lines().filter_map(|it| it.strip_prefix("func ")?.split_once('('));
        let tests = heads.filter(|(name, rest)| {
            let kind = ["Test", "Example", "Fuzz"].iter().find_map(|it| name.strip_prefix(it));
            kind.is_some_and(|it| !it.starts_with(char::is_lowercase)) && !rest.contains(".M)")
        });
        all.extend(tests.map(|(name, _)| (name.to_owned(), path.clone())));
    }
    all
}
