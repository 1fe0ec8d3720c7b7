//! The commands that run some test files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use crate::disk::rebased;
use crate::ecosystems::Subject;
use crate::site::Site;
use crate::test_runner::{Invocation, Selection, TestOutput, TestRunner, path_word};
use crate::{Catalog, Language, LocalCommand, TestResults};

/// Each part of a suite is this many times as large as the one before.
const GROWTH: usize = 4;

/// Some test files of one project, with the runner that it has for them.
#[derive(Clone, Debug)]
pub struct TestSuite {
    /// Theirs.
    pub language: Language,
    /// The folder that the runner starts in.
    pub root: PathBuf,
    /// In the order in which they were given.
    pub files: Vec<PathBuf>,
    invocation: Invocation,
    program: Option<PathBuf>,
    site: Site,
}

/// A command that runs tests, for a person or a model to type.
#[derive(Clone, Debug)]
pub struct TestCommand {
    /// Where it is run.
    pub cwd: PathBuf,
    /// The variables that it needs.
    pub variables: Vec<(String, String)>,
    /// The program, and its arguments.
    pub argv: Vec<String>,
}

/// The same command as we run it.
#[derive(Clone, Debug)]
pub struct TestRun {
    /// It goes on after a failure, and writes a report.
    pub command: LocalCommand,
    /// The files that it answers for.
    pub files: Vec<PathBuf>,
    report: PathBuf,
    runner: &'static dyn TestRunner,
}

impl Catalog {
    /// The suites of these files, the first file's first, and the files that have no known runner.
    /// The programs are those that a trusted project gets, so only a caller with trust may run them.
    pub fn test_suites(&self, files: &[PathBuf]) -> (Vec<TestSuite>, Vec<PathBuf>) {
        let view = self.view_if_trusted().unwrap_or(self.view());
        let (mut is_root, mut projects) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for file in files {
            let Some((language, folder)) = Language::of_name(file).zip(file.parent()) else {
                continue;
            };
            let root = crate::disk::up_to(folder, self.workspace()).find(|&at| {
                *is_root
                    .entry((language, at))
                    .or_insert_with(|| language.tooling().is_test_root(at))
            });
            let root = root.unwrap_or(self.workspace());
            projects.entry((language, root)).or_default().push(file.clone());
        }
        let mut suites = Vec::<TestSuite>::new();
        let mut ranks = HashMap::<_, _>::from_iter(files.iter().zip(0..));
        for ((language, root), files) in projects {
            let (first, search) = (suites.len(), view.search(root, Vec::new()));
            let Some(choose) = language.tooling().test_runners(view.site, root) else { continue };
            for (invocation, file) in files.into_iter().filter_map(|it| Some((choose(&it)?, it))) {
                let id = invocation.runner.id();
                let program = |name: &str| search.all(name).next();
                let is_alike = |it: &&mut TestSuite| {
                    it.id() == id && it.invocation.variables == invocation.variables
                };
                match suites[first..].iter_mut().find(is_alike) {
                    Some(suite) => suite.files.push(file),
                    None => suites.push(TestSuite {
                        language,
                        root: root.to_owned(),
                        files: vec![file],
                        program: program(&invocation.program),
                        invocation,
                        site: view.site.clone(),
                    }),
                }
            }
        }
        suites.sort_by_key(|it| ranks.get(&it.files[0]).copied());
        suites.iter().flat_map(|it| &it.files).for_each(|it| _ = ranks.remove(it));
        (suites, files.iter().filter(|it| ranks.contains_key(it)).cloned().collect())
    }
}

impl TestSuite {
    /// The runner's name.
    pub fn id(&self) -> &'static str {
        self.invocation.runner.id()
    }

    /// The same runner for other files.
    #[must_use]
    pub fn with_files(&self, files: Vec<PathBuf>) -> Self {
        Self { files, ..self.clone() }
    }

    /// The suite in parts of growing size, so that the first results come early, and yet the runner
    /// starts only a few times.
    pub fn parts(&self) -> Vec<Self> {
        let (mut units, mut parts) = (HashMap::new(), Vec::<Vec<_>>::new());
        for file in &self.files {
            let next = (units.len() + 1).ilog(GROWTH) as usize;
            let part = *units.entry(self.invocation.runner.unit(&self.root, file)).or_insert(next);
            parts.resize(parts.len().max(part + 1), Vec::new());
            parts[part].push(file.clone());
        }
        parts.into_iter().map(|files| self.with_files(files)).collect()
    }

    /// What runs its files, also where the runner is not installed.
    pub fn commands(&self) -> Vec<TestCommand> {
        let Invocation { runner, program: name, usual_folder, options, variables } =
            &self.invocation;
        let from_root = |program: &Path| {
            let mut above = self.site.above(&self.root).enumerate();
            let (steps, rest) =
                above.find_map(|(steps, it)| Some((steps, program.strip_prefix(it).ok()?)))?;
            Some("../".repeat(steps) + path_word(rest).trim_start_matches("./"))
        };
        let program = match &self.program {
            None => format!("{usual_folder}{name}"),
            found
                if Path::new(name).is_relative()
                    && *found == self.site.environment.program(name) =>
            {
                name.clone()
            }
            Some(found) => from_root(found).unwrap_or(found.to_string_lossy().into_owned()),
        };
        let command = |it: Selection| TestCommand {
            cwd: self.root.clone(),
            variables: variables.clone(),
            argv: [&[program.clone()][..], options, &it.args].concat(),
        };
        runner.selections(&self.root, &self.files).into_iter().map(command).collect()
    }

    /// The runs in the checkout, or in the copy of it that has this top. Their reports go in
    /// `scratch`. There are none to be had where the runner is not installed.
    pub fn runs(&self, copy: Option<&Path>, scratch: &Path) -> Option<Vec<TestRun>> {
        let (site, program) = (&self.site, self.program.as_ref()?);
        let Invocation { runner, options, variables, .. } = &self.invocation;
        let inside = |path: &PathBuf| {
            copy.and_then(|it| rebased(path, &site.workspace, it)).unwrap_or(path.clone())
        };
        let (tooling, root) = (self.language.tooling(), inside(&self.root));
        let subject = Subject { site, root: &self.root, program, root_markers: &[] };
        let cache = site.folders.build_folder(&format!("tests-{}", runner.id()), &site.workspace);
        let given = site.environment.clone().changed(tooling.variables(site, &self.root));
        let given = variables.iter().fold(given, |all, (name, value)| all.with(name, value));
        let mut environment = tooling.test_environment(subject, &cache, given);
        if let Some(copy) = copy {
            tooling.relocate(site, &self.root, copy, &mut environment, &mut []);
        }
        let run = |(index, Selection { args, files })| {
            let report = scratch.join(format!("report-{index}"));
            let args = [&options[..], &args].concat();
            let mut command =
                LocalCommand::new(runner.id(), program.clone(), args, environment.clone(), &root);
            command.cache = Some(cache.clone());
            runner.prepare(&mut command, &report);
            TestRun { command: command.interpreted(), files, report, runner: *runner }
        };
        let files = Vec::from_iter(self.files.iter().map(inside).filter(|it| it.is_file()));
        Some(runner.selections(&root, &files).into_iter().enumerate().map(run).collect())
    }
}

impl TestCommand {
    /// As one line for a POSIX shell that is in the folder `from`.
    pub fn line(&self, from: &Path) -> String {
        let quote = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
        let set = self.variables.iter().map(|(name, value)| format!("{name}={}", quote(value)));
        let line = Vec::from_iter(set.chain(self.argv.iter().map(|it| quote(it)))).join(" ");
        match self.cwd.strip_prefix(from) {
            Ok(folder) if folder.as_os_str().is_empty() => line,
            Ok(folder) => format!("(cd {} && {line})", quote(&path_word(folder))),
            Err(_) => format!("(cd {} && {line})", quote(&self.cwd.to_string_lossy())),
        }
    }
}

impl TestRun {
    /// The file that it writes its results to, if it does not print them.
    pub fn report(&self) -> &Path {
        &self.report
    }

    /// Reads what it left. One that was stopped has no status.
    pub fn read(
        &self,
        status: Option<ExitStatus>,
        [report, stdout, stderr]: [&str; 3],
    ) -> TestResults {
        let LocalCommand { cwd: root, args, .. } = &self.command;
        let output = TestOutput { root, files: &self.files, args, report, stdout, stderr };
        let mut results = self.runner.read(output);
        match status {
            Some(status) => results.account_for(status, output),
            None => {
                let last = results.last.take().filter(|it| !results.unrun.contains(it));
                results.unrun.splice(..0, last);
            }
        }
        results
    }
}
