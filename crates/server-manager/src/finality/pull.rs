//! The server answers `textDocument/diagnostic` once it has finished.

use serde_json::{Value, json};
use tokio::time::Instant;
use warden_catalog::Finality;
use warden_lsp_proto::{Certainty, Diagnostic, ResponseError};

use super::{Answer, Diagnostics, push};
use crate::shared::{Core, union};
use crate::{Document, Error};

pub(super) const METHOD: &str = "textDocument/diagnostic";

pub(super) async fn judge(core: &Core, document: &Document, deadline: Instant) -> Answer {
    match ask(core, document, deadline).await {
        // An older release of a server that the catalog knows to pull.
        Err(Error::Response { error, .. }) if error.code == ResponseError::METHOD_NOT_FOUND => {
            match core.too_old() {
                Some(error) => Err(error),
                None => push::judge(core, document, deadline).await,
            }
        }
        answer => answer,
    }
}

pub(super) async fn ask(core: &Core, document: &Document, deadline: Instant) -> Answer {
    let providers = core.state().capabilities.identifiers(METHOD);
    let mut pulled = Diagnostics::default();
    for identifier in providers {
        let mut params = json!({ "textDocument": { "uri": document.uri } });
        identifier.into_iter().for_each(|identifier| params["identifier"] = identifier);
        let report = core.request(METHOD, params, deadline).await?;
        match items_of(core, document, report) {
            Some(items) => pulled = union(&pulled, &items),
            None => return Ok((pulled, Certainty::Incomplete)),
        }
    }
    core.record_pull(&document.path, document.version, pulled.clone());
    // A server may push some kinds and keep others for a pull. A compiler run is merged later.
    let state = core.state();
    let pushed = push::current(&state, &document.path).filter(|push| {
        push.tick > state.changed && core.launch.behaviour.finality != Finality::Flycheck
    });
    Ok((pushed.map_or(pulled.clone(), |push| union(&pulled, &push.diagnostics)), Certainty::Final))
}

fn items_of(core: &Core, document: &Document, mut report: Value) -> Option<Diagnostics> {
    if let Some(Value::Array(items)) = report.get_mut("items").map(Value::take) {
        return Some(items.into_iter().map(Diagnostic::from_json).collect());
    }
    let state = core.state();
    let last = state.documents.get(&document.path)?.pulled.as_ref()?;
    (report["kind"] == "unchanged").then(|| last.diagnostics.clone())
}
