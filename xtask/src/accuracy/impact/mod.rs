//! `cargo xtask accuracy impact`: seeded faults in real projects. The tests that `impact` lists are
//! judged by those that fail, beside the closure of imports and `vitest related`.

mod faults;
mod imports;
mod record;
mod runs;
mod table;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Parser, ValueEnum};
use serde_json::Value;
use warden_testkit::Sandbox;

use crate::projects::{Files, Tested, change_tree, commit, output};
use crate::{cargo, tools};
use record::{Noticed, Record};
use table::{Row, Score};

/// Only `impact`, judged by the tests that notice seeded faults in real projects
#[derive(Parser)]
pub(super) struct Args {
    /// The projects to try [default: all]
    #[arg(long, value_delimiter = ',')]
    projects: Vec<Tested>,
    /// Decides which faults are made
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many faults that the tests notice to make in each project
    #[arg(long, default_value_t = 20)]
    faults: usize,
    /// The lsp-warden to try [default: build one in release mode]
    #[arg(long)]
    binary: Option<PathBuf>,
    /// Skip `vitest related`
    #[arg(long)]
    no_peers: bool,
    /// Show each fault with a failing file that is missed, or with none among the first three
    #[arg(long)]
    verbose: bool,
    /// Only make the faults and run the tests, whose results are kept in target/projects
    #[arg(long)]
    oracle_only: bool,
}

impl Args {
    /// Every project.
    pub(super) fn all(seed: u64, binary: PathBuf) -> Self {
        Self { seed, binary: Some(binary), ..Self::parse_from(["impact"]) }
    }
}

pub(super) fn run(args: &Args) -> Result<()> {
    let projects = if args.projects.is_empty() { Tested::value_variants() } else { &args.projects };
    let binary = args.binary.clone().map_or_else(|| cargo::binary("release"), Ok)?;
    tools::rerun_with(&binary, &Tested::tools(projects))?;
    let mut rows = Vec::new();
    for &project in projects {
        rows.push(measure(project, &binary, args).with_context(|| project.label())?);
    }
    println!("{}", table::table(&rows));
    match rows.iter().map(|row| row.ours.missed()).sum() {
        0_usize => Ok(()),
        missed => bail!("`impact` misses {missed} failing test files: --verbose shows them"),
    }
}

fn measure(project: Tested, binary: &Path, args: &Args) -> Result<Row> {
    let files = project.files()?;
    let record = Record::of(project, &files, args)?;
    let mut row = Row { project: project.label(), tests: record.tests.len(), ..Row::default() };
    let ours = (!args.oracle_only).then(|| Ours::start(project, &files, binary)).transpose()?;
    for noticed @ Noticed { fault, failing, closure } in &record.noticed {
        row.closure.count(closure, failing);
        if let Some(related) = record.related.get(&fault.path).filter(|_| !args.no_peers) {
            row.related.count(related, failing);
        }
        let Some(ours) = &ours else { continue };
        let listed = ours.tests(&files, &fault.made_in(&files)).context(fault.to_string())?;
        row.ours.count(&listed, failing);
        if args.verbose {
            show(project, noticed, &listed);
        }
    }
    Ok(row)
}

/// Prints a fault for which our list falls short.
fn show(project: Tested, Noticed { fault, failing, .. }: &Noticed, listed: &[String]) {
    let missed = Vec::from_iter(failing.iter().filter(|it| !listed.contains(it)));
    let word = match (missed.is_empty(), Score::is_early(listed, failing)) {
        (true, true) => return,
        (true, false) => "late".into(),
        (false, _) => format!("MISSED {missed:?}"),
    };
    let head = &listed[..listed.len().min(6)];
    println!("{}, {fault}: {word}", project.label());
    println!("  failing: {failing:?}\n  first of {} listed: {head:?}\n", listed.len());
}

/// The side under test: the binary, in a trusted checkout of its own. Dropping it ends its daemon.
struct Ours(Sandbox);

impl Ours {
    fn start(project: Tested, files: &Files, binary: &Path) -> Result<Self> {
        let ours = Self(Sandbox::new().with_binary(binary).with_daemon());
        commit(ours.0.root(), files)?;
        project.install(ours.0.root())?;
        output(ours.0.command().arg("trust")).map(|_| ours)
    }

    /// The test files that it lists for a change, nearest first.
    fn tests(&self, files: &Files, changed: &Files) -> Result<Vec<String>> {
        change_tree(self.0.root(), files, changed)?;
        let call = ["impact", "--since", "HEAD", "--timeout", "300", "--json"];
        let done = self.0.command().args(call).output()?;
        change_tree(self.0.root(), changed, files)?;
        let answer: Value = serde_json::from_slice(&done.stdout)
            .with_context(|| String::from_utf8_lossy(&done.stderr).into_owned())?;
        ensure!(answer["success"] == true, "`impact` says {}", answer["text"]);
        let tests = answer["details"]["tests"].as_array().into_iter().flatten();
        Ok(tests.filter_map(|test| test["path"].as_str().map(String::from)).collect())
    }
}

impl Drop for Ours {
    fn drop(&mut self) {
        let _ = self.0.command().args(["daemon", "stop"]).output();
    }
}
