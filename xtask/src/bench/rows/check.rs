//! A breaking edit in a warm session: its hook, and then `check`, beside the batch checker.
//!
//! A function with a handful of callers gets one more parameter, under a name that no cache has
//! seen. Each sample is another function. The answer must be `final`, and name every file that the
//! batch checker does. Any further file must mention the function, since compilers stop early.

use anyhow::{Result, ensure};

use crate::bench::batch::Batch;
use crate::bench::figure::{Figure, Target, median, number};
use crate::bench::host::Host;
use crate::bench::processes::wait_for_quiet;
use crate::bench::stage::Bench;
use crate::bench::subject::Server;
use crate::projects::change_tree;

const HOOK: &str = "The warm hook after a breaking edit, beside the batch checker";
pub(super) const CHECK: &str =
    "Warm `check` right after a breaking edit, beside the project's checker";
pub(super) const CHECK_TARGET: Target = Target::Within(1.5, 0.3);

pub(super) fn measure(bench: &Bench, server: Server) -> Result<Vec<Figure>> {
    let (subject, stage) = (server.subject(), bench.stage(server)?);
    stage.trust()?;
    let (files, twin) = (&stage.files, stage.twin(server)?);
    let mut batch = Batch::new(server, &stage, &twin)?;
    let (before, _) = batch.run()?;
    let host = Host::start(&stage.sandbox, subject.functions[0].0)?;

    // Each function is edited once: a second time, its callers would be open already.
    let (mut hooks, mut checks, mut own) = (Vec::new(), Vec::new(), Vec::new());
    for &function @ (_, name) in bench.warm_up_and_samples(subject.functions) {
        let edited = subject.with_parameter(files, function)?;
        wait_for_quiet(&[host.daemon]);
        let told = host.edit(files, &edited)?;
        let (found, check_time) = host.check()?;
        host.undo(&edited, files)?;

        wait_for_quiet(&[host.daemon]);
        change_tree(&twin.root, files, &edited)?;
        let (after, time) = batch.run()?;
        change_tree(&twin.root, &edited, files)?;
        if batch.caches {
            batch.run()?;
        }

        let expected = after.files_with_more_than(&before);
        told.confirm_callers(name, &expected, files)?;
        // Compilers stop at the first broken package, so we may rightly find more.
        let mentions = |path: &String| files.get(path).is_some_and(|text| text.contains(name));
        ensure!(
            !expected.is_empty()
                && (found.files.is_superset(&expected) || found.is_cut_short)
                && found.files.difference(&expected).all(mentions),
            "{name}: `check` finds errors in {:?}, and the batch checker in {expected:?}",
            found.files
        );
        hooks.push(bench.sample(name, [told.time, time]));
        checks.push(bench.sample("`check`", [check_time, time]));
        own.push(told.own);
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
    Ok(vec![
        Figure { note, ..Figure::of(HOOK, &case, &hooks[1..], target) },
        Figure::of(CHECK, &case, &checks[1..], CHECK_TARGET),
    ])
}
