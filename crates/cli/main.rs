//! The `lsp-warden` binary. Each subcommand is a module with an `Args` and a `run`.

mod annotations;
mod backend;
mod colour;
mod commands;
mod daemon;
mod doctor;
mod executor;
mod hook;
mod input;
mod install;
mod log;
mod mcp;
mod outcome;
mod request;
mod runtime;
mod sessions;
mod setup;
mod trail;
mod trust;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use warden_agent_tool::{SchemaForm, tool_definitions};

/// Supervised language servers for coding agents
#[derive(Parser)]
#[command(
    name = "lsp-warden",
    version,
    after_help = "Examples:
  lsp-warden setup claude
  lsp-warden references src/cart.py:12:5
  lsp-warden rename Cart.total subtotal --apply
  lsp-warden check

Exit status: 0 fine, 1 errors found, 2 failed or incomplete."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as one JSON object, failures included
    #[arg(long, global = true)]
    json: bool,
    /// Keep a baseline and a last write apart from those that commands share
    #[arg(long, global = true, value_name = "ID")]
    session: Option<String>,
    /// How long to wait for an answer, from 5 to 300 [default: 20]
    #[arg(long, global = true, value_name = "SECONDS")]
    timeout: Option<u32>,
    /// Pass over this many entries of a list that is cut short
    #[arg(long, global = true, value_name = "N")]
    offset: Option<u32>,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Job(commands::Command),
    Mcp(mcp::Args),
    Hook(hook::Args),
    Daemon(daemon::Args),
    Trust(trust::Args),
    Setup(setup::Args),
    Doctor(doctor::Args),
    Install(install::Args),
    /// Print the definitions of the tools as JSON, for a host that runs `call` for each use
    Tools,
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(lsp-warden completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    request::umask();
    log::start();
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // To a host, the status of a usage error means that the agent's tool is to be blocked.
        Err(error) if error.use_stderr() && is_run_as_hook() => {
            tracing::warn!("hook: {error}");
            return ExitCode::SUCCESS;
        }
        Err(error) if error.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            let text = error.to_string().trim_end().to_owned();
            return outcome::print(Ok(warden_agent_tool::ToolResult::failure(text)), true);
        }
        Err(error) => error.exit(),
    };
    let session = cli.session.as_deref();
    match cli.command {
        Command::Job(command) => {
            match (command.format(), commands::run(command, session, cli.timeout, cli.offset)) {
                (Some(format), Ok(result)) => outcome::print_for_ci(&result, format),
                (_, result) => outcome::print(result, cli.json),
            }
        }
        Command::Mcp(args) => match mcp::run(&args, session) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => outcome::print(Err(error), false),
        },
        Command::Hook(args) => {
            hook::run(&args, cli.timeout);
            ExitCode::SUCCESS
        }
        Command::Daemon(args) => outcome::print(daemon::run(&args), cli.json),
        Command::Trust(args) => outcome::print(trust::run(&args), cli.json),
        Command::Setup(args) => outcome::print(setup::run(&args, !cli.json), cli.json),
        Command::Doctor(_) => doctor::run(cli.timeout, cli.json),
        Command::Install(args) => outcome::print(install::run(&args), cli.json),
        Command::Tools => {
            let tools = serde_json::json!(tool_definitions(SchemaForm::Default));
            outcome::print(Ok(outcome::success(tools.to_string(), tools)), cli.json)
        }
        Command::Completions { shell } => completions(shell),
    }
}

fn is_run_as_hook() -> bool {
    std::env::args_os().nth(1).is_some_and(|word| word == "hook") && !std::io::stdin().is_terminal()
}

fn completions(shell: clap_complete::Shell) -> ExitCode {
    // Through a buffer, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "lsp-warden", &mut script);
    std::io::stdout().write_all(&script).map_or(outcome::FAILED.into(), |()| ExitCode::SUCCESS)
}
