//! Compilers and syntax checkers, run as the catalog describes them.

mod cache;
mod format;
mod output;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) use format::formatted;
use tempfile::TempDir;
use warden_catalog::{Coverage, LocalCommand};
use warden_lsp_proto::Severity;
use warden_server_manager::{Certainty, run_to_end};

use crate::call::Call;
use crate::render::{relative, shorten};
use crate::{Problem, blocking};

/// The tool has no `timeout` argument, and a first build is slow.
pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(120);

/// The checkers for one file, which run in order until one finds an error.
pub(crate) struct Checkers {
    file: PathBuf,
    first: LocalCommand,
    rest: Vec<LocalCommand>,
    _scratch: TempDir,
}

/// What they found.
pub(crate) struct Run {
    pub(crate) problems: Vec<(PathBuf, Problem)>,
    pub(crate) certainty: Certainty,
    /// Whether the last one to run looked at the whole project.
    pub(crate) whole_project: bool,
    /// The files that the build never came to.
    pub(crate) unread: Vec<PathBuf>,
    pub(crate) gap: Option<String>,
}

impl Checkers {
    /// The error says why there is none.
    pub(crate) fn for_file(call: &Call<'_>, file: &Path) -> Result<Self, String> {
        let scratch = TempDir::with_prefix("lsp-warden-")
            .map_err(|error| format!("No scratch folder: {error}."))?;
        let plan = call.catalog.checkers(file, scratch.path());
        plan.trust_note.into_iter().for_each(|note| call.note(note));
        let mut commands = plan.run.map_err(|skipped| skipped.to_string())?.into_iter();
        let first = commands.next().ok_or("No checker is known.")?;
        Ok(Self { file: file.to_owned(), first, rest: commands.collect(), _scratch: scratch })
    }

    fn last(&self) -> &LocalCommand {
        self.rest.last().unwrap_or(&self.first)
    }

    pub(crate) fn id(&self) -> &str {
        &self.last().id
    }

    /// The folder of the project that they look at, where they look at more than the file.
    pub(crate) fn project(&self) -> Option<&Path> {
        (self.last().coverage == Coverage::Project).then_some(&self.last().cwd)
    }

    /// Whether running these makes it needless to run the others.
    pub(crate) fn covers(&self, others: &Self) -> bool {
        self.project().is_some() && (self.id(), self.project()) == (others.id(), others.project())
    }

    /// `files` are those that the run is to answer for.
    pub(crate) async fn run(&self, call: &Call<'_>, files: &[PathBuf]) -> Run {
        let mut run = Run {
            problems: Vec::new(),
            certainty: Certainty::Final,
            whole_project: false,
            unread: Vec::new(),
            gap: None,
        };
        for command in std::iter::once(&self.first).chain(&self.rest) {
            let LocalCommand { id, program, args, cwd, environment, install_hint, .. } = command;
            if let Some(cache) = command.cache.clone() {
                let _ = blocking(move || cache::claim(&cache)).await;
            }
            let finished =
                match run_to_end(program, args, cwd, environment, b"", call.deadline).await {
                    Ok(finished) => finished,
                    Err(error) => {
                        (run.certainty, run.gap) = match error.kind() {
                            ErrorKind::TimedOut => (
                                Certainty::Incomplete,
                                Some(format!("{id} timed out, and was stopped.")),
                            ),
                            ErrorKind::FileTooLarge => {
                                (Certainty::Incomplete, Some(format!("{id} was stopped: {error}.")))
                            }
                            _ => (
                                Certainty::Skipped,
                                Some(format!("{id} could not start: {error}. {install_hint}")),
                            ),
                        };
                        break;
                    }
                };
            let streams =
                [&finished.stdout, &finished.stderr].map(|bytes| String::from_utf8_lossy(bytes));
            run.problems.extend(
                streams.iter().flat_map(|text| output::parse(call, command, &self.file, text)),
            );
            run.whole_project = command.coverage == Coverage::Project;
            run.unread.extend(output::unread(command, files, &streams[0]).await);
            if run.problems.iter().any(|(_, problem)| problem.severity == Severity::Error) {
                break;
            }
            // A failure that no pattern explains must not pass for a clean file.
            if !finished.status.success() {
                let said = shorten(relative(&streams.join("\n"), call.session.cwd()).trim(), 1000);
                run.certainty = Certainty::Incomplete;
                run.gap = Some(format!("{id} failed ({}):\n{said}", finished.status));
                break;
            }
        }
        run.unread.retain(|file| run.problems.iter().all(|(path, _)| path != file));
        run.problems.sort();
        run.problems.dedup();
        run
    }
}
