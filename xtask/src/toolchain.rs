//! A Rust toolchain for other systems. A standard library fits only the compiler of its own
//! version, and conda-forge lacks macOS's for some, so this is pinned apart from the one on `PATH`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};

use crate::cargo;

const VERSION: &str = "1.96.0";

/// The systems whose standard library it has ready-made. It has the source for any other.
pub(crate) const MACOS: &str = "aarch64-apple-darwin";
pub(crate) const WINDOWS: &str = "x86_64-pc-windows-msvc";

pub(crate) struct Toolchain {
    pub(crate) sysroot: PathBuf,
    pub(crate) output: PathBuf,
}

impl Toolchain {
    pub(crate) fn provide() -> anyhow::Result<Self> {
        ensure!(cfg!(target_os = "linux"), "this chore needs Linux");
        let sysroot = installed(&format!("rust-{VERSION}"), |folder| {
            let host = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
            let libraries = [&host, MACOS, WINDOWS].map(|target| format!("rust-std-{target}"));
            let packages = libraries.iter().map(String::as_str).chain(["rust", "rust-src"]);
            run(Command::new("micromamba")
                .args(["create", "--yes", "--quiet", "--override-channels", "-c", "conda-forge"])
                // Its dependencies are a C compiler, and the system has one.
                .args(["--no-deps", "--prefix"])
                .arg(folder)
                .args(packages.map(|name| format!("{name}={VERSION}"))))
        })?;
        Ok(Self { sysroot, output: cargo::target()?.join("cross") })
    }

    pub(crate) fn rustc(&self) -> PathBuf {
        self.sysroot.join("bin/rustc")
    }

    /// Runs one of Cargo's commands on the whole workspace, for another system.
    pub(crate) fn cargo(&self, action: &str, target: &str) -> Command {
        let mut command = Command::new(self.sysroot.join("bin/cargo"));
        command.args([action, "--locked", "--workspace", "--target", target]);
        command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
        command.env("RUSTC", self.rustc()).env("CARGO_TARGET_DIR", &self.output);
        command.env("CARGO_INCREMENTAL", "0");
        command
    }
}

/// The folder of this name under `target/tools`, which `install` fills unless it once has.
pub(crate) fn installed(
    name: &str,
    install: impl FnOnce(&Path) -> anyhow::Result<()>,
) -> anyhow::Result<PathBuf> {
    let folder = cargo::target()?.join("tools").join(name);
    let ready = folder.join("ready");
    if !ready.exists() {
        eprintln!("   Providing {name}");
        // Whatever is there was interrupted.
        let _ = std::fs::remove_dir_all(&folder);
        install(&folder).with_context(|| format!("{name} cannot be had"))?;
        std::fs::write(ready, "")?;
    }
    Ok(folder)
}

/// Unpacks one package from PyPI into a folder.
pub(crate) fn pip(folder: &Path, args: &[&str]) -> anyhow::Result<()> {
    let install = ["-m", "pip", "install", "--quiet", "--no-deps", "--target"];
    run(Command::new("python3").args(install).arg(folder).args(args))
}

/// Runs a command, which must succeed.
pub(crate) fn run(command: &mut Command) -> anyhow::Result<()> {
    let name = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot run {name}; install it"))?;
    ensure!(status.success(), "{name} failed ({status})");
    Ok(())
}
