//! `cargo xtask cross`.

use anyhow::Context;

use crate::toolchain::{self, MACOS, Toolchain, WINDOWS};

const ZIG: &str = "0.15.2";

/// Each target with Zig's name for it and its archiver. Tree-sitter's build scripts compile C, and
/// Zig brings each system's headers. For Windows those are MinGW's, which are for another ABI than
/// Rust's target. That does no harm, because a type check links nothing.
const TARGETS: [(&str, &str, &str); 2] =
    [(MACOS, "aarch64-macos", "zig ar"), (WINDOWS, "x86_64-windows-gnu", "zig lib")];

/// Type-check everything for macOS on arm64 and for Windows, with warnings denied
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> anyhow::Result<()> {
    let rust = Toolchain::provide()?;
    let zig = toolchain::installed(&format!("ziglang-{ZIG}"), |folder| {
        toolchain::pip(folder, &[&format!("ziglang=={ZIG}")])
    })?;
    let path = format!("{}/ziglang:{}", zig.display(), std::env::var("PATH")?);
    for (target, zig_target, archiver) in TARGETS {
        let mut check = rust.cargo("check", target);
        check.args(["--all-targets", "--keep-going"]).env("RUSTFLAGS", "-D warnings");
        check.env("PATH", &path).env("CRATE_CC_NO_DEFAULTS", "1");
        check.env("TARGET_CC", "zig cc").env("TARGET_AR", archiver);
        check.env("TARGET_CFLAGS", format!("--target={zig_target}"));
        toolchain::run(&mut check)
            .with_context(|| format!("the type check for {target} failed"))?;
    }
    Ok(())
}
