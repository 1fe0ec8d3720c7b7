//! From no process to the first complete `references`, beside a bare client that waits for the
//! same signal. Our side includes starting `mcp` and the daemon, and the session's baseline.
//!
//! The servers' caches on disk are warm on both sides.

use std::time::Instant;

use anyhow::Result;

use crate::bench::bare::Bare;
use crate::bench::figure::{Figure, Target};
use crate::bench::processes::wait_for_quiet;
use crate::bench::stage::{Bench, references};
use crate::bench::subject::Server;

const WHAT: &str = "Cold start to the first complete answer, beside a bare client";
const ROUNDS: usize = 3;

pub(super) fn measure(bench: &Bench, server: Server) -> Result<Vec<Figure>> {
    let (subject, stage) = (server.subject(), bench.stage(server)?);
    let (twin, function @ (file, name)) = (stage.twin(server)?, subject.functions[0]);
    let at = subject.position(&stage.files, function)?;
    let mut pairs = Vec::new();
    for _ in 0..=ROUNDS {
        wait_for_quiet(&[]);
        let start = Instant::now();
        let mut mcp = stage.sandbox.mcp();
        let (ours, our_time) = (references(&mut mcp, file, at)?, start.elapsed());
        drop(mcp);
        stage.sandbox.run(&["daemon", "stop"]);

        wait_for_quiet(&[]);
        let start = Instant::now();
        let mut bare = Bare::start(&twin, file)?;
        let ((theirs, _), their_time) = (bare.references(file, at)?, start.elapsed());
        stage.confirm_references(name, &ours, &theirs)?;
        pairs.push(bench.sample(name, [our_time, their_time]));
    }
    // The first round fills the caches that servers keep on disk.
    Ok(vec![Figure::of(WHAT, server.label(), &pairs[1..], Target::Within(1.1, 1.0))])
}
