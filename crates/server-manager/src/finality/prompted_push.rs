//! The server pushes only when its list changes, so silence proves nothing. But a pull makes it
//! judge the text, and it answers `unchanged` once it has pushed the outcome. LuaLS does this.

use serde_json::json;
use tokio::time::Instant;
use warden_lsp_proto::{Certainty, ResponseError};

use super::{Answer, pull, push};
use crate::shared::Core;
use crate::{Document, Error};

pub(super) async fn judge(core: &Core, document: &Document, deadline: Instant) -> Answer {
    let params = json!({ "textDocument": { "uri": document.uri } });
    match core.request(pull::METHOD, params, deadline).await {
        Ok(report) if report["kind"] == "unchanged" => {
            let last = core.state().pushed.get(&document.path).map(|it| it.diagnostics.clone());
            Ok((last.unwrap_or_default(), Certainty::Final))
        }
        // A release that has learned to answer in full.
        Ok(_) => pull::ask(core, document, deadline).await,
        Err(Error::Response { error, .. }) if error.code == ResponseError::METHOD_NOT_FOUND => {
            push::judge(core, document, deadline).await
        }
        Err(error) => Err(error),
    }
}
