//! The `apply` command, checkpoint included, beside plain writes and beside a tenth of the work.
//!
//! It writes copies of rxjs's files, and each must have the expected bytes afterwards.

use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use warden_lsp_proto::path_to_uri;
use warden_testkit::Sandbox;

use crate::bench::figure::{Figure, Target};
use crate::bench::stage::Bench;
use crate::projects::{Files, Project, write_tree};

const WHAT: &str = "`apply`, checkpoint included";
const ROUNDS: usize = 3;

/// Files that get a new comment at the start of their first `edits` lines in each round.
struct Workload {
    sandbox: Sandbox,
    files: Files,
    edits: usize,
}

pub(super) fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let sources = Project::Rxjs.files("".as_ref())?;
    let wide = |count| {
        let numbered = sources.values().cycle().take(count).enumerate();
        let files = numbered.map(|(n, text)| (format!("{}/{n}.ts", n / 100), text.clone()));
        Workload::new(bench, files.collect(), 1)
    };
    let long =
        |edits| Workload::new(bench, [("a.ts".into(), "f();\n".repeat(edits))].into(), edits);
    let [mut plain, mut small, mut large] = [wide(1_000)?, wide(1_000)?, wide(10_000)?];
    let [mut few, mut many] = [long(10_000)?, long(100_000)?];
    let (mut cost, mut by_files, mut by_edits) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let thousand = small.apply()?;
        cost.push(bench.sample("plain", [thousand, plain.write()?]));
        by_files.push(bench.sample("files", [large.apply()?, thousand]));
        by_edits.push(bench.sample("edits", [many.apply()?, few.apply()?]));
    }
    let linear = Target::Within(13.0, 10.0);
    Ok(vec![
        Figure::of(
            WHAT,
            "1,000 files, beside write, fsync and rename",
            &cost,
            Target::Within(3.0, 1.0),
        ),
        Figure::of(WHAT, "10,000 files, beside 1,000", &by_files, linear),
        Figure::of(WHAT, "100,000 edits in one file, beside 10,000", &by_edits, linear),
    ])
}

impl Workload {
    fn new(bench: &Bench, files: Files, edits: usize) -> Result<Self> {
        let sandbox = bench.sandbox();
        write_tree(sandbox.root(), &files)?;
        // The daemon and the session start here, and not on the clock.
        sandbox.json(&["status"]);
        Ok(Self { sandbox, files, edits })
    }

    /// Makes the next round's edit in memory, and returns what it inserts. No side is to pay for
    /// what another left unwritten.
    fn advance(&mut self) -> Result<String> {
        let comment = format!("/*{}*/", fastrand::u16(..));
        for text in self.files.values_mut() {
            let lines = text.split_inclusive('\n').enumerate();
            *text = lines
                .flat_map(|(n, it)| [if n < self.edits { &*comment } else { "" }, it])
                .collect();
        }
        std::process::Command::new("sync").status()?;
        Ok(comment)
    }

    fn apply(&mut self) -> Result<Duration> {
        let comment = self.advance()?;
        let insert = |line| {
            let at = json!({"line": line, "character": 0});
            json!({"range": {"start": at, "end": at}, "newText": comment})
        };
        let edits = |file: &String| {
            (path_to_uri(&self.sandbox.path(file)), Value::from_iter((0..self.edits).map(insert)))
        };
        let edit = self.sandbox.home().join("edit.json");
        fs::write(
            &edit,
            json!({"changes": Value::from_iter(self.files.keys().map(edits))}).to_string(),
        )?;

        let start = Instant::now();
        let ran = self.sandbox.run(&["apply", &edit.to_string_lossy()]);
        let time = start.elapsed();
        let written = self.files.iter().all(|(file, text)| self.sandbox.read(file) == *text);
        ensure!(ran.code == Some(0) && written, "`apply` went wrong: {ran:?}");
        Ok(time)
    }

    fn write(&mut self) -> Result<Duration> {
        self.advance()?;
        let start = Instant::now();
        for (file, text) in &self.files {
            let path = self.sandbox.path(file);
            let mut temporary = File::create(path.with_extension("tmp"))?;
            temporary.write_all(text.as_bytes())?;
            temporary.sync_all()?;
            fs::rename(path.with_extension("tmp"), path)?;
        }
        Ok(start.elapsed())
    }
}
