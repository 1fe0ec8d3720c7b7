//! Which TypeScript projects a folder has.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::config::{parse_settings, read_text};
use crate::extends::files_loaded_with;
use crate::folders::resolved;
use crate::roots::up_to;

/// The codes of errors of syntax and in the options, while which TypeScript checks no types.
pub(crate) const STOPPING_CODES: &str = r"(?x)^(TS)?(
    10\d\d | 11[0-8]\d | 119[89] | 135\d | 13[89]\d | 14[34]\d | 147[2-7] | 148[7-9] | 1490
    | 2657 | 2809 | 8\d{3} | 1700[28] | 1701[45]
    | 2688 | 5\d{3} | 6046 | 605[349] | 6082 | 630[467] | 6310 | 6379 | 1800[23]
)$";

const MAX_PROJECTS: usize = 64;

/// The folder of the nearest `tsconfig.json`, unless that refers to other projects: a server reads
/// their sources, and the compiler only what was last built from them.
pub(crate) fn sole_project_of<'a>(folder: &'a Path, top: &'a Path) -> Option<&'a Path> {
    let has_config =
        |at: &&Path| ["tsconfig.json", "jsconfig.json"].iter().any(|it| at.join(it).is_file());
    let root = up_to(folder, top).find(has_config)?;
    let config = read(&root.join("tsconfig.json"))?;
    (config.is_object() && config["references"][0].is_null()).then_some(root)
}

/// Whether TypeScript finds more than errors of syntax in a JavaScript file. It does so where the
/// file or its project asks for that.
pub fn has_types_checked(file: &Path) -> bool {
    let text = read_text(file).unwrap_or_default();
    let comments = text.lines().filter_map(|line| line.trim_start().strip_prefix("//"));
    let mut words = comments.filter_map(|it| it.trim_start_matches('/').split_whitespace().next());
    if let Some(pragma) = words.find(|it| matches!(*it, "@ts-check" | "@ts-nocheck")) {
        return pragma == "@ts-check";
    }
    let names = ["tsconfig.json", "jsconfig.json", "deno.json", "deno.jsonc"];
    let mut places = file.ancestors().skip(1).flat_map(|folder| names.map(|it| folder.join(it)));
    let Some(config) = places.find(|it| it.is_file()) else { return false };
    let setting = |path: &Path| read(path)?["compilerOptions"]["checkJs"].as_bool();
    setting(&config).unwrap_or_else(|| {
        files_loaded_with(vec![config]).iter().any(|it| setting(it) == Some(true))
    })
}

/// A config that cannot be parsed is `null`.
fn read(path: &Path) -> Option<Value> {
    Some(parse_settings(path, &read_text(path)?).unwrap_or_default())
}

/// The folder's `tsconfig.json` and those inside the folder that it refers to, relative to the
/// folder. One that only lists others is left out, as the compiler would pass it without reading
/// a file.
pub(super) fn with_references(root: &Path) -> Vec<PathBuf> {
    let (mut all, mut projects) = (vec![root.join("tsconfig.json")], Vec::new());
    for next in 0..MAX_PROJECTS {
        let Some(path) = all.get(next).cloned() else { break };
        // A config that cannot be parsed is still run, so that the compiler says what is wrong.
        let (Some(config), Ok(name)) = (read(&path), path.strip_prefix(root)) else { continue };
        let references = config["references"].as_array().into_iter().flatten();
        for reference in references.filter_map(|it| it["path"].as_str()) {
            let other = resolved(&path.with_file_name("").join(reference));
            let other = if other.is_dir() { other.join("tsconfig.json") } else { other };
            all.extend((!all.contains(&other)).then_some(other));
        }
        let is_empty = |key: &str| config[key].as_array().map(Vec::is_empty);
        let lists = [is_empty("files"), is_empty("include")];
        if lists.contains(&Some(false)) || lists == [None, None] {
            projects.push(name.to_owned());
        }
    }
    projects
}
