//! Our resident memory with five servers at work, and what the tools cost in a model's context.
//!
//! Memory is the daemon's RSS plus the pages that `mcp` has to itself, so the binary's pages count
//! once. It is read between calls, after a breaking edit and its undoing in each project; during a
//! parse it is some 9 MB more. It leaves out the servers and their watchdogs.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::bench::figure::{Figure, Target};
use crate::bench::resident::Resident;
use crate::bench::stage::{Agent, Bench};
use crate::bench::subject::Server::{Clangd, Gopls, Pyright, RustAnalyzer, Typescript5};
use crate::projects::commit;

const WHAT: &str = "Footprint";

pub(super) fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let Resident { total, note } = with_five_servers(bench)?;
    let case = "Resident memory with five servers, MB";
    let resident = Figure::amount(WHAT, case, total, Target::Below(35.0, 10.0));

    let sandbox = bench.sandbox();
    let list = sandbox.mcp().request("tools/list", json!({}));
    ensure!(list["tools"].as_array().is_some_and(|tools| tools.len() == 3), "the tools: {list}");
    let kilobytes = list.to_string().len() as f64 / 1024.0;
    let tools =
        Figure::amount(WHAT, "`tools/list`, three tools, KB", kilobytes, Target::Below(5.0, 3.0));
    Ok(vec![Figure { note, ..resident }, tools])
}

/// Our memory once each of five servers has judged an edit.
fn with_five_servers(bench: &Bench) -> Result<Resident> {
    let (sandbox, mut projects) = (bench.sandbox(), Vec::new());
    sandbox.configure("servers.ty.disabled = true");
    for server in [Pyright, Typescript5, Gopls, Clangd, RustAnalyzer] {
        let root = sandbox.path(&server.id());
        let files = server.subject().project.files(&root)?;
        let nested = files.iter().map(|(path, it)| (format!("{}/{path}", server.id()), it.clone()));
        commit(sandbox.root(), &nested.collect())?;
        projects.push((server, root, files));
    }
    let mut agent = Agent::start(&sandbox);
    for (server, root, files) in &projects {
        let subject = server.subject();
        agent.look_at(&format!("{}/{}", server.id(), subject.functions[0].0))?;
        let edited = subject.with_parameter(files, subject.functions[0])?;
        agent.break_and_mend(root, files, &edited)?;
    }
    let status = agent.mcp.lsp(json!({"action": "status"}));
    let servers = status["details"]["servers"].as_array().into_iter().flatten();
    ensure!(servers.filter(|it| it["state"] == "running").count() == 5, "{}", status["text"]);
    Resident::of(&[agent])
}
