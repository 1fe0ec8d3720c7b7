//! `cargo xtask dist`: one build of the binary, as a wheel, npm packages and an archive.

mod npm;
mod trial;

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::cargo;
use crate::projects::output;
use crate::servers_page::repository;

const BUILDERS: [&str; 2] = ["maturin==1.17.1", "ziglang==0.15.2"];
const DOCUMENTS: [&str; 3] = ["README.md", "LICENSE-MIT", "LICENSE-APACHE"];

struct Platform {
    triple: &'static str,
    /// Its system and processor, as Rust and as npm name them.
    rust: (&'static str, &'static str),
    npm: (&'static str, &'static str),
}

const PLATFORMS: [Platform; 5] = [
    Platform {
        triple: "x86_64-unknown-linux-gnu",
        rust: ("linux", "x86_64"),
        npm: ("linux", "x64"),
    },
    Platform {
        triple: "aarch64-unknown-linux-gnu",
        rust: ("linux", "aarch64"),
        npm: ("linux", "arm64"),
    },
    Platform { triple: "x86_64-apple-darwin", rust: ("macos", "x86_64"), npm: ("darwin", "x64") },
    Platform {
        triple: "aarch64-apple-darwin",
        rust: ("macos", "aarch64"),
        npm: ("darwin", "arm64"),
    },
    Platform {
        triple: "x86_64-pc-windows-msvc",
        rust: ("windows", "x86_64"),
        npm: ("win32", "x64"),
    },
];

/// Build this platform's wheel, npm packages and archive into `target/dist`
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Build without optimizing, to try the packaging quickly
    #[arg(long)]
    debug: bool,
    /// Then install the packages elsewhere, and have each do the main job with no Rust on PATH
    #[arg(long = "try")]
    try_them: bool,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let platform = PLATFORMS.iter().find(|it| it.rust == (OS, ARCH));
    let platform = platform.context("there are no packages for this platform")?;
    let out = cargo::target()?.join("dist");
    if out.exists() {
        fs::remove_dir_all(&out)?;
    }
    fs::create_dir_all(&out)?;
    let manifest: toml::Table = fs::read_to_string(repository().join("Cargo.toml"))?.parse()?;
    let version = manifest["workspace"]["package"]["version"].as_str().context("no version")?;

    let binary = wheel(platform, args.debug, &out)?;
    archive(&binary, &format!("lsp-warden-{version}-{}", platform.triple), &out)?;
    npm::pack(&binary, platform, &manifest, &out)?;
    let mut sums = String::new();
    for file in files(&out, "")? {
        let hash: String =
            Sha256::digest(fs::read(&file)?).iter().map(|it| format!("{it:02x}")).collect();
        sums += &format!("{hash}  {}\n", file.strip_prefix(&out)?.display());
    }
    fs::write(out.join(format!("SHA256SUMS-{}", platform.triple)), &sums)?;
    print!("{sums}");
    if args.try_them { trial::run(&out) } else { Ok(()) }
}

/// Builds the wheel, and returns the binary that went into it.
fn wheel(platform: &Platform, debug: bool, out: &Path) -> Result<PathBuf> {
    let target = cargo::target()?;
    let programs = virtual_environment(&target.join("tools/dist"), &BUILDERS)?;
    let path = std::env::var_os("PATH").unwrap_or_default();
    let path =
        std::env::join_paths([programs.clone()].into_iter().chain(std::env::split_paths(&path)))?;
    let mut maturin = Command::new(programs.join("maturin"));
    maturin.args(["build", "--locked", "--target", platform.triple, "--out"]).arg(out);
    maturin.args((!debug).then_some("--release")).env("PATH", path).current_dir(repository());
    if OS == "linux" {
        // Zig links against glibc 2.17, whichever this machine has, and maturin checks that.
        maturin.args(["--zig", "--compatibility", "manylinux2014"]);
    }
    ensure!(maturin.status()?.success(), "maturin could not build the wheel");
    let folder = target.join(platform.triple).join(if debug { "debug" } else { "release" });
    Ok(folder.join(format!("lsp-warden{EXE_SUFFIX}")))
}

fn archive(binary: &Path, name: &str, out: &Path) -> Result<()> {
    let stage = tempfile::tempdir()?;
    fill(&stage.path().join(name), binary)?;
    let file = format!("{name}.tar.gz");
    // GNU tar would take a Windows drive in the archive's path for a host.
    output(
        Command::new("tar")
            .args(["-czf", &file, "-C"])
            .arg(stage.path())
            .arg(name)
            .current_dir(out),
    )?;
    Ok(())
}

/// Makes a folder that holds a program, the README and the licences.
fn fill(folder: &Path, program: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    for file in DOCUMENTS.map(|name| repository().join(name)).into_iter().chain([program.into()]) {
        fs::copy(&file, folder.join(file.file_name().context("a file has no name")?))?;
    }
    Ok(())
}

/// Returns the folder of its programs.
fn virtual_environment(folder: &Path, packages: &[impl AsRef<std::ffi::OsStr>]) -> Result<PathBuf> {
    let (python, programs) = if cfg!(windows) { ("python", "Scripts") } else { ("python3", "bin") };
    output(Command::new(python).args(["-m", "venv"]).arg(folder))?;
    let programs = folder.join(programs);
    output(Command::new(programs.join("python")).args(["-m", "pip", "install"]).args(packages))?;
    Ok(programs)
}

/// The files in a folder whose names end so, sorted.
fn files(folder: &Path, ending: &str) -> Result<Vec<PathBuf>> {
    let all = folder.read_dir()?.flatten().map(|file| file.path());
    let mut found: Vec<_> = all.filter(|path| path.to_string_lossy().ends_with(ending)).collect();
    found.sort();
    Ok(found)
}
