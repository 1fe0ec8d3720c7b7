//! The sources that a change can break because their compiler reads the file, as for `go:embed`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use warden_scope::{Change, Family};
use warden_server_manager::read_source;
use warden_workspace::{Edits, Embedder, Inventory, Text};

use super::reach::samples;
use crate::baseline::Batch;
use crate::{Cause, Check, Due, Error};

/// The batch of the edits that matter to a source which embeds their file, if there are any.
pub(super) async fn follow(check: &Check<'_>, edits: &Edits) -> Result<Option<Batch>, Error> {
    let inventory = check.repository.inventory();
    let (mut batch, mut sources) = (Batch::default(), BTreeMap::<PathBuf, bool>::new());
    for (path, edit) in edits {
        let has_moved = [&edit.old, &edit.new].contains(&&Text::Absent);
        // A build script can name a whole application, and must not run for each edit to that.
        let is_program = matches!(Family::of_name(path), Some(Family::Python | Family::Script));
        for Embedder { source, reads_text, .. } in inventory.embedders(path) {
            let alters_code = reads_text && !is_program;
            if alters_code || has_moved {
                batch.causes.insert(path.clone());
                *sources.entry(source).or_default() |= alters_code;
            }
        }
    }
    if sources.is_empty() {
        return Ok(None);
    }
    let (units, mut includers) = (inventory.units(), Vec::new());
    for (path, alters_code) in sources {
        batch.due.push(Due::new(path.clone(), Cause::Reached, 1));
        if alters_code && Family::of_name(&path) == Some(Family::C) {
            includers.push(Change { old: None, new: read_source(&path).ok(), path });
        } else if alters_code {
            batch.due.extend(samples(units.with_users(units.compiling(&path))));
        }
    }
    // Whatever an includer declares may be made of the included text.
    if !includers.is_empty() {
        let (group, limit) = (Family::C.into(), check.search_limit());
        let search = check.repository.search(&group, move |it| it.dependents(&includers, limit));
        batch.add_reach(search.await?, inventory);
        batch.names.clear();
    }
    Ok((!batch.due.is_empty()).then_some(batch))
}

/// For a piece of C that cannot be judged on its own, such as an `.inl`, the files that include it.
pub(crate) fn includers_of_part(path: &Path, inventory: &Inventory) -> Vec<PathBuf> {
    let is_c = |path: &Path| Family::of_name(path) == Some(Family::C);
    let embedders = if is_c(path) { inventory.embedders(path) } else { Vec::new() };
    embedders.into_iter().map(|it| it.source).filter(|source| is_c(source)).collect()
}
