//! Many sessions make mixed calls while their servers misbehave. `cargo xtask soak` runs this.
//!
//! The seed fixes each session's choices, but not how they interleave. It needs Linux. A run fails
//! if:
//!
//! - A call ends after its deadline, the 2 s wind-up and `--slack`.
//! - A place or an error does not match the disk. Each edit moves the lines, so a stale one shows.
//! - The first sure verdict after a break does not name the file. With `--real`, the batch checker
//!   must also pass whatever a verdict finds no error in.
//! - A rename or a rewind has changed some of its files, or other ones than its result says.
//! - A process, descriptor, thread, task or temporary file is left.
//! - From 10,000 calls on, the second half's resident peak is over 1.25 times the first's, or half
//!   or fewer got a sure answer.

mod agent;
mod census;
mod compiler;
mod interruption;
mod ledger;
mod subject;
mod tally;
mod upset;
mod world;

use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use clap::Parser;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use warden_agent_tool::{Environment, Folders, Warden};

use crate::agent::{Agent, Run};
use crate::census::{Blow, Census};
use crate::tally::Tally;
use crate::world::World;

const SESSIONS: usize = 50;
/// How many sessions are in the middle of a turn at once.
const TURNS: usize = 12;

/// Make mixed calls from 50 sessions while servers fail, then look for what is left (Linux only)
#[derive(Parser)]
#[command(bin_name = "cargo xtask soak")]
struct Args {
    /// Chooses the calls, edits and faults, though not how they interleave
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many calls to make [default: 100000, or 2000 with --real]
    #[arg(long)]
    calls: Option<usize>,
    /// Stop after this long, even with calls left to make
    #[arg(long, default_value_t = 86_400)]
    seconds: u32,
    /// Use the five real servers, and kill them at random
    #[arg(long)]
    real: bool,
    /// Seconds by which a busy machine may delay a call, beyond its deadline and the wind-up
    #[arg(long, default_value_t = 5)]
    slack: u32,
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    ensure!(cfg!(target_os = "linux"), "the soak reads /proc, so it needs Linux");
    let world = if args.real { World::real() } else { World::scripted(args.seed) };
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    // Idle blocking threads end soon, so that any which stay are stuck.
    runtime.worker_threads(4).thread_keep_alive(Duration::from_secs(1));
    let runtime = runtime.enable_all().build()?;

    let before = Census::take(&runtime);
    let tally = runtime.block_on(soak(&args, &world))?;
    let after = Census::settle(&runtime, &before);
    println!("before: {before:?}\nafter:  {after:?}");
    if after != before {
        tally.fault("something outlived the warden".to_owned());
    }
    world.faults().into_iter().for_each(|fault| tally.fault(fault));
    println!("{}", world.summary());
    tally.conclude()
}

async fn soak(args: &Args, world: &World) -> anyhow::Result<Arc<Tally>> {
    let (name, value) = census::marker();
    let warden = Warden::builder()
        .environment(Environment::from_process().with(name, value))
        .folders(Folders::under(world.home()))
        .trust(Arc::new(true));
    let calls = args.calls.unwrap_or(if args.real { 2000 } else { 100_000 });
    let tally = Arc::new(Tally::new(calls, Duration::from_secs(args.seconds.into())));
    let run = Arc::new(Run {
        warden: warden.start().await?,
        tally: Arc::clone(&tally),
        state: world.home().to_owned(),
        turns: Semaphore::new(TURNS),
        patience: Duration::from_secs(if args.real { 10 } else { 3 }),
        slack: Duration::from_secs(args.slack.into()),
    });
    let mut dice = fastrand::Rng::with_seed(args.seed);
    let mut agents = JoinSet::new();
    for (number, subject) in world.subjects.iter().cycle().take(SESSIONS).enumerate() {
        agents.spawn(Agent::live(Arc::clone(&run), number, Arc::clone(subject), dice.fork()));
    }
    let killer = async {
        loop {
            tokio::time::sleep(Duration::from_millis(dice.u64(1000..8000))).await;
            // Scripted servers crash by themselves.
            let (blow, name) = match dice.u8(..4) {
                0 => (Blow::Freeze, "freeze"),
                _ if args.real => (Blow::Kill, "kill"),
                _ => continue,
            };
            if census::strike_a_server(&mut dice, blow) {
                tally.event(name);
            }
        }
    };
    let ends = tokio::select! {
        ends = agents.join_all() => ends,
        ends = killer => ends,
    };
    ends.into_iter().collect::<anyhow::Result<()>>()?;
    run.warden.shutdown().await;
    Ok(tally)
}
