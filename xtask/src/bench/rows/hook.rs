//! The hooks around the first edit of a session, to a central function of a large project.

use anyhow::{Result, ensure};

use crate::bench::figure::{Figure, Target};
use crate::bench::host::Host;
use crate::bench::large::Large;
use crate::bench::stage::Bench;
use crate::bench::subject::Server;
use crate::projects::change_tree;

const WHAT: &str = "The hook that names every direct caller, beside the batch checker";
const MOST_BYTES: usize = 2048;

pub(super) fn measure(bench: &Bench, server: Server) -> Result<Vec<Figure>> {
    let mut large = Large::new(bench, server)?;
    let (subject, mut pairs, mut longest) = (large.stage.subject, Vec::new(), 0);
    for &function @ (file, name) in bench.samples(subject.functions) {
        let edited = subject.with_parameter(&large.stage.files, function)?;
        let expected = large.expect(name, &edited)?;

        // A new session and new servers each time, so that no earlier edit has warmed them up.
        let (sandbox, files) = (&large.stage.sandbox, &large.stage.files);
        let host = Host::start(sandbox, file)?;
        let (told, later) = (host.edit(files, &edited)?, host.list_files()?);
        drop(host);
        change_tree(sandbox.root(), &edited, files)?;
        pairs.push(bench.sample(name, [told.time, expected.time]));

        let said = &told.text;
        let callers = expected.broken.iter().filter(|path| files[*path].contains(name));
        let missed: Vec<_> = callers.filter(|path| !said.contains(*path)).collect();
        ensure!(missed.is_empty(), "{name}: the hook misses {missed:?}:\n{said}");
        ensure!(said.len() < MOST_BYTES, "{name}: the hook says {} bytes:\n{said}", said.len());
        let names_a_file = |line: &&str| files.keys().any(|path| line.contains(path));
        let repeated = said.lines().filter(names_a_file).find(|line| later.text.contains(line));
        ensure!(repeated.is_none(), "{name}: the next hook repeats {repeated:?}");
        longest = longest.max(said.len());
    }
    let target = match server {
        Server::Pyright => Target::Faster(8.0, 100.0),
        _ => Target::Faster(6.0, 30.0),
    };
    let note = format!("at most {longest} bytes");
    Ok(vec![Figure { note, ..Figure::of(WHAT, &large.case, &pairs, target) }])
}
