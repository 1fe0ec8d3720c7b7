//! The edits for a move that come from a language's own rules, and not from its server.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use warden_catalog::resolved;
use warden_files::read_source;
use warden_lsp_proto::{Encoding, LineIndex, Operation, Range, TextEdit, WorkspaceEdit};
use warden_scope::{ImportEdit, Index, Language, rules};

use super::Move;
use crate::checkout::Checkout;
use crate::phrase::some_of;
use crate::target::Target;
use crate::{Error, blocking};

/// `moved` holds the files that move, and `known` the servers' edits, whose lines are left alone.
pub(super) async fn edits(
    checkout: &Checkout,
    language: Language,
    step: &Move,
    moved: &[PathBuf],
    (known, encoding): (&[Operation], Encoding),
) -> Result<WorkspaceEdit, Error> {
    let (repository, rules) = (checkout.repository().await?, rules(Some(language)));
    let (from, limit) = (step.from.clone(), checkout.search_limit());
    let importers = move |index: &mut Index| rules.importers_of(index, &from, limit);
    let mut files = BTreeSet::from_iter(repository.search(&language.into(), importers).await?);
    files.extend(moved.iter().filter(|it| Language::of_name(it) == Some(language)).cloned());

    let (mut operations, mut left) = (Vec::new(), Vec::new());
    for path in files.into_iter().filter(|path| repository.inventory().owns(path)) {
        let (text, shown) = (read_source(&path).ok(), checkout.show(&step.new_path(&path)));
        let (file, code, from, to) =
            (path.clone(), text.clone(), step.from.clone(), step.to.clone());
        let found =
            blocking(move || rules.import_edits(&file, &code?, (&from, &to), limit)).await?;
        let taken = ranges_in(known, &path);
        let Some((text, found)) = text.zip(found) else {
            left.extend(taken.is_empty().then_some(shown));
            continue;
        };
        let lines = LineIndex::new(text.as_bytes());
        let place = |at: usize| lines.position(at, encoding);
        let is_open = |at: usize| {
            taken.iter().all(|it| !(it.start.line..=it.end.line).contains(&place(at).line))
        };
        let mut changes = Vec::new();
        for import in &found.imports {
            if leads_to(checkout, &path, import, &step.from).await? {
                changes.extend(import.changes.iter().filter(|it| is_open(it.0.start)).cloned());
            }
        }
        changes.sort_by_key(|(span, _)| (span.start, span.end));
        changes.dedup();
        let is_left =
            |at: &usize| is_open(*at) && !changes.iter().any(|(span, _)| span.contains(at));
        let doubts = BTreeSet::from_iter(
            found.doubts.into_iter().filter(is_left).map(|at| place(at).line + 1),
        );
        left.extend(doubts.into_iter().map(|line| format!("{shown}:{line}")));
        let edit = |(span, new_text): (std::ops::Range<usize>, String)| TextEdit {
            range: Range::new(place(span.start), place(span.end)),
            new_text,
        };
        let edits: Vec<_> = changes.into_iter().map(edit).collect();
        operations.extend((!edits.is_empty()).then_some(Operation::Edit {
            path,
            version: None,
            edits,
        }));
    }
    if let Some(fault) = rules.fault_in_name(&step.to).filter(|_| !operations.is_empty()) {
        return Err(Error::Refused(format!("{fault}. Choose another name.")));
    }
    if !left.is_empty() {
        checkout.note(format!("A path may be out of date in {}.", some_of(&left, 10)));
    }
    Ok(WorkspaceEdit { operations })
}

/// Another project of the repository can have a module of the same name. An import that the server
/// cannot resolve is taken at its word.
async fn leads_to(
    checkout: &Checkout,
    path: &Path,
    import: &ImportEdit,
    from: &Path,
) -> Result<bool, Error> {
    let Some(at) = import.unconfirmed else { return Ok(true) };
    let found = Target::at(checkout, path, at).await?.definitions(checkout).await?;
    let is_moved =
        |path: &Path| path.starts_with(from) || path.with_extension("") == from.with_extension("");
    Ok(found.is_empty() || found.iter().any(|(path, _)| is_moved(path)))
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
