//! Vitest, Jest and `node --test`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::packages::NEEDS;
use crate::disk::{holds, read_settings, read_text, strings};
use crate::ecosystems::RunnerChoice;
use crate::test_runner::{Invocation, Selection, TestOutput, TestRunner, path_word};
use crate::{LocalCommand, TestOutcome, TestResults};

/// The options of a `test` script without which tests may not load. These take a value.
const OPTIONS: [&str; 8] =
    ["--config", "-c", "--import", "--require", "-r", "--loader", "--env-file", "--conditions"];
const MODULES_FLAG: &str = "--experimental-vm-modules";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Runner {
    Vitest,
    Jest,
    Node,
}

/// The modules whose import shows a file's runner, which may be one that we do not know.
const MODULES: [(&str, Option<Runner>); 5] = [
    ("vitest", Some(Runner::Vitest)),
    ("@jest/globals", Some(Runner::Jest)),
    ("node:test", Some(Runner::Node)),
    ("@playwright/test", None),
    ("bun:test", None),
];

/// The runner that a folder is set up for, with the words of its `test` script if that runs it.
fn configured(folder: &Path) -> Option<(Runner, Vec<String>)> {
    let manifest = read_settings(&folder.join("package.json"));
    let script = manifest["scripts"]["test"].as_str().unwrap_or_default();
    let scripted = script.split(['&', ';', '|']).filter_map(shlex::split).find_map(|words| {
        let runner = words.iter().find_map(|word| match word.rsplit('/').next()? {
            "vitest" => Some(Runner::Vitest),
            "jest" | "jest.js" => Some(Runner::Jest),
            "--test" => Some(Runner::Node),
            _ => None,
        });
        Some((runner?, words))
    });
    let has_config = |it: &Runner| {
        manifest.get(it.id()).is_some()
            || ["config", "workspace"]
                .iter()
                .any(|kind| holds(folder, &format!("{}.{kind}.*", it.id())))
    };
    let is_needed = |it: &Runner| NEEDS.iter().any(|list| manifest[list].get(it.id()).is_some());
    let both = || [Runner::Vitest, Runner::Jest].into_iter();
    scripted.or_else(|| Some((both().find(has_config).or(both().find(is_needed))?, Vec::new())))
}

pub(super) fn is_root(folder: &Path) -> bool {
    configured(folder).is_some()
}

pub(super) fn runners(root: &Path) -> RunnerChoice {
    let configured = configured(root);
    Box::new(move |file| {
        let text = read_text(file).unwrap_or_default();
        let imports = |module: &str| {
            let quoted = ['"', '\''].map(|quote| format!("{quote}{module}{quote}"));
            quoted.iter().flat_map(|it| text.match_indices(it)).any(|(at, _)| {
                ["from", "import", "require("].iter().any(|it| text[..at].trim_end().ends_with(it))
            })
        };
        let own = MODULES.iter().find(|it| imports(it.0)).map(|it| it.1);
        let runner = own.unwrap_or(configured.as_ref().map(|it| it.0))?;
        let script = configured.as_ref().filter(|it| it.0 == runner);
        Some(invocation(runner, script.map_or(&[], |it| &it.1)))
    })
}

fn invocation(runner: Runner, script: &[String]) -> Invocation {
    let usual_folder = "node_modules/.bin/";
    let mut invocation = match runner {
        Runner::Vitest => Invocation { usual_folder, ..Invocation::new(&Runner::Vitest, "vitest") },
        Runner::Jest => Invocation { usual_folder, ..Invocation::new(&Runner::Jest, "jest") },
        Runner::Node => Invocation::new(&Runner::Node, "node"),
    };
    let is_name = |it: &str| it.chars().all(|it| it.is_ascii_uppercase() || it == '_');
    let is_loader = |it: &str| it.starts_with("--experimental-") && !it.contains("coverage");
    let mut words = script.iter();
    while let Some(word) = words.next() {
        let (key, value) = word.split_once('=').map_or((&**word, None), |it| (it.0, Some(it.1)));
        let is_own = (runner == Runner::Node) != OPTIONS[..2].contains(&key);
        match value {
            Some(value) if is_name(key) => invocation.variables.push((key.into(), value.into())),
            _ if is_own && OPTIONS.contains(&key) => {
                let value = value.or_else(|| words.next().map(String::as_str));
                invocation.options.extend([key, value.unwrap_or_default()].map(String::from));
            }
            _ if runner == Runner::Node && is_loader(key) => invocation.options.push(word.clone()),
            _ if key == MODULES_FLAG => {
                invocation.variables.push(("NODE_OPTIONS".into(), key.into()))
            }
            _ => {}
        }
    }
    if runner == Runner::Node
        && script.iter().any(|it| it == "tsx")
        && invocation.options.is_empty()
    {
        invocation.options = vec!["--import".into(), "tsx".into()];
    }
    invocation
}

impl TestRunner for Runner {
    fn id(&self) -> &'static str {
        match self {
            Self::Vitest => "vitest",
            Self::Jest => "jest",
            Self::Node => "node",
        }
    }

    fn selections(&self, root: &Path, files: &[PathBuf]) -> Vec<Selection> {
        // Node takes globs, which have no escape on Windows. It passes a relative path on without its `./`.
        let glob = |path: &Path| {
            let word = match path_word(path) {
                word if word.starts_with("./-") => root.join(path).to_string_lossy().into_owned(),
                word => word,
            };
            word.replace(['[', ']', '{', '}', '(', ')', '*'], "?")
        };
        match self {
            Self::Vitest => Selection::lists(&["run"], (root, files), path_word),
            Self::Jest => Selection::lists(&["--runTestsByPath"], (root, files), path_word),
            Self::Node => Selection::lists(&["--test"], (root, files), glob),
        }
    }

    fn prepare(&self, command: &mut LocalCommand, report: &Path) {
        let (report, cache) = (report.display(), command.cache.clone().unwrap_or_default());
        let words = |all: &str| Vec::from_iter(all.split(' ').map(String::from));
        match self {
            Self::Vitest => {
                command.args.extend(words(
                    "--bail=0 --coverage.enabled=false --no-cache --passWithNoTests",
                ));
                command.args.extend(words("--reporter=dot --reporter=json"));
                command.args.push(format!("--outputFile.json={report}"));
            }
            Self::Jest => {
                command.args.extend(words(
                    "--bail=0 --coverage=false --ci --no-watchman --passWithNoTests",
                ));
                command.args.extend(words("--forceExit --json"));
                command.args.push(format!("--outputFile={report}"));
                command.args.push(format!("--cacheDirectory={}", cache.display()));
            }
            Self::Node => {
                let script = include_bytes!("report_tests.mjs").map(|it| format!("%{it:02x}"));
                let reporter = format!("--test-reporter=data:text/javascript,{}", script.concat());
                command
                    .args
                    .splice(..0, [reporter, format!("--test-reporter-destination={report}")]);
            }
        }
        // Vitest would otherwise write the snapshots that are missing.
        command.environment = command.environment.clone().with("CI", "true").with("NO_COLOR", "1");
    }

    fn read(&self, output: TestOutput<'_>) -> TestResults {
        if *self == Self::Node {
            return TestResults::from_lines(output);
        }
        let report: Value = serde_json::from_str(output.report).unwrap_or_default();
        let (files, mut results) = (report["testResults"].as_array(), TestResults::default());
        for file in files.into_iter().flatten() {
            let path = output.root.join(file["name"].as_str().unwrap_or_default());
            let first = results.cases.len();
            for test in file["assertionResults"].as_array().into_iter().flatten() {
                let outcome = match test["status"].as_str() {
                    Some("passed") => TestOutcome::Passed,
                    Some("failed") => failure(strings(&test["failureMessages"]).next()),
                    _ => TestOutcome::Skipped,
                };
                let name = strings(&test["ancestorTitles"]).chain(test["title"].as_str());
                let name = Vec::from_iter(name.filter(|it| !it.is_empty())).join(" > ");
                results.add(path.clone(), &name, outcome);
            }
            if file["status"] != "failed" {
                continue;
            }
            // Jest puts the messages of a file's tests before the file's own.
            let message = file["message"].as_str().unwrap_or_default();
            let own = match self {
                Self::Jest => message.split_once("● Test suite failed to run").map(|it| it.1),
                _ => Some(message).filter(|it| !it.is_empty()),
            };
            for (name, said) in failed_suites(output.stderr, &path) {
                results.add(path.clone(), name, failure(Some(said)));
            }
            if own.is_some() || !results.cases[first..].iter().any(|it| it.has_failed()) {
                results.add(path, "", failure(own.or(Some(message))));
            }
        }
        // Vitest's report leaves out an error that is thrown after its test has ended.
        let is_unhandled =
            [output.stdout, output.stderr].iter().any(|it| it.contains("Vitest caught "));
        results.is_broken = files.is_none() || is_unhandled;
        results.expect_unless_empty(output.files);
        results
    }
}

/// The groups of tests in a file whose hooks failed, with the errors. Vitest only prints those.
fn failed_suites<'a>(printed: &'a str, file: &Path) -> Vec<(&'a str, &'a str)> {
    let section = printed.rsplit_once("⎯ Failed Suites ").map_or("", |it| it.1);
    let lines = Vec::from_iter(section.lines().take_while(|it| !it.contains("⎯ Failed Tests ")));
    let suite = |(at, line): (usize, &&'a str)| {
        let head = line.strip_prefix(" FAIL ")?.trim();
        let head =
            head.strip_prefix('|').and_then(|it| it.split_once("| ")).map_or(head, |it| it.1);
        let (path, name) = head.split_once(" > ")?;
        let said = lines[at..].iter().find(|it| !it.starts_with(" FAIL "))?;
        file.ends_with(path.trim_start_matches("../")).then_some((name, *said))
    };
    lines.iter().enumerate().filter_map(suite).collect()
}

/// A failure without its stack.
fn failure(message: Option<&str>) -> TestOutcome {
    let lines =
        message.unwrap_or_default().lines().take_while(|it| !it.trim_start().starts_with("at "));
    TestOutcome::Failed(Vec::from_iter(lines).join("\n"))
}
