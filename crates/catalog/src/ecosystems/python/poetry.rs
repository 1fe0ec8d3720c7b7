//! Poetry keeps a project's environment in its own cache, named after a hash of the project's path.

use std::path::{Path, PathBuf};

use super::stores::{expanded, path_hash};
use crate::Environment;
use crate::disk::read_settings;

/// The environments that Poetry has made for a project: the one chosen with `poetry env use`, then
/// those of the other Python versions, the latest version first.
pub(super) fn environments(project: &Path, environment: &Environment) -> Vec<PathBuf> {
    let is_installed = project.join("poetry.lock").exists();
    let Some(store) = is_installed.then(|| store(project, environment)).flatten() else {
        return Vec::new();
    };
    let (mark, chosen) =
        (format!("-{}", path_hash(project)), read_settings(&store.join("envs.toml")));
    let ranked = store.read_dir().into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let (base, version) = name.rsplit_once("-py").filter(|(base, _)| base.ends_with(&mark))?;
        let numbers: Vec<u32> = version.split('.').map_while(|it| it.parse().ok()).collect();
        Some((chosen[base]["minor"] == version, numbers, entry.path()))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort();
    ranked.into_iter().rev().map(|(.., folder)| folder).collect()
}

/// The folder that Poetry's setting `virtualenvs.path` names.
fn store(project: &Path, environment: &Environment) -> Option<PathBuf> {
    let variable = |name: &str| environment.get(name).map(PathBuf::from);
    let in_home = |path: &str| Some(environment.home()?.join(path));
    let (config, cache) = if cfg!(windows) {
        (variable("APPDATA"), variable("LOCALAPPDATA"))
    } else if cfg!(target_os = "macos") {
        (in_home("Library/Application Support"), in_home("Library/Caches"))
    } else {
        let config = variable("XDG_CONFIG_HOME").or_else(|| in_home(".config"));
        (config, variable("XDG_CACHE_HOME").or_else(|| in_home(".cache")))
    };
    let config = variable("POETRY_CONFIG_DIR").or_else(|| Some(config?.join("pypoetry")));
    let files = [Some(project.join("poetry.toml")), config.map(|it| it.join("config.toml"))];
    let files: Vec<_> = files.iter().flatten().map(|file| read_settings(file)).collect();
    let setting = |name: &str, key: &str| {
        let in_files = || files.iter().find_map(|file| file.pointer(key)?.as_str());
        let path = variable(name).or_else(|| in_files().map(PathBuf::from))?;
        expanded(&path, environment)
    };
    let usual = if cfg!(windows) { "pypoetry/Cache" } else { "pypoetry" };
    let cache = setting("POETRY_CACHE_DIR", "/cache-dir").or_else(|| Some(cache?.join(usual)));
    let store = setting("POETRY_VIRTUALENVS_PATH", "/virtualenvs/path");
    let store = store.unwrap_or_else(|| "{cache-dir}/virtualenvs".into());
    Some(match store.strip_prefix("{cache-dir}") {
        Ok(rest) => project.join(cache?).join(rest),
        Err(_) => project.join(store),
    })
}
