//! The servers by state.

use super::{count, some_of};
use crate::{Reloaded, ServerState, Status};

pub(super) fn text(status: &Status) -> String {
    let having = |state| status.servers.iter().filter(move |server| server.state == state);
    let mut lines = Vec::new();
    for server in having(ServerState::Running) {
        let open = server.processes.iter().map(|process| process.open_documents).sum();
        let roots = count(server.processes.len(), "root");
        lines.push(format!("running: {} ({roots}, {} open)", server.id, count(open, "file")));
    }
    let installed: Vec<_> =
        having(ServerState::Installed).map(|server| server.id.as_str()).collect();
    if !installed.is_empty() {
        lines.push(format!("installed: {}", installed.join(", ")));
    }
    for server in having(ServerState::Missing) {
        lines.push(format!(
            "missing: {} ({}). {}",
            server.id,
            some_of(&server.files, 2),
            server.install_hint
        ));
    }
    lines.join("\n")
}

pub(super) fn reloaded(reloaded: &Reloaded) -> String {
    match &reloaded.restarted[..] {
        [] => "This session has no running server to restart.".to_owned(),
        servers => format!("Restarted {}.", servers.join(", ")),
    }
}
