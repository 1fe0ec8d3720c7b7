//! Runs the catalog's servers for real, through the binary, and records what each did.

mod trial;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{cargo, servers_page, tools};

const HEADER: &str = "# Written by `cargo xtask conformance`: the servers that passed.\n\n";

/// Install servers, and try each on a navigation and a seeded error. It needs the network.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Server ids. The default is every server that has a case.
    servers: Vec<String>,
    /// Try this program, such as an old release, as the one server that is named. Nothing is
    /// recorded, and an answer that names the version needed passes too.
    #[arg(long, requires = "servers")]
    program: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    servers: Vec<String>,
    /// A copy on `PATH` will do, since the server belongs with a toolchain.
    #[serde(default)]
    from_path: bool,
    /// Packages that the project itself needs.
    #[serde(default)]
    npm: Vec<String>,
    #[serde(default)]
    config: String,
    files: BTreeMap<String, String>,
    file: String,
    ask: Option<serde_json::Value>,
    #[serde(default)]
    answer: String,
    #[serde(rename = "break")]
    breakage: Option<(String, String)>,
    #[serde(default)]
    expect: String,
}

/// What a server did in its last run.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Passed {
    pub(crate) version: Option<String>,
    /// The action that it answered rightly.
    pub(crate) navigation: Option<String>,
    /// The weakest certainty of its verdicts.
    pub(crate) certainty: String,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let cases = cases()?;
    for id in &args.servers {
        ensure!(cases.iter().any(|case| case.servers.contains(id)), "cases.toml lacks {id}");
    }
    let binary = cargo::binary("dev")?;
    let tools = tools::provide(&binary, &["node", "shellcheck", "fish", "dart"])?;
    let (home, program) = (cargo::target()?.join("conformance"), args.program);
    let bench = trial::Bench { binary, home, tools, program };
    let mut failed = Vec::new();
    for (case, id) in cases.iter().flat_map(|case| case.servers.iter().map(move |id| (case, id))) {
        if !args.servers.is_empty() && !args.servers.contains(id) {
            continue;
        }
        let outcome = bench.run(id, case);
        if bench.program.is_some() {
            return match outcome {
                Err(error) if error.to_string().contains("or later is needed") => {
                    println!("{id}: {error}");
                    Ok(())
                }
                outcome => outcome.map(|passed| println!("{id}: {passed:?}")),
            };
        }
        let mut results = results()?;
        match outcome {
            Ok(passed) => drop(results.insert(id.clone(), passed)),
            Err(error) => {
                println!("{id}: FAILED: {error:#}");
                results.remove(id);
                failed.push(id.as_str());
            }
        }
        std::fs::write(results_file(), HEADER.to_owned() + &toml::to_string(&results)?)?;
    }
    servers_page::write()?;
    ensure!(failed.is_empty(), "these failed: {}", failed.join(", "));
    Ok(())
}

fn cases() -> Result<Vec<Case>> {
    let mut file: BTreeMap<String, Vec<Case>> = toml::from_str(include_str!("cases.toml"))?;
    file.remove("case").context("cases.toml has no case")
}

pub(crate) fn results() -> Result<BTreeMap<String, Passed>> {
    Ok(toml::from_str(&std::fs::read_to_string(results_file())?)?)
}

fn results_file() -> PathBuf {
    servers_page::repository().join("xtask/src/conformance/results.toml")
}

#[test]
fn every_case_is_for_a_catalog_server_and_breaks_its_own_file() {
    let catalog = servers_page::catalog().unwrap();
    for case in cases().unwrap() {
        assert!(case.servers.iter().all(|id| catalog.contains_key(id)), "{:?}", case.servers);
        let text = &case.files[&case.file];
        assert!(case.breakage.is_none_or(|(old, _)| text.contains(&old)), "{}", case.file);
    }
}
