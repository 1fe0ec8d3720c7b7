//! `cargo xtask by-name`: `read` and `replace` on every declaration of real projects.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use warden_testkit::{Mcp, Sandbox};

use crate::projects::{Project, write_tree};
use crate::{cargo, tools};

const PROJECTS: [(Project, &[&str]); 5] = [
    (Project::Click, &[".py"]),
    (Project::Rxjs, &[".ts"]),
    (Project::Semver, &[".rs"]),
    (Project::Pprof, &[".go"]),
    (Project::Lua, &[".c", ".h"]),
];
const TOOLS: &[&str] =
    &["node", "pyright", "typescript_language_server", "rust_analyzer", "gopls", "clangd", "go"];
/// The savings and times are taken on this many functions, spread evenly over a project.
const SAMPLES: usize = 20;

/// Read and replace every declaration of five real projects, and measure what that saves
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only these projects
    projects: Vec<Project>,
    /// The lsp-warden to run [default: build one in release mode]
    #[arg(long)]
    binary: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let binary = args.binary.map_or_else(|| cargo::binary("release"), Ok)?;
    tools::rerun_with(&binary, TOOLS)?;
    println!(
        "| Project | Declarations | Refused | Changed | Bytes by name | Bytes by file | `read` ÷ `hover` |"
    );
    println!("| --- | --- | --- | --- | --- | --- | --- |");
    let mut changed = 0;
    for (project, extensions) in PROJECTS {
        if args.projects.is_empty() || args.projects.contains(&project) {
            changed += try_project(&binary, project, extensions)?;
        }
    }
    ensure!(changed == 0, "{changed} declarations did not come back as they were");
    Ok(())
}

/// Prints a row, and returns how many round trips changed a file.
fn try_project(binary: &Path, project: Project, extensions: &[&str]) -> Result<usize> {
    let sandbox = Sandbox::new().with_binary(binary);
    let files = project.files(sandbox.root())?;
    write_tree(sandbox.root(), &files)?;
    let mut mcp = sandbox.mcp();
    let (mut all, mut refused, mut changed, mut functions) = (0, 0, 0, Vec::new());
    for (file, text) in files.iter().filter(|it| extensions.iter().any(|end| it.0.ends_with(end))) {
        for symbol in symbols(&mut mcp, file)? {
            let place = json!({ "file": file, "line": symbol["line"], "column": symbol["column"] });
            let read = mcp.lsp(call("read", &place));
            let source = read["details"]["source"].as_str().unwrap_or_default();
            let replaced = mcp.lsp(replacement(&place, source));
            all += 1;
            if replaced["success"] != true {
                eprintln!(
                    "refused: {place}: {}",
                    if source.is_empty() { &read } else { &replaced }["text"]
                );
                refused += 1;
            } else if sandbox.read(file) != *text {
                eprintln!("CHANGED: {place}");
                sandbox.write(file, text);
                changed += 1;
            } else if matches!(symbol["kind"].as_str(), Some("function" | "method")) {
                functions.push((place, text.len()));
            }
        }
    }
    let samples = functions.iter().step_by((functions.len() / SAMPLES).max(1)).take(SAMPLES);
    let (mut by_name, mut by_file, mut ratios) = (0, 0, Vec::new());
    for (place, file_bytes) in samples {
        let (ask, read) = (call("read", place), mcp.lsp(call("read", place)));
        let source = read["details"]["source"].as_str().unwrap_or_default();
        let answer = read["text"].as_str().unwrap_or_default();
        by_name +=
            ask.to_string().len() + answer.len() + replacement(place, source).to_string().len();
        by_file += file_bytes
            + json!({ "file": place["file"], "old": source, "new": source }).to_string().len();
        let [read, hover] = ["read", "hover"].map(|action| fastest(&mut mcp, &call(action, place)));
        ratios.push(read.div_duration_f64(hover));
    }
    ratios.sort_by(f64::total_cmp);
    let ratio = ratios.get(ratios.len() / 2).context("the project has no function")?;
    println!(
        "| {} | {all} | {refused} | {changed} | {by_name} | {by_file} | {ratio:.2} |",
        project.label()?
    );
    Ok(changed)
}

fn symbols(mcp: &mut Mcp, file: &str) -> Result<Vec<Value>> {
    let mut all = Vec::new();
    loop {
        let page = mcp
            .lsp(json!({ "action": "symbols", "file": file, "offset": all.len(), "timeout": 120 }));
        let found =
            page["details"]["locations"].as_array().with_context(|| page["text"].to_string())?;
        all.extend(found.iter().cloned());
        if found.is_empty() || page["details"]["total"] == all.len() {
            return Ok(all);
        }
    }
}

fn call(action: &str, place: &Value) -> Value {
    let mut call = place.clone();
    call["action"] = action.into();
    call
}

fn replacement(place: &Value, source: &str) -> Value {
    let mut call = call("replace", place);
    (call["text"], call["apply"]) = (source.into(), true.into());
    call
}

fn fastest(mcp: &mut Mcp, call: &Value) -> Duration {
    let time = |_| {
        mcp.lsp(call.clone());
        mcp.elapsed
    };
    (0..5).map(time).min().unwrap_or_default()
}
