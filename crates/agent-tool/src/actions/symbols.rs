//! `symbols` and `workspace_symbols`.

use std::collections::HashSet;

use serde_json::json;
use warden_lsp_proto::{Symbol, uri_to_path};

use super::places::{Hit, Listing, gap};
use crate::arguments::wrong;
use crate::call::Call;
use crate::render::shorten;
use crate::target::{open_when_ready, workspace_search};
use crate::{Answer, Arguments, Error};

pub(super) async fn in_file(call: &Call<'_>, arguments: &Arguments) -> Result<Answer, Error> {
    let path = call.source_file(arguments.required_file()?)?;
    let server = call.server_for(&path).await?;
    let (document, coverage) = open_when_ready(call, &server, &path).await?;
    let params = json!({ "textDocument": { "uri": document.uri } });
    let mut symbols =
        Symbol::list_from_json(&call.ask(&server, "textDocument/documentSymbol", params).await?);
    let mut subject = format!("in {}", call.show(&path));
    match &arguments.query {
        Some(query) => {
            symbols.retain(|symbol| symbol.name.to_lowercase().contains(&query.to_lowercase()));
            subject += &format!(" matching `{}`", shorten(query, 80));
        }
        None => drop_locals(&mut symbols),
    }
    let (uri, encoding) = (&document.uri, server.encoding());
    let hits = symbols.iter().map(|symbol| Hit {
        uri,
        position: symbol.selection.start,
        encoding,
        symbol: Some(symbol),
    });
    let listing =
        Listing { noun: "symbol", subject, gap: gap(&server, &coverage), cap: 500, excerpts: 0 };
    Ok(listing.answer(call, hits.collect(), |_| 0))
}

/// A function's own variables are no part of an outline, and would be most of it.
fn drop_locals(symbols: &mut Vec<Symbol>) {
    let functions = symbols
        .iter()
        .filter(|symbol| matches!(symbol.kind, "function" | "method" | "constructor"));
    let functions: HashSet<_> =
        functions.map(|it| [&it.containers[..], std::slice::from_ref(&it.name)].concat()).collect();
    symbols.retain(|symbol| {
        !(matches!(symbol.kind, "variable" | "constant") && functions.contains(&symbol.containers))
    });
}

pub(super) async fn in_workspace(call: &Call<'_>, arguments: &Arguments) -> Result<Answer, Error> {
    let Some(query) = arguments.query.as_ref().or(arguments.symbol.as_ref()) else {
        return Err(wrong(
            "Send `query` to search the workspace, or `symbols` with `file` for an outline.",
        ));
    };
    if let Some(file) = &arguments.file {
        // Only to have its server among those that are asked.
        call.server_for(&call.source_file(file)?).await?;
    }
    let (results, gap) = workspace_search(call, query).await?;
    let hits = results.iter().flat_map(|(server, symbols)| {
        let encoding = server.encoding();
        symbols.iter().filter_map(move |symbol| {
            Some(Hit {
                uri: symbol.uri.as_deref()?,
                position: symbol.selection.start,
                encoding,
                symbol: Some(symbol),
            })
        })
    });
    // Servers match loosely, and in dependencies too. The closest of the project's own come first.
    let lower = query.to_lowercase();
    let rank = |hit: &Hit<'_>| {
        let name = hit.symbol.map(|symbol| symbol.name.to_lowercase()).unwrap_or_default();
        let ours = uri_to_path(hit.uri)
            .is_some_and(|path| path.starts_with(&call.session.conversation.workspace));
        u8::from(!ours) * 3 + u8::from(name != lower) + u8::from(!name.contains(&lower))
    };
    let subject = format!("matching `{}`", shorten(query, 80));
    Ok(Listing { noun: "symbol", subject, gap, cap: 200, excerpts: 0 }.answer(
        call,
        hits.collect(),
        rank,
    ))
}
