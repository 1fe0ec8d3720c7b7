//! `cargo xtask bench`: times the binary beside what a user could run in its place. The two sides
//! take turns within one run, and every answer is checked.

mod answer;
mod bare;
mod batch;
mod chart;
mod figure;
mod generated;
mod host;
mod large;
mod mcpls;
mod processes;
mod resident;
mod rows;
mod stage;
mod subject;

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use crate::projects::cache_folder;
use figure::Figure;
use rows::Row;
use stage::Bench;
use subject::Server;

/// The table in `docs/performance.md` lies between these two lines.
const MARKS: [&str; 2] = ["<!-- figures -->\n", "<!-- end of figures -->\n"];

/// Time the binary beside batch checkers, a bare client and mcpls (Linux only)
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The rows to measure [default: all]
    rows: Vec<Row>,
    /// Only these servers, in the rows that compare server by server
    #[arg(long, value_delimiter = ',')]
    servers: Vec<Server>,
    /// The lsp-warden to time [default: build one in release mode]
    #[arg(long)]
    binary: Option<PathBuf>,
    /// Only try out the rows for large code, on small projects, and keep no figures
    #[arg(long, conflicts_with = "write")]
    small: bool,
    /// Time at most this many edits in each row, and keep no figures
    #[arg(long, conflicts_with = "write")]
    samples: Option<NonZeroUsize>,
    /// Put the latest figures of every row into docs/performance.md, and draw its chart
    #[arg(long)]
    write: bool,
    /// Print every sample
    #[arg(long)]
    verbose: bool,
}

impl Args {
    fn wants(&self, row: Row, server: Option<Server>) -> bool {
        (self.rows.contains(&row) || self.rows.is_empty())
            && (self.servers.is_empty() || server.is_none_or(|it| self.servers.contains(&it)))
    }
}

pub(crate) fn run(args: Args) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the benchmark reads /proc, so it needs Linux");
    let binary = args.binary.clone().map_or_else(|| crate::cargo::binary("release"), Ok)?;
    // The Go project comes with the toolchain.
    crate::tools::rerun_with(&binary, &["gopls", "go"])?;
    let bench = Bench::new(&binary, &args)?;
    let (mut measured, mut latest, mut failures) = (Vec::new(), Vec::new(), 0);
    for &row in Row::value_variants() {
        for &server in row.servers() {
            let name = format!("{row:?}-{}", server.map(Server::id).unwrap_or_default());
            let kept = cache_folder("bench")?.join(&name).with_extension("json");
            if args.wants(row, server) {
                eprintln!("   Measuring {}", name.trim_end_matches('-'));
                let figures = row.measure(&bench, server).unwrap_or_else(|error| {
                    eprintln!("error: {error:#}");
                    failures += 1;
                    Vec::new()
                });
                figures.iter().for_each(|figure| eprintln!("{}", figure.line()));
                if !args.small && args.samples.is_none() {
                    fs::write(&kept, serde_json::to_vec(&figures)?)?;
                }
                measured.extend(figures);
            }
            if let Ok(json) = fs::read(&kept) {
                latest.extend(serde_json::from_slice::<Vec<Figure>>(&json)?);
            }
        }
    }
    figure::group(&mut measured);
    figure::group(&mut latest);
    println!("{}", figure::tables(&measured));
    ensure!(failures == 0, "{failures} of the measurements failed, or got a wrong answer");
    if args.write { publish(&latest) } else { Ok(()) }
}

fn publish(figures: &[Figure]) -> Result<()> {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("docs").join("performance.md");
    let text = fs::read_to_string(&page)?;
    let [begin, end] = MARKS;
    let parts = text.split_once(begin).zip(text.split_once(end));
    let ((before, _), (_, after)) = parts.context("docs/performance.md has lost its marks")?;
    fs::write(&page, [before, begin, &figure::tables(figures), end, after].concat())?;
    Ok(fs::write(page.with_extension("svg"), chart::draw(figures))?)
}
