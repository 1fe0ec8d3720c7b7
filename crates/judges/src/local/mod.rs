//! Compilers and syntax checkers, run as the catalog describes them.

mod cache;
mod command;
mod output;
mod project;
mod reports;
mod second;

use std::path::{Path, PathBuf};

pub(crate) use cache::BUILDS;
pub(crate) use command::Place;
pub use command::{End, Run};
pub(crate) use output::plain;
use tempfile::TempDir;
use warden_catalog::{Coverage, Language, LocalCommand};
use warden_server_manager::Ticket;

use crate::Judges;

const SCRATCH: &str = "scratch";
/// No checker runs this long, so an older scratch folder is that of a process that was killed.
const SCRATCH_LIFE: std::time::Duration = std::time::Duration::from_secs(2 * 86_400);

/// A wrapper sees the state folder, and an agent's sandbox may let us write only to the system's.
pub(crate) fn scratch_folder(state: &Path) -> std::io::Result<TempDir> {
    let shared = state.join(SCRATCH);
    (std::fs::create_dir_all(&shared)
        .and_then(|()| TempDir::new_in(warden_catalog::resolved(&shared))))
    .or_else(|_| TempDir::with_prefix("lsp-warden-"))
}

pub(crate) fn sweep_scratch(state: &Path) {
    for entry in std::fs::read_dir(state.join(SCRATCH)).into_iter().flatten().flatten() {
        let age =
            entry.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        if age.is_some_and(|it| it > SCRATCH_LIFE) {
            let _ = std::fs::remove_dir_all(entry.path());
        }
    }
}

/// The checkers for one file, which run in order until one finds an error.
#[derive(Debug)]
pub struct Checkers {
    file: PathBuf,
    first: LocalCommand,
    rest: Vec<LocalCommand>,
    _scratch: TempDir,
}

impl Checkers {
    /// The error says why there is none.
    pub fn for_file(judges: &Judges, file: &Path) -> Result<Self, String> {
        let scratch = scratch_folder(&judges.catalog.folders().state)
            .map_err(|error| format!("No scratch folder: {error}."))?;
        let plan = judges.catalog.checkers(file, scratch.path());
        plan.trust_note.into_iter().for_each(|note| judges.note(note));
        let mut commands = plan.run.map_err(|skipped| skipped.to_string())?.into_iter();
        let first = commands.next().ok_or("No checker is known.")?;
        Ok(Self { file: file.to_owned(), first, rest: commands.collect(), _scratch: scratch })
    }

    pub(crate) fn file(&self) -> &Path {
        &self.file
    }

    fn last(&self) -> &LocalCommand {
        self.rest.last().unwrap_or(&self.first)
    }

    /// The name of the last one.
    pub fn id(&self) -> &str {
        &self.last().id
    }

    /// What a run on one file cannot show, to follow the checker's name.
    pub fn limit(&self) -> &'static str {
        match self.last().syntax_only {
            true => "checks this file's syntax only: not names, types or other files.",
            false => "checked this file only, not the files that use it.",
        }
    }

    /// The folder of the project that they look at, where they look at more than the file.
    pub fn project(&self) -> Option<&Path> {
        (self.last().coverage == Coverage::Project).then_some(&self.last().cwd)
    }

    /// Whether running these makes it needless to run the others.
    pub(crate) fn covers(&self, others: &Self) -> bool {
        self.project().is_some() && (self.id(), self.project()) == (others.id(), others.project())
    }

    pub(crate) fn is_syntax_only(&self) -> bool {
        self.last().syntax_only
    }

    pub(crate) fn is_build(&self) -> bool {
        self.last().is_build
    }

    /// What decides their result besides the files.
    pub(crate) fn settings(&self) -> impl std::hash::Hash {
        let variables =
            Language::of_name(&self.file).map(|it| it.facts().variables).unwrap_or_default();
        let LocalCommand { program, environment, .. } = self.last();
        (
            program,
            warden_files::Stamp::of(program),
            Vec::from_iter(variables.iter().map(|name| environment.get(name))),
        )
    }

    /// Runs them on the checkout, for their own file.
    pub async fn run(&self, judges: &Judges) -> Run {
        let (root, deadline) = (judges.shared.root(), judges.deadline);
        let (manager, ticket) = (judges.manager(), &Ticket::new(judges.purpose.priority()));
        let place = Place { root, tree: None, deadline, manager, ticket };
        self.run_in(place, std::slice::from_ref(&self.file)).await
    }

    /// `files` are those that the run is to answer for.
    pub(crate) async fn run_in(&self, place: Place<'_>, files: &[PathBuf]) -> Run {
        let mut all = Run::default();
        for command in std::iter::once(&self.first).chain(&self.rest) {
            let mut moved = place.moved(command);
            moved.cwd = place.inside(&command.cwd);
            // A compiler would take what it built from the checkout for the copy's, so that has a
            // folder of its own.
            if let Some(cache) = command.cache.as_ref().filter(|_| place.tree.is_some()) {
                let own = moved.cache.insert(cache.with_added_extension("before"));
                let naming =
                    command.environment.iter().filter(|(_, value)| cache == Path::new(value));
                moved.environment =
                    naming.fold(moved.environment, |all, (name, _)| all.with(name, &*own));
            }
            // Which other files of the project have just been written is not known here.
            if command.counts_whole_seconds {
                second::wait_for_end(place.deadline).await;
            }
            let run = place.run(&moved, &self.file, files).await;
            all.problems.extend(run.problems);
            all.unread.extend(run.unread);
            (all.whole_project, all.end) = (all.whole_project || run.whole_project, run.end);
            if all.end != End::Done || all.errors().next().is_some() {
                break;
            }
        }
        all.tidied()
    }
}
