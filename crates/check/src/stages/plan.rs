//! Third stage: a judge for each file that is due, and whoever has none.

use std::collections::HashMap;
use std::path::PathBuf;

use warden_catalog::NoServer;
use warden_workspace::Units;

use crate::{Assignment, Cause, Due, Panel};

pub(crate) struct Plan<'a> {
    pub(crate) servers: Vec<Assignment<'a>>,
    pub(crate) checkers: Vec<Assignment<'a>>,
    /// The files that have no server, whether a checker stands in or not.
    pub(crate) serverless: Vec<(Due, NoServer)>,
    /// The dependents that their manifest keeps out of the default build.
    pub(crate) left_out: Vec<PathBuf>,
}

pub(crate) fn plan<'a>(panel: &'a dyn Panel, due: &[Due], units: &Units) -> Plan<'a> {
    let is_left_out = |due: &Due| {
        due.cause == Cause::Reached
            && units.compiling(&due.path).is_some_and(|it| it.leaves_out(&due.path))
    };
    let (left_out, due): (Vec<_>, Vec<_>) = due.iter().cloned().partition(is_left_out);
    let (servers, reasons) = panel.servers(&due);
    let mut reasons: HashMap<_, _> = reasons.into_iter().collect();
    let with_reason = |due: Due| reasons.remove(&due.path).map(|reason| (due, reason));
    let serverless: Vec<_> = due.into_iter().filter_map(with_reason).collect();
    let for_checkers: Vec<_> = serverless.iter().map(|(due, _)| due.clone()).collect();
    Plan {
        servers: needed(servers),
        checkers: needed(panel.checkers(&for_checkers)),
        serverless,
        left_out: left_out.into_iter().map(|due| due.path).collect(),
    }
}

/// A judge that no change concerns has nothing new to say of the errors that stand.
pub(super) fn needed(mut assignments: Vec<Assignment<'_>>) -> Vec<Assignment<'_>> {
    assignments.retain(|it| it.due.iter().any(|due| due.cause != Cause::Standing));
    assignments
}
