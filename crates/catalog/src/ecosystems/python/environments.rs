//! Finds a project's Python environment where its tools put it, without running any of them.

use std::path::{Path, PathBuf};

use super::{poetry, stores};
use crate::Environment;
use crate::disk::{entries, read_text};
use crate::environment::Variables;
use crate::program::runnable;
use crate::site::Site;

pub(crate) const VENV_BIN: &str = if cfg!(windows) { "Scripts" } else { "bin" };
const VENVS: [&str; 2] = [".venv", "venv"];

/// A virtual or conda environment that has an interpreter.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct PythonEnvironment {
    pub folder: PathBuf,
    pub interpreter: PathBuf,
}

impl PythonEnvironment {
    fn at(folder: PathBuf) -> Option<Self> {
        let of_conda = || runnable(&folder.join("python")).filter(|_| cfg!(windows));
        let interpreter = runnable(&folder.join(VENV_BIN).join("python")).or_else(of_conda)?;
        Some(Self { folder, interpreter })
    }

    /// That of the project in a folder, whether or not it is trusted.
    pub(super) fn of(site: &Site, project: &Path) -> Option<Self> {
        known_places(site, project).into_iter().find_map(Self::at)
    }

    /// The one that tools get for a root: the trusted project's, else the active one.
    pub(super) fn used(site: &Site, root: &Path) -> Option<Self> {
        let own = site.project_folders(root).find_map(|at| Self::of(site, &at));
        own.or_else(|| active(&site.environment).find_map(Self::at))
    }

    /// The one that they would get with trust.
    pub(super) fn wanted(site: &Site, root: &Path) -> Option<Self> {
        Self::used(&Site { trusted: true, ..site.clone() }, root)
    }

    /// The variables by which tools know it. ty refuses a conda environment as `VIRTUAL_ENV`, and
    /// passes over one that the other variables call the base.
    pub(super) fn activation(self) -> Variables {
        if !self.folder.join("conda-meta").is_dir() {
            return vec![("VIRTUAL_ENV", Some(self.folder))];
        }
        let unset = ["VIRTUAL_ENV", "CONDA_DEFAULT_ENV"].map(|name| (name, None));
        unset.into_iter().chain([("CONDA_PREFIX", Some(self.folder))]).collect()
    }
}

/// The activated environments. Conda's base is active in every shell, and so is no project's.
pub(super) fn active(variables: &Environment) -> impl Iterator<Item = PathBuf> {
    let is_base = variables.get("CONDA_DEFAULT_ENV").is_some_and(|it| it == "base");
    let conda = variables.get("CONDA_PREFIX").filter(|_| !is_base);
    variables.get("VIRTUAL_ENV").into_iter().chain(conda).map(PathBuf::from)
}

pub(super) fn known_places(site: &Site, project: &Path) -> Vec<PathBuf> {
    site.remembered("environments", project, || places(project, &site.environment))
}

/// The places where the project in a folder may have its environment, the preferred first.
pub(super) fn places(project: &Path, variables: &Environment) -> Vec<PathBuf> {
    let of_uv = variables.get("UV_PROJECT_ENVIRONMENT").map(|name| project.join(name));
    let of_pdm = read_text(&project.join(".pdm-python"))
        .and_then(|python| Some(project.join(python.trim()).ancestors().nth(2)?.to_owned()));
    let mut found = Vec::from_iter(of_uv.filter(|_| project.join("uv.lock").exists()));
    found.extend(of_pdm.filter(|it| is_environment(it)));
    found.extend(VENVS.map(|name| project.join(name)));
    let searches =
        [pixi, poetry::environments, stores::pipenv, stores::hatch, inside, stores::conda];
    for search in searches {
        if found.iter().any(|it| PythonEnvironment::at(it.clone()).is_some()) {
            break;
        }
        found.extend(search(project, variables));
    }
    found
}

/// The one that a `pixi shell` is in, then the default one, then the others.
fn pixi(project: &Path, variables: &Environment) -> Vec<PathBuf> {
    let mut all = Vec::from_iter(entries(&project.join(".pixi/envs")));
    let active = variables.get("PIXI_ENVIRONMENT_NAME").unwrap_or_default();
    all.sort_by_key(|(_, name)| (active != &**name, name != "default", name.clone()));
    all.into_iter().map(|it| it.0).collect()
}

/// Those in folders with names such as `env`, `.conda`, `envs/dev` and `.direnv/python-3.13`.
/// This is a guess, so it yields to an activated one.
fn inside(project: &Path, variables: &Environment) -> Vec<PathBuf> {
    if active(variables).any(|it| PythonEnvironment::at(it).is_some()) {
        return Vec::new();
    }
    let is_likely = |name: &str| ["env", "conda", "mamba"].iter().any(|it| name.contains(it));
    let likely = entries(project).filter(|(_, name)| is_likely(&name.to_lowercase()));
    let all = likely.flat_map(|(path, _)| entries(&path).map(|it| it.0).chain([path]));
    let mut found = Vec::from_iter(all.filter(|it| is_environment(it)));
    found.sort();
    found
}

fn is_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").is_file() || folder.join("conda-meta").is_dir()
}

/// Conda links `python3.1` to `python3.12`, which is not taken twice.
pub(super) fn site_packages(environment: &Path) -> Vec<PathBuf> {
    let versions = entries(&environment.join("lib"));
    let versions = versions.filter(|(path, name)| name.starts_with("py") && !path.is_symlink());
    let on_windows = cfg!(windows).then(|| environment.join("Lib"));
    versions.map(|it| it.0).chain(on_windows).map(|folder| folder.join("site-packages")).collect()
}
