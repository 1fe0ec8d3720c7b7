//! Completing one server's rename with what the cross-examination found.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use warden_catalog::resolved;
use warden_check::Renamed;
use warden_lsp_proto::{Operation, TextEdit, WorkspaceEdit, uri_to_path};

use crate::checkout::Checkout;
use crate::examine::Examination;
use crate::printable::report;
use crate::render::{self, describe_uncovered};
use crate::{Error, Uncovered};

/// Refuses a rename that may leave the old name in code.
pub(super) fn require_covered(
    examined: &Examination,
    uncovered: &[Uncovered],
) -> Result<(), Error> {
    let mut reasons = describe_uncovered(uncovered, "may use it");
    if examined.cut_short {
        reasons.push(
            "The search of the repository did not finish. Try a longer `timeout`.".to_owned(),
        );
    }
    if reasons.is_empty() {
        return Ok(());
    }
    Err(Error::Refused(format!(
        "Refused, since some uses could be missed.\n{}\nSend `force: true` to change the rest, and \
         edit those files by hand.",
        report(reasons)
    )))
}

/// Refuses to change what a file outside a sparse checkout may use: in each of some files, what goes
/// by some words. With `force` it gives those users.
pub(super) async fn require_checked_out(
    checkout: &Checkout,
    changed: Vec<(&Path, Vec<&str>)>,
    force: bool,
) -> Result<Vec<Uncovered>, Error> {
    let mut files = Vec::new();
    for (file, words) in changed {
        files.extend(checkout.left_out(file, &words).await?);
    }
    files.sort_by(|one, two| one.path.cmp(&two.path));
    files.dedup_by(|one, two| one.path == two.path);
    let uncovered = Vec::from_iter(files.iter().map(|it| render::uncovered(it, checkout.cwd())));
    if !force {
        require_covered(&Examination::default(), &uncovered)?;
    }
    Ok(uncovered)
}

/// Adds the further edits. They refer to the files as they are, so they come before any move.
pub(super) fn complete(edit: &mut WorkspaceEdit, examined: &Examination, names: &Renamed) {
    let mut further: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for found in &examined.added {
        let (Some(path), Some(new_text)) = (uri_to_path(&found.uri), found.new_text.clone()) else {
            continue;
        };
        further.entry(resolved(&path)).or_default().push(TextEdit { range: found.range, new_text });
    }
    for operation in edit.operations.iter_mut().filter(|_| !examined.added.is_empty()) {
        if let Operation::Edit { path, edits, .. } = operation {
            edits.extend(further.remove(&resolved(path)).unwrap_or_default());
        }
    }
    let steps =
        further.into_iter().map(|(path, edits)| Operation::Edit { path, version: None, edits });
    edit.operations.splice(..0, steps);
    drop_aliases(edit, examined, names);
}

/// tsserver stops at a module's edge, and keeps the old name beyond it as an alias. The users
/// beyond it have been renamed too, so the alias must go.
fn drop_aliases(edit: &mut WorkspaceEdit, examined: &Examination, Renamed { old, new }: &Renamed) {
    let aliases = [
        format!("{old} as {new}"),
        format!("{new} as {old}"),
        format!("{old}: {new}"),
        format!("{new}: {old}"),
    ];
    let edges =
        examined.passed_on.iter().filter_map(|at| Some((uri_to_path(&at.uri)?, at.range.start)));
    let edges: HashSet<_> = edges.map(|(path, at)| (path, at.line, at.character)).collect();
    for operation in &mut edit.operations {
        let Operation::Edit { path, edits, .. } = operation else { continue };
        for edit in edits.iter_mut().filter(|edit| aliases.contains(&edit.new_text)) {
            if edges.contains(&(resolved(path), edit.range.start.line, edit.range.start.character))
            {
                edit.new_text.clone_from(new);
            }
        }
    }
}
