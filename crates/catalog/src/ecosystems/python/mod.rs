//! Python, with its environments and checkers.

mod editable;
mod environments;
mod mypy;
mod poetry;
mod stores;
mod testing;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub(crate) use self::environments::VENV_BIN;
use self::environments::{PythonEnvironment, active, known_places, places, site_packages};
pub(super) use self::mypy::Mypy;
use super::{Ecosystem, Facts, Input, RunnerChoice, Subject, Tooling};
use crate::disk::{entries, has_extension, read_text, rebased, resolved, strings};
use crate::environment::Variables;
use crate::placeholders::Values;
use crate::site::Site;
use crate::{Environment, Launch, files_extended_by, members};

pub(super) struct Python;

impl Ecosystem for Python {
    fn facts(&self) -> &'static Facts {
        &Facts {
            extensions: &["py", "pyi", "pyw", "ipynb"],
            interpreters: &["python", "pypy", "uv"],
            folder_module: Some("__init__"),
            manifests: &["pyproject.toml", "setup.py", "setup.cfg"],
            package_lists: &["pyproject.toml"],
            has_packages: true,
            finds_modules_on_disk: true,
            ..Facts::USUAL
        }
    }

    fn may_read(&self, Input { path, is_ignored, files_named, .. }: Input<'_>) -> Option<bool> {
        if !has_extension(path, &["json"]) {
            return Some(has_extension(path, &["toml", "cfg", "ini", "typed"]));
        }
        let mut configs =
            ["pyrightconfig.json", "pyproject.toml"].into_iter().flat_map(files_named);
        let is_extended = !is_ignored && configs.any(|it| files_extended_by(&it).contains(path));
        Some(is_extended || path.ends_with("pyrightconfig.json"))
    }

    fn package_folders(&self, project: &Path, variables: &Environment) -> Vec<PathBuf> {
        active(variables)
            .chain(places(project, variables))
            .flat_map(|it| site_packages(&it))
            .collect()
    }

    fn installed(&self, package_folder: &Path) -> Vec<(String, Vec<PathBuf>)> {
        let package = |(path, name): (PathBuf, String)| {
            if let Some(module) = name.strip_suffix(".py").or(name.strip_suffix(".pyi")) {
                return Some((module.to_owned(), vec![path]));
            }
            let is_package = !name.starts_with('.') && !name.ends_with("-info") && name != CACHE;
            is_package.then(|| (name.trim_end_matches("-stubs").to_owned(), marks_of(&path)))
        };
        entries(package_folder).filter_map(package).collect()
    }
}

const CACHE: &str = "__pycache__";

/// The files that an installer rewrites when it replaces a package.
fn marks_of(package: &Path) -> Vec<PathBuf> {
    let own = |folder: &Path| {
        ["__init__.py", "__init__.pyi"].map(|it| folder.join(it)).into_iter().find(|it| it.exists())
    };
    match own(package) {
        // A package that is linked in from the checkout is followed file by file.
        _ if package.is_symlink() => Vec::new(),
        Some(file) => vec![file],
        // A namespace such as `google` has no file of its own, only the packages in it.
        None => {
            let inner = entries(package).filter(|(_, name)| name != CACHE);
            inner.map(|(path, _)| own(&path).unwrap_or(path)).collect()
        }
    }
}

impl Tooling for Python {
    fn program_folders(&self, site: &Site, project: &Path) -> Vec<PathBuf> {
        known_places(site, project).iter().map(|it| it.join(VENV_BIN)).collect()
    }

    fn placeholders(&self, name: &str, Subject { site, root, .. }: Subject<'_>) -> Option<Values> {
        ["python", "python_environment", "python_path"].contains(&name).then_some(())?;
        let (folder, python) =
            PythonEnvironment::used(site, root).map(|it| (it.folder, it.interpreter)).unzip();
        Some(vec![
            ("python_path", editable::python_path(site, root, folder.as_deref())),
            ("python", Vec::from_iter(python)),
            ("python_environment", Vec::from_iter(folder)),
        ])
    }

    /// On `PYTHONPATH`, mypy reads a package only if that has a `py.typed`.
    fn variables(&self, site: &Site, root: &Path) -> Variables {
        let Some(used) = PythonEnvironment::used(site, root) else { return Variables::new() };
        let hooked = Some(editable::own_hooked(site, &used.folder)).filter(|it| !it.is_empty());
        let for_mypy = hooked
            .and_then(|it| std::env::join_paths(site.environment.paths("MYPYPATH").chain(it)).ok());
        used.activation()
            .into_iter()
            .chain(for_mypy.map(|it| ("MYPYPATH", Some(it.into()))))
            .collect()
    }

    fn complete(&self, site: &Site, launch: &mut Launch) {
        let lacks_environment = || {
            let wanted = PythonEnvironment::wanted(site, &launch.root)?;
            let runs_at = launch.shared_root.as_ref().unwrap_or(&launch.root);
            let used = (PythonEnvironment::used(site, &launch.root).map(|active| active.folder))
                .or_else(|| Some(runs_at.join(launch.finds_environment.as_ref()?)));
            Some(used.is_none_or(|used| resolved(&used) != resolved(&wanted.folder)))
        };
        launch.needs_trust_for_imports = !site.trusted && lacks_environment() == Some(true);
    }

    /// Editable installs lead back into the checkout, so the copy's counterparts come before them.
    fn relocate(
        &self,
        site: &Site,
        root: &Path,
        copy: &Path,
        environment: &mut Environment,
        settings: &mut [&mut Value],
    ) {
        let inside = |path: &Path| rebased(path, &site.workspace, copy);
        let installed = PythonEnvironment::wanted(site, root).into_iter();
        let installed = installed.flat_map(|it| editable::listed(site, &it.folder));
        let given = environment.paths("PYTHONPATH").map(|it| inside(&it).unwrap_or(it));
        let all = std::env::join_paths(given.chain(installed.filter_map(|it| inside(&it))));
        *environment = environment.clone().with("PYTHONPATH", all.unwrap_or_default());
        let for_mypy = environment.paths("MYPYPATH").map(|it| inside(&it).unwrap_or(it));
        let for_mypy = std::env::join_paths(for_mypy).ok().filter(|it| !it.is_empty());
        *environment = environment.clone().changed(vec![("MYPYPATH", for_mypy.map(PathBuf::from))]);
        let lists =
            settings.iter_mut().filter_map(|it| it.pointer_mut("/python/analysis/extraPaths"));
        for path in lists.filter_map(Value::as_array_mut).flatten() {
            *path = path
                .as_str()
                .and_then(|it| inside(it.as_ref()))
                .map_or(path.clone(), |it| json!(it));
        }
    }

    fn workspace_of<'a>(&self, package: &Path, above: &[&'a Path]) -> Option<&'a Path> {
        members::nearest(package, above, uv_lists)
    }

    fn is_test_root(&self, folder: &Path) -> bool {
        testing::is_root(folder)
    }

    fn test_runners(&self, site: &Site, root: &Path) -> Option<RunnerChoice> {
        Some(testing::runners(site, root))
    }

    fn test_environment(&self, subject: Subject<'_>, _: &Path, given: Environment) -> Environment {
        testing::environment(subject, given)
    }

    fn is_inside_package(&self, folder: &Path) -> bool {
        folder.join("__init__.py").is_file()
    }
}

/// The uv workspace that declares a unit, or else the nearest folder that has an environment.
pub(super) fn shared_root<'a>(site: &'a Site, unit: &'a Path) -> Option<&'a Path> {
    let has_environment = |folder: &&Path| {
        let mut places = [folder.to_path_buf()].into_iter().chain(site.in_main_checkout(folder));
        places.any(|it| PythonEnvironment::of(site, &it).is_some())
    };
    let above = Vec::from_iter(site.above(unit));
    Python.workspace_of(unit, &above).or_else(|| above.into_iter().find(has_environment))
}

fn uv_lists(folder: &Path, member: &Path) -> Option<bool> {
    let text =
        read_text(&folder.join("pyproject.toml")).filter(|text| text.contains("workspace"))?;
    let manifest: Value = toml::from_str(&text).ok()?;
    let workspace = manifest["tool"]["uv"].get("workspace")?;
    let lists = |key: &str| members::matches(&strings(&workspace[key]).collect::<Vec<_>>(), member);
    Some(lists("members") && !lists("exclude"))
}
