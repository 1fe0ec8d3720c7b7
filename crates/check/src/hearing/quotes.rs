//! Gives errors the text of their lines, which saves the model a read.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use warden_files::read_source;
use warden_workspace::Inventory;

use crate::Problem;
use crate::matching::lines;

/// No text has room for the lines of more files.
const MAX_FILES: usize = 100;

/// It reads the disk, so it belongs before the test that no source has changed under a hearing.
pub(super) fn add<'a>(problems: impl Iterator<Item = &'a mut Problem>, inventory: &Inventory) {
    let mut files = FxHashMap::<String, Vec<&mut Problem>>::default();
    for problem in problems {
        if files.len() < MAX_FILES || files.contains_key(&problem.path) {
            files.entry(problem.path.clone()).or_default().push(problem);
        }
    }
    for (path, problems) in files.into_iter().filter(|it| inventory.is_quotable(Path::new(&it.0))) {
        let Ok(text) = read_source(Path::new(&path)) else { continue };
        // A minified file has all its errors on one long line, so they share it.
        let (lines, mut shared) = (lines(&text), FxHashMap::default());
        for problem in problems {
            let at = problem.line.saturating_sub(1) as usize;
            let line = || lines.get(at).map(|&it| Arc::<str>::from(it));
            problem.line_text.clone_from(shared.entry(at).or_insert_with(line));
        }
    }
}
