//! Our resident memory with five servers at work, and what the tools cost in a model's context.

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::bench::figure::{Figure, Target, number};
use crate::bench::processes::memory;
use crate::bench::stage::{Agent, Bench, commit};
use crate::bench::subject::Server::{Clangd, Gopls, Pyright, RustAnalyzer, Typescript5};

const WHAT: &str = "Footprint";

pub(super) fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let (sandbox, mut projects) = (bench.sandbox(), Vec::new());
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
        let verdict = agent.edit(root, files, &edited)?;
        ensure!(!verdict.introduced.is_empty(), "{} finds no error", server.id());
        agent.undo(root, &edited, files)?;
    }
    let status = agent.mcp.lsp(json!({"action": "status"}));
    let servers = status["details"]["servers"].as_array().into_iter().flatten();
    ensure!(servers.filter(|it| it["state"] == "running").count() == 5, "{}", status["text"]);

    let sizes: Option<Vec<_>> = agent.pids.iter().map(|&pid| memory(pid)).collect();
    let [[daemon, _], [mcp, mcp_alone]] =
        sizes.and_then(|it| it.try_into().ok()).context("no daemon runs")?;
    let note = format!("RSS: the daemon {}, `mcp` {}", number(daemon), number(mcp));
    let case = "Resident memory with five servers, MB";
    // They run one binary, whose pages are in memory once.
    let resident = Figure::amount(WHAT, case, daemon + mcp_alone, Target::Below(25.0, 10.0));

    let list = agent.mcp.request("tools/list", json!({}));
    ensure!(list["tools"].as_array().is_some_and(|tools| tools.len() == 2), "the tools: {list}");
    let kilobytes = list.to_string().len() as f64 / 1024.0;
    let tools =
        Figure::amount(WHAT, "`tools/list`, both tools, KB", kilobytes, Target::Below(4.0, 3.0));
    Ok(vec![Figure { note, ..resident }, tools])
}
