//! What cargo builds of this project, and where.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, ensure};
use serde_json::Value;

/// Cargo's target folder: this program is `TARGET/PROFILE/xtask`.
pub(crate) fn target() -> anyhow::Result<PathBuf> {
    let program = std::env::current_exe()?;
    program.ancestors().nth(2).map(Path::to_owned).context("xtask runs from a target folder")
}

/// Builds `lsp-warden` with a cargo profile (`dev` or `release`), and returns its path.
pub(crate) fn binary(profile: &str) -> anyhow::Result<PathBuf> {
    program("lsp-warden", profile)
}

/// Likewise, for any binary of the workspace.
pub(crate) fn program(name: &str, profile: &str) -> anyhow::Result<PathBuf> {
    let output = warden_testkit::cargo()
        .args(["build", "--workspace", "--bin", name, "--profile", profile])
        .arg("--message-format=json-render-diagnostics")
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "{name} does not build");
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<Value>()
        .find_map(|message| Some(message.ok()?["executable"].as_str()?.into()))
        .context("cargo named no binary")
}
