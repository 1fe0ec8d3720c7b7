//! `check --since main` on a branch with one breaking commit, as a CI job would run it: with no
//! process running and no state from an earlier run.

use anyhow::Result;

use crate::bench::figure::{Figure, Target};
use crate::bench::host::timed_check;
use crate::bench::large::Large;
use crate::bench::stage::Bench;
use crate::bench::subject::Server;
use crate::projects::{Files, commit, git};

const WHAT: &str = "Cold `check --since main`, beside the batch checker on both revisions";

pub(super) fn measure(bench: &Bench, server: Server) -> Result<Vec<Figure>> {
    let mut large = Large::new(bench, server)?;
    let (subject, mut pairs) = (large.stage.subject, Vec::new());
    for &function @ (_, name) in bench.samples(subject.functions) {
        let edited = subject.with_parameter(&large.stage.files, function)?;
        let expected = large.expect(name, &edited)?;

        let job = bench.stage_with(server, subject, Files::new())?;
        git(job.sandbox.root(), &["switch", "--create", "change"])?;
        commit(job.sandbox.root(), &edited)?;
        job.trust()?;
        job.sandbox.run(&["daemon", "stop"]);
        let (found, time) = timed_check(&job.sandbox, &["--since", "main"])?;
        pairs.push(bench.sample(name, [time, large.unedited_time + expected.time]));
        expected.confirm(name, &found)?;
    }
    Ok(vec![Figure::of(WHAT, &large.case, &pairs, Target::Faster(1.0, 5.0))])
}
