//! The wait at the end of a turn that has broken nothing, on a large project.
//!
//! It comes 5 s after a new declaration, a comment or an edit in a typed body, and must not be
//! held.

use std::time::Duration;

use anyhow::Result;

use crate::bench::figure::{Figure, Target};
use crate::bench::host::Host;
use crate::bench::large::Large;
use crate::bench::processes::think;
use crate::bench::stage::Bench;
use crate::bench::subject::Server;

const WHAT: &str =
    "The wait at the end of a turn, 5 s after its edit, beside the project's checker";
/// The time in which a model writes its closing words.
const CLOSING_WORDS: Duration = Duration::from_secs(5);
/// The turns of one sample. Each makes its edit on top of the one before.
const TURNS: [(&str, Target); 3] = [
    ("a new declaration", Target::Within(1.25, 0.1)),
    ("a comment", Target::Within(0.1, 0.0)),
    ("an edit in a fully typed body", Target::Within(0.1, 0.0)),
];

pub(super) fn measure(bench: &Bench, server: Server) -> Result<Vec<Figure>> {
    let large = Large::new(bench, server)?;
    let (subject, mut files) = (large.stage.subject, large.stage.files.clone());
    let host = Host::start(&large.stage.sandbox, subject.functions[0].0)?;
    let mut pairs = TURNS.map(|_| Vec::new());
    for &(file, _) in bench.samples(subject.functions) {
        let declared = subject.with_function(&files, file);
        let commented = subject.with_comment(&declared, file);
        let reworked = subject.with_other_body(&commented, file);
        for (turn, edited) in [declared, commented, reworked].into_iter().enumerate() {
            host.edit(&files, &edited)?;
            std::thread::sleep(CLOSING_WORDS);
            // No harmless edit changes how long the checker takes on the whole project.
            let times = [host.end_turn()?, large.unedited_time];
            pairs[turn].push(bench.sample(TURNS[turn].0, times));
            think(&[host.daemon]);
            host.prompt()?;
            files = edited;
        }
    }
    let figure = |((edit, target), pairs): (_, Vec<_>)| {
        Figure::of(WHAT, &format!("{}, {edit}", large.case), &pairs, target)
    };
    Ok(TURNS.into_iter().zip(pairs).map(figure).collect())
}
