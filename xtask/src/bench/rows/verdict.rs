//! The final verdict on a large project. The limit is for any edit, so the figure is the worst one.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::bench::figure::{Figure, Target, number};
use crate::bench::large::Large;
use crate::bench::processes::{think, wait_for_quiet};
use crate::bench::stage::{Agent, Bench};
use crate::bench::subject::Server;

const WHAT: &str = "The final verdict on the worst edit of large code, beside the batch checker";
/// Beside a batch checker that takes less than this, half its speed is enough.
const QUICK: Duration = Duration::from_secs(2);

pub(super) fn measure(bench: &Bench, server: Server) -> Result<Vec<Figure>> {
    let mut figures = vec![worst_edit(bench, server, true)?];
    if server == Server::Ty {
        let mut figure = worst_edit(bench, server, false)?;
        figure.case += ", with no time to warm";
        figures.push(figure);
    }
    Ok(figures)
}

fn worst_edit(bench: &Bench, server: Server, thinks: bool) -> Result<Figure> {
    let mut large = Large::new(bench, server)?;
    let edits = large.stage.subject.edits(&large.stage.files)?;
    let mut agent = Agent::start(&large.stage.sandbox);
    agent.look_at(large.stage.subject.functions[0].0)?;
    if thinks {
        think(&agent.pids);
    }
    let mut samples = Vec::new();
    for (name, edited) in bench.samples(&edits) {
        let (root, files) = (large.stage.sandbox.root(), &large.stage.files);
        let verdict = agent.edit(root, files, edited)?;
        agent.undo(root, edited, files)?;
        wait_for_quiet(&agent.pids);
        let expected = large.expect(name, edited)?;
        samples.push((name, bench.sample(name, [verdict.time, expected.time])));
        expected.confirm(name, &verdict.introduced)?;
    }
    let speed = |[ours, theirs]: [Duration; 2]| theirs.div_duration_f64(ours);
    samples.sort_by(|a, b| speed(a.1).total_cmp(&speed(b.1)));
    let (&(name, worst), &(_, best)) = samples.first().zip(samples.last()).context("no edits")?;
    let target = Target::Faster(if worst[1] < QUICK { 0.5 } else { 1.0 }, 10.0);
    let note = format!("`{name}`; the best of {} is {}×", samples.len(), number(speed(best)));
    Ok(Figure { note, ..Figure::of(WHAT, &large.case, &[worst], target) })
}
