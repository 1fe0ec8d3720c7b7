//! Finds a project's Python environment where its tools put it, without running any of them.

use std::path::{Path, PathBuf};

use super::poetry;
use crate::Environment;
use crate::disk::{entries, runnable};
use crate::site::Site;

pub(crate) const VENV_BIN: &str = if cfg!(windows) { "Scripts" } else { "bin" };
const VENVS: [&str; 2] = [".venv", "venv"];

/// A virtual environment that has an interpreter.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct PythonEnvironment {
    pub folder: PathBuf,
    pub interpreter: PathBuf,
}

impl PythonEnvironment {
    fn at(folder: PathBuf) -> Option<Self> {
        let interpreter = runnable(&folder.join(VENV_BIN).join("python"))?;
        Some(Self { folder, interpreter })
    }

    /// That of the project in a folder, whether or not it is trusted.
    pub(super) fn of(project: &Path, variables: &Environment) -> Option<Self> {
        places(project, variables).into_iter().find_map(Self::at)
    }

    /// The one that tools get for a root: the trusted project's, else the active one.
    pub(super) fn used(site: &Site, root: &Path) -> Option<Self> {
        let own = site.project_folders(root).find_map(|at| Self::of(&at, &site.environment));
        own.or_else(|| Self::at(site.environment.get("VIRTUAL_ENV")?.into()))
    }

    /// The one that they would get with trust.
    pub(super) fn wanted(site: &Site, root: &Path) -> Option<Self> {
        Self::used(&Site { trusted: true, ..site.clone() }, root)
    }
}

/// The places where the project in a folder may have its environment, the preferred first.
pub(super) fn places(project: &Path, variables: &Environment) -> Vec<PathBuf> {
    let of_uv = variables.get("UV_PROJECT_ENVIRONMENT").map(|name| project.join(name));
    (of_uv.filter(|_| project.join("uv.lock").exists()).into_iter())
        .chain(VENVS.map(|name| project.join(name)))
        .chain(poetry::environments(project, variables))
        .collect()
}

pub(super) fn site_packages(environment: &Path) -> Vec<PathBuf> {
    let versions = entries(&environment.join("lib")).map(|(path, _)| path);
    let on_windows = cfg!(windows).then(|| environment.join("Lib"));
    versions.chain(on_windows).map(|folder| folder.join("site-packages")).collect()
}
