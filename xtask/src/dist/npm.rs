//! The npm packages: a launcher, which depends optionally on one binary package a platform, of
//! which npm installs the one that fits.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::{PLATFORMS, Platform, fill};
use crate::projects::output;
use crate::servers_page::repository;

pub(super) fn pack(
    binary: &Path,
    platform: &Platform,
    cargo: &toml::Table,
    out: &Path,
) -> Result<()> {
    let package = &cargo["workspace"]["package"];
    let name = |it: &Platform| format!("lsp-warden-{}-{}", it.npm.0, it.npm.1);
    let pack = |program: &Path, mut manifest: Value| {
        manifest["version"] = json!(package["version"]);
        manifest["license"] = json!(package["license"]);
        manifest["description"] = json!(cargo["package"]["description"]);
        let stage = tempfile::tempdir()?;
        fill(stage.path(), program)?;
        fs::write(stage.path().join("package.json"), format!("{manifest:#}\n"))?;
        let mut npm = Command::new(which::which("npm")?);
        output(npm.args(["pack", "--pack-destination"]).arg(out).current_dir(&stage)).map(drop)
    };
    let (os, cpu) = platform.npm;
    // Yarn would otherwise leave the binary inside a zip file, where it cannot be run.
    pack(
        binary,
        json!({"name": name(platform), "os": [os], "cpu": [cpu], "preferUnplugged": true}),
    )?;
    let binaries: Map<_, _> =
        PLATFORMS.iter().map(|it| (name(it), json!(package["version"]))).collect();
    let launcher = json!({
        "name": "lsp-warden",
        "bin": {"lsp-warden": "launcher.mjs"},
        "engines": {"node": ">=18"},
        "optionalDependencies": binaries,
    });
    pack(&repository().join("integrations/launcher.mjs"), launcher)
}
