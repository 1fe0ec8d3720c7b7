//! Times a checkpointed write against a plain write, sync and rename of each file.

use std::error::Error;
use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, Instant};

use warden_edits::{Label, Workspace};
use warden_lsp_proto::{Encoding, Operation, Position, Range, TextEdit, WorkspaceEdit};

fn main() -> Result<(), Box<dyn Error>> {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    println!("files\tedits a file\tplain\tplan and apply\tdiff");
    for (files, edits) in [(1_000, 1), (10_000, 1), (1, 10_000), (1, 100_000)] {
        let (root, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let text: String = (0..edits.max(200)).map(|line| format!("line {line}\n")).collect();
        let paths: Vec<_> =
            (0..files).map(|n| root.path().join(format!("{}/{n}", n / 100))).collect();
        for path in &paths {
            fs::create_dir_all(path.with_file_name(""))?;
            fs::write(path, &text)?;
        }

        let start = Instant::now();
        for path in &paths {
            let temporary = path.with_extension("tmp");
            let mut file = File::create(&temporary)?;
            file.write_all(text.as_bytes())?;
            file.sync_all()?;
            fs::rename(temporary, path)?;
        }
        let plain = start.elapsed();

        let insert = |line| {
            let at = Position::new(line, 0);
            TextEdit { range: Range::new(at, at), new_text: "new ".into() }
        };
        let edit =
            |path| Operation::Edit { path, version: None, edits: (0..edits).map(insert).collect() };
        let edit = WorkspaceEdit { operations: paths.into_iter().map(edit).collect() };
        let start = Instant::now();
        let plan = Workspace::new(&root, &state).plan(&edit, Encoding::Utf16)?;
        let planned = start.elapsed();
        std::hint::black_box(plan.diff(48 << 10));
        let diff = start.elapsed() - planned;
        plan.apply(&Label::new("benchmark"), Instant::now() + Duration::from_secs(10))?;
        println!("{files}\t{edits}\t{plain:.0?}\t{:.0?}\t{diff:.0?}", start.elapsed() - diff);
    }
    Ok(())
}
