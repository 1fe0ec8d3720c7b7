//! The server's own fix for a new error, where it has one at hand.

use std::path::Path;
use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;
use warden_check::Problem;
use warden_lsp_proto::{CodeAction, Severity, path_to_uri};
use warden_server_manager::{OnTimeout, Server};

use crate::shorten;

/// A fix is a nicety, and the verdict does not wait long for it.
const WAIT: Duration = Duration::from_millis(150);
/// An action with one of these in its title hides an error rather than mending it.
const SILENCERS: [&str; 5] = ["ignore", "disable", "suppress", "noqa", "@ts-"];

pub(super) async fn find(
    server: &Server,
    path: &Path,
    error: &Problem,
    deadline: Instant,
) -> Option<String> {
    let (method, deadline) = ("textDocument/codeAction", deadline.min(Instant::now() + WAIT));
    server.offers(method).and(server.launch().languages.id_of(path))?;
    let reported = server.reported_for(path)?;
    let diagnostic = reported.iter().find(|diagnostic| {
        let same_place = diagnostic.range.start.line.saturating_add(1) == error.line;
        same_place && diagnostic.severity == Severity::Error && diagnostic.code == error.code
    })?;
    let params = json!({
        "textDocument": { "uri": path_to_uri(path) },
        "range": diagnostic.range,
        "context": { "diagnostics": [diagnostic.raw], "only": ["quickfix"] },
    });
    let mut actions = CodeAction::list_from_json(
        &server.request(method, params, deadline, OnTimeout::Cancel).await.ok()?,
    );
    actions.retain(|action| {
        let title = action.title.to_lowercase();
        action.kind.as_deref().is_some_and(|kind| kind.starts_with("quickfix"))
            && action.disabled.is_none()
            && !SILENCERS.iter().any(|word| title.contains(word))
    });
    let best = actions.iter().find(|action| action.preferred).or(actions.first())?;
    Some(shorten(&best.title, 100))
}
