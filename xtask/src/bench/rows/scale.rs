//! Our own share of a warm `check`, with and without 50,000 unrelated source files.

use anyhow::{Result, ensure};

use crate::bench::figure::{Figure, Target, median, number};
use crate::bench::generated;
use crate::bench::stage::{Agent, Bench};
use crate::bench::subject::Server;
use crate::projects::commit;

const WHAT: &str = "Our own share of a warm `check`, with 50,000 unrelated files beside without";
const UNRELATED: usize = 50_000;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let (server, subject) = (Server::Ty, Server::Ty.subject());
    let stages = [bench.stage(server)?, bench.stage(server)?];
    commit(stages[0].sandbox.root(), &generated::unrelated(UNRELATED))?;
    let mut agents = stages.each_ref().map(|stage| Agent::start(&stage.sandbox));
    agents.iter_mut().try_for_each(|agent| agent.look_at(subject.functions[0].0))?;

    let (files, mut own, mut whole) = (&stages[0].files, Vec::new(), Vec::new());
    for function @ (_, name) in subject.functions.repeat(2) {
        let edited = subject.with_parameter(files, function)?;
        let [large, small] = [0, 1].map(|side| {
            let root = stages[side].sandbox.root();
            let verdict = agents[side].edit(root, files, &edited)?;
            agents[side].undo(root, &edited, files).map(|_| verdict)
        });
        let (large, small) = (large?, small?);
        let same = !small.introduced.is_empty() && large.introduced == small.introduced;
        ensure!(same, "{name}: {:?} against {:?}", large.introduced, small.introduced);
        own.push(bench.sample(name, [large.own, small.own]));
        whole.push([large.time, small.time]);
    }
    // The first edit builds the word index.
    let [large, small] = [0, 1].map(|side| number(median(whole[1..].iter().map(|it| it[side]))));
    let first = number(median([whole[0][0]]));
    let note = format!("with the server {large} ms beside {small} ms; the first takes {first} ms");
    Ok(vec![Figure {
        note,
        ..Figure::of(WHAT, server.label(), &own[1..], Target::Within(1.5, 1.0))
    }])
}
