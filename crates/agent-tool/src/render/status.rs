//! The servers by state.

use super::{count, some_of};
use crate::{Memory, Occupant, Priority, Reloaded, ServerState, Status, Waiter};
use warden_refactor::printable::report;

pub(super) fn text(status: &Status) -> String {
    let having = |state| status.servers.iter().filter(move |server| server.state == state);
    let mut lines = Vec::new();
    for server in having(ServerState::Running) {
        let open = server.processes.iter().map(|process| process.open_documents).sum();
        let roots = count(server.processes.len(), "root");
        let megabytes: u64 = server.processes.iter().map(|process| process.memory_mb).sum();
        lines.push(format!(
            "running: {} ({roots}, {} open, {megabytes} MB)",
            server.id,
            count(open, "file")
        ));
    }
    lines.extend(memory(&status.memory));
    for server in having(ServerState::Missing).filter(|server| server.needed) {
        let files = some_of(&server.files, 2);
        lines.push(format!("missing here: {} ({files}). {}", server.id, server.install_hint));
    }
    for (state, heading) in [
        (ServerState::Installed, "installed"),
        (ServerState::Missing, "not installed, and not needed here"),
    ] {
        let ids: Vec<_> = having(state).filter(|it| !it.needed).map(|it| it.id.as_str()).collect();
        lines.extend((!ids.is_empty()).then(|| format!("{heading}: {}", ids.join(", "))));
    }
    report(lines)
}

fn memory(Memory { budget_mb, used_mb, running, waiting, outgrown, .. }: &Memory) -> Vec<String> {
    let occupant = |it: &Occupant| {
        let state = if it.is_checker {
            " (checker)"
        } else if it.is_busy {
            " (busy)"
        } else {
            ""
        };
        format!("{} {} MB{state}", it.id, it.memory_mb)
    };
    let waiter = |it: &Waiter| {
        let who = match it.priority {
            Priority::EndOfTurn => "the end of a turn",
            Priority::Call => "a hook or call",
            Priority::Late => "a late verdict",
            Priority::Ahead => "work ahead",
        };
        format!("{} for {} ({who}, {} s)", it.id, it.lacks.name(), it.waited_ms / 1000)
    };
    let running = Vec::from_iter(running.iter().map(occupant));
    let running =
        if running.is_empty() { String::new() } else { format!(": {}", some_of(&running, 16)) };
    let waiting = Vec::from_iter(waiting.iter().map(waiter));
    let waiting = (!waiting.is_empty()).then(|| format!("waiting: {}", some_of(&waiting, 8)));
    [format!("memory: {used_mb} of {budget_mb} MB in all sessions{running}")]
        .into_iter()
        .chain(waiting)
        .chain(outgrown.iter().map(|id| format!("{id} was stopped for exceeding the budget alone. Raise `max_memory_mb` to keep it warm.")))
        .collect()
}

pub(super) fn reloaded(reloaded: &Reloaded) -> String {
    match &reloaded.restarted[..] {
        [] => "This session has no running server to restart.".to_owned(),
        servers => format!("Restarted {}.", servers.join(", ")),
    }
}
