//! Ten packages of TanStack Query, as a pnpm workspace whose packages export their sources.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::registries::fetch_npm;
use super::{Files, Unit, link_folder, read_tree, write_tree};

pub(super) const VERSION: &str = "5.62.7";
const PACKAGES: [&str; 10] = [
    "query-core",
    "query-persist-client-core",
    "query-sync-storage-persister",
    "query-async-storage-persister",
    "react-query",
    "react-query-persist-client",
    "solid-query",
    "vue-query",
    "svelte-query",
    "angular-query-experimental",
];

pub(super) fn units() -> Vec<Unit> {
    let unit = |it| Unit { folder: format!("packages/{it}/"), name: format!("@tanstack/{it}") };
    PACKAGES.map(unit).into()
}

pub(super) fn fetch(scratch: &Path) -> Result<PathBuf> {
    let root = scratch.join("workspace");
    for Unit { folder, name } in units() {
        let mut files = read_tree(&fetch_npm(&name, VERSION, scratch)?)?;
        files.retain(|path, _| path.starts_with("src/") || path == "package.json");
        write_tree(&root.join(folder), &files)?;
    }
    Ok(root)
}

/// Gives each package its settings, and returns the workspace's own file.
pub(super) fn configure(files: &mut Files) -> Result<(&'static str, String)> {
    let options = json!({
        "strict": true, "noEmit": true, "target": "es2022", "module": "preserve",
        "jsx": "preserve", "skipLibCheck": true, "types": [],
    });
    let tsconfig = json!({"compilerOptions": options, "include": ["src"]});
    for Unit { folder, name } in units() {
        let published: Value = serde_json::from_str(&files[&format!("{folder}package.json")])?;
        let needs = published["dependencies"].as_object().cloned().unwrap_or_default();
        let manifest = json!({
            "name": name, "type": "module", "exports": "./src/index.ts", "dependencies": needs,
        });
        files.insert(format!("{folder}package.json"), manifest.to_string());
        files.insert(format!("{folder}tsconfig.json"), tsconfig.to_string());
    }
    files.insert("package.json".into(), "{}".into());
    Ok(("pnpm-workspace.yaml", "packages:\n  - packages/*\n".into()))
}

/// Links each package into `node_modules`. The frameworks that they import are left out.
pub(super) fn install(root: &Path) -> Result<()> {
    let modules = root.join("node_modules");
    fs::create_dir_all(modules.join("@tanstack"))?;
    for Unit { folder, name } in units() {
        link_folder(Path::new("../..").join(folder.trim_end_matches('/')), modules.join(name))?;
    }
    Ok(())
}
