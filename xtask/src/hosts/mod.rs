//! `cargo xtask hosts`: real agents, with a scripted model in place of a real one.

mod agent;
mod cases;
mod model;

use std::path::Path;
use std::process::Command;

use anyhow::ensure;
use clap::ValueEnum;

use self::agent::{Agent, Host};
use self::cases::CASES;
use crate::{cargo, tools};

/// Names the binary under test, in the run that is cut off from the network.
const ISOLATED: &str = "XTASK_HOSTS_BINARY";

/// Run real agents against a scripted model, offline and in a scratch home (Linux only)
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only these hosts
    hosts: Vec<Host>,
    /// Only this case, such as `core`
    #[arg(long)]
    case: Option<String>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    match std::env::var_os(ISOLATED) {
        Some(binary) => run_cases(&args, Path::new(&binary)),
        None => rerun_isolated(),
    }
}

/// With no variable but `PATH`, no network but loopback, and no process that outlives the run.
fn rerun_isolated() -> anyhow::Result<()> {
    let binary = cargo::binary("dev")?;
    let tools = tools::provide(&binary, &["node", "pyright", "bwrap", "hosts"])?;
    ensure!(tools.missing.is_empty(), "this needs {}", tools.missing.join(", "));
    let ours = binary.parent().map(Path::to_owned);
    let path = tools.search_path();
    let path = std::env::join_paths(ours.into_iter().chain(std::env::split_paths(&path)))?;
    let status = Command::new(which::which_in("bwrap", Some(&path), ".")?)
        .args(["--dev-bind", "/", "/", "--proc", "/proc", "--die-with-parent"])
        .args(["--unshare-user", "--unshare-net", "--unshare-pid", "--"])
        .arg(std::env::current_exe()?)
        .args(std::env::args_os().skip(1))
        .env_clear()
        .envs([("PATH", path), ("LANG", "C.UTF-8".into()), (ISOLATED, binary.into())])
        .status()?;
    ensure!(status.success(), "the hosts' cases failed");
    Ok(())
}

fn run_cases(args: &Args, binary: &Path) -> anyhow::Result<()> {
    let hosts = if args.hosts.is_empty() { Host::value_variants() } else { &args.hosts };
    let (mut ran, mut failed) = (0, 0);
    for case in CASES.iter().filter(|it| args.case.as_ref().is_none_or(|name| name == it.name)) {
        for &host in case.hosts.iter().filter(|host| hosts.contains(host)) {
            let outcome = Agent::new(host, binary).and_then(|agent| (case.run)(&agent));
            match &outcome {
                Ok(()) => println!("ok      {} {}", host.program(), case.name),
                Err(error) => println!("FAILED  {} {}: {error:#}", host.program(), case.name),
            }
            ran += 1;
            failed += usize::from(outcome.is_err());
        }
    }
    ensure!(ran > 0, "no such case for these hosts");
    ensure!(failed == 0, "{failed} of {ran} cases failed");
    Ok(())
}
