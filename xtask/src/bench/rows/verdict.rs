//! Breaking edits of a large project: the hook, and then `check`. The limits are for any edit, so
//! each figure is the worst one.
//!
//! The session first looks at a file and lets the daemon come to rest, as a model's pause would.
//! The answer must name the batch checker's files, up to 100, and no sound one.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::check::{CHECK, CHECK_TARGET};
use crate::bench::figure::{Figure, Target, number};
use crate::bench::host::Host;
use crate::bench::large::Large;
use crate::bench::processes::wait_for_quiet;
use crate::bench::stage::Bench;
use crate::bench::subject::Server;

const HOOK: &str = "The hook on the worst edit of large code, beside the batch checker";
/// Beside a batch checker that takes less than this, half its speed is enough.
const QUICK: Duration = Duration::from_secs(2);

/// An edit's name, with our time and the batch checker's.
type Sample = (&'static str, [Duration; 2]);

#[derive(Clone, Copy)]
enum Start {
    Warm,
    InHaste,
}

pub(super) fn measure(bench: &Bench, server: Server) -> Result<Vec<Figure>> {
    let mut figures = Vec::from(worst_edits(bench, server, Start::Warm)?);
    if server == Server::Ty {
        let [mut hook, _] = worst_edits(bench, server, Start::InHaste)?;
        hook.case += ", with no time to warm";
        figures.push(hook);
    }
    Ok(figures)
}

/// The figures of the hook and of `check`.
fn worst_edits(bench: &Bench, server: Server, start: Start) -> Result<[Figure; 2]> {
    let mut large = Large::new(bench, server)?;
    let all = large.stage.subject.edits(&large.stage.files)?;
    let edits = bench.samples(&all);
    let expected = edits.iter().map(|(name, edited)| large.expect(name, edited));
    let expected = expected.collect::<Result<Vec<_>>>()?;

    let (sandbox, files) = (&large.stage.sandbox, &large.stage.files);
    let first = large.stage.subject.functions[0].0;
    let host = match start {
        Start::Warm => Host::start(sandbox, first)?,
        Start::InHaste => Host::start_in_haste(sandbox, first)?,
    };
    let (mut hooks, mut checks) = (Vec::new(), Vec::new());
    for (&(name, ref edited), expected) in edits.iter().zip(expected) {
        let told = host.edit(files, edited)?;
        let (found, check_time) = host.check()?;
        host.undo(edited, files)?;
        wait_for_quiet(&[host.daemon]);

        // A hook's text has no room for thousands of callers, and need not reach further.
        let has_callers = expected.broken.iter().any(|path| files[path].contains(name));
        let names_one = !told.files(files).is_disjoint(&expected.broken);
        ensure!(names_one || !has_callers, "{name}: the hook names no caller:\n{}", told.text);
        expected.confirm(name, &found)?;
        hooks.push((name, bench.sample(name, [told.time, expected.time])));
        checks.push((name, bench.sample("`check`", [check_time, expected.time])));
    }
    let floor = if large.unedited_time < QUICK { 0.5 } else { 1.0 };
    Ok([
        worst(HOOK, &large.case, hooks, Target::Faster(floor, 10.0))?,
        worst(CHECK, &large.case, checks, CHECK_TARGET)?,
    ])
}

fn worst(what: &str, case: &str, mut samples: Vec<Sample>, target: Target) -> Result<Figure> {
    let speed = |(_, [ours, theirs]): &Sample| theirs.div_duration_f64(*ours);
    samples.sort_by(|a, b| speed(a).total_cmp(&speed(b)));
    let (&(name, worst), &(_, best)) = samples.first().zip(samples.last()).context("no edits")?;
    let best = Figure::of(what, case, &[best], target).value().map(number).unwrap_or_default();
    let note = format!("`{name}`; the best of {} is {best}×", samples.len());
    Ok(Figure { note, ..Figure::of(what, case, &[worst], target) })
}
