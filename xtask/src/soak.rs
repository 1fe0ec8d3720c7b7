//! `cargo xtask soak`. The soak is a program of its own, so that the other chores build quickly.

use std::process::Command;

use anyhow::ensure;

use crate::{cargo, tools};

const TOOLS: &[&str] = &[
    "node",
    "pyright",
    "typescript_language_server",
    "rust_analyzer",
    "gopls",
    "clangd",
    "tsc",
    "go",
];

/// Make mixed calls from 50 sessions while servers fail, then look for what is left
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub(crate) struct Args {
    /// Passed on to the soak, as in `--seed 7 --calls 5000 --real`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    soak_args: Vec<String>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let is_real = args.soak_args.iter().any(|arg| arg == "--real");
    let (mut soak, scratch) = (Command::new(cargo::program("soak", "dev")?), tempfile::tempdir()?);
    if is_real {
        let tools = tools::provide(&cargo::binary("dev")?, TOOLS)?;
        ensure!(tools.missing.is_empty(), "the soak lacks {}", tools.missing.join(", "));
        soak.envs(tools.environment());
    }
    let status = soak.args(args.soak_args).env("TMPDIR", scratch.path()).status()?;
    ensure!(status.success(), "the soak failed");
    let left: Vec<_> = scratch.path().read_dir()?.flatten().map(|it| it.file_name()).collect();
    println!("left in the temporary folder: {left:?}");
    // A real server that is killed leaves its own files there.
    ensure!(is_real || left.is_empty(), "temporary files were left");
    Ok(())
}
