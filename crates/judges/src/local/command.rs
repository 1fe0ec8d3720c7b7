//! One run of one checker.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use regex::Regex;
use rustc_hash::FxHashSet;
use tokio::time::Instant;
use warden_catalog::{Coverage, LocalCommand};
use warden_check::{Gap, Opinion, Problem};
use warden_lsp_proto::Severity;
use warden_server_manager::{Finished, Manager, Ticket};
use warden_workspace::TreeCopy;

use super::{cache, output};
use crate::{blocking, shorten};

/// What a checker found, by the checkout's paths.
#[derive(Debug, Default)]
pub struct Run {
    /// Its errors and warnings, each with its file.
    pub problems: Vec<(PathBuf, Problem)>,
    /// Whether it looked at the whole project.
    pub whole_project: bool,
    /// The files that the build never came to.
    pub unread: Vec<PathBuf>,
    /// How it ended.
    pub end: End,
}

/// How a run ended. Each text follows the checker's name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum End {
    /// It checked all that it comes to.
    #[default]
    Done,
    /// The same, but it passed over some of its files and does not say which.
    Vague,
    /// It met errors after which it looks for no others.
    Stopped,
    /// It gave up by itself, with no error that a pattern matches.
    Failed(String),
    /// It was killed, or ran out of time.
    Cut(String),
    /// It could not be started.
    NotStarted(String),
}

/// Where checkers run, and until when.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub(crate) root: &'a Path,
    /// The copy, where they run in one. Their messages then name the checkout in its place.
    pub(crate) tree: Option<&'a TreeCopy>,
    pub(crate) deadline: Instant,
    pub(crate) manager: &'a Manager,
    pub(crate) ticket: &'a Ticket,
}

impl Run {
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

    /// Why it is not all that there is to find, if it is not.
    pub fn gap(&self, id: &str) -> Option<Gap> {
        let outcome = match &self.end {
            End::Done | End::Vague => return None,
            End::Stopped => "stopped at an error that keeps it from checking the rest.".to_owned(),
            End::Failed(outcome) | End::Cut(outcome) | End::NotStarted(outcome) => outcome.clone(),
        };
        Some(Gap::CheckerFailed { judge: id.to_owned(), outcome })
    }

    /// The opinion of a run that was to answer for these files.
    pub fn into_opinion(self, id: &str, asked: &[PathBuf]) -> Opinion {
        let mut opinion = Opinion::new(id);
        match self.end {
            End::Done => {
                opinion.unread = FxHashSet::from_iter(self.unread);
                opinion.read =
                    asked.iter().filter(|it| !opinion.unread.contains(*it)).cloned().collect();
                opinion.is_whole = self.whole_project;
            }
            End::Stopped | End::Vague => {
                (opinion.is_stopped, opinion.unread) = (true, asked.iter().cloned().collect())
            }
            _ => {
                opinion.failed_to_start = matches!(self.end, End::NotStarted(_));
                opinion.gaps.extend(self.gap(id));
                return opinion;
            }
        }
        let grave = self.problems.into_iter().filter(|(_, it)| it.severity <= Severity::Warning);
        grave.for_each(|(path, problem)| opinion.problems.entry(path).or_default().push(problem));
        opinion
    }
}

impl Place<'_> {
    pub(crate) async fn output_of(self, command: &LocalCommand) -> io::Result<Finished> {
        // Reading one file's syntax takes less than a place in the queue would.
        if command.syntax_only {
            return self.manager.run_at_once(command, b"", self.deadline).await;
        }
        let project = (self.root, &*self.outside(&command.cwd));
        self.manager.run_checker(command, project, self.ticket, self.deadline).await
    }

    /// Runs a command that is to answer for `files`. A problem that names no file is put on `file`.
    /// All these paths are the checkout's.
    pub(crate) async fn run(self, command: &LocalCommand, file: &Path, files: &[PathBuf]) -> Run {
        if let Some(cache) = command.cache.clone() {
            let checkout = self.root.to_owned();
            blocking(move || cache::BUILDS.claim(&cache, &checkout)).await;
        }
        let finished = match self.output_of(command).await {
            Ok(finished) => finished,
            Err(error) => {
                let end = match error.kind() {
                    ErrorKind::TimedOut if let Some(lack) = self.ticket.lack() => {
                        End::Cut(format!("is waiting for {lack}."))
                    }
                    ErrorKind::TimedOut => End::Cut("timed out, and was stopped.".to_owned()),
                    ErrorKind::FileTooLarge => End::Cut(format!("was stopped: {error}.")),
                    // The other tree may lack the whole project.
                    _ if !command.cwd.exists() => {
                        return Run { unread: files.to_vec(), ..Run::default() };
                    }
                    _ => End::NotStarted(format!(
                        "could not start: {error}. {}",
                        command.install_hint
                    )),
                };
                return Run { end, ..Run::default() };
            }
        };
        let streams = [&finished.stdout, &finished.stderr].map(|it| output::plain(it, files));
        let streams = [&*streams[0], &*streams[1]];
        let output = output::read(command, streams);
        let is_understood = output.is_some();
        let (findings, files_read) =
            output.map(|it| (it.findings, it.files_read)).unwrap_or_default();
        let mut run = Run {
            problems: output::problems(self, command, file, files, findings),
            whole_project: command.coverage == Coverage::Project,
            unread: output::unread(self, command, files, streams).await,
            end: End::Done,
        };
        let (status, has_errors) = (finished.status, run.errors().next().is_some());
        let is_expected = |code| command.exit_codes.as_ref().is_none_or(|it| it.contains(&code));
        let has_ended = is_understood && status.code().is_some_and(is_expected);
        let has_warned = command.exit_codes.is_some() && !run.problems.is_empty();
        let said = || {
            format!(
                "failed ({status}):\n{}",
                self.outward(&shorten(output::without_inputs(command, streams).trim(), 1000))
            )
        };
        run.end = match status.code() {
            // These are a shell's codes for a program that is missing or was killed.
            None | Some(126..) => End::Cut(said()),
            _ if has_errors && (!has_ended || has_stopped(command, &run)) => End::Stopped,
            // A failure that no pattern explains must not pass for a clean file.
            _ if !has_ended || !(has_errors || has_warned || status.success()) => {
                End::Failed(said())
            }
            _ if files_read.is_some_and(|count| count != files.len()) => End::Vague,
            _ => End::Done,
        };
        run
    }

    /// A path of the checkout as the checkers see it.
    pub(crate) fn inside(self, path: &Path) -> PathBuf {
        self.tree.map_or(path.to_owned(), |tree| tree.inside(path))
    }

    /// The checkout's counterpart of a path that a checker names.
    pub(crate) fn outside(self, path: &Path) -> PathBuf {
        self.tree.map_or(path.to_owned(), |tree| tree.outside(path))
    }

    /// A checker's message as it would be in the checkout.
    pub(crate) fn outward(self, message: &str) -> String {
        let Some(tree) = self.tree else { return message.to_owned() };
        message.replace(&*tree.root().to_string_lossy(), &self.root.to_string_lossy())
    }

    /// A command of the checkout's with its arguments leading into the copy.
    pub(crate) fn moved(self, command: &LocalCommand) -> LocalCommand {
        let mut moved = command.clone();
        if let Some(tree) = self.tree {
            let (from, to) = (self.root.to_string_lossy(), tree.root().to_string_lossy());
            moved.args.iter_mut().for_each(|arg| *arg = arg.replace(&*from, &to));
        }
        moved
    }
}

/// Whether all its errors are of the kinds after which it looks for no others.
fn has_stopped(command: &LocalCommand, run: &Run) -> bool {
    let codes = command.stopping_codes.as_ref().and_then(|codes| Regex::new(codes).ok());
    codes.is_some_and(|codes| {
        run.errors().all(|error| error.code.as_ref().is_some_and(|code| codes.is_match(code)))
    })
}
