//! The processor time that we add to a warm hook and to `references`, beside another binary's.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::bench::figure::{Figure, Target};
use crate::bench::host::{Host, Told};
use crate::bench::processes::{processor_time, wait_for_quiet};
use crate::bench::stage::{Agent, Bench, Stage, references};
use crate::bench::subject::{Function, Server};

const WHAT: &str = "Our own share of a warm call, beside that of another lsp-warden";
const ROUNDS: usize = 10;

pub(super) fn measure(bench: &Bench, server: Server) -> Result<Vec<Figure>> {
    let other = bench.beside().context("name the other binary with --beside")?;
    let stages = [bench.stage(server)?, other.stage(server)?];
    let first = server.subject().functions[0].0;
    let hooks = time_hooks(bench, &stages, first)?;
    let mut agents = stages.each_ref().map(|stage| Agent::start(&stage.sandbox));
    agents.iter_mut().try_for_each(|agent| agent.look_at(first))?;
    let references = time_references(bench, &stages[0], &mut agents)?;
    let figure = |call: &str, pairs: Vec<_>| {
        Figure::of(WHAT, &format!("{}, {call}", server.label()), &pairs, Target::Within(1.5, 1.0))
    };
    Ok(vec![figure("the hook", hooks), figure("`references`", references)])
}

fn time_hooks(bench: &Bench, stages: &[Stage; 2], first: &str) -> Result<Vec<[Duration; 2]>> {
    let [ours, theirs] = stages.each_ref().map(|stage| Host::start(&stage.sandbox, first));
    let (hosts, mut pairs) = ([ours?, theirs?], Vec::new());
    for &function @ (_, name) in bench.warm_up_and_samples(stages[0].subject.functions) {
        pairs.push(
            bench.sample(name, same_edit_on_both(stages, &hosts, function)?.map(|it| it.own)),
        );
    }
    // The first edit only warms up.
    Ok(pairs.split_off(1))
}

/// Breaks a function's callers and mends them, on one side after the other. Fails unless the two
/// hooks name the same files.
pub(super) fn same_edit_on_both(
    stages: &[Stage; 2],
    hosts: &[Host; 2],
    function @ (file, name): Function,
) -> Result<[Told; 2]> {
    let [first, second] = [0, 1].map(|side| {
        let Stage { subject, files, .. } = &stages[side];
        let edited = subject.with_parameter(files, function)?;
        wait_for_quiet(&hosts.each_ref().map(|host| host.daemon));
        let told = hosts[side].edit(files, &edited)?;
        hosts[side].edit(&edited, files)?;
        hosts[side].check().map(|_| told)
    });
    let told = [first?, second?];
    let [mut first, mut second] = told.each_ref().map(|told| told.files(&stages[0].files));
    let are_both_told = !first.is_empty() && !second.is_empty();
    // A text may name the edited file only as the cause.
    first.remove(file);
    second.remove(file);
    ensure!(are_both_told && first == second, "{name}: {first:?} against {second:?}");
    Ok(told)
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
