//! `check`: the errors that changes introduced, in the changed files and in those that depend on them.

mod baseline;
mod by_checker;
mod by_server;
mod dependents;
mod findings;
mod gaps;
mod ledger;
mod matching;
mod post_edit;
mod prepare;
mod quick_fix;
mod round;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

pub(crate) use baseline::BaselineSlot;
use baseline::{Baseline, Edits};
pub(crate) use by_checker::local_report;
pub(crate) use dependents::Indexes;
pub(crate) use gaps::{describe_failure, describe_gaps, describe_unserved};
use ledger::{Ledger, Origin};
pub use post_edit::PostEdit;
pub(crate) use post_edit::verdict_on;
pub(crate) use prepare::prepare;
use round::Round;
use tokio::time::Instant;
use warden_catalog::Launch;
use warden_server_manager::Certainty;

use crate::arguments::wrong;
use crate::call::Call;
use crate::{Answer, Arguments, Error, Problem, Verdict, lock};

/// One check reads this many changed files at most. The next takes up the rest.
const MAX_EDITS: usize = 2_000;
/// Counted from 1, for a change that is due. At this count a change is checked again only when someone asks.
const MAX_TRIES: u8 = 4;
/// How often a check starts over because files changed under it.
const MAX_ROUNDS: usize = 4;

/// Which changes a check is about.
#[derive(Clone, Copy)]
enum Subject<'a> {
    /// These files, changed or not, and whatever an earlier check left unfinished.
    Files(&'a [PathBuf]),
    /// [`Files`](Self::Files) that were just written.
    Written(&'a [PathBuf]),
    /// Every change.
    Everything,
    /// Every change that has not been tried too often.
    Recent,
}

pub(crate) async fn run(call: &Call<'_>, arguments: &Arguments) -> Result<Answer, Error> {
    let all_files = match arguments.query.as_deref().map(str::trim) {
        None => false,
        Some(query) if query.eq_ignore_ascii_case("all") => true,
        Some(_) => {
            return Err(wrong("For `check`, send `query` \"all\" for every source file, or none."));
        }
    };
    let file = arguments.file.as_deref().filter(|file| *file != "*").map(|file| call.resolve(file));
    let verdict = match file.filter(|file| !file.is_dir()) {
        Some(file) => check(call, Subject::Files(&[file]), all_files).await?,
        None => {
            let verdict = check(call, Subject::Everything, all_files).await?;
            if verdict.scope.judges.is_empty() {
                // So that the next check has a baseline, also where that cannot be had afterwards.
                prepare(call, &[]).await?;
            }
            verdict
        }
    };
    Ok(Answer::Verdict(verdict))
}

async fn check(call: &Call<'_>, subject: Subject<'_>, all_files: bool) -> Result<Verdict, Error> {
    let owed = &call.session.conversation.baseline.owed;
    if let Subject::Written(files) = subject {
        let mut owed = lock(owed);
        let room = MAX_EDITS.saturating_sub(owed.len());
        owed.extend(files.iter().take(room).cloned());
    }
    let mut baseline = Baseline::acquire(call).await?;
    let named = match subject {
        Subject::Files(files) | Subject::Written(files) => files,
        _ => &[],
    };
    let first = !baseline.memory.begun;
    for path in named {
        if matches!(subject, Subject::Files(_)) && !baseline.follows(path) {
            call.source_file(&path.to_string_lossy())?;
        }
        if call.catalog.is_source(path) {
            let fresh = baseline.fresh;
            baseline.follow(path, fresh)?;
            if first && matches!(subject, Subject::Written(_)) {
                baseline.doubt_text(path);
            }
        }
    }
    baseline.memory.begun = true;
    let mut rounds = 0;
    loop {
        let (edits, more) = baseline.edits(call, named, MAX_EDITS).await;
        for path in std::mem::take(&mut *lock(owed)).iter().filter(|path| edits.contains_key(*path))
        {
            baseline.memory.tries.entry(path.to_string_lossy().into_owned()).or_insert(1);
        }
        let tries =
            |path: &Path| baseline.memory.tries.get(&*path.to_string_lossy()).copied().unwrap_or(0);
        let is_due = |path: &&PathBuf| match subject {
            Subject::Everything => true,
            Subject::Recent => tries(path) < MAX_TRIES,
            Subject::Files(_) | Subject::Written(_) => (1..MAX_TRIES).contains(&tries(path)),
        };
        let mut files: Vec<_> = named.iter().chain(edits.keys().filter(is_due)).cloned().collect();
        files.sort();
        files.dedup();
        let mut verdict = Verdict::new(Certainty::Final);
        verdict.scope.baseline_set = first && edits.is_empty();
        if more > 0 && named.is_empty() {
            (verdict.certainty, verdict.scope.left) = (Certainty::Incomplete, more);
        }
        if files.is_empty() && !all_files {
            finish(call, &baseline.memory.ledger, &mut verdict);
            if first || baseline.is_dirty() {
                baseline.save()?;
            }
            return Ok(verdict);
        }

        let round = Round::run(call, &mut baseline, &files, &edits, all_files).await?;
        // What was found may belong to a change that this round knows nothing of.
        let disturbed = baseline.catch_up(call).await?.iter().any(|path| round.concerns(path));
        rounds += 1;
        if disturbed && rounds < MAX_ROUNDS && Instant::now() < call.deadline {
            continue;
        }
        if disturbed {
            files.iter().for_each(|path| note_try(&mut baseline, path, true));
            verdict.certainty = Certainty::Incomplete;
            verdict.gaps.push("Files kept changing during the check. Check again.".to_owned());
            return Ok(verdict);
        }
        return conclude(call, &mut baseline, round, &files, &edits, verdict).await;
    }
}

/// Sets a round's findings against the baseline, and moves that on as far as they reach.
async fn conclude(
    call: &Call<'_>,
    baseline: &mut Baseline,
    round: Round,
    files: &[PathBuf],
    edits: &Edits,
    mut verdict: Verdict,
) -> Result<Verdict, Error> {
    let (mut judged, mut covered, mut carried) = (HashSet::new(), HashSet::new(), 0);
    let mut unfinished: BTreeMap<PathBuf, bool> = BTreeMap::new();
    for findings in round.findings {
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
        findings.settle(&mut baseline.memory.ledger, baseline.generation, &mut verdict);
    }
    let gone = covered.iter().filter(|path| !judged.contains(*path) && !path.exists()).count();
    verdict.scope.changed = covered.len();
    verdict.scope.files = judged.len() + carried + gone;
    let is_other =
        |path: &&PathBuf| files.binary_search(path).is_err() && call.catalog.is_source(path);
    verdict.scope.other_changes = edits.keys().filter(is_other).count();
    verdict.skipped.extend(round.skipped);
    verdict.scope.searched_under = round.searched_under;
    if verdict.scope.judges.is_empty() && !verdict.skipped.is_empty() {
        verdict.certainty = Certainty::Skipped;
    }
    if !round.gaps.is_empty() {
        verdict.certainty = Certainty::Incomplete;
        verdict.gaps.extend(round.gaps);
    }
    finish(call, &baseline.memory.ledger, &mut verdict);

    // No await until the baseline is whole again: a dropped call must not leave it half moved on.
    for (path, edit) in files.iter().filter_map(|path| Some((path, edits.get(path)?))) {
        match unfinished.get(path) {
            Some(&progress) => note_try(baseline, path, progress),
            None => baseline.advance(path, edit)?,
        }
    }
    let given_up =
        |path: &PathBuf| baseline.memory.tries.get(&*path.to_string_lossy()) == Some(&MAX_TRIES);
    if unfinished.keys().any(given_up) {
        verdict
            .gaps
            .push("This change is not tried again by itself. Run `check` to do so.".to_owned());
    }
    baseline.save()?;
    quick_fix::add(call, &round.servers, &mut verdict.introduced).await;
    Ok(verdict)
}

fn note_try(baseline: &mut Baseline, path: &Path, progress: bool) {
    let tries = baseline.memory.tries.entry(path.to_string_lossy().into_owned()).or_default();
    *tries = if progress { 1 } else { tries.saturating_add(1) };
}

/// Counts what still stands, and caps the lists.
fn finish(call: &Call<'_>, ledger: &Ledger, verdict: &mut Verdict) {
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

fn serves(launch: &Launch, path: &Path) -> bool {
    launch.languages.id_of(path).is_some() && path.starts_with(&launch.root)
}

/// Whether a file is part of the project's configuration for this server, such as `Cargo.toml`.
fn configures(launch: &Launch, path: &Path) -> bool {
    launch.project_files.iter().any(|name| path.ends_with(name))
        && path.starts_with(&launch.root)
        && launch.languages.id_of(path).is_none()
}
