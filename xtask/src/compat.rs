//! `cargo xtask compat`. The program itself is in `compat/`.

use std::process::Command;

use anyhow::{Context, ensure};

use crate::cargo;

/// Build and run a host that was written against the released libraries
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> anyhow::Result<()> {
    let host = cargo::program("compat", "dev").context("a released item has changed")?;
    ensure!(Command::new(host).status()?.success(), "a released result has changed");
    Ok(())
}
