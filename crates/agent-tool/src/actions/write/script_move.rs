//! The edits for a move that the servers leave out in JavaScript and TypeScript: in files of no
//! loaded project, in `require` and test mocks, and for stylesheets and other assets.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use warden_catalog::resolved;
use warden_files::read_source;
use warden_lsp_proto::{Encoding, LineIndex, Operation, Range, TextEdit, WorkspaceEdit};
use warden_scope::{Family, Index, stale_specifiers};

use crate::checkout::Checkout;
use crate::phrase::some_of;
use crate::{Error, blocking};

/// `moved` holds the files at or under `from`, and `known` the servers' edits.
pub(super) async fn edits(
    checkout: &Checkout,
    (from, to): (&Path, &Path),
    moved: &[PathBuf],
    (known, encoding): (&[Operation], Encoding),
) -> Result<WorkspaceEdit, Error> {
    if moved.iter().all(|path| Family::of_name(path).is_some_and(|it| it != Family::Script)) {
        return Ok(WorkspaceEdit::default());
    }
    let (repository, limit) = (checkout.repository().await?, checkout.search_limit());
    let (old, group) = (from.to_owned(), Family::Script.into());
    let mut files = repository.search(&group, move |it| importers(it, &old, limit)).await?;
    files.extend(moved.iter().filter(|it| Family::of_name(it) == Some(Family::Script)).cloned());

    let (mut operations, mut left) = (Vec::new(), Vec::new());
    for path in files.into_iter().filter(|path| repository.inventory().owns(path)) {
        let Ok(text) = read_source(&path) else { continue };
        let (file, code, old, new) = (path.clone(), text.clone(), from.to_owned(), to.to_owned());
        let found = blocking(move || stale_specifiers(&file, &code, (&old, &new), limit)).await?;
        let (lines, taken) = (LineIndex::new(text.as_bytes()), ranges_in(known, &path));
        left.extend((found.is_none() && taken.is_empty()).then(|| checkout.show(&path)));
        let mut edits = Vec::new();
        for stale in found.into_iter().flatten() {
            let [start, end] =
                [stale.span.start, stale.span.end].map(|at| lines.position(at, encoding));
            if taken.iter().any(|it| (it.start.line..=it.end.line).contains(&start.line)) {
                continue;
            }
            match stale.new {
                Some(new_text) => edits.push(TextEdit { range: Range::new(start, end), new_text }),
                None => left.push(format!("{}:{}", checkout.show(&path), start.line + 1)),
            }
        }
        if path == from && from.parent() != to.parent() && is_component(&path) {
            let edited = taken.iter().chain(edits.iter().map(|it| &it.range));
            let edited: BTreeSet<_> = edited.map(|it| it.start.line).collect();
            let stale = lines_with_relative_paths(&text).filter(|line| !edited.contains(line));
            left.extend(stale.map(|line| format!("{}:{}", checkout.show(to), line + 1)));
        }
        let has_edits = !edits.is_empty();
        operations.extend(has_edits.then_some(Operation::Edit { path, version: None, edits }));
    }
    if !left.is_empty() {
        checkout.note(format!("A path may be out of date in {}.", some_of(&left, 10)));
    }
    Ok(WorkspaceEdit { operations })
}

fn is_component(path: &Path) -> bool {
    ["vue", "svelte", "astro"].iter().any(|it| path.extension() == Some(it.as_ref()))
}

/// Found by their spelling, since no grammar reads the markup and the styles of a component.
fn lines_with_relative_paths(text: &str) -> impl Iterator<Item = u32> {
    let is_relative = |quoted: &str| quoted.starts_with("./") || quoted.starts_with("../");
    let has_path = move |line: &str| line.split(['"', '\'', '(']).skip(1).any(is_relative);
    (0..).zip(text.lines()).filter_map(move |(at, line)| has_path(line).then_some(at))
}

/// The files that spell the name of what moves, and for an `index` those that import its folder.
fn importers(index: &mut Index, from: &Path, limit: std::time::Instant) -> BTreeSet<PathBuf> {
    let name = from.file_name().unwrap_or_default().to_string_lossy();
    let name = name.split('.').find(|part| !part.is_empty()).unwrap_or_default();
    let spelled = [format!("/{name}"), format!("/.{name}")];
    let mut files = index.files_with(name);
    files.retain(|it| read_source(it).is_ok_and(|it| spelled.iter().any(|end| it.contains(end))));
    if name == "index" {
        files.extend(index.likely_importers(from, limit));
    }
    files.into_iter().collect()
}

fn ranges_in(operations: &[Operation], file: &Path) -> Vec<Range> {
    let edits = operations.iter().flat_map(|operation| match operation {
        Operation::Edit { path, edits, .. }
            if path.file_name() == file.file_name() && resolved(path) == file =>
        {
            &edits[..]
        }
        _ => &[],
    });
    edits.map(|edit| edit.range).collect()
}
