//! `calls`: who calls a function, or what it calls.

use serde::Deserialize;
use serde_json::{Value, json};
use warden_lsp_proto::{Range, Symbol};
use warden_server_manager::OnTimeout;

use super::navigate::ask_at;
use super::places::{Hit, Listing, gap};
use crate::arguments::wrong;
use crate::call::Call;
use crate::{Answer, Arguments, Error};

/// Overloads give one item each.
const MAX_ITEMS: usize = 16;

pub(super) async fn run(call: &Call<'_>, arguments: &Arguments) -> Result<Answer, Error> {
    let (method, side, noun) = match arguments.query.as_deref().map(str::to_lowercase).as_deref() {
        None | Some("incoming" | "callers") => ("callHierarchy/incomingCalls", "from", "call"),
        Some("outgoing" | "callees") => ("callHierarchy/outgoingCalls", "to", "callee"),
        Some(_) => {
            return Err(wrong(
                "For `calls`, send `query` \"outgoing\" for callees, or none for callers.",
            ));
        }
    };
    let (target, items) = ask_at(call, arguments, "textDocument/prepareCallHierarchy").await?;
    let (items, gap) =
        (items.as_array().map_or(&[][..], Vec::as_slice), gap(&target.server, &target.coverage));
    if items.is_empty() && gap.is_none() {
        return Err(wrong(format!(
            "`{}` is not a function here. Use `references` for other symbols.",
            target.word()
        )));
    }
    // A caller is shown where it calls, and a callee where it is declared.
    let mut found: Vec<(Symbol, Vec<Range>)> = Vec::new();
    for item in items.iter().take(MAX_ITEMS) {
        let request = target.server.request(
            method,
            json!({ "item": item }),
            call.deadline,
            OnTimeout::Cancel,
        );
        let Value::Array(entries) = request.await? else { continue };
        for entry in entries {
            let Some(symbol) = Symbol::list_from_json(&entry[side]).into_iter().next() else {
                continue;
            };
            let sites = Vec::<Range>::deserialize(&entry["fromRanges"]).ok();
            let sites = sites.filter(|sites| side == "from" && !sites.is_empty());
            let places = sites.unwrap_or(vec![symbol.selection]);
            found.push((symbol, places));
        }
    }
    let encoding = target.server.encoding();
    let hits = found.iter().flat_map(|(symbol, places)| {
        let uri = symbol.uri.as_deref().unwrap_or_default();
        places.iter().map(move |place| Hit {
            uri,
            position: place.start,
            encoding,
            symbol: Some(symbol),
        })
    });
    Ok(Listing::of_uses(noun, target.word(), gap).answer(call, hits.collect(), |_| 0))
}
