//! `cargo xtask test`.

use anyhow::ensure;

use crate::{cargo, tools};

/// Servers come before the programs that they may bring along, such as `go`.
const TOOLS: &[&str] = &[
    "node",
    "pyright",
    "typescript_language_server",
    "vue_language_server",
    "svelte",
    "frameworks",
    "yarn",
    "django",
    "pytest",
    "test_runners",
    "rust_analyzer",
    "gopls",
    "clangd",
    "ty",
    "typescript7",
    "ruff",
    "intelephense",
    "tsc",
    "go",
    "mix",
    "dart",
    "prettier",
    "black",
    "mypy",
    "poetry",
    "clang-format",
    "rustfmt",
    "pwsh",
];

/// Provide the real servers and tools, then run every test
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Passed on to `cargo test`, as in `--test e2e setup`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    cargo_args: Vec<String>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let tools = tools::provide(&cargo::binary("dev")?, TOOLS)?;
    let missing = tools.missing.join(", ");
    let is_ci = std::env::var("CI").is_ok_and(|ci| ci == "true");
    ensure!(missing.is_empty() || !is_ci, "CI needs every tool, and lacks {missing}");

    // The tests run offline, and their dependencies are not among those just built.
    let mut build = warden_testkit::cargo();
    ensure!(
        build.args(["test", "--workspace", "--no-run"]).status()?.success(),
        "tests do not build"
    );
    let mut test = warden_testkit::cargo();
    test.args(["test", "--workspace", "--no-fail-fast"]).args(args.cargo_args);
    let passed = test.envs(tools.environment()).status()?.success();
    if !missing.is_empty() {
        eprintln!("Skipped the tests that need: {missing}");
    }
    ensure!(passed, "tests failed");
    Ok(())
}
