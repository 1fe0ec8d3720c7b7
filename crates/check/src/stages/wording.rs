//! Old errors that a judge words differently from one run to the next.
//!
//! In untyped code, pyright infers a type in more or less detail depending on the files that it read
//! first, and prints that type in its messages. An edit can change a message too, and then the error
//! counts as new. Only the old texts tell the two apart.

use std::collections::HashMap;

use super::hearing::{Prior, Priors, has_old_state};
use crate::baseline::{Mark, Marks};
use crate::{Cause, Due, Judge, Opinion, Question};

/// Gives each known error its present wording, if the judge uses that for the old texts as well.
pub(super) async fn refresh(
    judge: &dyn Judge,
    opinion: &Opinion,
    question: Question<'_>,
    priors: &mut Priors,
) {
    // A judge that reads the disk would need a whole run in the baseline tree.
    if judge.reads_disk() {
        return;
    }
    let has_old_state = has_old_state(question);
    let mut doubted = Vec::new();
    for (path, prior) in priors {
        let Prior::Known(old) = prior else { continue };
        if old.errors.is_empty() || !has_old_state(path) {
            continue;
        }
        let Some(file) = opinion.files.get(path) else { continue };
        let present = rewordings(old, &Marks::new(&file.errors, &file.text));
        if !present.is_empty() {
            doubted.push((path, old, present));
        }
    }
    if doubted.is_empty() {
        return;
    }
    doubted.sort_by_key(|(path, ..)| *path);
    let due: Vec<_> = doubted.iter().map(|it| Due::new(it.0.clone(), Cause::Reached, 1)).collect();
    let Some(before) = judge.judge_before(Question { due: &due, ..question }).await else { return };
    for (path, old, present) in doubted {
        let Some(file) = before.files.get(path).filter(|file| file.finished) else { continue };
        let mut confirmed = rewordings(old, &Marks::new(&file.errors, &file.text));
        confirmed.retain(|index, kind| present.get(index) == Some(kind));
        confirmed.into_iter().for_each(|(index, kind)| old.errors[index].kind = kind);
    }
}

/// The old errors that are gone, and whose line has another with the same code in their stead: the
/// index of each, with the kind of the other.
fn rewordings(old: &Marks, new: &Marks) -> HashMap<usize, u64> {
    // A server's errors are paired with its command line's by code in any case.
    let site = |mark: &Mark| (mark.line_text, mark.code, mark.reworded);
    let mut free: HashMap<_, Vec<u64>> = HashMap::new();
    new.errors.iter().rev().for_each(|mark| free.entry(site(mark)).or_default().push(mark.kind));
    let mut gone = Vec::new();
    for (index, mark) in old.errors.iter().enumerate() {
        let Some(kinds) = free.get_mut(&site(mark)) else { continue };
        match kinds.iter().rposition(|kind| *kind == mark.kind) {
            Some(at) => _ = kinds.remove(at),
            None => gone.push((index, site(mark))),
        }
    }
    gone.into_iter()
        .filter_map(|(index, site)| Some((index, free.get_mut(&site)?.pop()?)))
        .collect()
}
