//! The server's pushes carry no version and skip clean files, so ask the tsserver behind it.

use serde_json::{Value, json};
use tokio::time::Instant;
use warden_lsp_proto::Diagnostic;

use super::{Answer, Diagnostics};
use crate::server::Core;
use crate::{Certainty, Document};

pub(super) async fn judge(core: &Core, document: &Document, deadline: Instant) -> Answer {
    let ask = |request: &str| {
        let arguments = json!([request, { "file": document.uri }]);
        let params = json!({ "command": "typescript.tsserverRequest", "arguments": arguments });
        core.request("workspace/executeCommand", params, deadline)
    };
    let (syntax, meaning) =
        tokio::try_join!(ask("syntacticDiagnosticsSync"), ask("semanticDiagnosticsSync"))?;
    // Without a body, tsserver was cancelled or has died behind a server that lives on.
    let (Some(syntax), Some(meaning)) = (syntax["body"].as_array(), meaning["body"].as_array())
    else {
        if [&syntax, &meaning].iter().any(|reply| reply["type"] == "noServer") {
            core.stop("the tsserver behind it has died");
            return Err(core.end_error());
        }
        return Ok((Diagnostics::default(), Certainty::Incomplete));
    };
    let diagnostics: Diagnostics = syntax.iter().chain(meaning).map(convert).collect();
    core.record_pull(&document.path, document.version, diagnostics.clone());
    Ok((diagnostics, Certainty::Final))
}

/// tsserver counts lines and UTF-16 columns from 1.
fn convert(item: &Value) -> Diagnostic {
    let zero_based = |number: &Value| number.as_u64().unwrap_or(1).saturating_sub(1);
    let position = |at: &Value| json!({ "line": zero_based(&at["line"]), "character": zero_based(&at["offset"]) });
    let severity = match item["category"].as_str() {
        Some("warning") => 2,
        Some("message") => 3,
        Some("suggestion") => 4,
        _ => 1,
    };
    Diagnostic::from_json(json!({
        "range": { "start": position(&item["start"]), "end": position(&item["end"]) },
        "severity": severity,
        "code": item["code"],
        "source": item["source"].as_str().unwrap_or("typescript"),
        "message": item["text"],
    }))
}
