//! `trust`: lets a workspace choose what is executed.

use anyhow::Context;
use serde_json::json;
use warden_agent_tool::{ToolResult, one_line};
use warden_catalog::{Catalog, Environment, Folders, Loader};

use crate::outcome;

/// Use this workspace's own config and programs, until that config changes
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  lsp-warden trust\n  lsp-warden trust --revoke")]
pub(crate) struct Args {
    /// Take the trust back
    #[arg(long)]
    revoke: bool,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<ToolResult> {
    let environment = Environment::from_process();
    let folders = Folders::from_environment(&environment)?;
    let cwd = std::env::current_dir().context("cannot read the working directory")?;
    // Loaded as untrusted, so that a broken project config cannot stand in the way of revoking.
    let loader = Loader::default().with_trust(std::sync::Arc::new(false));
    let catalog = loader.load(&cwd, &environment, &folders)?;
    let workspace = catalog.workspace().display().to_string();
    let text = if !args.revoke {
        grant(&catalog)?
    } else if catalog.project().revoke(&folders)? {
        one_line(&format!("{workspace} is no longer trusted."))
    } else {
        one_line(&format!("{workspace} was not trusted."))
    };
    let details = json!({ "workspace": workspace, "trusted": !args.revoke });
    Ok(outcome::success(text, details))
}

pub(crate) fn grant(catalog: &Catalog) -> anyhow::Result<String> {
    if let Some(error) = catalog.untrusted_config_error() {
        anyhow::bail!(
            "{error}\nNothing was trusted. Mend that, then run `lsp-warden trust` again."
        );
    }
    let project = catalog.project();
    project.grant(catalog.folders())?;
    let mut lines = vec![format!(
        "Trusted {}: its own config and programs are now used.",
        project.workspace.display()
    )];
    lines.extend(project.config.iter().map(|file| {
        let name = file.path.strip_prefix(&project.workspace).unwrap_or(&file.path);
        format!("A change to {} needs `lsp-warden trust` again.", name.display())
    }));
    Ok(Vec::from_iter(lines.iter().map(|line| one_line(line))).join("\n"))
}
