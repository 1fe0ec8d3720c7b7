//! What an edit to a manifest, a lock file or a compiler's configuration can affect.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;
use warden_catalog::resolved;
use warden_server_manager::read_source;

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
        "pyrightconfig.json" | "ty.toml" => (Ecosystem::Python, &[""], &[]),
        "setup.cfg" | "setup.py" => return Some(Vec::new()),
        _ if name.ends_with(".json") => return compiler_effects(path, edit, inventory),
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
        effects.extend(names.map(|name| Effect::Entries(name.to_owned())));
    }
    effects.dedup();
    Some(effects)
}

/// A `tsconfig.json` rules its folder, and so does every file that it extends.
fn compiler_effects(path: &Path, edit: &Edit, inventory: &Inventory) -> Option<Vec<Effect>> {
    let configs = inventory.files(is_compiler_config);
    let configs = configs.iter().filter(|config| builds_on(config, path));
    let own = is_compiler_config(path).then_some(path);
    let folders = configs.map(PathBuf::as_path).chain(own).filter_map(Path::parent);
    let mut ruled: Vec<_> = folders.map(PathBuf::from).collect();
    ruled.first()?;
    let [old, new] = [&edit.old, &edit.new].map(|text| parse(path, text));
    ruled.retain(|_| old.is_none() || old != new);
    ruled.sort();
    ruled.dedup();
    Some(ruled.into_iter().map(|folder| Effect::Rules(Ecosystem::Npm, folder)).collect())
}

fn is_compiler_config(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.ends_with(".json") && (name.starts_with("tsconfig") || name.starts_with("jsconfig"))
}

/// Whether a config extends `base`, directly or through others of any name.
fn builds_on(config: &Path, base: &Path) -> bool {
    let (mut found, mut waiting) = (HashSet::new(), vec![config.to_owned()]);
    while let Some(config) = waiting.pop() {
        // The base itself may just have been deleted.
        let is_possible = |it: &PathBuf| it.file_name() == base.file_name() || it.is_file();
        let places = places_extended_by(&config).into_iter().filter(is_possible);
        waiting.extend(places.map(|it| resolved(&it)).filter(|it| found.insert(it.clone())));
    }
    found.contains(base)
}

/// A base may be named by its path, or through a package that is linked into `node_modules`.
fn places_extended_by(config: &Path) -> Vec<PathBuf> {
    let text = read_source(config).map_or(Text::Unknown, Text::Known);
    let settings = parse(config, &text).unwrap_or_default();
    let extends = &settings["extends"];
    let names = extends.as_array().into_iter().flatten().chain([extends]).filter_map(Value::as_str);
    let places = names.flat_map(|name| {
        let packages = config.ancestors().skip(1).map(move |it| it.join("node_modules").join(name));
        packages.filter(move |_| !name.starts_with('.')).chain([config.with_file_name(name)])
    });
    places.flat_map(|it| [it.with_added_extension("json"), it.join("tsconfig.json"), it]).collect()
}

/// `None` where the text is unknown or not valid.
fn parse(path: &Path, text: &Text) -> Option<Value> {
    match text {
        Text::Absent => Some(Value::Null),
        Text::Unknown => None,
        Text::Known(text) if path.extension()? == "toml" => toml::from_str(text).ok(),
        Text::Known(text) => jsonc_parser::parse_to_serde_value(text, &Default::default()).ok(),
    }
}
