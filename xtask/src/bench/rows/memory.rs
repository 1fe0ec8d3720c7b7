//! Our resident memory in a very large repository, once each of five sessions has had a verdict.

use anyhow::Result;

use crate::bench::figure::{Figure, Target};
use crate::bench::generated;
use crate::bench::resident::Resident;
use crate::bench::stage::{Agent, Bench};
use crate::bench::subject::Server;
use crate::projects::commit;

const WHAT: &str = "Memory on large code";
const FILES: usize = 100_000;
const SESSIONS: usize = 5;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let (stage, count) = (bench.stage(Server::Ty)?, bench.size(FILES));
    let (root, files) = (stage.sandbox.root(), &stage.files);
    commit(root, &generated::unrelated(count))?;
    let mut agents = Vec::new();
    for &function @ (file, _) in &stage.subject.functions[..SESSIONS] {
        let mut agent = Agent::start(&stage.sandbox);
        agent.look_at(file)?;
        let edited = stage.subject.with_parameter(files, function)?;
        agent.break_and_mend(root, files, &edited)?;
        agents.push(agent);
    }
    let Resident { total, note } = Resident::of(&agents)?;
    let case = format!("Resident with {count} files and {SESSIONS} sessions, MB");
    Ok(vec![Figure { note, ..Figure::amount(WHAT, &case, total, Target::Below(120.0, 50.0)) }])
}
