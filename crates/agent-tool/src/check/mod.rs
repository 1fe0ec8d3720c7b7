//! `check`: the errors that changes introduced, in the changed files and in those that depend on them.

mod baseline;
mod by_checker;
mod by_server;
mod conclusion;
mod dependents;
mod findings;
mod gaps;
mod ledger;
mod matching;
mod post_edit;
mod prepare;
mod quick_fix;
mod round;

use std::path::{Path, PathBuf};

use baseline::Baseline;
pub(crate) use baseline::BaselineSlot;
pub(crate) use by_checker::local_report;
use conclusion::{conclude, finish};
pub(crate) use dependents::Indexes;
pub(crate) use gaps::{describe_failure, describe_gaps, describe_unserved};
pub(crate) use ledger::Renamed;
pub use post_edit::PostEdit;
pub(crate) use post_edit::verdict_on;
pub(crate) use prepare::prepare;
use round::Round;
use tokio::time::Instant;
use warden_server_manager::Certainty;

use crate::arguments::wrong;
use crate::call::Call;
use crate::{Answer, Arguments, Error, Verdict, lock};

/// One check reads this many changed files at most. The next takes up the rest.
const MAX_EDITS: usize = 2_000;
/// Counted from 1, for a change that is due. At this count a change is checked again only when someone asks.
const MAX_TRIES: u8 = 4;
/// How many rounds a check makes while files keep changing under it.
const MAX_ROUNDS: usize = 4;

/// Which changes a check is about.
#[derive(Clone, Copy)]
enum Subject<'a> {
    /// These files, changed or not, and whatever an earlier check left unfinished.
    Files(&'a [PathBuf]),
    /// [`Files`](Self::Files) that were just written, perhaps by a rename.
    Written(&'a [PathBuf], Option<&'a Renamed>),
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
    if let Subject::Written(files, _) = subject {
        let mut owed = lock(owed);
        let room = MAX_EDITS.saturating_sub(owed.len());
        owed.extend(files.iter().take(room).cloned());
    }
    let mut baseline = Baseline::acquire(call).await?;
    let (named, renamed) = match subject {
        Subject::Files(files) => (files, None),
        Subject::Written(files, renamed) => (files, renamed),
        _ => (&[][..], None),
    };
    let first = !baseline.memory.begun;
    for path in named {
        if matches!(subject, Subject::Files(_)) && !baseline.follows(path) {
            call.source_file(&path.to_string_lossy())?;
        }
        if call.catalog.is_source(path) {
            let fresh = baseline.fresh;
            baseline.follow(path, fresh)?;
            if first && matches!(subject, Subject::Written(..)) {
                baseline.doubt_text(path);
            }
        }
    }
    baseline.memory.begun = true;
    let mut rounds = 0;
    loop {
        let (edits, more) = baseline.edits(call, named, MAX_EDITS).await;
        for path in std::mem::take(&mut *lock(owed)) {
            if edits.contains_key(&path) && baseline.memory.tries(&path) == 0 {
                baseline.memory.note_try(&path, true);
            }
        }
        let tries = |path: &Path| baseline.memory.tries(path);
        let is_due = |path: &&PathBuf| match subject {
            Subject::Everything => true,
            Subject::Recent => tries(path) < MAX_TRIES,
            Subject::Files(_) | Subject::Written(..) => (1..MAX_TRIES).contains(&tries(path)),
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

        let mut round = Round::run(call, &mut baseline, &files, &edits, all_files).await?;
        quick_fix::add(call, &mut round).await;
        // What was found may belong to a change that this round knows nothing of.
        let disturbed = baseline.catch_up(call).await?.iter().any(|path| round.concerns(path));
        rounds += 1;
        if disturbed && rounds < MAX_ROUNDS && Instant::now() < call.deadline {
            continue;
        }
        if disturbed {
            files.iter().for_each(|path| baseline.memory.note_try(path, true));
            verdict.certainty = Certainty::Incomplete;
            verdict.gaps.push("Files kept changing during the check. Check again.".to_owned());
            return Ok(verdict);
        }
        return conclude(call, &mut baseline, round, &files, &edits, renamed, verdict);
    }
}
