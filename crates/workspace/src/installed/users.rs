//! Who takes types from a package without importing it: other packages, and a compiler's config.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;
use warden_catalog::parse_settings;
use warden_server_manager::read_source;

use super::{INDIRECT, Install, entries, packages_in};
use crate::{Ecosystem, Inventory};

impl Install {
    /// The changed packages, and those beside them that build on one, directly or not. This blocks.
    pub fn with_users(&self) -> Vec<String> {
        let mut others = match self.ecosystem {
            Ecosystem::Python => python_needs(&self.folder),
            _ => [npm_needs(&self.folder), npm_needs(&self.folder.join(INDIRECT))].concat(),
        };
        let mut found = BTreeSet::from_iter(self.packages.iter().cloned());
        loop {
            let is_user = |it: &mut (_, Vec<String>)| it.1.iter().any(|need| found.contains(need));
            let users: Vec<_> = others.extract_if(.., is_user).map(|it| it.0).collect();
            if users.is_empty() {
                return found.into_iter().collect();
            }
            found.extend(users);
        }
    }

    /// Whether a changed package declares what a file can use with no import. This blocks.
    pub fn has_globals(&self, inventory: &Inventory) -> bool {
        let is_listed = |entry: &str| {
            let mut rests = self.packages.iter().filter_map(|name| entry.strip_prefix(name));
            rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let may_list = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            path.starts_with(&self.serves)
                && (name.ends_with(".d.ts")
                    || (name.contains("sconfig") && name.ends_with(".json")))
        };
        let lists_one = |path: &Path| {
            let text = read_source(path).unwrap_or_default();
            let config = path.extension().filter(|it| *it == "json");
            let config = config.and_then(|_| parse_settings(path, &text)).unwrap_or_default();
            let listed = config["compilerOptions"]["types"].as_array().into_iter().flatten();
            let directives = text.split("<reference types=").skip(1);
            let referenced = directives.filter_map(|rest| rest.split(['"', '\'']).nth(1));
            listed.filter_map(Value::as_str).chain(referenced).any(is_listed)
        };
        self.packages.iter().any(|name| name == "typescript" || name.starts_with("@types/"))
            || (self.ecosystem == Ecosystem::Npm
                && inventory.files(may_list).iter().any(|path| lists_one(path)))
    }
}

/// Each package with those that it needs.
fn npm_needs(folder: &Path) -> Vec<(String, Vec<String>)> {
    let needs = |name: String| {
        let text = read_source(&folder.join(&name).join("package.json")).ok()?;
        let manifest: Value = serde_json::from_str(&text).ok()?;
        let tables = ["dependencies", "peerDependencies"].map(|key| manifest[key].as_object());
        Some((name, tables.into_iter().flatten().flat_map(|it| it.keys().cloned()).collect()))
    };
    packages_in(folder, "").into_keys().filter_map(needs).collect()
}

/// A distribution is taken to be imported by its own name.
fn python_needs(folder: &Path) -> Vec<(String, Vec<String>)> {
    let module = |text: &str| {
        let name = text.split(|it: char| !it.is_alphanumeric() && !"-_.".contains(it)).next();
        name.unwrap_or_default().to_lowercase().replace(['-', '.'], "_")
    };
    let needs = |(path, name): (std::path::PathBuf, String)| {
        let name = module(name.strip_suffix(".dist-info")?.split('-').next()?);
        let text = read_source(&path.join("METADATA")).ok()?;
        let needed = text.lines().filter_map(|line| line.strip_prefix("Requires-Dist: "));
        Some((name, needed.filter(|it| !it.contains("extra ==")).map(module).collect()))
    };
    entries(folder).filter_map(needs).collect()
}
