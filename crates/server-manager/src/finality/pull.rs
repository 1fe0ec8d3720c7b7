//! The server answers `textDocument/diagnostic` once it has finished.

use serde_json::{Value, json};
use tokio::time::Instant;
use warden_catalog::Finality;
use warden_lsp_proto::{Diagnostic, ResponseError};

use super::{Answer, Diagnostics, push, union};
use crate::server::Core;
use crate::{Certainty, Document, Error};

pub(super) const METHOD: &str = "textDocument/diagnostic";

pub(super) async fn judge(core: &Core, document: &Document, deadline: Instant) -> Answer {
    match ask(core, document, deadline).await {
        // An older release of a server that the catalog knows to pull.
        Err(Error::Response { error, .. }) if error.code == ResponseError::METHOD_NOT_FOUND => {
            push::judge(core, document, deadline).await
        }
        answer => answer,
    }
}

pub(super) async fn ask(core: &Core, document: &Document, deadline: Instant) -> Answer {
    let mut params = json!({ "textDocument": { "uri": document.uri } });
    if let Some(identifier) =
        core.state().capabilities.offer(METHOD).and_then(|o| o.get("identifier"))
    {
        params["identifier"] = identifier.clone();
    }
    let mut report = core.request(METHOD, params, deadline).await?;
    let pulled: Diagnostics = match report.get_mut("items").map(Value::take) {
        Some(Value::Array(items)) => items.into_iter().map(Diagnostic::from_json).collect(),
        _ => {
            let state = core.state();
            let last = state.documents.get(&document.path).and_then(|open| open.pulled.as_ref());
            match last.filter(|_| report["kind"] == "unchanged") {
                Some(last) => last.diagnostics.clone(),
                None => return Ok((Diagnostics::default(), Certainty::Incomplete)),
            }
        }
    };
    core.record_pull(&document.path, document.version, pulled.clone());
    // A server may push some kinds and keep others for a pull. A compiler run is merged later.
    let state = core.state();
    let pushed = push::current(&state, &document.path).filter(|push| {
        push.tick > state.changed && core.launch.behaviour.finality != Finality::Flycheck
    });
    Ok((pushed.map_or(pulled.clone(), |push| union(&pulled, &push.diagnostics)), Certainty::Final))
}
