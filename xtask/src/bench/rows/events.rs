//! Calls in a large checkout with the file events of other systems, and with none, beside Linux's.
//!
//! The stream is Linux's imitation of one, so it leaves out the other systems' own delay. The hook
//! must name a broken file, and `check` find none after the undoing.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::bench::figure::{Figure, Target};
use crate::bench::generated;
use crate::bench::host::Host;
use crate::bench::processes::wait_for_quiet;
use crate::bench::stage::{Bench, Stage};
use crate::bench::subject::{Function, Server};
use crate::projects::commit;

const WHAT: &str = "A call among 40,000 files, beside the same with Linux's file events";
const UNRELATED: usize = 40_000;
const CALLS: [&str; 3] = ["`hover`", "the hook", "`check`"];
const SOURCES: [(&str, &str); 2] =
    [("stream", "One stream, as on macOS and Windows"), ("none", "No events, so rescans")];

pub(super) fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let subject = Server::Ty.subject();
    let stage = |events: &str| {
        let stage = bench.with("LSP_WARDEN_FILE_EVENTS", events).stage(Server::Ty)?;
        commit(stage.sandbox.root(), &generated::unrelated(bench.size(UNRELATED))).map(|()| stage)
    };
    let (native, mut figures) = (stage("")?, Vec::new());
    for (events, label) in SOURCES {
        let other = stage(events)?;
        let stages = [&other, &native];
        let [ours, theirs] = stages.map(|it| Host::start(&it.sandbox, subject.functions[0].0));
        let (hosts, mut pairs) = ([ours?, theirs?], [const { Vec::new() }; 3]);
        for &function @ (_, name) in bench.warm_up_and_samples(subject.functions) {
            let [ours, theirs] = [0, 1].map(|side| {
                wait_for_quiet(&hosts.each_ref().map(|host| host.daemon));
                time_calls(stages[side], &hosts[side], function)
            });
            let (ours, theirs) = (ours?, theirs?);
            (0..3).for_each(|at| pairs[at].push(bench.sample(name, [ours[at], theirs[at]])));
        }
        // The first edit only warms up.
        figures.extend(CALLS.iter().zip(pairs).map(|(call, pairs)| {
            Figure::of(WHAT, &format!("{label}: {call}"), &pairs[1..], Target::Within(3.0, 1.2))
        }));
    }
    Ok(figures)
}

/// The times of [`CALLS`], around an edit that breaks a function's callers.
fn time_calls(stage: &Stage, host: &Host, function: Function) -> Result<[Duration; 3]> {
    let (Stage { subject, files, sandbox, .. }, (file, name)) = (stage, function);
    let [line, _] = subject.position(files, function)?;
    let began = Instant::now();
    let place = format!("{file}:{line}");
    let ran = sandbox.run(&["hover", &place, "--symbol", name, "--session", "bench"]);
    let hover = began.elapsed();
    ensure!(ran.code == Some(0) && ran.stdout.contains(name), "`hover` says {ran:?}");

    let edited = subject.with_parameter(files, function)?;
    let told = host.edit(files, &edited)?;
    ensure!(!told.files(files).is_empty(), "{name}: the hook names no file");
    let (_, check) = host.check()?;
    host.undo(&edited, files).map(|()| [hover, told.time, check])
}
