//! Finds a project's Python environment where its tools put it, without running any of them.

use std::path::{Path, PathBuf};

use crate::Catalog;
use crate::catalog::View;
use crate::programs::runnable;

pub(crate) const VENV_BIN: &str = if cfg!(windows) { "Scripts" } else { "bin" };
const VENVS: [&str; 2] = [".venv", "venv"];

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
        VENVS.map(|name| project.join(name)).into()
    }

    /// The environment of the project in a folder, whether or not it is trusted.
    pub(crate) fn python_environment_of(&self, project: &Path) -> Option<PythonEnvironment> {
        self.python_environment_places(project).into_iter().find_map(PythonEnvironment::at)
    }
}

impl View<'_> {
    /// The trusted project's environment, else the active one.
    pub(crate) fn python(self, root: &Path) -> Option<PythonEnvironment> {
        let catalog = self.catalog;
        let own = self.project_folders(root).find_map(|at| catalog.python_environment_of(at));
        own.or_else(|| PythonEnvironment::at(catalog.environment.get("VIRTUAL_ENV")?.into()))
    }
}
