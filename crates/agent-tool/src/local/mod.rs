//! Compilers and syntax checkers, run as the catalog describes them.

mod cache;
mod command;
mod format;
mod output;
mod project;
mod pyright;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use command::{Run, Runner};
pub(crate) use format::formatted;
use tempfile::TempDir;
use warden_catalog::{Coverage, LocalCommand};

use crate::checkout::Checkout;

/// The tool has no `timeout` argument, and a first build is slow.
pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(120);

/// The checkers for one file, which run in order until one finds an error.
pub(crate) struct Checkers {
    file: PathBuf,
    first: LocalCommand,
    rest: Vec<LocalCommand>,
    _scratch: Arc<TempDir>,
}

impl Checkers {
    /// The error says why there is none.
    pub(crate) fn for_file(checkout: &Checkout, file: &Path) -> Result<Self, String> {
        let scratch = TempDir::with_prefix("lsp-warden-")
            .map_err(|error| format!("No scratch folder: {error}."))?;
        let plan = checkout.catalog.checkers(file, scratch.path());
        plan.trust_note.into_iter().for_each(|note| checkout.note(note));
        let mut commands = plan.run.map_err(|skipped| skipped.to_string())?.into_iter();
        let first = commands.next().ok_or("No checker is known.")?;
        Ok(Self {
            file: file.to_owned(),
            first,
            rest: commands.collect(),
            _scratch: scratch.into(),
        })
    }

    pub(crate) fn file(&self) -> &Path {
        &self.file
    }

    /// The same checkers for a copy of the checkout. They build in a folder of their own, as a
    /// compiler would take the other's output for up to date.
    pub(crate) fn moved(&self, checkout: &Path, copy: &Path) -> Self {
        let (from, to) = (checkout.to_string_lossy(), copy.to_string_lossy());
        let inside =
            |path: &Path| path.strip_prefix(checkout).map_or(path.into(), |it| copy.join(it));
        let moved = |command: &LocalCommand| {
            let mut moved = command.clone();
            moved.cwd = inside(&command.cwd);
            moved.args.iter_mut().for_each(|arg| *arg = arg.replace(&*from, &to));
            moved.cache = command.cache.as_ref().map(|cache| cache.with_added_extension("before"));
            for (name, value) in command.environment.iter() {
                if let Some(cache) = moved
                    .cache
                    .as_ref()
                    .filter(|_| command.cache.as_deref() == Some(value.as_ref()))
                {
                    moved.environment = moved.environment.with(name, cache);
                }
            }
            moved
        };
        let (first, rest) = (moved(&self.first), self.rest.iter().map(moved).collect());
        Self { file: inside(&self.file), first, rest, _scratch: Arc::clone(&self._scratch) }
    }

    fn last(&self) -> &LocalCommand {
        self.rest.last().unwrap_or(&self.first)
    }

    pub(crate) fn id(&self) -> &str {
        &self.last().id
    }

    /// What a run on one file cannot show, to follow the checker's name.
    pub(crate) fn limit(&self) -> &'static str {
        match self.last().syntax_only {
            true => "checks this file's syntax only: not names, types or other files.",
            false => "checked this file only, not the files that use it.",
        }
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
    pub(crate) async fn run(&self, runner: Runner<'_>, files: &[PathBuf]) -> Run {
        let mut all = Run::empty();
        for command in std::iter::once(&self.first).chain(&self.rest) {
            let run = runner.run(command, &self.file, files).await;
            all.problems.extend(run.problems);
            all.unread.extend(run.unread);
            all.whole_project |= run.whole_project;
            (all.certainty, all.gap) = (run.certainty, run.gap);
            if all.gap.is_some() || all.errors().next().is_some() {
                break;
            }
        }
        all.tidied()
    }
}
