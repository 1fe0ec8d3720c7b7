//! `cargo xtask plugins`.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::ensure;

use crate::{cargo, tools};

/// Type-check and lint the opencode plugin, the Pi extension and the npm launcher
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> anyhow::Result<()> {
    let tools = tools::provide(&cargo::binary("dev")?, &["node", "hosts"])?;
    ensure!(tools.missing.is_empty(), "this needs {}", tools.missing.join(", "));
    // A copy beside the hosts' packages can import their types.
    let copy = tempfile::tempdir_in(tools.folder("hosts"))?;
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("integrations");
    for file in sources.read_dir()?.flatten().filter(|file| file.path().is_file()) {
        fs::copy(file.path(), copy.path().join(file.file_name()))?;
    }
    for (program, args) in [("tsc", &[][..]), ("biome", &["ci", "--error-on-warnings"])] {
        let program = tools.folder("hosts").join("node_modules/.bin").join(program);
        let mut command = Command::new(&program);
        let status = command.args(args).current_dir(&copy).envs(tools.environment()).status()?;
        ensure!(status.success(), "{} found faults", program.display());
    }
    Ok(())
}
