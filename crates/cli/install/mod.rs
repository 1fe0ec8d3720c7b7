//! `install`: puts servers into our data folder, through their ecosystems' own installers.

mod installation;
mod slot;

use std::time::Duration;

use anyhow::Context;
use serde_json::json;
use tokio::time::Instant;
use warden_agent_tool::ToolResult;

use self::installation::Installation;
use crate::outcome;
use crate::runtime;

const SECONDS: u32 = 900;

/// Install language servers into lsp-warden's own data folder
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lsp-warden install pyright ruff
  lsp-warden install --if-missing gopls")]
pub(crate) struct Args {
    /// Server ids, as `lsp-warden status` lists them
    #[arg(required = true, value_name = "SERVER")]
    servers: Vec<String>,
    /// Skip a server that already starts from PATH
    #[arg(long, conflicts_with = "force")]
    if_missing: bool,
    /// Install again, even where our copy works
    #[arg(long)]
    force: bool,
    /// How long each way of installing may take
    #[arg(long, value_name = "SECONDS", default_value_t = SECONDS)]
    timeout: u32,
}

impl Args {
    /// For these servers, with no option.
    pub(crate) fn of(servers: Vec<String>) -> Self {
        Self { servers, if_missing: false, force: false, timeout: SECONDS }
    }

    fn deadline(&self) -> Instant {
        Instant::now() + Duration::from_secs(self.timeout.into())
    }
}

pub(crate) fn run(args: &Args) -> anyhow::Result<ToolResult> {
    runtime::block_on(async {
        let termination = runtime::termination().context("cannot watch for signals")?;
        // Dropping the work kills the installer, and puts back what was there.
        tokio::select! {
            biased;
            () = termination => anyhow::bail!("interrupted; the unfinished install was removed"),
            outcome = install_all(args) => outcome,
        }
    })
}

async fn install_all(args: &Args) -> anyhow::Result<ToolResult> {
    let installation = Installation::new().await?;
    // A misspelt name fails before any download.
    for server in &args.servers {
        installation.catalog.recipes(server)?;
    }
    let (mut lines, mut servers, mut success) = (Vec::new(), Vec::new(), true);
    for name in &args.servers {
        match installation.provide(name, args).await {
            Ok((launch, installer)) => {
                let (id, program) = (launch.id, launch.program.display().to_string());
                lines.push(match installer {
                    Some(installer) => format!("{id}: installed with {installer}, at {program}"),
                    None => format!("{id}: already works, at {program}"),
                });
                servers.push(json!({"id": id, "program": program, "installer": installer}));
            }
            Err(error) => {
                success = false;
                lines.push(format!("{name}: {error:#}"));
                servers.push(json!({"id": name, "error": format!("{error:#}")}));
            }
        }
    }
    Ok(outcome::result(success, lines.join("\n"), json!({"servers": servers})))
}
