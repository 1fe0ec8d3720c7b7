//! `check --since main` on a branch with one breaking commit, as a CI job would run it: with no
//! process running and no state from an earlier run.

use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::bench::figure::{Figure, Target};
use crate::bench::large::Large;
use crate::bench::stage::{Bench, introduced};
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
        let mut check = job.sandbox.command();
        check.args(["check", "--since", "main", "--timeout", "300", "--json"]);
        let start = Instant::now();
        let done = check.output()?;
        pairs.push(bench.sample(name, [start.elapsed(), large.unedited_time + expected.time]));

        let answer: Value = serde_json::from_slice(&done.stdout)
            .with_context(|| String::from_utf8_lossy(&done.stderr).into_owned())?;
        expected.confirm(name, &introduced(&answer)?)?;
    }
    Ok(vec![Figure::of(WHAT, &large.case, &pairs, Target::Faster(1.0, 5.0))])
}
