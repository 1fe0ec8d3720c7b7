//! The files that a `tsconfig.json` or a pyright configuration builds on.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::disk::{parse_settings, read_text, resolved};

/// Whether a file is of a kind that a configuration can build on.
pub fn may_be_extended(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "json" || it == "jsonc" || it == "toml")
}

/// The files that a configuration takes settings from, directly or through others, with symlinks
/// resolved. Each name gives every file that it can mean, whether or not that exists.
pub fn files_extended_by(config: &Path) -> HashSet<PathBuf> {
    follow(vec![config.to_owned()], bases)
}

/// Those of [`files_extended_by`] for each configuration, and the projects that they refer to.
pub fn files_loaded_with(configs: Vec<PathBuf>) -> HashSet<PathBuf> {
    follow(configs, |config| {
        let references = one_or_many(&config["references"]).iter().map(|it| &it["path"]);
        bases(config).into_iter().chain(references).collect()
    })
}

/// A setting of a `tsconfig.json` by its JSON pointer, with the folder of the file that sets it.
pub(crate) fn setting(config: &Path, pointer: &str) -> Option<(Value, PathBuf)> {
    const MAX_FILES: usize = 32;
    let mut waiting = vec![config.to_owned()];
    for _ in 0..MAX_FILES {
        let file = waiting.pop()?;
        let (settings, folder) = (parse_settings(&file, &read_text(&file)?)?, file.parent()?);
        if let Some(value) = settings.pointer(pointer) {
            return Some((value.clone(), folder.to_owned()));
        }
        let names = bases(&settings).into_iter().filter_map(Value::as_str);
        waiting.extend(names.filter_map(|name| places(folder, name).find(|it| it.is_file())));
    }
    None
}

fn bases(config: &Value) -> Vec<&Value> {
    let sections = [config, &config["tool"]["pyright"], &config["tool"]["basedpyright"]];
    sections.into_iter().flat_map(|section| one_or_many(&section["extends"])).collect()
}

fn follow(mut unread: Vec<PathBuf>, names: fn(&Value) -> Vec<&Value>) -> HashSet<PathBuf> {
    let mut found = HashSet::new();
    while let Some(file) = unread.pop() {
        let (Some(config), Some(folder)) = (read(&file), file.parent()) else { continue };
        for name in names(&config).into_iter().filter_map(Value::as_str) {
            unread.extend(places(folder, name).filter(|it| found.insert(it.clone())));
        }
    }
    found
}

/// A file may be named by its path, or through a package that is linked into `node_modules`.
fn places(folder: &Path, name: &str) -> impl Iterator<Item = PathBuf> {
    let packages = folder.ancestors().filter(|_| !name.starts_with('.'));
    let packages = packages.map(|above| above.join("node_modules")).filter(|it| it.is_dir());
    let places = packages.chain([folder.to_owned()]).map(move |it| it.join(name));
    places
        .flat_map(|place| [place.with_added_extension("json"), place.join("tsconfig.json"), place])
        .filter(|path| may_be_extended(path))
        .map(|path| resolved(&path))
}

fn read(file: &Path) -> Option<Value> {
    let text = may_be_extended(file).then(|| read_text(file)).flatten();
    parse_settings(file, &text.filter(|it| it.contains("extends") || it.contains("references"))?)
}

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
