//! Warm `check` after a breaking edit, beside the batch checker on the same edit.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use crate::bench::batch::Batch;
use crate::bench::figure::{Figure, Target, median, number};
use crate::bench::processes::wait_for_quiet;
use crate::bench::stage::{Agent, Bench};
use crate::bench::subject::Server;
use crate::projects::change_tree;

const WHAT: &str = "Warm `check` after a breaking edit, beside the batch checker";

pub(super) fn measure(bench: &Bench, server: Server) -> Result<Vec<Figure>> {
    let (subject, stage) = (server.subject(), bench.stage(server)?);
    let (root, files, twin) = (stage.sandbox.root(), &stage.files, stage.twin(server)?);
    let mut batch = Batch::new(server, &stage, &twin)?;
    let (before, _) = batch.run()?;
    let mut agent = Agent::start(&stage.sandbox);
    agent.look_at(subject.functions[0].0)?;

    // Each function is edited once: a second time, its callers would be open already.
    let (mut pairs, mut own) = (Vec::new(), Vec::new());
    for &function @ (_, name) in subject.functions {
        let edited = subject.with_parameter(files, function)?;
        let verdict = agent.edit(root, files, &edited)?;
        // An old error that the edit hid may come back.
        let back = agent.undo(root, &edited, files)?;
        ensure!(back.iter().all(|(path, _)| before.are_in(path)), "{name}, undone: {back:?}");

        wait_for_quiet(&agent.pids);
        change_tree(&twin.root, files, &edited)?;
        let (after, time) = batch.run()?;
        change_tree(&twin.root, &edited, files)?;
        if batch.caches {
            batch.run()?;
        }

        // Compilers stop at the first broken package, so we may rightly find more.
        let expected = after.files_with_more_than(&before);
        let found: BTreeSet<_> = verdict.introduced.iter().map(|(path, _)| path).collect();
        let mentions = |path: &&String| files.get(*path).is_some_and(|text| text.contains(name));
        ensure!(
            !expected.is_empty()
                && found.is_superset(&expected)
                && found.difference(&expected).all(mentions),
            "{name}: `check` finds errors in {found:?}, and the batch checker in {expected:?}"
        );
        pairs.push(bench.sample(name, [verdict.time, time]));
        own.push(verdict.own);
    }
    let target = match server {
        Server::Pyright => Target::Faster(10.0, 30.0),
        Server::Typescript5 => Target::Faster(4.0, 12.0),
        Server::Typescript7 | Server::Gopls | Server::Ty => Target::Faster(2.0, 6.0),
        Server::Clangd => Target::Faster(1.0, 3.0),
        Server::RustAnalyzer => Target::Faster(0.7, 1.0),
    };
    // The first edit only warms up.
    let case = format!("{}, `{}`", server.label(), batch.name);
    let note = format!("own share {} ms", number(median(own.drain(1..))));
    Ok(vec![Figure { note, ..Figure::of(WHAT, &case, &pairs[1..], target) }])
}
