//! The `lsp-warden` binary. Each subcommand is a module with an `Args` and a `run`.

mod colour;
mod commands;
mod executor;
mod install;
mod mcp;
mod outcome;
mod request;
mod runtime;
mod setup;
mod trust;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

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
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Job(commands::Command),
    Mcp(mcp::Args),
    Trust(trust::Args),
    Setup(setup::Args),
    Install(install::Args),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(lsp-warden completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let session = cli.session.as_deref();
    match cli.command {
        Command::Job(command) => {
            outcome::print_result(commands::run(command, session, cli.timeout), cli.json)
        }
        Command::Mcp(args) => match mcp::run(&args, session) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => outcome::print(Err(error), false),
        },
        Command::Trust(args) => outcome::print(trust::run(&args), cli.json),
        Command::Setup(args) => outcome::print(setup::run(&args), cli.json),
        Command::Install(args) => outcome::print(install::run(&args), cli.json),
        Command::Completions { shell } => completions(shell),
    }
}

fn completions(shell: clap_complete::Shell) -> ExitCode {
    // Through a buffer, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "lsp-warden", &mut script);
    std::io::stdout().write_all(&script).map_or(outcome::FAILED.into(), |()| ExitCode::SUCCESS)
}
