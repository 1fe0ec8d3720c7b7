//! Finds a project's Python environment where its tools put it, without running any of them.

use std::path::{Path, PathBuf};

use crate::catalog::View;
use crate::config::read_text;
use crate::folders::{paths_matching, resolved};
use crate::programs::runnable;
use crate::{Catalog, poetry};

pub(crate) const VENV_BIN: &str = if cfg!(windows) { "Scripts" } else { "bin" };
const VENVS: [&str; 2] = [".venv", "venv"];
/// The files in an environment whose lines are added to Python's path.
const PATH_FILES: [&str; 2] = ["lib/*/site-packages/*.pth", "Lib/site-packages/*.pth"];

/// A virtual environment that has an interpreter.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PythonEnvironment {
    pub folder: PathBuf,
    pub interpreter: PathBuf,
}

impl PythonEnvironment {
    fn at(folder: PathBuf) -> Option<Self> {
        let interpreter = runnable(&folder.join(VENV_BIN).join("python"))?;
        Some(Self { folder, interpreter })
    }
}

impl Catalog {
    /// The places where the project in a folder may have its environment, the preferred first.
    pub(crate) fn python_environment_places(&self, project: &Path) -> Vec<PathBuf> {
        let of_uv = self.environment.get("UV_PROJECT_ENVIRONMENT").map(|name| project.join(name));
        (of_uv.filter(|_| project.join("uv.lock").exists()).into_iter())
            .chain(VENVS.map(|name| project.join(name)))
            .chain(poetry::environments(project, &self.environment))
            .collect()
    }

    /// The environment of the project in a folder, whether or not it is trusted.
    pub(crate) fn python_environment_of(&self, project: &Path) -> Option<PythonEnvironment> {
        self.python_environment_places(project).into_iter().find_map(PythonEnvironment::at)
    }

    /// What must replace `PYTHONPATH`, or nothing where that can stay as it is.
    pub(crate) fn python_path(&self, python: &PythonEnvironment) -> Vec<PathBuf> {
        let mut folders = self.worktree_sources(python);
        let callers = self.environment.get("PYTHONPATH").filter(|_| !folders.is_empty());
        folders.extend(callers.into_iter().flat_map(std::env::split_paths));
        folders
    }

    /// A worktree's counterparts of the main checkout's folders that an environment has installed
    /// as editable. Unless they come first, imports lead to the other checkout's code.
    fn worktree_sources(&self, python: &PythonEnvironment) -> Vec<PathBuf> {
        let patterns = PATH_FILES.iter().filter(|_| self.main_checkout.is_some());
        let mut files: Vec<_> =
            patterns.flat_map(|it| paths_matching(&python.folder, Path::new(it))).collect();
        files.sort();
        let texts: Vec<_> = files.iter().filter_map(|file| read_text(file)).collect();
        let lines = texts.iter().flat_map(|text| text.lines()).map(|it| Path::new(it.trim_end()));
        (lines.filter(|line| line.is_absolute()))
            .filter_map(|folder| self.in_worktree(&resolved(folder)))
            .filter(|folder| folder.is_dir())
            .collect()
    }
}

impl View<'_> {
    /// The trusted project's environment, else the active one.
    pub(crate) fn python(self, root: &Path) -> Option<PythonEnvironment> {
        let catalog = self.catalog;
        let own = self.project_folders(root).find_map(|at| catalog.python_environment_of(&at));
        own.or_else(|| PythonEnvironment::at(catalog.environment.get("VIRTUAL_ENV")?.into()))
    }
}
