//! Our own share of a warm hook, with and without 50,000 unrelated source files.
//!
//! The edits are those of the `check` row, with ty. Both sides must give the same errors.

use anyhow::{Result, ensure};

use crate::bench::figure::{Figure, Target, median, number};
use crate::bench::generated;
use crate::bench::host::{Host, Told};
use crate::bench::processes::wait_for_quiet;
use crate::bench::stage::{Bench, Stage};
use crate::bench::subject::{Function, Server};
use crate::projects::commit;

const WHAT: &str = "Our own share of a warm hook, with 50,000 unrelated files beside without";
const UNRELATED: usize = 50_000;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let (server, subject) = (Server::Ty, Server::Ty.subject());
    let stages = [bench.stage(server)?, bench.stage(server)?];
    commit(stages[0].sandbox.root(), &generated::unrelated(bench.size(UNRELATED)))?;
    let [large, small] =
        stages.each_ref().map(|it| Host::start(&it.sandbox, subject.functions[0].0));
    let hosts = [large?, small?];

    let (mut own, mut whole) = (Vec::new(), Vec::new());
    for &function @ (_, name) in bench.warm_up_and_samples(&subject.functions.repeat(2)) {
        let [large, small] = same_edit_on_both(&stages, &hosts, function)?;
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

/// Breaks a function's callers and mends them, on one side after the other. Fails unless the two
/// hooks name the same files.
fn same_edit_on_both(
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
