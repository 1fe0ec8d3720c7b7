//! Further places of a new error that its judge reports only once.
//!
//! TypeScript gives up on a type that is too deep, says so where it first comes to that type, and is
//! silent at its other uses. A command line with several threads says so once in each. That is what
//! the user's own build prints, so those files are named too.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use super::hearing::{Prior, Priors, has_old_state, is_created};
use crate::baseline::Marks;
use crate::{FileOpinion, Judge, Opinion, Problem, Question};

/// Adds the wandering errors that only the judge's command line finds, and did not find before.
pub(super) async fn add(
    judge: &dyn Judge,
    opinion: &mut Opinion,
    question: Question<'_>,
    priors: &mut Priors,
) {
    let codes = opinion.wandering_codes.clone();
    if codes.is_empty() {
        return;
    }
    let wanderers = |file: &FileOpinion| -> Vec<Problem> {
        let wanders = |it: &&Problem| it.code.as_ref().is_some_and(|code| codes.contains(code));
        file.errors.iter().filter(wanders).cloned().collect()
    };
    let units = units_with_more(opinion, priors, wanderers);
    if units.is_empty() {
        return;
    }
    let has_old_state = has_old_state(question);
    let mut due = question.due.to_vec();
    due.retain(|due| {
        let file = opinion.files.get(&due.path).filter(|_| has_old_state(&due.path));
        file.is_some_and(|it| it.finished && units.contains(&it.unit) && wanderers(it).is_empty())
    });
    let [now, before] = judge.by_command_line(Question { due: &due, ..question }).await;
    for (path, found) in now {
        let had_none = before.get(&path).is_some_and(|old| wanderers(old).is_empty());
        let is_new =
            !wanderers(&found).is_empty() && (had_none || is_created(question.edits, &path));
        let Some(file) = opinion.files.get_mut(&path).filter(|_| is_new) else { continue };
        // The old errors of a clean file are not asked for.
        if file.errors.is_empty() && matches!(priors.get(&path), Some(Prior::Unknown)) {
            priors.insert(path, Prior::Known(Marks::default()));
        }
        file.errors.extend(wanderers(&found));
        file.errors.sort();
        file.text = found.text;
    }
}

/// The units in which more errors wander than before.
fn units_with_more(
    opinion: &Opinion,
    priors: &Priors,
    wanderers: impl Fn(&FileOpinion) -> Vec<Problem>,
) -> HashSet<PathBuf> {
    let with_prior = opinion.files.iter().filter_map(|(path, file)| match priors.get(path)? {
        Prior::Known(old) | Prior::Rebuilt(old, _) => Some((file, old)),
        _ => None,
    });
    let (mut growth, mut codes) = (BTreeMap::<_, isize>::new(), HashSet::new());
    for (file, _) in with_prior.clone() {
        for mark in Marks::new(&wanderers(file), &file.text).errors {
            *growth.entry(&file.unit).or_default() += 1;
            codes.insert(mark.code);
        }
    }
    for (file, old) in with_prior {
        let known = old.errors.iter().filter(|mark| codes.contains(&mark.code));
        growth.entry(&file.unit).and_modify(|growth| *growth -= known.count().cast_signed());
    }
    growth.into_iter().filter(|(_, growth)| *growth > 0).map(|(unit, _)| unit.clone()).collect()
}
