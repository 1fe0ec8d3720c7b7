//! `cargo xtask test`.

use anyhow::ensure;

/// Run every test
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Passed on to `cargo test`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    cargo_args: Vec<String>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let mut cargo = warden_testkit::cargo();
    ensure!(
        cargo.args(["test", "--workspace"]).args(args.cargo_args).status()?.success(),
        "tests failed"
    );
    Ok(())
}
