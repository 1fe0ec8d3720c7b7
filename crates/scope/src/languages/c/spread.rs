//! How a change gets through includes and macros.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::includes::{self, is_header};
use crate::difference::Difference;
use crate::outline::{Use, Visibility};
use crate::search::files::Late;
use crate::search::spread::{Effect, Fact, Place, Spread};
use crate::word::{Word, words};
use crate::word_index::FileId;

type Includers = Arc<FxHashSet<FileId>>;

fn includers(spread: &mut Spread<'_>, path: &Arc<Path>) -> Includers {
    let known: &mut FxHashMap<Arc<Path>, Includers> = spread.notes.get();
    let find = || Arc::new(includes::includers(path, &spread.files.words));
    known.entry(path.clone()).or_insert_with(find).clone()
}

/// Reaches the files that include all of these.
pub(super) fn reach_includers(spread: &mut Spread<'_>, [one, other]: [&Arc<Path>; 2], ring: u32) {
    for &id in includers(spread, one).intersection(&includers(spread, other)) {
        let path = spread.files.words.path(id).cloned();
        path.into_iter().for_each(|path| spread.reach(&path, None, ring));
    }
}

pub(super) fn follow(
    spread: &mut Spread<'_>,
    origin: &Arc<Path>,
    word: Word,
    fact: &Fact,
    ring: u32,
) -> Result<(), Late> {
    let mut ids = Vec::from_iter(spread.files.words.ids_with(word));
    // A header that nothing includes may be forced on every file by the compiler's flags.
    let includers =
        Some(includers(spread, origin)).filter(|it| !it.is_empty() || !is_header(origin));
    let is_linked =
        spread.follows_names_only && !matches!(fact.place, Place::Around(_, Visibility::File));
    let includers = includers.filter(|_| !is_linked);
    if let Some(includers) = &includers {
        // A header can lean on what its own includers have included before it.
        let may_lean = |id| spread.files.words.path(id).is_some_and(|it| is_header(it));
        ids.retain(|&id| includers.contains(&id) || (is_header(origin) && may_lean(id)));
    }
    spread.uses_around(ids, origin, fact, ring, |spread, id, path, outline, found| {
        if includers.as_ref().is_none_or(|it| it.contains(&id)) || spread.follows_names_only {
            spread.follow_use(path, outline, found, &[], fact.effect, ring);
        } else if fact.effect.breaks && !found.is(Use::SURFACE) {
            // A body in a header that leans on another is compiled wherever both are included.
            reach_includers(spread, [origin, path], ring);
        } else {
            spread.follow_surface(path, outline, found, &[], fact.effect, ring);
        }
    })
}

/// A macro can use a changed name without spelling it out.
pub(super) fn start_pastes(
    spread: &mut Spread<'_>,
    path: &Arc<Path>,
    found: &[Difference],
) -> Result<(), Late> {
    let names: Vec<_> = found
        .iter()
        .map(|it| it.name)
        .filter(|it| it.visibility != Visibility::File || is_header(path))
        .collect();
    if names.is_empty() {
        return Ok(());
    }
    let includers = includers(spread, path);
    let pasting =
        spread.files.words.ids_with(includes::PASTING).filter(|id| includers.contains(id));
    let pasting = pasting.filter_map(|id| spread.files.words.path(id)).chain([path]);
    for file in Vec::from_iter(pasting.cloned()) {
        let outline = spread.outline(&file)?;
        for (item, start, end) in outline.pastes.iter().filter(|it| it.1.len() + it.2.len() > 0) {
            if names.iter().any(|it| it.text.starts_with(&**start) && it.text.ends_with(&**end)) {
                spread.change_item(&file, &outline, *item, Effect::FULL, 1);
            }
        }
    }
    Ok(())
}

/// The start and end of each name that a macro can paste together. Its parameters stand for any text.
pub(super) fn pastes(definition: &str) -> Vec<(&str, &str)> {
    let head = definition.split(')').next().unwrap_or_default();
    let fixed = move |word| if words(head).skip(2).any(|it| it == word) { "" } else { word };
    let pieces = definition.split("##");
    pieces
        .clone()
        .zip(pieces.skip(1))
        .map(move |(before, after)| {
            (
                fixed(words(before).last().unwrap_or_default()),
                fixed(words(after).next().unwrap_or_default()),
            )
        })
        .collect()
}
