//! The hooks around a session's first breaking edit, to a central function of a large project.
//!
//! Each sample has new servers. The text must name every direct caller in under 2 KB, and the next
//! hook repeat none of it.

use anyhow::{Result, ensure};

use crate::bench::figure::{Figure, Target};
use crate::bench::host::Host;
use crate::bench::large::Large;
use crate::bench::processes::wait_for_runner;
use crate::bench::stage::Bench;
use crate::bench::subject::Server;
use crate::projects::change_tree;

const WHAT: &str = "The hook that names every direct caller, beside the batch checker";
const MOST_BYTES: usize = 2048;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Setting {
    AtRest,
    /// The last word on an earlier, harmless edit is under way.
    RunnerAtWork,
    /// Neither the project nor the user names a checker, so the choice is ours.
    NoChecker,
}

pub(super) fn measure(bench: &Bench, server: Server, setting: Setting) -> Result<Vec<Figure>> {
    let mut large = Large::new(bench, server)?;
    let (subject, mut pairs, mut longest) = (large.stage.subject, Vec::new(), 0);
    let unconfigured = (setting == Setting::NoChecker).then(|| bench.unconfigured_stage(subject));
    let unconfigured = unconfigured.transpose()?;
    for &function @ (file, name) in bench.samples(subject.functions) {
        let expected =
            large.expect(name, &subject.with_parameter(&large.stage.files, function)?)?;

        // A new session and new servers each time, so that no earlier edit has warmed them up.
        let stage = unconfigured.as_ref().unwrap_or(&large.stage);
        let (sandbox, files) = (&stage.sandbox, &stage.files);
        let (host, mut before) = (Host::start(sandbox, file)?, files.clone());
        if setting == Setting::RunnerAtWork {
            before = subject.with_function(files, file);
            host.edit(files, &before)?;
            wait_for_runner(host.daemon)?;
        }
        let edited = subject.with_parameter(&before, function)?;
        let (told, later) = (host.edit(&before, &edited)?, host.list_files()?);
        drop(host);
        change_tree(sandbox.root(), &edited, files)?;
        pairs.push(bench.sample(name, [told.time, expected.time]));

        told.confirm_callers(name, &expected.broken, files)?;
        let said = &told.text;
        ensure!(said.len() < MOST_BYTES, "{name}: the hook says {} bytes:\n{said}", said.len());
        let names_a_file = |line: &&str| files.keys().any(|path| line.contains(path));
        let repeated = said.lines().filter(names_a_file).find(|line| later.text.contains(line));
        ensure!(repeated.is_none(), "{name}: the next hook repeats {repeated:?}");
        longest = longest.max(said.len());
    }
    let usual = Target::Faster(if server == Server::Pyright { 8.0 } else { 6.0 }, 100.0);
    let (detail, target) = match setting {
        Setting::AtRest => ("", usual),
        Setting::RunnerAtWork => (", with the runner at work", usual),
        Setting::NoChecker => (", with no checker configured", Target::Faster(50.0, 200.0)),
    };
    let note = format!("at most {longest} bytes");
    Ok(vec![Figure { note, ..Figure::of(WHAT, &(large.case + detail), &pairs, target) }])
}
