//! New modules that take over an import which was there before, as a stub does from its source.

use std::path::{Path, PathBuf};
use std::time::Instant;

use rustc_hash::FxHashSet;
use warden_scope::{Change, Family, Index};
use warden_server_manager::read_source;
use warden_workspace::{Edits, Text};

use crate::stages::hearing::module_name;
use crate::{Error, Group, Repository};

impl Repository {
    /// Whether code from before the edits imports a file of this group that they created, or is
    /// displaced by one. An empty text then does not stand for that file's absence.
    pub async fn shadows_an_import(
        &self,
        group: &Group,
        edits: &Edits,
        deadline: Instant,
    ) -> Result<bool, Error> {
        let created = edits.iter().filter(|(path, it)| it.old == Text::Absent && group.has(path));
        let mut created: Vec<_> = created
            .map(|(path, it)| Change {
                path: path.clone(),
                old: None,
                new: it.new.known().cloned(),
            })
            .collect();
        if created.is_empty() {
            return Ok(false);
        }
        let edits = edits.clone();
        self.search(group, move |index| {
            let is_old = |path: &PathBuf| edits.get(path).is_none_or(|it| it.old != Text::Absent);
            if created.iter().any(|it| index.displaced_by(&it.path).iter().any(is_old)) {
                return true;
            }
            let mut suspects = FxHashSet::default();
            created.retain(|change| {
                let importers = earlier_importers(index, &change.path, &edits, deadline);
                suspects.extend(importers.iter().cloned());
                !importers.is_empty()
            });
            // The words alone also give the importers of any namesake in another folder.
            let reached = index.nearest_dependents(&created, deadline).files;
            reached.iter().any(|it| suspects.contains(&it.path)) || Instant::now() >= deadline
        })
        .await
    }
}

/// The files that seem to import this one, less those whose edit brought its name in.
fn earlier_importers(
    index: &mut Index,
    path: &Path,
    edits: &Edits,
    deadline: Instant,
) -> Vec<PathBuf> {
    let (name, mut importers) = if Family::of_name(path) == Some(Family::C) {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut holders = index.files_with(&name);
        holders.retain(|it| read_source(it).is_ok_and(|text| text.contains(&name)));
        (name, holders)
    } else {
        (module_name(path).unwrap_or_default(), index.likely_importers(path, deadline))
    };
    importers.retain(|importer| {
        edits.get(importer).is_none_or(|it| it.old.known().is_some_and(|old| old.contains(&name)))
    });
    importers
}
