//! Warm `references` through `mcp`, beside a bare client on the same server.
//!
//! We must give all of the bare client's lines. A further one must spell the name, since clangd
//! leaves out uses in a macro's body.

use anyhow::Result;

use crate::bench::bare::Bare;
use crate::bench::figure::{Figure, Target, median, number};
use crate::bench::processes::{processor_time, wait_for_quiet};
use crate::bench::stage::{Agent, Bench, references};
use crate::bench::subject::Server;

const WHAT: &str = "Warm `references` through `mcp`, beside a bare client";
const ROUNDS: usize = 10;

pub(super) fn measure(bench: &Bench, server: Server) -> Result<Vec<Figure>> {
    let (subject, stage) = (server.subject(), bench.stage(server)?);
    let twin = stage.twin(server)?;
    let mut agent = Agent::start(&stage.sandbox);
    let mut bare = Bare::start(&twin, subject.functions[0].0)?;
    let places = subject.functions.iter().map(|&function| subject.position(&stage.files, function));
    let places = places.collect::<Result<Vec<_>>>()?;
    let (mut pairs, mut own) = (Vec::new(), Vec::new());
    for round in 0..=ROUNDS {
        for (&(file, name), &at) in subject.functions.iter().zip(&places) {
            let (ours, spent) =
                processor_time(&agent.pids, || references(&mut agent.mcp, file, at));
            let (ours, (theirs, time)) = (ours?, bare.references(file, at)?);
            stage.confirm_references(name, &ours, &theirs)?;
            if round > 0 {
                pairs.push(bench.sample(name, [agent.mcp.elapsed, time]));
                own.push(spent);
            }
        }
        if round == 0 {
            wait_for_quiet(&agent.pids);
        }
    }
    let note = format!("own share {} ms", number(median(own)));
    Ok(vec![Figure { note, ..Figure::of(WHAT, server.label(), &pairs, Target::Within(1.3, 1.05)) }])
}
