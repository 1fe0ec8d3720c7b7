//! The `lsp-warden` binary. Each subcommand is a module with an `Args` and a `run`.

mod install;
mod outcome;
mod setup;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Supervised language servers for coding agents
#[derive(Parser)]
#[command(name = "lsp-warden", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as one JSON object, failures included
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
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
    match cli.command {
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
