//! The files that a `tsconfig.json` or a pyright configuration builds on.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::config::read_text;
use crate::folders::resolved;

/// Whether a file is of a kind that [`files_extended_by`] can give.
pub fn may_be_extended(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "json" || it == "jsonc" || it == "toml")
}

/// The files that a configuration file names under `extends` or `references`, with symlinks
/// resolved. Each name gives every file that it can mean, whether or not that exists.
pub fn files_extended_by(file: &Path) -> Vec<PathBuf> {
    let (Some(config), Some(folder)) = (parse(file), file.parent()) else { return Vec::new() };
    let sections = [&config, &config["tool"]["pyright"], &config["tool"]["basedpyright"]];
    let extends = sections.into_iter().flat_map(|section| one_or_many(&section["extends"]));
    let references = one_or_many(&config["references"]).iter().map(|it| &it["path"]);
    let names = extends.chain(references).filter_map(Value::as_str);
    let places = names.flat_map(|name| {
        let packages = folder.ancestors().map(move |above| above.join("node_modules").join(name));
        [folder.join(name)].into_iter().chain(packages.filter(|_| !name.starts_with('.')))
    });
    places
        .flat_map(|place| [place.with_added_extension("json"), place.join("tsconfig.json"), place])
        .filter(|path| may_be_extended(path))
        .map(|path| resolved(&path))
        .collect()
}

fn parse(file: &Path) -> Option<Value> {
    let text = may_be_extended(file).then(|| read_text(file)).flatten();
    let text = text.filter(|text| text.contains("extends") || text.contains("references"))?;
    let mut text = text.trim_start_matches('\u{feff}').to_owned();
    if file.extension()? == "toml" {
        return toml::from_str(&text).ok();
    }
    json_strip_comments::strip(&mut text).ok()?;
    serde_json::from_str(&text).ok()
}

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
