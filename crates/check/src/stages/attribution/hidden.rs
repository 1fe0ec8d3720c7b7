//! Old errors that a new one hides, as a syntax error or a lost type does.
//!
//! They come back when it is mended, and are no newer for that. So an old error counts as gone for
//! good only once its file has been judged while the session has no errors of its own.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::{Attribution, Paired};
use crate::baseline::{Ledger, Mark, Marks, Origin, Update};
use crate::stages::hearing::Prior;

/// Takes the errors that were hidden for old ones.
pub(super) fn recognize(file: &mut Paired<'_>) {
    let Prior::Known(old) = file.prior else { return };
    for hidden in &old.hidden {
        let is_it = |&index: &usize| {
            let mark = &file.marks.errors[index];
            // A server and its command line word an error differently.
            let is_alike = mark.kind == hidden.kind
                || (mark.code == hidden.code && mark.reworded != hidden.reworded);
            mark.line_text == hidden.line_text
                && is_alike
                && file.pairs[index].is_none()
                && !file.arrived.contains_key(&index)
        };
        match (0..file.pairs.len()).find(is_it) {
            Some(index) => drop(file.arrived.insert(index, Origin::Old)),
            None => file.still_hidden.push(hidden.clone()),
        }
    }
}

/// Has the ledger keep the old errors that are gone, where errors of the session may hide them.
pub(super) fn keep(attribution: &mut Attribution, files: &mut [Paired<'_>], ledger: &Ledger) {
    if !has_own_errors(attribution, files, ledger) {
        return;
    }
    let is_old = |mark: &&Mark| mark.origin == Origin::Old;
    for file in files {
        let (Prior::Known(old) | Prior::Rebuilt(old, _)) = file.prior else { continue };
        let is_broken = file.marks.errors.iter().any(|mark| mark.origin != Origin::Old);
        let gone = file.unmatched(old).map(|(_, mark)| mark).filter(is_old);
        // An edit that leaves its own file whole has mended what is gone from there.
        let gone = gone.filter(|_| is_broken || !file.is_edited).cloned();
        file.marks.hidden = gone.chain(file.still_hidden.drain(..)).collect();
    }
    for update in &mut attribution.updates {
        let Update::Remove(key, path) = update else { continue };
        let Some(Marks { errors, mut hidden, .. }) = ledger.listed(key, path) else { continue };
        hidden.extend(errors.iter().filter(is_old).cloned());
        if !hidden.is_empty() {
            *update = Update::Set(key.clone(), path.clone(), Marks { hidden, ..Marks::default() });
        }
    }
}

fn has_own_errors(attribution: &Attribution, files: &[Paired<'_>], ledger: &Ledger) -> bool {
    if !attribution.introduced.is_empty() || !attribution.standing.is_empty() {
        return true;
    }
    let earlier = ledger.count(|origin| origin == Origin::Ours);
    let heard =
        files.iter().map(|file| file.path).chain(attribution.updates.iter().flat_map(Update::path));
    let heard: FxHashSet<&Path> = heard.filter(|_| !earlier.is_empty()).map(|it| &**it).collect();
    earlier.keys().any(|path| !heard.contains(&**path))
}
