//! The edits for a moved Python module or package, where its server offers none.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use warden_check::Group;
use warden_files::read_source;
use warden_lsp_proto::{Encoding, LineIndex, Operation, Range, TextEdit, WorkspaceEdit};
use warden_scope::{Family, ImportEdit, python_import_edits};

use crate::checkout::Checkout;
use crate::phrase::some_of;
use crate::target::Target;
use crate::{Error, blocking};

/// `moved` holds the Python files at or under `from`.
pub(super) async fn edits(
    checkout: &Checkout,
    (from, to): (&Path, &Path),
    moved: &[PathBuf],
    encoding: Encoding,
) -> Result<WorkspaceEdit, Error> {
    let named = if from.ends_with("__init__.py") { from.parent() } else { Some(from) };
    let name = named.and_then(Path::file_stem).unwrap_or_default().to_string_lossy().into_owned();
    let (repository, word) = (checkout.repository().await?, name.clone());
    let holders =
        repository.search(&Group::from(Family::Python), move |it| it.files_with(&word)).await?;
    let own = holders.into_iter().filter(|path| repository.inventory().owns(path));
    let files: BTreeSet<_> = own.chain(moved.iter().cloned()).collect();

    let dotted =
        from.parent().and_then(Path::file_name).map(|it| format!("{}.{name}", it.display()));
    let (mut operations, mut left) = (Vec::new(), Vec::new());
    for path in files {
        let text = read_source(&path)?;
        let (file, code, limit) = (path.clone(), text.clone(), checkout.search_limit());
        let (old, new) = (from.to_owned(), to.to_owned());
        let found =
            blocking(move || python_import_edits(&file, &code, (&old, &new), limit)).await?;
        let lines = LineIndex::new(text.as_bytes());
        let mut changes = Vec::new();
        for import in found.iter().flatten() {
            if leads_to(checkout, &path, import, from).await? {
                changes.extend(import.changes.iter().cloned());
            }
        }
        changes.sort_by_key(|(span, _)| (span.start, span.end));
        changes.dedup();
        let mentions = dotted.iter().flat_map(|dotted| text.match_indices(dotted.as_str()));
        let mut untouched =
            mentions.filter(|(at, _)| !changes.iter().any(|(span, _)| span.contains(at)));
        let line = untouched.next().map(|(at, _)| lines.position(at, encoding).line + 1);
        let line = line.or(found.is_none().then_some(1));
        left.extend(line.map(|line| format!("{}:{line}", checkout.show(&path))));
        let edit = |(span, new_text): (std::ops::Range<usize>, String)| {
            let [start, end] = [span.start, span.end].map(|at| lines.position(at, encoding));
            TextEdit { range: Range::new(start, end), new_text }
        };
        let edits: Vec<_> = changes.into_iter().map(edit).collect();
        operations.extend((!edits.is_empty()).then_some(Operation::Edit {
            path,
            version: None,
            edits,
        }));
    }
    let new_name = to.file_stem().unwrap_or_default().to_string_lossy();
    if !operations.is_empty() && !new_name.chars().all(|it| it.is_alphanumeric() || it == '_') {
        return Err(Error::Refused(format!(
            "Python cannot import `{new_name}`. Choose another name."
        )));
    }
    if !left.is_empty() {
        checkout.note(format!(
            "The old name may be left outside imports, as in a string: {}.",
            some_of(&left, 10)
        ));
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
