//! The environments that conda, Hatch and Pipenv keep outside the project.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::Environment;
use crate::disk::{entries, paths_matching, read_settings, read_text, resolved};

const BASE64_URL: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/// The one that an `environment.yml` names, wherever a conda or mamba keeps such.
pub(super) fn conda(project: &Path, variables: &Environment) -> Vec<PathBuf> {
    let mut files = ["environment.yml", "environment.yaml"].into_iter();
    let text = files.find_map(|it| read_text(&project.join(it))).unwrap_or_default();
    let value = |key: &str| {
        let rest = text.lines().find_map(|line| line.strip_prefix(key))?;
        Some(rest.split(" #").next()?.trim().trim_matches(['"', '\'']))
    };
    let prefix = value("prefix:").and_then(|it| expanded(it.as_ref(), variables));
    let mut found = Vec::from_iter(prefix.map(|it| project.join(it)));
    let Some(name) = value("name:") else { return found };
    let own = variables.home().map(|home| home.join(".conda"));
    let made =
        own.iter().find_map(|it| read_text(&it.join("environments.txt"))).unwrap_or_default();
    let made = made.lines().rev().map(PathBuf::from).filter(|it| it.ends_with(name));
    let conda = variables.get("CONDA_EXE").and_then(|it| Path::new(it).ancestors().nth(2));
    let roots = variables.paths("MAMBA_ROOT_PREFIX").chain(conda.map(PathBuf::from)).chain(own);
    let stores =
        ["CONDA_ENVS_PATH", "CONDA_ENVS_DIRS"].into_iter().flat_map(|it| variables.paths(it));
    found.extend(stores.chain(roots.map(|it| it.join("envs"))).map(|it| it.join(name)).chain(made));
    found
}

/// Each names its project in a `.project` file. A `.venv` file in the project chooses another.
pub(super) fn pipenv(project: &Path, variables: &Environment) -> Vec<PathBuf> {
    let usual = || match cfg!(windows) {
        true => Some(variables.home()?.join(".virtualenvs")),
        false => Some(xdg_data(variables)?.join("virtualenvs")),
    };
    let store =
        variables.get("WORKON_HOME").map_or_else(usual, |it| expanded(it.as_ref(), variables));
    let Some(store) = store.filter(|_| project.join("Pipfile").exists()) else { return Vec::new() };
    if let Some(chosen) = read_text(&project.join(".venv")) {
        return vec![project.join(chosen.trim()), store.join(chosen.trim())];
    }
    let is_own = |it: &PathBuf| {
        read_text(&it.join(".project")).is_some_and(|it| resolved(it.trim().as_ref()) == project)
    };
    entries(&project.join(store)).map(|it| it.0).filter(is_own).collect()
}

/// The default environment first. It has the project's name, and the others their own.
pub(super) fn hatch(project: &Path, variables: &Environment) -> Vec<PathBuf> {
    let Some(manifest) = read_text(&project.join("pyproject.toml")) else { return Vec::new() };
    let manifest: serde_json::Value = toml::from_str(&manifest).unwrap_or_default();
    let own = read_settings(&project.join("hatch.toml"));
    let mut tables = [&own, &manifest["tool"]["hatch"]].into_iter();
    if let Some(path) = tables.find_map(|it| it["envs"]["default"]["path"].as_str()) {
        return vec![project.join(path)];
    }
    let variable = |name: &str| variables.get(name).map(PathBuf::from);
    let in_home = |path: &str| Some(variables.home()?.join(path));
    let (config, data) = if cfg!(windows) {
        (variable("LOCALAPPDATA"), variable("LOCALAPPDATA"))
    } else if cfg!(target_os = "macos") {
        (in_home("Library/Application Support"), in_home("Library/Application Support"))
    } else {
        (variable("XDG_CONFIG_HOME").or_else(|| in_home(".config")), xdg_data(variables))
    };
    let config = variable("HATCH_CONFIG").or_else(|| Some(config?.join("hatch/config.toml")));
    let config = config.map(|it| read_settings(&it)).unwrap_or_default();
    let setting = |key: &str| expanded(config.pointer(key)?.as_str()?.as_ref(), variables);
    let data =
        variable("HATCH_DATA_DIR").or(setting("/dirs/data")).or(data.map(|it| it.join("hatch")));
    let store = setting("/dirs/env/virtual").or(data.map(|it| it.join("env/virtual")));
    let Some(store) = store.map(|it| project.join(it)) else { return Vec::new() };
    let name = manifest["project"]["name"].as_str().unwrap_or_default();
    let name = name.to_lowercase().replace(['_', '.'], "-");
    let mut found = paths_matching(&store, &Path::new("*").join(path_hash(project)).join("*"));
    found.sort_by_key(|it| (!it.ends_with(&name), it.clone()));
    // A store inside the project, or that of virtualenvwrapper, has no folder for each project.
    let is_flat = store.starts_with(project) || store.ends_with(".virtualenvs");
    found.extend(is_flat.then(|| store.join(name)));
    found
}

fn xdg_data(variables: &Environment) -> Option<PathBuf> {
    let given = variables.get("XDG_DATA_HOME").map(PathBuf::from);
    given.or_else(|| Some(variables.home()?.join(".local/share")))
}

/// A path with the home folder in place of a leading `~`.
pub(super) fn expanded(path: &Path, variables: &Environment) -> Option<PathBuf> {
    match path.strip_prefix("~") {
        Ok(rest) => Some(variables.home()?.join(rest)),
        Err(_) => Some(path.to_owned()),
    }
}

/// The first eight characters of the path's SHA-256 in URL-safe Base64, as Hatch and Poetry take it.
pub(super) fn path_hash(project: &Path) -> String {
    let path = project.to_string_lossy();
    let path = if cfg!(windows) { path.to_lowercase().into() } else { path };
    let digest = Sha256::digest(path.as_bytes());
    let bits = digest.iter().take(6).fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    (0..8).rev().map(|at| char::from(BASE64_URL[(bits >> (6 * at) & 63) as usize])).collect()
}
