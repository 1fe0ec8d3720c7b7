//! Writes the tables of `docs/servers.md`, from the catalog and the conformance results.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::conformance::{self, Passed};

const MARK: &str = "<!-- `cargo xtask servers-page` writes everything below. -->\n";

/// Write the tables of docs/servers.md
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Fail if they are out of date, and write nothing
    #[arg(long)]
    check: bool,
}

/// The part of a catalog entry that the page shows.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Entry {
    command: String,
    extensions: Vec<String>,
    file_names: Vec<String>,
    linter: bool,
    finality: Option<String>,
    settle_ms: Option<u64>,
    checks_with: Option<String>,
    install_hint: String,
    install: Vec<Recipe>,
    tsserver_plugin: Plugin,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Plugin {
    judges: bool,
}

#[derive(Deserialize)]
struct Recipe {
    with: String,
}

pub(crate) fn run(args: Args) -> Result<()> {
    if !args.check {
        return write();
    }
    let current = fs::read_to_string(page_file())? == page()?;
    ensure!(current, "docs/servers.md is out of date: run `cargo xtask servers-page`");
    Ok(())
}

pub(crate) fn write() -> Result<()> {
    Ok(fs::write(page_file(), page()?)?)
}

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

pub(crate) fn catalog() -> Result<BTreeMap<String, Entry>> {
    let mut servers = BTreeMap::new();
    for file in fs::read_dir(repository().join("crates/catalog/data/servers"))? {
        let tables: BTreeMap<String, BTreeMap<_, _>> =
            toml::from_str(&fs::read_to_string(file?.path())?)?;
        servers.extend(tables.into_values().flatten());
    }
    Ok(servers)
}

fn page_file() -> PathBuf {
    repository().join("docs/servers.md")
}

fn page() -> Result<String> {
    let old = fs::read_to_string(page_file())?;
    let (prose, _) = old.split_once(MARK).context("docs/servers.md has lost its mark")?;
    let results = conformance::results()?;
    let (mut run, mut others) = (Vec::new(), Vec::new());
    for (id, entry) in catalog()? {
        match results.get(&id) {
            Some(passed) => run.push(row_of_passed(&id, &entry, passed)),
            None => others.push(row_of_untried(&id, &entry)),
        }
    }
    Ok(format!(
        "{prose}{MARK}\n## Servers that were run\n\nThese {} passed.\n\n\
         | Server | Files | Version | Asked for | Certainty | `install` uses |\n\
         | --- | --- | --- | --- | --- | --- |\n{}\n\
         ## Servers that were not run\n\nThese {} are configured, but untried. \
         `lsp-warden doctor` shows whether one works for you.\n\n\
         | Server | Files | Program | To get it | `install` uses |\n\
         | --- | --- | --- | --- | --- |\n{}",
        run.len(),
        run.concat(),
        others.len(),
        others.concat(),
    ))
}

fn row_of_passed(id: &str, entry: &Entry, passed: &Passed) -> String {
    let mut certainty = format!("`{}`", passed.certainty);
    match (passed.certainty.as_str(), &entry.finality) {
        ("settled", _) => certainty += &format!(" after {} ms", entry.settle_ms.unwrap_or(800)),
        _ if entry.tsserver_plugin.judges => {
            certainty += " in `typescript_language_server`, whose version this is";
        }
        ("final", Some(finality)) => certainty += &format!(" by `{finality}`"),
        _ => {}
    }
    let needs = entry.checks_with.iter().map(|program| program.trim_start_matches("./"));
    certainty.extend(needs.map(|program| format!("; needs `{program}`")));
    let version = passed.version.as_deref().unwrap_or("(it gives none)");
    let navigation = passed.navigation.as_deref().unwrap_or_default();
    row(id, entry, &format!("{version} | {navigation} | {certainty}"))
}

fn row_of_untried(id: &str, entry: &Entry) -> String {
    row(id, entry, &format!("`{}` | {}", entry.command, entry.install_hint))
}

fn row(id: &str, entry: &Entry, middle: &str) -> String {
    let dotted = entry.extensions.iter().map(|extension| format!(".{extension}"));
    let files = dotted.chain(entry.file_names.clone()).collect::<Vec<_>>().join(" ");
    let installers: Vec<_> = entry.install.iter().map(|recipe| recipe.with.as_str()).collect();
    let role = if entry.linter { " (linter)" } else { "" };
    format!("| `{id}`{role} | {files} | {middle} | {} |\n", installers.join(", "))
}

#[test]
fn the_page_is_up_to_date() {
    run(Args { check: true }).unwrap();
}
