//! `doctor`: starts the project's servers, and says what is wrong and what mends it.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use indicatif::ProgressBar;
use serde_json::json;
use warden_agent_tool::{CallOptions, Checkup, SessionOptions, Warden};

use crate::outcome;
use crate::runtime;

/// Start the servers for this project's languages, and say what is wrong and what mends it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lsp-warden doctor
  lsp-warden doctor --json --timeout 300

It waits 120 seconds unless --timeout says otherwise.
Exit status: 0 healthy, 1 problems found, 2 the examination could not be finished.")]
pub(crate) struct Args {}

pub(crate) fn run(timeout: Option<u32>, as_json: bool) -> ExitCode {
    let checkup = match runtime::block_on(examine(timeout)) {
        Ok(checkup) => checkup,
        Err(error) => return outcome::print(Err(error), as_json),
    };
    let (success, text) = (checkup.is_complete(), checkup.to_string());
    let details = serde_json::to_value(&checkup).unwrap_or_default();
    let shown =
        if as_json { json!(outcome::result(success, text, details)).to_string() } else { text };
    let _ = writeln!(std::io::stdout(), "{shown}");
    if success { u8::from(checkup.problems().count() > 0) } else { outcome::FAILED }.into()
}

/// In this process, since a server that a daemon started earlier proves nothing about today's.
async fn examine(timeout: Option<u32>) -> anyhow::Result<Checkup> {
    let interrupted = runtime::termination()?;
    let warden = Warden::start().await?;
    let options = SessionOptions::new("doctor", std::env::current_dir()?).ephemeral();
    let session = warden.open(options).await?;

    // It draws nothing unless stderr is a terminal.
    let spinner = ProgressBar::new_spinner().with_message("starting servers");
    spinner.enable_steady_tick(Duration::from_millis(100));
    let shown = spinner.clone();
    let mut options =
        CallOptions::default().on_progress(move |line| shown.set_message(line.to_owned()));
    if let Some(seconds) = timeout {
        options = options.timeout(Duration::from_secs(seconds.clamp(5, 300).into()));
    }
    let checkup = tokio::select! {
        checkup = session.doctor(options) => checkup.map_err(Into::into),
        () = interrupted => Err(anyhow::anyhow!("interrupted")),
    };
    spinner.finish_and_clear();
    warden.shutdown().await;
    checkup
}
