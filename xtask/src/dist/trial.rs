//! Tries the packages as a user without Rust would: through `uvx` and `npx`, whose caches are then
//! deleted, so that only what `setup` wrote is left to do the job.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use warden_testkit::Sandbox;

use super::{files, virtual_environment};
use crate::cargo;
use crate::projects::output;

pub(super) fn run(out: &Path) -> Result<()> {
    let uv = virtual_environment(&cargo::target()?.join("tools/dist"), &["uv"])?;
    let mut uvx = Command::new(uv.join("uvx"));
    uvx.args(["--offline", "--from"]).args(files(out, ".whl")?);
    main_job(uvx, "UV_CACHE_DIR").context("the wheel")?;

    let mut npx = Command::new(which::which("npx")?);
    npx.args(["--yes", "--offline"]);
    for package in files(out, ".tgz")? {
        npx.arg("--package").arg(package);
    }
    main_job(npx, "npm_config_cache").context("the npm packages")?;
    println!("The wheel and the npm packages do the main job.");
    Ok(())
}

fn path_without_rust() -> Result<OsString> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_free = |folder: &std::path::PathBuf| {
        ["cargo", "rustc", "lsp-warden"]
            .iter()
            .all(|it| which::which_in(it, Some(folder), ".").is_err())
    };
    Ok(std::env::join_paths(std::env::split_paths(&path).filter(is_free))?)
}

fn main_job(mut runner: Command, cache_variable: &str) -> Result<()> {
    let (sandbox, cache) = (Sandbox::new().with_daemon(), tempfile::tempdir()?);
    let path = path_without_rust()?;
    sandbox.write("pyproject.toml", "");
    sandbox.write("cart.py", "def total(count: int) -> int:\n    return count\n");
    sandbox.write("app.py", "from cart import total\n\nprint(total(2))\n");
    runner.args(["lsp-warden", "setup", "claude"]).current_dir(sandbox.root());
    runner.env("PATH", &path).env("LSP_WARDEN_HOME", sandbox.home());
    output(runner.env(cache_variable, cache.path()))?;
    cache.close()?;

    let config: Value = serde_json::from_str(&sandbox.read(".mcp.json"))?;
    let program = config["mcpServers"]["lsp-warden"]["command"].as_str().context("no command")?;
    ensure!(!fs::read(program)?.starts_with(b"#!"), "hooks would start a launcher");
    let sandbox = sandbox.with_binary(program).with_env("PATH", path);
    output(sandbox.command().args(["install", "ty"]))?;
    let hook = |event: &str| {
        let input = json!({
            "session_id": "s", "cwd": sandbox.root(), "hook_event_name": event,
            "tool_name": "Edit", "tool_input": {"file_path": sandbox.path("cart.py")},
        });
        sandbox.run_with_input(&["hook", "claude"], input.to_string()).stdout
    };
    let renamed = sandbox.json(&["rename", "total", "subtotal", "--apply"]);
    ensure!(sandbox.read("app.py").contains("subtotal(2)"), "rename: {renamed}");
    hook("PreToolUse");
    sandbox.replace("cart.py", "count: int", "count: int, tax: int");
    let verdict = hook("PostToolUse");
    ensure!(verdict.contains("app.py:3"), "the hook missed a broken caller: {verdict}");
    Ok(())
}
