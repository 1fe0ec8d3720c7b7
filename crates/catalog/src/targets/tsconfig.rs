//! Which TypeScript projects a folder has.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::config::read_text;
use crate::folders::resolved;

const MAX_PROJECTS: usize = 64;

/// The folder's `tsconfig.json` and those inside the folder that it refers to, relative to the
/// folder. One that only lists others is left out, as the compiler would pass it without reading
/// a file.
pub(super) fn with_references(root: &Path) -> Vec<PathBuf> {
    let (mut all, mut projects) = (vec![root.join("tsconfig.json")], Vec::new());
    for next in 0..MAX_PROJECTS {
        let Some(path) = all.get(next).cloned() else { break };
        let (Some(mut text), Ok(name)) = (read_text(&path), path.strip_prefix(root)) else {
            continue;
        };
        // A config that cannot be parsed is still run, so that the compiler says what is wrong.
        let _ = json_strip_comments::strip(&mut text);
        let config: Value = serde_json::from_str(&text).unwrap_or_default();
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
