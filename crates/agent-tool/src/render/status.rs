//! The servers by state.

use super::{count, some_of};
use crate::{Reloaded, ServerState, Status};
use warden_refactor::printable::report;

pub(super) fn text(status: &Status) -> String {
    let having = |state| status.servers.iter().filter(move |server| server.state == state);
    let mut lines = Vec::new();
    for server in having(ServerState::Running) {
        let open = server.processes.iter().map(|process| process.open_documents).sum();
        let roots = count(server.processes.len(), "root");
        lines.push(format!("running: {} ({roots}, {} open)", server.id, count(open, "file")));
    }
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

pub(super) fn reloaded(reloaded: &Reloaded) -> String {
    match &reloaded.restarted[..] {
        [] => "This session has no running server to restart.".to_owned(),
        servers => format!("Restarted {}.", servers.join(", ")),
    }
}
