//! What an edit to a manifest, a lock file or a compiler's configuration can affect.

use std::path::{Path, PathBuf};

use serde_json::Value;
use warden_catalog::{files_extended_by, may_be_extended, parse_settings};

use crate::{Ecosystem, Edit, Inventory, Text};

const NPM_LOCKS: [&str; 5] =
    ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"];
const PYTHON_LOCKS: [&str; 6] =
    ["uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile", "Pipfile.lock"];
/// The parts of a manifest that say how its own files are read, as JSON pointers.
const NPM_RULES: [&str; 2] = ["/type", "/imports"];
const PYTHON_RULES: [&str; 5] =
    ["/tool/pyright", "/tool/basedpyright", "/tool/ty", "/tool/mypy", "/project/requires-python"];
/// The parts that say what other packages can import from it.
const NPM_ENTRIES: [&str; 7] =
    ["/name", "/exports", "/main", "/module", "/types", "/typings", "/typesVersions"];
/// The parts that say what it needs installed.
const NPM_NEEDS: [&str; 3] = ["/dependencies", "/devDependencies", "/peerDependencies"];
const PYTHON_NEEDS: [&str; 4] = [
    "/project/dependencies",
    "/project/optional-dependencies",
    "/dependency-groups",
    "/tool/poetry/dependencies",
];

/// What may be different after an edit to a project's settings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// How the sources of this ecosystem under this folder are read.
    Rules(Ecosystem, PathBuf),
    /// What the package of this name offers to those that import it.
    Entries(String),
    /// Which versions of dependencies the sources under this folder get.
    Dependencies(Ecosystem, PathBuf),
}

/// Whether a file pins the dependencies of JavaScript or Python packages.
pub fn is_lock_file(path: &Path) -> bool {
    locked_ecosystem(path).is_some()
}

fn locked_ecosystem(path: &Path) -> Option<Ecosystem> {
    let name = path.file_name()?.to_str()?;
    let is_requirements = name.starts_with("requirements") && name.ends_with(".txt");
    let python = (PYTHON_LOCKS.contains(&name) || is_requirements).then_some(Ecosystem::Python);
    python.or(NPM_LOCKS.contains(&name).then_some(Ecosystem::Npm))
}

/// The effects of an edit to the settings of JavaScript or Python packages. An edit to a script, a
/// version number or a comment has none. `None` is for a file that holds no such settings.
pub fn effects_of(path: &Path, edit: &Edit, inventory: &Inventory) -> Option<Vec<Effect>> {
    let (name, folder) = (path.file_name()?.to_str()?, path.parent()?.to_owned());
    if let Some(ecosystem) = locked_ecosystem(path) {
        return Some(vec![Effect::Dependencies(ecosystem, folder)]);
    }
    let (ecosystem, rules, needs): (_, &[&str], &[&str]) = match name {
        "package.json" => (Ecosystem::Npm, &NPM_RULES, &NPM_NEEDS),
        "pyproject.toml" => (Ecosystem::Python, &PYTHON_RULES, &PYTHON_NEEDS),
        "pyrightconfig.json" | "ty.toml" | "setup.cfg" => (Ecosystem::Python, &[""], &[]),
        "setup.py" => return Some(Vec::new()),
        _ if may_be_extended(path) => return inherited_effects(path, edit, inventory),
        _ => return None,
    };
    let [old, new] = [&edit.old, &edit.new].map(|text| parse(path, text));
    let differs = |parts: &[&str]| {
        let both = old.as_ref().zip(new.as_ref());
        parts.iter().any(|it| both.is_none_or(|(old, new)| old.pointer(it) != new.pointer(it)))
    };
    let mut effects = Vec::new();
    effects.extend(differs(rules).then(|| Effect::Rules(ecosystem, folder.clone())));
    effects.extend(differs(needs).then(|| Effect::Dependencies(ecosystem, folder.clone())));
    if ecosystem == Ecosystem::Npm && differs(&NPM_ENTRIES) {
        let names = [&old, &new].into_iter().flatten().filter_map(|it| it["name"].as_str());
        effects.extend(names.clone().map(|name| Effect::Entries(name.to_owned())));
        // A folder without a name is imported by its path, from the package around it.
        if names.count() == 0 {
            let units = inventory.units();
            let around = folder.parent().and_then(|above| units.holding(above, ecosystem));
            let root = around.map_or(inventory.root(), |unit| &unit.root);
            effects.push(Effect::Rules(ecosystem, root.to_owned()));
        }
    }
    effects.dedup();
    Some(effects)
}

/// A `tsconfig.json` rules its folder. So does every file that it, or pyright's settings, extend.
fn inherited_effects(path: &Path, edit: &Edit, inventory: &Inventory) -> Option<Vec<Effect>> {
    let mut configs = inventory.files(|it| extending_ecosystem(it).is_some());
    configs.retain(|config| files_extended_by(config).contains(path));
    configs.extend(extending_ecosystem(path).map(|_| path.to_owned()));
    configs.first()?;
    let [old, new] = [&edit.old, &edit.new].map(|text| parse(path, text));
    configs.retain(|_| old.is_none() || old != new);
    let mut effects = Vec::new();
    for config in configs {
        let ruled = extending_ecosystem(&config).zip(config.parent());
        let effect = ruled.map(|(ecosystem, folder)| Effect::Rules(ecosystem, folder.to_owned()));
        effects.extend(effect.filter(|it| !effects.contains(it)));
    }
    Some(effects)
}

/// For a configuration that can extend another, the sources that it is for.
fn extending_ecosystem(path: &Path) -> Option<Ecosystem> {
    let name = path.file_name()?.to_str()?;
    if name.ends_with(".json") && (name.starts_with("tsconfig") || name.starts_with("jsconfig")) {
        return Some(Ecosystem::Npm);
    }
    matches!(name, "pyrightconfig.json" | "pyproject.toml").then_some(Ecosystem::Python)
}

/// `None` where the text is unknown or not valid.
fn parse(path: &Path, text: &Text) -> Option<Value> {
    match text {
        Text::Absent => Some(Value::Null),
        Text::Unknown => None,
        Text::Known(text) if path.ends_with("setup.cfg") => Some(mypy_sections(text).into()),
        Text::Known(text) => parse_settings(path, text),
    }
}

/// The lines of a `setup.cfg` that are for mypy, if there are any.
fn mypy_sections(text: &str) -> Option<Vec<&str>> {
    let mut is_inside = false;
    let lines = text.lines().filter(|line| {
        is_inside = if line.starts_with('[') { line.starts_with("[mypy") } else { is_inside };
        is_inside
    });
    Some(Vec::from_iter(lines)).filter(|lines| !lines.is_empty())
}
