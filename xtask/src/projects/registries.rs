//! Gets packages with their registry's own client. Each `fetch` puts one into a scratch folder, and
//! returns its folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::output;
use crate::toolchain::installed;

pub(super) fn fetch_wheel(name: &str, version: &str, scratch: &Path) -> Result<PathBuf> {
    let install = ["-m", "pip", "install", "--no-deps", "--no-compile", "--target=."];
    let mut python = Command::new("python3");
    output(python.args(install).arg(format!("{name}=={version}")).current_dir(scratch))?;
    Ok(scratch.join(name))
}

pub(super) fn fetch_npm(name: &str, version: &str, scratch: &Path) -> Result<PathBuf> {
    let folder = scratch.join(name);
    fs::create_dir_all(&folder)?;
    let pack = ["pack", "--silent", &format!("{name}@{version}")];
    let archive = output(Command::new("npm").args(pack).current_dir(&folder))?;
    output(Command::new("tar").args(["-xzf", archive.trim()]).current_dir(&folder))?;
    Ok(folder.join("package"))
}

pub(super) fn fetch_crate(name: &str, version: &str, scratch: &Path) -> Result<PathBuf> {
    let manifest = format!(
        "[workspace]\n[package]\nname = \"fetch\"\nedition = \"2021\"\n[lib]\npath = \"lib.rs\"\n\
         [dependencies]\n{name} = \"={version}\"\n"
    );
    fs::write(scratch.join("Cargo.toml"), manifest)?;
    output(Command::new("cargo").args(["vendor", "vendor"]).current_dir(scratch))?;
    Ok(scratch.join("vendor").join(name))
}

/// For a package that is the same on every architecture. It is unpacked, and not installed.
pub(super) fn fetch_deb(name: &str, version: &str, scratch: &Path) -> Result<PathBuf> {
    let download = ["download", &format!("{name}={version}")];
    output(Command::new("apt-get").args(download).current_dir(scratch))?;
    let extract = ["--extract", &format!("{name}_{version}_all.deb"), name];
    output(Command::new("dpkg-deb").args(extract).current_dir(scratch))?;
    Ok(scratch.join(name))
}

/// A Python package's source distribution, which may hold code in other languages.
pub(super) fn fetch_sdist(name: &str, version: &str, scratch: &Path) -> Result<PathBuf> {
    let download = ["-m", "pip", "download", "--no-deps", "--no-binary", name];
    let mut python = Command::new("python3");
    output(python.args(download).arg(format!("{name}=={version}")).current_dir(scratch))?;
    let folder = format!("{name}-{version}");
    output(Command::new("tar").args(["-xzf", &format!("{folder}.tar.gz")]).current_dir(scratch))?;
    Ok(scratch.join(folder))
}

/// The folder whose `node_modules` holds these packages and what they need. It is filled once.
pub(crate) fn install_npm(packages: &[&str]) -> Result<PathBuf> {
    install(&["npm", "install", "--no-audit", "--prefer-offline", "--prefix"], packages)
}

/// Likewise, a folder to put on Python's path.
pub(crate) fn install_pip(packages: &[&str]) -> Result<PathBuf> {
    install(&["python3", "-m", "pip", "install", "--target"], packages)
}

fn install(client: &[&str], packages: &[&str]) -> Result<PathBuf> {
    // Another list or version gets another folder.
    let digest = Sha256::digest(packages.join(" "));
    let digest = String::from_iter(digest.iter().take(4).map(|byte| format!("{byte:02x}")));
    let folder = installed(&format!("{}-{digest}", client[0]), |folder| {
        output(Command::new(client[0]).args(&client[1..]).arg(folder).args(packages)).map(drop)
    })?;
    Ok(dunce::canonicalize(folder)?)
}
