//! The calls in the arguments of macros, which some servers leave out of a function's callees.

use serde_json::json;
use warden_files::read_source;
use warden_lsp_proto::{LineIndex, Symbol};
use warden_scope::rules_for;

use super::Use;
use crate::Error;
use crate::checkout::Checkout;
use crate::target::Target;

/// What the target's function calls from its first macro on. The server has listed some of these.
pub(super) async fn callees(checkout: &Checkout, target: &Target) -> Result<Vec<Use>, Error> {
    let mut found = Vec::new();
    let rules = rules_for(&target.document.path);
    if !rules.usage().hides_calls_in_macros {
        return Ok(found);
    }
    for (path, name) in target.definitions(checkout).await? {
        let text = read_source(&path)?;
        let all = checkout.extents(&path, &text).await.unwrap_or_default();
        let Some(function) = all.iter().find(|it| it.name_starts.contains(&name)) else { continue };
        let body = text.get(name..function.span.end).unwrap_or_default();
        let starts = rules.calls_in_macros(body).into_iter().map(|at| name + at);
        let Target { server, document, .. } = Target::at(checkout, &path, name).await?;
        let (lines, encoding) = (LineIndex::new(text.as_bytes()), server.encoding());
        for position in starts.map(|start| lines.position(start, encoding)) {
            let at = json!({ "textDocument": { "uri": document.uri }, "position": position });
            let items = checkout.ask(&server, "textDocument/prepareCallHierarchy", at).await?;
            found.extend(Symbol::list_from_json(&items).into_iter().map(|callee| {
                let place =
                    Use::new(callee.uri.clone().unwrap_or_default(), callee.selection, encoding);
                Use { function: Some(callee), ..place }
            }));
        }
    }
    Ok(found)
}
