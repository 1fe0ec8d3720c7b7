//! Warm `references`, and `diagnostics` right after an edit, beside mcpls.
//!
//! The file gains a type error, on another line each time. Both sides must give the same
//! references, and the error on its line. Where mcpls is wrong once, there is no ratio.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::bench::figure::{Figure, Target};
use crate::bench::mcpls::{Mcpls, VERSION};
use crate::bench::processes::wait_for_quiet;
use crate::bench::stage::{Agent, Bench, lines, references};
use crate::bench::subject::Server;
use crate::projects::change_tree;

const ROUNDS: usize = 2;
const EDITS: usize = 7;
/// mcpls does not say when it is ready, so it gets this long to come to the right answer.
const WARM_UP: Duration = Duration::from_secs(30);

/// Our time and its time, and whether its answer was right.
type Sample = ([Duration; 2], bool);

pub(super) fn measure(bench: &Bench, server: Server) -> Result<Vec<Figure>> {
    let (subject, stage) = (server.subject(), bench.stage(server)?);
    let (twin, first) = (stage.twin(server)?, subject.functions[0].0);
    let mut agent = Agent::start(&stage.sandbox);
    let mut peer = Mcpls::start(&stage, &twin, first)?;

    let (start, mut questions) = (Instant::now(), Vec::new());
    for &function @ (file, name) in subject.functions {
        let at = subject.position(&stage.files, function)?;
        let expected = references(&mut agent.mcp, file, at)?;
        ensure!(expected.len() > 1, "{name} is said to have no callers");
        while peer.references(file, at) != expected && start.elapsed() < WARM_UP {
            wait_for_quiet(&agent.pids);
        }
        questions.push((function, at, expected));
    }
    wait_for_quiet(&agent.pids);
    let mut navigation = Vec::new();
    for ((file, name), at, expected) in questions.iter().cycle().take(ROUNDS * questions.len()) {
        ensure!(references(&mut agent.mcp, file, *at)? == *expected, "{name}: the answer changed");
        let right = peer.references(file, *at) == *expected;
        navigation.push((bench.sample(name, [agent.mcp.elapsed, peer.mcp.elapsed]), right));
    }

    // The error is on another line each time, so an outdated answer is a wrong one.
    let (mut on_disk, mut diagnosis) = (stage.files.clone(), Vec::new());
    for gap in 1..=EDITS + 1 {
        let (edited, line) = subject.with_fault(&stage.files, first, gap);
        wait_for_quiet(&agent.pids);
        change_tree(stage.sandbox.root(), &on_disk, &edited)?;
        let answer = agent.mcp.lsp(json!({"action": "diagnostics", "file": first, "timeout": 300}));
        let found = lines(&answer["details"]["diagnostics"]).contains(&(first.into(), line));
        ensure!(found && answer["details"]["certainty"] == "final", "wrong: {}", answer["text"]);
        wait_for_quiet(&agent.pids);
        change_tree(&twin.root, &on_disk, &edited)?;
        let right = peer.has_error(first, line);
        diagnosis.push((bench.sample(first, [agent.mcp.elapsed, peer.mcp.elapsed]), right));
        on_disk = edited;
    }
    Ok(vec![
        compare(server, "references", &navigation),
        compare(server, "diagnostics", &diagnosis[1..]),
    ])
}

fn compare(server: Server, action: &str, samples: &[Sample]) -> Figure {
    let what =
        format!("Warm `references`, and `diagnostics` after an edit, beside mcpls {VERSION}");
    let case = format!("{}, `{action}`", server.label());
    let pairs: Vec<_> = samples.iter().map(|(pair, _)| *pair).collect();
    let figure = Figure::of(&what, &case, &pairs, Target::Within(1.2, 1.0));
    match samples.iter().filter(|(_, right)| !right).count() {
        0 => figure,
        wrong => {
            let note = format!("mcpls is wrong in {wrong} of {}", samples.len());
            Figure { theirs: None, note, ..figure }
        }
    }
}
