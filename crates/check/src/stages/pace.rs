//! How much of the agenda one check takes on.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};
use warden_workspace::Units;

use crate::{Assignment, Cause, Due, Panel, Stride};

/// A list this short is not worth splitting.
const FEW: usize = 12;
const MAX_NEAR: usize = 150;
/// Errors that stand in further files are looked at again when a change reaches them.
const MAX_STANDING: usize = 20;

/// Whether a check waits for everything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// It judges all that is due, for earlier changes too.
    Whole,
    /// It judges the changed files and their direct users, and leaves the rest to a
    /// [sweep](crate::Check::sweep). With no change of its own it waits for no judge.
    Near,
}

/// Moves the files that are not near from `due` to the result. A compiler takes no longer for all,
/// and that a kind of file has no server can be said at once.
pub(crate) fn take_far(due: &mut Vec<Due>, units: &Units, panel: &dyn Panel) -> FxHashSet<PathBuf> {
    let mut kinds = FxHashMap::default();
    let mut has_server = |due: &Due| {
        let ask = || panel.servers(std::slice::from_ref(due)).1.is_empty();
        *kinds.entry(due.path.extension().map(ToOwned::to_owned)).or_insert_with(ask)
    };
    let is_few = due.iter().filter(|due| due.cause != Cause::Standing).count() <= FEW;
    let (mut near, mut standing) = (0..MAX_NEAR, 0..MAX_STANDING);
    let is_far = |due: &mut Due| match due.cause {
        Cause::Standing => standing.next().is_none(),
        _ if is_few || units.compiling(&due.path).is_some() => false,
        _ => (due.ring > 1 && has_server(due)) || near.next().is_none(),
    };
    due.extract_if(.., is_far).map(|due| due.path).collect()
}

/// Takes from the judges what they have finished already, and what has to wait: all of a batch
/// judge's files without `batches`, and those past `limit` of a judge that goes file by file.
pub(crate) fn trim(
    assignments: &mut Vec<Assignment<'_>>,
    limit: usize,
    batches: bool,
    waiting: &mut FxHashSet<PathBuf>,
) {
    for Assignment { judge, due } in assignments.iter_mut() {
        due.retain(|due| !due.is_finished_by(judge.seat().0));
        let room = match judge.stride() {
            Stride::Files => limit,
            Stride::Batch if !batches => 0,
            Stride::Batch | Stride::Units => usize::MAX,
        };
        waiting.extend(due.drain(room.min(due.len())..).map(|due| due.path));
    }
    assignments.retain(|it| it.due.iter().any(|due| due.cause != Cause::Standing));
}
