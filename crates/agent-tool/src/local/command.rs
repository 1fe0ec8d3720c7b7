//! One run of one checker.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use regex::Regex;
use tokio::time::Instant;
use warden_catalog::{Coverage, LocalCommand};
use warden_check::Gap;
use warden_lsp_proto::Severity;
use warden_server_manager::{Certainty, run_to_end};
use warden_workspace::BaselineTree;

use super::{cache, output};
use crate::checkout::Checkout;
use crate::phrase::shorten;
use crate::{Problem, blocking};

/// What a checker found.
pub(crate) struct Run {
    pub(crate) problems: Vec<(PathBuf, Problem)>,
    pub(crate) certainty: Certainty,
    /// Whether it looked at the whole project.
    pub(crate) whole_project: bool,
    /// The files that the build never came to.
    pub(crate) unread: Vec<PathBuf>,
    pub(crate) gap: Option<Gap>,
}

/// Where checkers run, and until when.
#[derive(Clone, Copy)]
pub(crate) struct Runner<'a> {
    pub(crate) checkout: &'a Checkout,
    /// The baseline tree, where they run in that. Their messages then name the checkout in its
    /// place, so that they can be compared with those from there.
    pub(crate) tree: Option<&'a BaselineTree>,
    pub(crate) deadline: Instant,
}

impl Run {
    pub(crate) fn empty() -> Self {
        let (problems, whole_project, unread, gap) = Default::default();
        Self { problems, certainty: Certainty::Final, whole_project, unread, gap }
    }

    pub(crate) fn errors(&self) -> impl Iterator<Item = &Problem> {
        self.problems.iter().map(|(_, it)| it).filter(|it| it.severity == Severity::Error)
    }

    /// Sorts the problems, and counts a file that has any as read.
    pub(crate) fn tidied(mut self) -> Self {
        self.problems.sort();
        self.problems.dedup();
        self.unread.retain(|file| self.problems.binary_search_by(|it| it.0.cmp(file)).is_err());
        self
    }

    fn fail(&mut self, command: &LocalCommand, certainty: Certainty, outcome: String) {
        self.certainty = certainty;
        self.gap = Some(Gap::CheckerFailed { judge: command.id.clone(), outcome });
    }
}

impl Runner<'_> {
    /// Runs a command that is to answer for `files`. A problem that names no file is put on `file`.
    pub(crate) async fn run(self, command: &LocalCommand, file: &Path, files: &[PathBuf]) -> Run {
        let LocalCommand { program, args, cwd, environment, install_hint, .. } = command;
        if let Some(cache) = command.cache.clone() {
            let prepare = move || {
                cache::claim(&cache);
                cache::drop_outdated(&cache);
            };
            let _ = blocking(prepare).await;
        }
        let mut run = Run::empty();
        let finished = match run_to_end(program, args, cwd, environment, b"", self.deadline).await {
            Ok(finished) => finished,
            Err(error) => {
                let (certainty, outcome) = match error.kind() {
                    ErrorKind::TimedOut => {
                        (Certainty::Incomplete, "timed out, and was stopped.".to_owned())
                    }
                    ErrorKind::FileTooLarge => {
                        (Certainty::Incomplete, format!("was stopped: {error}."))
                    }
                    _ => (Certainty::Skipped, format!("could not start: {error}. {install_hint}")),
                };
                run.fail(command, certainty, outcome);
                return run;
            }
        };
        let streams = [&finished.stdout, &finished.stderr].map(|it| String::from_utf8_lossy(it));
        let output = output::read(command, [&streams[0], &streams[1]]);
        let is_understood = output.is_some();
        let (findings, files_read) =
            output.map(|it| (it.findings, it.files_read)).unwrap_or_default();
        run.problems = output::problems(self, command, file, files, findings);
        run.whole_project = command.coverage == Coverage::Project;
        run.unread = match files_read {
            Some(count) if count != files.len() => files.to_vec(),
            _ => output::unread(command, files, &streams[0]).await,
        };

        let (status, has_errors) = (finished.status, run.errors().next().is_some());
        let is_expected = |code| command.exit_codes.as_ref().is_none_or(|it| it.contains(&code));
        let has_ended = is_understood && status.code().is_some_and(is_expected);
        if has_errors && status.code().is_some() && (!has_ended || has_stopped(command, &run)) {
            let outcome = "stopped at an error that keeps it from checking the rest.".to_owned();
            run.fail(command, Certainty::Incomplete, outcome);
        } else if !has_ended || !(has_errors || status.success()) {
            // A failure that no pattern explains must not pass for a clean file.
            let said = shorten(output::without_inputs(command, &streams.join("\n")).trim(), 1000);
            run.fail(command, Certainty::Incomplete, format!("failed ({status}):\n{said}"));
        }
        run
    }

    /// A path of the checkout as the checkers see it.
    pub(crate) fn inside(self, path: &Path) -> PathBuf {
        self.tree.map_or(path.to_owned(), |tree| tree.inside(path))
    }
}

/// Whether all its errors are of the kinds after which it looks for no others.
fn has_stopped(command: &LocalCommand, run: &Run) -> bool {
    let codes = command.stopping_codes.as_ref().and_then(|codes| Regex::new(codes).ok());
    codes.is_some_and(|codes| {
        run.errors().all(|error| error.code.as_ref().is_some_and(|code| codes.is_match(code)))
    })
}
