//! The commands that run one job in a session.

mod action;
mod place;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) use crate::annotations::Format;
use anyhow::Context;
use indicatif::ProgressBar;
use serde_json::{Value, json};
use tokio::sync::watch;
use warden_agent_tool::ToolResult;

use crate::backend::Backend;
use crate::request::{Caller, Control, Job};
use crate::{input, runtime};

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
        /// Call this tool in its place
        #[arg(long, default_value = "lsp", value_name = "NAME")]
        tool: String,
    },
    /// Check one file with the local compiler or syntax checker, without a server
    #[command(alias = "check_local", after_help = "Example:\n  lsp-warden check-local src/cart.py")]
    CheckLocal { path: String },
    /// Write a raw WorkspaceEdit, all of it or nothing
    #[command(
        after_help = "Examples:\n  lsp-warden apply edit.json\n  codemod | lsp-warden apply -"
    )]
    Apply {
        /// A JSON file with UTF-16 positions, or - for stdin
        #[arg(value_name = "EDIT.json")]
        edit: PathBuf,
    },
    /// List the writes that `rewind` can undo
    Checkpoints,
    /// Print versions, states and counters for a bug report, with no paths or source text
    SupportBundle,
}

impl Command {
    pub(crate) fn format(&self) -> Option<Format> {
        match self {
            Self::Action(action::Action::Check { format, .. }) => *format,
            _ => None,
        }
    }

    fn job(self, timeout: Option<u32>, offset: Option<u32>) -> anyhow::Result<Job> {
        let call = |name: &str, mut arguments: Value| {
            for (name, number) in [("timeout", timeout), ("offset", offset)] {
                if let (Some(fields), Some(number)) = (arguments.as_object_mut(), number) {
                    fields.insert(name.to_owned(), number.into());
                }
            }
            Job::Tool { name: name.to_owned(), arguments }
        };
        Ok(match self {
            Self::Action(action) => call("lsp", action.arguments()?),
            Self::Call { arguments, tool } => call(
                &tool,
                serde_json::from_str(&arguments)
                    .context(r#"`call` takes one JSON object, such as '{"action": "status"}'"#)?,
            ),
            Self::CheckLocal { path } => call("lsp_diagnostics", json!({ "path": path })),
            Self::Apply { edit } => Job::Apply(read_edit(&edit).with_context(|| {
                format!("cannot read {} as a WorkspaceEdit in JSON", edit.display())
            })?),
            Self::Checkpoints => Job::Checkpoints,
            Self::SupportBundle => Job::SupportBundle,
        })
    }
}

fn read_edit(path: &Path) -> anyhow::Result<String> {
    let text = match path == "-" {
        true => input::read_text(std::io::stdin())?,
        false => input::read_text(File::open(path)?)?,
    };
    serde_json::from_str::<serde::de::IgnoredAny>(&text)?;
    Ok(text)
}

pub(crate) fn run(
    command: Command,
    session: Option<&str>,
    timeout: Option<u32>,
    offset: Option<u32>,
) -> anyhow::Result<ToolResult> {
    let job = command.job(timeout, offset)?;
    let backend = Backend::new(Caller::here(session)?);
    runtime::block_on(async {
        let (control, termination) = (Control::default(), runtime::termination()?);
        // The first signal cancels, which lets a write give its receipt. The second does not wait.
        let interrupted = async {
            termination.await;
            control.cancel.cancel();
            runtime::termination()?.await;
            anyhow::bail!("interrupted")
        };
        // It draws only where stderr is a terminal.
        let spinner = ProgressBar::new_spinner();
        let result = tokio::select! {
            result = backend.execute(job, &control) => Ok(result),
            failure = interrupted => failure,
            never = show_progress(control.progress.subscribe(), &spinner) => match never {},
        };
        spinner.finish_and_clear();
        backend.finish().await;
        result
    })
}

async fn show_progress(
    mut lines: watch::Receiver<String>,
    spinner: &ProgressBar,
) -> std::convert::Infallible {
    while !spinner.is_hidden() && lines.changed().await.is_ok() {
        spinner.enable_steady_tick(Duration::from_millis(100));
        spinner.set_message(lines.borrow().clone());
    }
    std::future::pending().await
}
