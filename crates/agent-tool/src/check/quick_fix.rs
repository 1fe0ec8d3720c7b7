//! The server's own fix for the first few new errors, where it has one at hand.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use tokio::time::Instant;
use warden_lsp_proto::{CodeAction, Severity, path_to_uri};
use warden_server_manager::{OnTimeout, Server};

use super::findings::Findings;
use super::round::Round;
use crate::Problem;
use crate::call::Call;
use crate::render::shorten;

const MAX_ASKED: usize = 3;
/// A fix is a nicety, and the verdict does not wait long for it.
const WAIT: Duration = Duration::from_millis(150);
/// An action with one of these in its title hides an error rather than mending it.
const SILENCERS: [&str; 5] = ["ignore", "disable", "suppress", "noqa", "@ts-"];

pub(super) async fn add(call: &Call<'_>, round: &mut Round) {
    let (servers, errors) = (&round.servers, round.findings.iter_mut().flat_map(Findings::unseen));
    let deadline = call.deadline.min(Instant::now() + WAIT);
    let fill = async |error: &mut Problem| {
        for server in servers {
            if error.fix.is_none() {
                error.fix = find(call, server, error, deadline).await;
            }
        }
    };
    let asked: Vec<_> = errors.take(MAX_ASKED).map(fill).collect();
    join_all(asked).await;
}

async fn find(
    call: &Call<'_>,
    server: &Server,
    error: &Problem,
    deadline: Instant,
) -> Option<String> {
    let method = "textDocument/codeAction";
    let path = call.session.cwd().join(&error.path);
    server.offers(method).and(server.launch().languages.id_of(&path))?;
    let reported = server.reported_for(&path)?;
    let diagnostic = reported.iter().find(|diagnostic| {
        let same_place = diagnostic.range.start.line.saturating_add(1) == error.line;
        same_place && diagnostic.severity == Severity::Error && diagnostic.code == error.code
    })?;
    let params = json!({
        "textDocument": { "uri": path_to_uri(&path) },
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
