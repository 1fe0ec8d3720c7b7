//! Finds programs: the project's own, those that we installed, and those on `PATH`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::View;
use crate::disk::up_to;
use crate::ecosystems::keys::Workspaces;
use crate::placeholders::Placeholders;
use crate::program::runnable;
use crate::{Language, Wrapper};

/// Where to look for programs, in order.
pub(super) struct Search<'a> {
    view: View<'a>,
    folders: Vec<PathBuf>,
}

impl<'a> View<'a> {
    pub(super) fn search(self, folder: &Path, installed: Vec<PathBuf>) -> Search<'a> {
        let mut folders = Vec::new();
        for project in self.site.project_folders(folder) {
            let own = |it: &Language| it.tooling().program_folders(self.site, &project);
            folders.extend(Language::ALL.iter().flat_map(own));
        }
        folders.extend(installed);
        folders.extend(self.catalog.site.environment.path());
        Search { view: self, folders }
    }

    /// The user's wrapper around the project's. No project's program can pass for one's name.
    pub(super) fn wrapper(self) -> Option<Wrapper> {
        if self.catalog.view_if_trusted().is_some_and(|it| !it.config.wrappers[1].is_empty()) {
            let advice = "If you trust it, run `lsp-warden trust`";
            return Some(Wrapper(Err(format!(
                "this project runs its tools in a `wrapper`. {advice}"
            ))));
        }
        let mut words = Vec::new();
        for (name, args) in self.config.wrappers.iter().filter_map(|it| it.split_first()) {
            let search = Search { view: self, folders: self.site.environment.path().collect() };
            let Some(program) = search.all(name).next() else {
                let advice = "Install it, or correct the config";
                return Some(Wrapper(Err(format!(
                    "the `wrapper` program `{name}` was not found. {advice}"
                ))));
            };
            let placeholders = Placeholders::default().with("workspace", [&self.site.workspace]);
            words.push(program.into());
            words.extend(args.iter().filter_map(|it| placeholders.fill(it)).map(OsString::from));
        }
        (!words.is_empty()).then_some(Wrapper(Ok(words)))
    }

    /// Whether a tool for this kind of workspace, run in `folder`, would start a program that an
    /// untrusted project names.
    pub(super) fn would_run_named_program(self, kind: Option<Workspaces>, folder: &Path) -> bool {
        let tooling = kind.and_then(Workspaces::language).filter(|_| !self.site.trusted);
        tooling.is_some_and(|it| {
            up_to(folder, &self.site.workspace).any(|at| it.tooling().names_program(at))
        })
    }
}

impl Search<'_> {
    /// Every program that a command can mean, the preferred first.
    pub(super) fn all<'s>(&'s self, command: &'s str) -> impl Iterator<Item = PathBuf> + 's {
        let catalog = self.view.catalog;
        let is_name = !command.contains(std::path::is_separator);
        let path = match command.strip_prefix("~/") {
            Some(rest) => catalog.site.environment.home().map(|home| home.join(rest)),
            None if Path::new(command).is_absolute() => Some(command.into()),
            // A relative path leads into the project, whoever wrote it.
            None => (!is_name && self.view.site.trusted).then(|| catalog.workspace().join(command)),
        };
        let named = self.folders.iter().filter(move |_| is_name).map(move |at| at.join(command));
        path.into_iter().chain(named).filter_map(|path| runnable(&path))
    }
}
