//! The processor time that we add to a warm `check` and to `references`, beside another binary's.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::bench::figure::{Figure, Target};
use crate::bench::processes::{processor_time, wait_for_quiet};
use crate::bench::stage::{Agent, Bench, Stage, references};
use crate::bench::subject::Server;

const WHAT: &str = "Our own share of a warm call, beside that of another lsp-warden";
const ROUNDS: usize = 10;

pub(super) fn measure(bench: &Bench, server: Server) -> Result<Vec<Figure>> {
    let other = bench.beside().context("name the other binary with --beside")?;
    let stages = [bench.stage(server)?, other.stage(server)?];
    let mut agents = stages.each_ref().map(|stage| Agent::start(&stage.sandbox));
    agents.iter_mut().try_for_each(|agent| agent.look_at(server.subject().functions[0].0))?;
    let figure = |action: &str, pairs: Vec<_>| {
        let case = format!("{}, `{action}`", server.label());
        Figure::of(WHAT, &case, &pairs, Target::Within(1.5, 1.0))
    };
    Ok(vec![
        figure("check", time_checks(bench, &stages, &mut agents)?),
        figure("references", time_references(bench, &stages[0], &mut agents)?),
    ])
}

fn time_checks(
    bench: &Bench,
    stages: &[Stage; 2],
    agents: &mut [Agent; 2],
) -> Result<Vec<[Duration; 2]>> {
    let mut pairs = Vec::new();
    for &function @ (_, name) in stages[0].subject.functions {
        let [ours, theirs] = [0, 1].map(|side| {
            let Stage { sandbox, subject, files, .. } = &stages[side];
            let edited = subject.with_parameter(files, function)?;
            wait_for_quiet(&agents[1 - side].pids);
            let verdict = agents[side].edit(sandbox.root(), files, &edited)?;
            agents[side].undo(sandbox.root(), &edited, files).map(|_| verdict)
        });
        let (ours, theirs) = (ours?, theirs?);
        let same = !ours.introduced.is_empty() && ours.introduced == theirs.introduced;
        ensure!(same, "{name}: {:?} against {:?}", ours.introduced, theirs.introduced);
        pairs.push(bench.sample(name, [ours.own, theirs.own]));
    }
    // The first edit only warms up.
    Ok(pairs.split_off(1))
}

fn time_references(
    bench: &Bench,
    stage: &Stage,
    agents: &mut [Agent; 2],
) -> Result<Vec<[Duration; 2]>> {
    let mut pairs = Vec::new();
    for round in 0..=ROUNDS {
        for &function @ (file, name) in stage.subject.functions {
            let at = stage.subject.position(&stage.files, function)?;
            let [(ours, our_time), (theirs, their_time)] = agents
                .each_mut()
                .map(|agent| processor_time(&agent.pids, || references(&mut agent.mcp, file, at)));
            let (ours, theirs) = (ours?, theirs?);
            stage.confirm_references(name, &ours, &theirs)?;
            if round > 0 {
                pairs.push(bench.sample(name, [our_time, their_time]));
            }
        }
        if round == 0 {
            agents.iter().for_each(|agent| wait_for_quiet(&agent.pids));
        }
    }
    Ok(pairs)
}
