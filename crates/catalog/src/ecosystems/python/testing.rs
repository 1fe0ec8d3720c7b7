//! pytest, unittest and Django's runner.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::editable;
use super::environments::{PythonEnvironment, site_packages};
use crate::disk::{read_text, write_whole};
use crate::ecosystems::{RunnerChoice, Subject};
use crate::site::Site;
use crate::test_runner::{Invocation, Selection, TestOutput, TestRunner, path_word};
use crate::{Environment, LocalCommand, TestResults};

/// The files that mention pytest where a project uses it.
const SETTINGS: [&str; 4] = ["pyproject.toml", "setup.cfg", "tox.ini", "setup.py"];
const OWN_FILES: [&str; 3] = ["pytest.ini", ".pytest.ini", "pytest.toml"];

#[derive(Debug)]
enum Runner {
    Pytest,
    Unittest,
    Django,
}

pub(super) fn is_root(folder: &Path) -> bool {
    SETTINGS.iter().chain(&OWN_FILES).chain(&["manage.py"]).any(|it| folder.join(it).is_file())
}

pub(super) fn runners(site: &Site, root: &Path) -> RunnerChoice {
    let used = PythonEnvironment::used(site, root);
    let settings =
        site.above(root).flat_map(|at| SETTINGS.iter().chain(&OWN_FILES).map(|it| at.join(it)));
    let settings = String::from_iter(settings.filter_map(|it| read_text(&it)));
    let has = |at: &Path, names: &[&str]| names.iter().any(|it| at.join(it).is_file());
    let is_configured = settings.contains("pytest")
        || site.above(root).any(|at| has(at, &OWN_FILES))
        || has(root, &["conftest.py", "tests/conftest.py"]);
    let is_installed = match &used {
        Some(used) => site_packages(&used.folder).iter().any(|it| it.join("pytest").is_dir()),
        None => site.environment.program("pytest").is_some(),
    };
    let is_django = has(root, &["manage.py"])
        && read_text(&root.join("manage.py")).is_some_and(|it| it.contains("django"));
    // Without this the tests would find no package, or an installed copy that lacks the changes.
    let sources = root.join("src");
    let is_found =
        used.as_ref().is_some_and(|it| editable::listed(site, &it.folder).contains(&sources));
    let needs_path = sources.is_dir() && !has(&sources, &["__init__.py"]) && !is_found;
    let (root, given) = (root.to_owned(), Vec::from_iter(site.environment.paths("PYTHONPATH")));
    let usual = if cfg!(windows) { "python" } else { "python3" };
    let program = used.map_or(usual.to_owned(), |it| it.interpreter.to_string_lossy().into_owned());
    Box::new(move |file| {
        let is_plain = |text: String| {
            (text.contains("unittest") || text.contains("TestCase")) && !text.contains("pytest")
        };
        let runner = match is_configured {
            false if is_django => &Runner::Django,
            false if !is_installed && read_text(file).is_some_and(is_plain) => &Runner::Unittest,
            _ => &Runner::Pytest,
        };
        // As under `unittest discover`, a test imports from the first folder that is no package.
        let top = file.ancestors().skip(1).find(|it| !it.join("__init__.py").is_file());
        let top = top.and_then(|it| it.strip_prefix(&root).ok());
        let top = top.filter(|it| matches!(runner, Runner::Unittest) && *it != Path::new(""));
        let own = Vec::from_iter(needs_path.then_some(Path::new("src")).into_iter().chain(top));
        let path = std::env::join_paths(own.iter().copied().chain(given.iter().map(|it| &**it)));
        let path = path.ok().filter(|_| !own.is_empty());
        let variables =
            Vec::from_iter(path.map(|it| ("PYTHONPATH".into(), it.to_string_lossy().into())));
        Some(Invocation { variables, ..Invocation::new(runner, &program) })
    })
}

/// An editable install may lead into another checkout, and a test may start Python in any folder.
pub(super) fn environment(
    Subject { site, root, .. }: Subject<'_>,
    given: Environment,
) -> Environment {
    let used = PythonEnvironment::used(site, root).map(|it| it.folder);
    let own = editable::python_path(site, root, used.as_deref());
    let (near, far): (Vec<_>, Vec<_>) = given.paths("PYTHONPATH").partition(|it| it.is_relative());
    let paths = near.iter().map(|it| root.join(it)).chain(if own.is_empty() { far } else { own });
    let paths = std::env::join_paths(paths).unwrap_or_default();
    let programs = used.map(|it| it.join(super::VENV_BIN)).into_iter().chain(given.paths("PATH"));
    let programs = std::env::join_paths(programs).unwrap_or_default();
    given.with("PYTHONPATH", paths).with("PATH", programs).with("PYTHONDONTWRITEBYTECODE", "1")
}

impl TestRunner for Runner {
    fn id(&self) -> &'static str {
        match self {
            Self::Pytest => "pytest",
            Self::Unittest => "unittest",
            Self::Django => "django",
        }
    }

    fn selections(&self, root: &Path, files: &[PathBuf]) -> Vec<Selection> {
        let module = |path: &Path| {
            let path = path.with_extension("");
            path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, ".")
        };
        // pytest takes these for the start of a test's name, so such a file is run by its folder. It
        // would run less of a folder if it were also given a file in there.
        let is_plain =
            |it: &&Path| !["[", "::"].iter().any(|sign| it.to_string_lossy().contains(sign));
        let odd =
            files.iter().filter_map(|it| it.strip_prefix(root).ok()).filter(|it| !is_plain(it));
        let folders = BTreeSet::from_iter(odd.filter_map(|it| it.ancestors().find(is_plain)));
        let nameable = |path: &Path| {
            path_word(folders.iter().find(|it| path.starts_with(it)).unwrap_or(&path))
        };
        let is_option =
            |it: &PathBuf| it.strip_prefix(root).is_ok_and(|it| module(it).starts_with('-'));
        let end = 2 + usize::from(files.iter().any(is_option));
        match self {
            Self::Pytest => Selection::lists(&["-m", "pytest"], (root, files), nameable),
            Self::Unittest => {
                Selection::lists(&["-m", "unittest", "--"][..end], (root, files), module)
            }
            Self::Django => {
                Selection::lists(&["manage.py", "test", "--"][..end], (root, files), module)
            }
        }
    }

    fn prepare(&self, command: &mut LocalCommand, report: &Path) {
        let script = report.with_file_name("report_tests.py");
        write_whole(&script, include_bytes!("report_tests.py"));
        let own = [&*script, report].map(|it| it.to_string_lossy().into_owned());
        command.args.splice(..2, own.into_iter().chain([self.id().to_owned()]));
    }

    fn read(&self, output: TestOutput<'_>) -> TestResults {
        let mut results = TestResults::from_lines(output);
        // Only pytest finds a test that is a plain function, or in a class with no base.
        let is_bare = |line: &str| {
            line.trim_start_matches("async ").starts_with("def test")
                || line.starts_with("class Test") && !line.contains('(') && !line.contains("Mixin")
        };
        let is_missed = |file: &mut PathBuf| {
            !matches!(self, Self::Pytest)
                && read_text(file).is_some_and(|it| it.lines().any(is_bare))
        };
        results.unrun.extend(results.empty.extract_if(.., is_missed));
        results
    }
}
