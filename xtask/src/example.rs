//! `cargo xtask example`.

use anyhow::ensure;

use crate::{cargo, tools};

const MANIFEST: &str = "examples/rig-agent/Cargo.toml";

/// Lint and test the example agent, which is outside the workspace
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> anyhow::Result<()> {
    let tools = tools::provide(&cargo::binary("dev")?, &["node", "pyright"])?;
    ensure!(tools.missing.is_empty(), "the example lacks {}", tools.missing.join(", "));
    let steps: [(&str, &[&str], _); 4] = [
        ("fmt", &["--check"], Vec::new()),
        ("clippy", &["--locked", "--all-targets", "--", "-D", "warnings"], Vec::new()),
        ("test", &["--locked", "--no-run"], Vec::new()),
        // The tools' environment is offline, so all is fetched before this.
        ("test", &["--locked"], tools.environment()),
    ];
    for (step, args, environment) in steps {
        let mut command = warden_testkit::cargo();
        command.args([step, "--manifest-path", MANIFEST]).args(args).envs(environment);
        // Sharing the target folder saves building common dependencies twice.
        let status = command.env("CARGO_TARGET_DIR", cargo::target()?).status()?;
        ensure!(status.success(), "`cargo {step}` failed for the example");
    }
    Ok(())
}
