//! Finds programs: the project's own, those that we installed, and those on `PATH`.

use std::path::{Path, PathBuf};

use crate::Environment;
use crate::catalog::View;
use crate::folders::home_of;
use crate::python::VENV_BIN;
use crate::roots::up_to;

/// Where to look for programs, in order.
pub(crate) struct Search<'a> {
    view: View<'a>,
    folders: Vec<PathBuf>,
}

impl<'a> View<'a> {
    pub(crate) fn search(self, folder: &Path, installed: Vec<PathBuf>) -> Search<'a> {
        let mut folders = Vec::new();
        for folder in self.project_folders(folder) {
            folders.push(folder.join("node_modules").join(".bin"));
            let environments = self.catalog.python_environment_places(&folder);
            folders.extend(environments.iter().map(|venv| venv.join(VENV_BIN)));
        }
        folders.extend(installed);
        folders.extend(path_of(&self.catalog.environment));
        Search { view: self, folders }
    }

    /// The folders whose programs may be run for the files in a folder: none without trust. In a
    /// worktree those of the main checkout follow, where either of the two is trusted.
    pub(crate) fn project_folders(self, folder: &'a Path) -> impl Iterator<Item = PathBuf> {
        let catalog = self.catalog;
        let may_borrow =
            self.trusted || catalog.main_checkout.as_ref().is_some_and(|it| it.trusted);
        let own = up_to(folder, catalog.workspace()).filter(move |_| self.trusted);
        let borrowed = catalog.folders_in_main_checkout(folder).filter(move |_| may_borrow);
        own.map(Path::to_owned).chain(borrowed)
    }
}

impl Search<'_> {
    /// Every program that a command can mean, the preferred first.
    pub(crate) fn all<'s>(&'s self, command: &'s str) -> impl Iterator<Item = PathBuf> + 's {
        let catalog = self.view.catalog;
        let is_name = !command.contains(std::path::is_separator);
        let path = match command.strip_prefix("~/") {
            Some(rest) => home_of(&catalog.environment).map(|home| home.join(rest)),
            None if Path::new(command).is_absolute() => Some(command.into()),
            // A relative path leads into the project, whoever wrote it.
            None => (!is_name && self.view.trusted).then(|| catalog.workspace().join(command)),
        };
        let named = self.folders.iter().filter(move |_| is_name).map(move |at| at.join(command));
        path.into_iter().chain(named).filter_map(|path| runnable(&path))
    }
}

impl Environment {
    /// The program of this name on `PATH`, whose relative entries do not count.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        path_of(self).find_map(|folder| runnable(&folder.join(name)))
    }
}

/// Relative entries are left out, since they would lead into the project.
pub(crate) fn path_of(environment: &Environment) -> impl Iterator<Item = PathBuf> {
    let entries = environment.get("PATH").into_iter().flat_map(std::env::split_paths);
    entries.filter(|folder| folder.is_absolute())
}

#[cfg(unix)]
pub(crate) fn runnable(path: &Path) -> Option<PathBuf> {
    use std::os::unix::fs::PermissionsExt;
    let file = path.metadata().ok()?;
    (file.is_file() && file.permissions().mode() & 0o111 != 0).then(|| path.to_owned())
}

/// npm puts a shell script without an extension beside each `.cmd` shim, and Windows cannot run it.
/// Given the shim's full name, the standard library starts it through `cmd.exe` with safe quoting.
#[cfg(not(unix))]
pub(crate) fn runnable(path: &Path) -> Option<PathBuf> {
    const RUNNABLE: [&str; 4] = ["exe", "com", "cmd", "bat"];
    let extension = path.extension().unwrap_or_default();
    if RUNNABLE.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        return path.is_file().then(|| path.to_owned());
    }
    RUNNABLE.iter().map(|known| path.with_added_extension(known)).find(|path| path.is_file())
}
