//! `cargo xtask accuracy refactors`: seeded calls of `move` and `change_signature` on real projects,
//! judged by each project's build and tests, beside other tools that have those refactorings.

mod calls;
mod draw;
mod ours;
mod outcome;
mod peers;
mod table;
mod trial;

pub(crate) use peers::peer_scripts;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::{Parser, ValueEnum};

use crate::projects::Tested;
use crate::{cargo, tools};
use calls::Action;
use peers::Peer;
use trial::Trial;

/// Only `move` and `change_signature`, judged by the builds and tests of real projects
#[derive(Parser)]
pub(super) struct Args {
    /// The projects to try
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "click,query-core,find-my-way,regex-lite,goldmark"
    )]
    projects: Vec<Tested>,
    /// The actions to try
    #[arg(long, value_delimiter = ',', default_value = "move,change_signature")]
    actions: Vec<Action>,
    /// Decides which calls are made
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many calls of each action to make in each project
    #[arg(long, default_value_t = 20)]
    count: usize,
    /// Make only the calls with these numbers
    #[arg(long, value_delimiter = ',')]
    only: Vec<usize>,
    /// The lsp-warden to try [default: build one in release mode]
    #[arg(long)]
    binary: Option<PathBuf>,
    /// Skip rope and ts-morph
    #[arg(long)]
    no_peers: bool,
    /// Show each call's diff, and keep a checkout that has it as its uncommitted change
    #[arg(long)]
    keep: bool,
}

impl Args {
    /// One project of each language, and every action.
    pub(super) fn all(seed: u64, binary: PathBuf) -> Self {
        Self { seed, binary: Some(binary), ..Self::parse_from(["refactors"]) }
    }
}

pub(super) fn run(args: &Args) -> Result<()> {
    let binary = args.binary.clone().map_or_else(|| cargo::binary("release"), Ok)?;
    tools::rerun_with(&binary, &Tested::tools(&args.projects))?;
    let mut trials = Vec::new();
    for &project in &args.projects {
        let mut trial = Trial::start(project, args).with_context(|| project.label())?;
        trial.try_ours(&binary).with_context(|| project.label())?;
        trials.push(trial);
    }
    if !args.no_peers {
        try_peers(&mut trials)?;
    }
    let rows = Vec::from_iter(trials.into_iter().flat_map(|trial| trial.rows));
    println!("{}", table::table(&rows));
    table::miss(&rows).map_or(Ok(()), |miss| bail!(miss))
}

/// The peers are not timed, so all the projects run at once.
fn try_peers(trials: &mut [Trial]) -> Result<()> {
    let peers = trials.iter().flat_map(|trial| &trial.rows);
    for peer in peers.filter_map(|row| Peer::of(row.project.language(), row.action)) {
        peer.install()?;
    }
    std::thread::scope(|scope| {
        let runs = Vec::from_iter(trials.iter_mut().map(|trial| scope.spawn(|| trial.try_peers())));
        runs.into_iter().try_for_each(|run| run.join().ok().context("a peer's run panicked")?)
    })
}

/// What the command line calls a value.
fn value_name(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default()
}
