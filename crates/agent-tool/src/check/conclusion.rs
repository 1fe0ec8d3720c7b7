//! The end of a check: its verdict, and the baseline for the next one.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use warden_server_manager::Certainty;

use super::MAX_TRIES;
use super::baseline::{Baseline, Edits};
use super::gaps::describe_unread;
use super::ledger::{Ledger, Origin, Renamed};
use super::round::Round;
use crate::call::Call;
use crate::{Error, Problem, Verdict};

/// Sets a round's findings against the baseline, and moves that on as far as they reach. It never
/// waits: a call that was dropped midway would lose errors that the baseline counts as shown.
pub(super) fn conclude(
    call: &Call<'_>,
    baseline: &mut Baseline,
    round: Round,
    files: &[PathBuf],
    edits: &Edits,
    renamed: Option<&Renamed>,
    mut verdict: Verdict,
) -> Result<Verdict, Error> {
    let (mut judged, mut covered, mut carried) = (HashSet::new(), HashSet::new(), 0);
    let mut unfinished: BTreeMap<PathBuf, bool> = BTreeMap::new();
    let mut unread = HashSet::new();
    for findings in round.findings {
        verdict.skipped.extend(describe_unread(call, &findings.id, &findings.unread));
        unread.extend(findings.unread.iter().cloned());
        let finished = || {
            findings.files.iter().filter(|(_, file)| file.finished).map(|(path, _)| path.clone())
        };
        if findings.certainty <= Certainty::Incomplete {
            let progress = finished().next().is_some();
            unfinished.extend(findings.covers.iter().map(|path| (path.clone(), progress)));
        }
        judged.extend(finished());
        covered.extend(findings.covers.iter().filter(|path| edits.contains_key(*path)).cloned());
        carried += findings.carried;
        findings.settle(&mut baseline.memory.ledger, baseline.generation, renamed, &mut verdict);
    }
    let gone = covered.iter().filter(|path| !judged.contains(*path) && !path.exists()).count();
    verdict.scope.changed = covered.len();
    verdict.scope.files = judged.len() + carried + gone;
    let is_other =
        |path: &&PathBuf| files.binary_search(path).is_err() && call.catalog.is_source(path);
    verdict.scope.other_changes = edits.keys().filter(is_other).count();
    verdict.skipped.extend(round.skipped);
    verdict.scope.searched_under = round.searched_under;
    let is_silent = verdict.introduced.is_empty() && verdict.unattributed.is_empty();
    let none_read = !unread.is_empty() && files.iter().all(|path| unread.contains(path));
    if (verdict.scope.judges.is_empty() && !verdict.skipped.is_empty())
        || (none_read && is_silent && verdict.certainty > Certainty::Incomplete)
    {
        verdict.certainty = Certainty::Skipped;
    }
    if !round.gaps.is_empty() {
        verdict.certainty = Certainty::Incomplete;
        verdict.gaps.extend(round.gaps);
    }
    finish(call, &baseline.memory.ledger, &mut verdict);

    for (path, edit) in files.iter().filter_map(|path| Some((path, edits.get(path)?))) {
        match unfinished.get(path) {
            Some(&progress) => baseline.memory.note_try(path, progress),
            None => baseline.advance(path, edit)?,
        }
    }
    if unfinished.keys().any(|path| baseline.memory.tries(path) == MAX_TRIES) {
        verdict
            .gaps
            .push("This change is not tried again by itself. Run `check` to do so.".to_owned());
    }
    baseline.save()?;
    Ok(verdict)
}

/// Counts what still stands, and caps the lists.
pub(super) fn finish(call: &Call<'_>, ledger: &Ledger, verdict: &mut Verdict) {
    let mut ours: BTreeMap<String, usize> = BTreeMap::new();
    for (path, count) in
        ledger.values().flat_map(|record| record.files_with(|origin| origin == Origin::Ours))
    {
        *ours.entry(call.show(&path)).or_default() += count;
    }
    for error in &verdict.introduced {
        ours.entry(error.path.clone()).and_modify(|count| *count = count.saturating_sub(1));
    }
    verdict.standing = ours.values().sum();
    verdict.standing_files =
        ours.into_iter().filter(|(_, count)| *count > 0).map(|(path, _)| path).take(20).collect();
    (verdict.introduced_total, verdict.unattributed_total) =
        (verdict.introduced.len(), verdict.unattributed.len());
    Problem::cap(&mut verdict.introduced, 20, 100);
    Problem::cap(&mut verdict.unattributed, 20, 100);
    verdict.scope.names.truncate(20);
    verdict.gaps.truncate(8);
}
