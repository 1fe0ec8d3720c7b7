//! The calls in the arguments of Rust's macros, which rust-analyzer leaves out of a function's callees.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;
use warden_files::read_source;
use warden_lsp_proto::{LineIndex, Symbol};
use warden_scope::Family;

use crate::Error;
use crate::checkout::Checkout;
use crate::examine::Use;
use crate::target::Target;

/// A name that is called, or the start of a macro's arguments.
static CALL: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"[A-Za-z_][A-Za-z0-9_]*(![(\[{]|\(|::<)").ok());

/// What the target's function calls from its first macro on. The server has listed some of these.
pub(super) async fn callees(checkout: &Checkout, target: &Target) -> Result<Vec<Use>, Error> {
    let mut found = Vec::new();
    if Family::of_name(&target.document.path) != Some(Family::Rust) {
        return Ok(found);
    }
    for (path, name) in target.definitions(checkout).await? {
        let text = read_source(&path)?;
        let all = checkout.extents(&path, &text).await.unwrap_or_default();
        let Some(function) = all.iter().find(|it| it.name_starts.contains(&name)) else { continue };
        let body = text.get(name..function.span.end).unwrap_or_default();
        let calls = CALL.iter().flat_map(|it| it.find_iter(body));
        let calls = calls.skip_while(|it| !it.as_str().contains('!'));
        let starts: Vec<_> =
            calls.filter(|it| !it.as_str().contains('!')).map(|it| name + it.start()).collect();
        let Target { server, document, .. } = Target::at(checkout, &path, name).await?;
        let (lines, encoding) = (LineIndex::new(text.as_bytes()), server.encoding());
        for position in starts.into_iter().map(|start| lines.position(start, encoding)) {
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
