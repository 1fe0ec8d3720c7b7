//! The server's pushes carry no version and skip clean files, so ask the tsserver behind it.

use serde_json::{Value, json};
use tokio::time::Instant;
use warden_lsp_proto::Diagnostic;

use super::{Answer, Diagnostics};
use crate::server::{Core, State};
use crate::{Certainty, Document, Error};

pub(super) async fn judge(core: &Core, document: &Document, deadline: Instant) -> Answer {
    let has_new_files = |state: &State| state.created > state.digested;
    let in_doubt = has_new_files(&core.state());
    let (diagnostics, certainty) = diagnose(core, document, deadline).await?;
    let unresolved = &core.launch.behaviour.unresolved_import_codes;
    let mut codes = diagnostics.iter().filter_map(|diagnostic| diagnostic.code.as_ref());
    if !in_doubt || !codes.any(|code| unresolved.contains(code)) {
        return Ok((diagnostics, certainty));
    }
    // tsserver remembers a failed import until its own watcher sees the new file, open or not.
    let alone = core.within(deadline, core.checking.lock()).await?;
    let alone = alone.ok_or_else(|| core.timeout("diagnostics"))?;
    if has_new_files(&core.state()) {
        let since = core.state().tick();
        send(core, json!(["reloadProjects", {}, { "expectsResult": false }]), deadline).await?;
        core.state().digested = since;
    }
    drop(alone);
    diagnose(core, document, deadline).await
}

async fn send(core: &Core, arguments: Value, deadline: Instant) -> Result<Value, Error> {
    let params = json!({ "command": "typescript.tsserverRequest", "arguments": arguments });
    core.request("workspace/executeCommand", params, deadline).await
}

async fn diagnose(core: &Core, document: &Document, deadline: Instant) -> Answer {
    let ask = |request: &str| send(core, json!([request, { "file": document.uri }]), deadline);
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
