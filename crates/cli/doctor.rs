//! `doctor`: starts the project's servers, and says what is wrong and what mends it.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use indicatif::ProgressBar;
use serde_json::{Value, json};
use warden_agent_tool::{CallOptions, Checkup, SessionOptions, Warden, printable};
use warden_catalog::workspace_of;

use crate::{outcome, runtime, setup, trail};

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
    let (lines, hosts): (String, Vec<_>) = hosts().into_iter().unzip();
    let (success, text) = (checkup.is_complete(), format!("{checkup}{lines}"));
    let mut details = json!(checkup);
    details["hosts"] = hosts.into();
    let shown = if as_json {
        json!(outcome::result(success, text, details)).to_string()
    } else {
        printable(&text)
    };
    let _ = writeln!(std::io::stdout(), "{shown}");
    if success { u8::from(checkup.problems().count() > 0) } else { outcome::FAILED }.into()
}

/// For each host that has our hooks, whether they have reached us: as a line, and as JSON. Hooks
/// that have not are no fault, since the agent may not have been started yet.
fn hosts() -> Vec<(String, Value)> {
    let project = workspace_of(std::env::current_dir().unwrap_or_default());
    let describe = |(host, is_users): (setup::Host, bool)| {
        let (name, step) = (host.name(), host.next_step(is_users));
        let (heard, obstacle) =
            (trail::last_heard(&name, &project), setup::obstacle(host, &project));
        let line = match (&obstacle, heard.map(indicatif::HumanDuration)) {
            (Some(step), _) => format!("\n{name}: its config keeps us from working. Next: {step}"),
            (None, Some(ago)) => {
                format!("\n{name}: its hooks reach us; the last session began {ago} ago.")
            }
            (None, None) => {
                format!("\n{name}: its hooks have never reached us from here. Next: {step}")
            }
        };
        let next_step = obstacle.or_else(|| heard.is_none().then(|| step.to_string()));
        let ago = heard.map(|it| it.as_secs());
        (line, json!({ "host": name, "last_heard_seconds": ago, "next_step": next_step }))
    };
    setup::hooked_hosts(&project).into_iter().map(describe).collect()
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
        CallOptions::default().on_progress(move |line| shown.set_message(line.to_string()));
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
