//! What a `Cargo.toml` declares.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Declared;
use crate::disk::{read_settings, read_text, strings, up_to};
use crate::members::plain;

const DEPENDENCY_TABLES: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];
/// The kinds of target that can require features, each with its usual folder.
pub(super) const TARGETS: [(&str, &str); 4] =
    [("bin", "src/bin"), ("example", "examples"), ("test", "tests"), ("bench", "benches")];

pub(super) fn read(root: &Path, top: &Path) -> Declared {
    let manifest = read_settings(&root.join("Cargo.toml"));
    let workspace = up_to(root, top).find_map(workspace_in);
    let (workspace_root, workspace) = workspace.unwrap_or((root, Value::Null));
    let is_excluded = strings(&workspace["workspace"]["exclude"])
        .any(|excluded| root.starts_with(workspace_root.join(excluded)));

    let platforms = manifest["target"].as_object().into_iter().flat_map(|table| table.values());
    let tables = platforms.chain([&manifest]).flat_map(|it| DEPENDENCY_TABLES.map(|key| &it[key]));
    let is_patched = [&manifest, &workspace].iter().any(|it| !it["patch"].is_null());
    let local_name = |(key, listed): (&String, &Value)| {
        let inherited = &workspace["workspace"]["dependencies"][key];
        let entry = if listed["workspace"] == true { inherited } else { listed };
        let name = entry["package"].as_str().unwrap_or(key);
        (entry["path"].is_string() || is_patched).then(|| name.to_owned())
    };
    Declared {
        name: manifest["package"]["name"].as_str().unwrap_or_default().to_owned(),
        uses: tables.filter_map(Value::as_object).flatten().filter_map(local_name).collect(),
        optional: optional_targets(root, &manifest),
        is_member: !workspace.is_null() && workspace_root == top && !is_excluded,
    }
}

fn workspace_in(folder: &Path) -> Option<(&Path, Value)> {
    let text = read_text(&folder.join("Cargo.toml")).filter(|it| it.contains("[workspace"))?;
    Some((folder, toml::from_str(&text).ok()?))
}

fn optional_targets(root: &Path, manifest: &Value) -> Vec<PathBuf> {
    let (mut enabled, mut waiting) = (Vec::new(), vec!["default"]);
    while let Some(feature) = waiting.pop() {
        if !enabled.contains(&feature) {
            enabled.push(feature);
            waiting.extend(strings(&manifest["features"][feature]));
        }
    }
    let mut paths = Vec::new();
    for (kind, folder) in TARGETS {
        let targets = manifest[kind].as_array().into_iter().flatten();
        let is_off = |it: &&Value| strings(&it["required-features"]).any(|f| !enabled.contains(&f));
        for target in targets.filter(is_off) {
            match (target["path"].as_str(), target["name"].as_str()) {
                (Some(path), _) => paths.push(root.join(path)),
                (None, Some(name)) => {
                    let usual = root.join(folder).join(name);
                    paths.extend([usual.with_added_extension("rs"), usual]);
                }
                (None, None) => {}
            }
        }
    }
    paths
}

/// Path dependencies are members without being listed, so only `exclude` keeps a package out.
pub(super) fn lists(folder: &Path, member: &Path) -> Option<bool> {
    let (_, manifest) = workspace_in(folder)?;
    let workspace = manifest.get("workspace")?;
    let lists = |key: &str| strings(&workspace[key]).any(|path| member.starts_with(plain(path)));
    Some(!lists("exclude") || lists("members"))
}

/// The edition of the first of these folders that has one. Without it rustfmt rejects `async`.
pub(super) fn edition<'a>(mut folders: impl Iterator<Item = &'a Path>) -> String {
    let edition = folders.find_map(|folder| {
        let manifest = read_settings(&folder.join("Cargo.toml"));
        let inherited = &manifest["workspace"]["package"]["edition"];
        manifest["package"]["edition"].as_str().or(inherited.as_str()).map(String::from)
    });
    edition.unwrap_or_else(|| "2021".to_owned())
}
