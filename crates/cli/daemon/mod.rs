//! The per-user daemon, which keeps servers warm between commands and shares them among agents.

mod address;
mod client;
mod conversation;
mod launch;
mod memory;
mod serve;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod wire;

pub(crate) use address::Address;
pub(crate) use client::{Connection, ask_blocking};
use serde_json::{Value, json};
use warden_agent_tool::ToolResult;
pub(crate) use wire::Message;

use crate::outcome;
use crate::request::Control;
use crate::runtime;

/// Look at or stop the daemon that commands, hooks and MCP servers share
#[derive(clap::Args)]
#[command(
    after_help = "It starts on demand and leaves when idle. LSP_WARDEN_DAEMON=0 does without it."
)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Say whether it runs
    Status,
    /// Stop it and its servers
    Stop,
    #[command(hide = true)]
    Run,
}

/// Where this binary's daemon is, unless there is to be none or can be none.
pub(crate) fn wanted() -> Option<Address> {
    let switch = std::env::var_os("LSP_WARDEN_DAEMON");
    if switch.is_some_and(|value| value == "0" || value.eq_ignore_ascii_case("false")) {
        return None;
    }
    Address::find().inspect_err(|error| tracing::warn!("no daemon can run: {error:#}")).ok()
}

pub(crate) fn run(args: &Args) -> anyhow::Result<ToolResult> {
    let (text, daemons) = match args.command {
        Command::Run => serve::run().map(|()| (String::new(), Vec::new()))?,
        Command::Status => {
            let daemons = runtime::block_on(tell_all(Message::Status))?;
            (daemons.iter().map(describe).collect::<Vec<_>>().join("\n"), daemons)
        }
        Command::Stop => {
            let daemons = runtime::block_on(tell_all(Message::Stop))?;
            let stopped =
                |daemon: &Value| format!("Stopped the daemon, process {}.", daemon["pid"]);
            (daemons.iter().map(stopped).collect::<Vec<_>>().join("\n"), daemons)
        }
    };
    let text = if daemons.is_empty() { "No daemon is running.".to_owned() } else { text };
    let running = matches!(args.command, Command::Status) && !daemons.is_empty();
    Ok(outcome::success(text, json!({ "running": running, "daemons": daemons })))
}

/// Each binary has its own daemon, so there can be several.
async fn tell_all(message: Message) -> anyhow::Result<Vec<Value>> {
    let mut answers = Vec::new();
    for socket in Address::find()?.sockets() {
        let mut connection = match Connection::open(&socket).await {
            Err(error) if launch::is_absence(&error) => continue,
            connection => connection?,
        };
        connection.send(&message).await?;
        answers.push(connection.result(&Control::default()).await?.details);
    }
    Ok(answers)
}

fn describe(daemon: &Value) -> String {
    let field = |name: &str| daemon[name].as_str().map_or(daemon[name].to_string(), str::to_owned);
    let [pid, version, uptime, sessions, socket, log] =
        ["pid", "version", "uptime_seconds", "sessions", "socket", "log"].map(field);
    format!(
        "The daemon is running: process {pid}, version {version}, up {uptime} s.\n\
         sessions: {sessions}\nsocket: {socket}\nlog: {log}"
    )
}
