//! The commands that run one job in a session.

mod action;
mod place;

use std::time::Duration;

use anyhow::Context;
use indicatif::ProgressBar;
use serde_json::{Value, json};
use warden_agent_tool::{CallOptions, CancellationToken, ToolResult};

use crate::executor::Executor;
use crate::request::{Caller, Job, Request};
use crate::runtime;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    #[command(flatten)]
    Action(action::Action),
    /// Call the `lsp` tool as a model would
    #[command(after_help = r#"Example:
  lsp-warden call '{"action": "references", "symbol": "Cart.total"}'"#)]
    Call {
        #[arg(value_name = "JSON")]
        arguments: String,
    },
    /// Check one file with the local compiler or syntax checker, without a server
    #[command(alias = "check_local", after_help = "Example:\n  lsp-warden check-local src/cart.py")]
    CheckLocal { path: String },
    /// Print versions, states and counters for a bug report, with no paths or source text
    SupportBundle,
}

impl Command {
    fn job(self, timeout: Option<u32>) -> anyhow::Result<Job> {
        let lsp = |mut arguments: Value| {
            if let (Some(fields), Some(seconds)) = (arguments.as_object_mut(), timeout) {
                fields.insert("timeout".to_owned(), seconds.into());
            }
            Job::lsp(arguments)
        };
        Ok(match self {
            Self::Action(action) => lsp(action.arguments()),
            Self::Call { arguments } => lsp(serde_json::from_str(&arguments)
                .context(r#"`call` takes one JSON object, such as '{"action": "status"}'"#)?),
            Self::CheckLocal { path } => {
                Job::Tool { name: "lsp_diagnostics".to_owned(), arguments: json!({ "path": path }) }
            }
            Self::SupportBundle => Job::SupportBundle,
        })
    }
}

pub(crate) fn run(
    command: Command,
    session: Option<&str>,
    timeout: Option<u32>,
) -> anyhow::Result<ToolResult> {
    let request = Request { job: command.job(timeout)?, caller: Caller::here(session)? };
    runtime::block_on(async {
        let cancel = CancellationToken::new();
        let (termination, on_signal) = (runtime::termination()?, cancel.clone());
        tokio::spawn(async move {
            termination.await;
            on_signal.cancel();
        });
        // It draws only where stderr is a terminal.
        let spinner = ProgressBar::new_spinner();
        let shown = spinner.clone();
        let options = CallOptions::default().cancel_on(cancel).on_progress(move |line| {
            if !shown.is_hidden() {
                shown.enable_steady_tick(Duration::from_millis(100));
                shown.set_message(line.to_owned());
            }
        });
        let executor = Executor::start().await?;
        let result = executor.execute(request, options).await;
        spinner.finish_and_clear();
        executor.shutdown().await;
        Ok(result)
    })
}
