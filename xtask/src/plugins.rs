//! `cargo xtask plugins`.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::projects::link_folder;
use anyhow::ensure;

use crate::{accuracy, cargo, tools};

/// Type-check and lint the opencode plugin, the Pi extension, the npm launcher and the scripts of `accuracy`
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> anyhow::Result<()> {
    let tools = tools::provide(&cargo::binary("dev")?, &["node", "hosts", "ruff", "ty"])?;
    ensure!(tools.missing.is_empty(), "this needs {}", tools.missing.join(", "));
    // A copy beside the hosts' packages can import their types.
    let copy = tempfile::tempdir_in(tools.folder("hosts"))?;
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("integrations");
    for file in sources.read_dir()?.flatten().filter(|file| file.path().is_file()) {
        fs::copy(file.path(), copy.path().join(file.file_name()))?;
    }
    let (rope, morph) = accuracy::peer_scripts()?;
    fs::copy(&morph, copy.path().join(morph.file_name().unwrap_or_default()))?;
    link_folder(morph.with_file_name("node_modules"), copy.path().join("node_modules"))?;
    let python: [&[&str]; 3] = [
        &["ruff", "check", "--isolated", "--no-cache"],
        &["ruff", "format", "--check", "--isolated", "--no-cache", "--line-length=100"],
        &["ty", "check", "--python-version=3.11"],
    ];
    for words in python {
        let mut command = Command::new(which::which_in(words[0], Some(tools.search_path()), ".")?);
        command.args(&words[1..]).arg(&rope).current_dir(rope.with_file_name(""));
        ensure!(command.envs(tools.environment()).status()?.success(), "{} found faults", words[0]);
    }
    for (program, args) in [("tsc", &[][..]), ("biome", &["ci", "--error-on-warnings"])] {
        let program = tools.folder("hosts").join("node_modules/.bin").join(program);
        let mut command = Command::new(&program);
        let status = command.args(args).current_dir(&copy).envs(tools.environment()).status()?;
        ensure!(status.success(), "{} found faults", program.display());
    }
    Ok(())
}
