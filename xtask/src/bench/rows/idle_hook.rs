//! The hooks around a shell command that changes nothing, while the runner judges an earlier edit.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::bench::figure::{Figure, Target, median, number};
use crate::bench::generated;
use crate::bench::host::Host;
use crate::bench::large::DEPENDENTS;
use crate::bench::processes::{are_busy, wait_for_runner};
use crate::bench::stage::Bench;
use crate::bench::subject::{CALLED_BY_ALL, Server};

const WHAT: &str = "A hook with no change of its own, with the runner at work beside at rest";
const SAMPLES: usize = 20;
const LONGEST: Duration = Duration::from_secs(30);

pub(super) fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    // The slower of the two Python servers, so that the runner outlasts the samples.
    let (server, subject, count) = (Server::Pyright, &CALLED_BY_ALL, bench.size(DEPENDENTS));
    let stage = bench.stage_with(server, subject, generated::dependents(count))?;
    stage.trust()?;
    let host = Host::start(&stage.sandbox, subject.functions[0].0)?;
    let mut at_rest = Vec::new();
    for _ in 0..SAMPLES {
        // Both sides pause before each sample, since a process that has slept is slower to answer.
        are_busy(&[host.daemon]);
        at_rest.push(host.list_files()?.time);
    }

    host.edit(&stage.files, &subject.with_parameter(&stage.files, subject.functions[0])?)?;
    wait_for_runner(host.daemon)?;
    let (start, mut pairs) = (Instant::now(), Vec::new());
    for at_rest in at_rest {
        if start.elapsed() < LONGEST && are_busy(&[host.daemon]) {
            pairs.push(bench.sample("ls", [host.list_files()?.time, at_rest]));
        }
    }
    ensure!(!pairs.is_empty(), "the runner was done before the first sample");
    let slowest = number(median(pairs.iter().map(|pair| pair[0]).max()));
    let note = format!("the slowest of {} takes {slowest} ms", pairs.len());
    let case = format!("{count} dependents, {}", server.label());
    Ok(vec![Figure { note, ..Figure::of(WHAT, &case, &pairs, Target::Within(3.0, 1.0)) }])
}
