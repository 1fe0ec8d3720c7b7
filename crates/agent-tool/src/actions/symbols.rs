//! `symbols` and `workspace_symbols`.

use std::collections::{HashMap, HashSet};

use serde_json::json;
use warden_lsp_proto::{Encoding, LineIndex, Symbol, uri_to_path};

use super::places::{Hit, Listing, add_extents};
use crate::arguments::wrong;
use crate::phrase::shorten;
use crate::{Answer, Arguments, Error};
use warden_refactor::checkout::Checkout;
use warden_refactor::target::{Found, declarations, gap, open_when_ready, workspace_search};

pub(super) async fn in_file(checkout: &Checkout, arguments: &Arguments) -> Result<Answer, Error> {
    let path = checkout.source_file(arguments.required_file()?)?;
    let server = checkout.server_for(&path).await?;
    let (document, coverage) = open_when_ready(checkout, &server, &path).await?;
    let params = json!({ "textDocument": { "uri": document.uri } });
    let mut symbols = Symbol::list_from_json(
        &checkout.ask(&server, "textDocument/documentSymbol", params).await?,
    );
    let mut subject = format!("in {}", checkout.show(&path));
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
    let listing = Listing {
        noun: "symbol",
        subject,
        gap: gap(&server, &coverage),
        offset: arguments.offset,
        cap: 500,
        excerpts: 0,
    };
    let mut found = listing.locations(checkout, hits.collect(), |_| 0);
    add_extents(checkout, &mut found.locations).await;
    // A symbol that our outline lacks ends where the server says. Its first line is its signature.
    let lines = LineIndex::new(document.text.as_bytes());
    for place in found.locations.iter_mut().filter(|place| place.end_line.is_none()) {
        let is_there = |it: &&Symbol| {
            it.selection.start.line + 1 == place.line && Some(&it.name) == place.name.as_ref()
        };
        place.end_line =
            symbols.iter().find(is_there).map(|it| it.range.end.line.saturating_add(1));
        let line = lines.line(place.line - 1).and_then(|line| document.text.get(line));
        place.signature =
            line.map(|line| shorten(line.trim().trim_end_matches([' ', '{', ':']), 120));
    }
    Ok(Answer::Locations(found))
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

pub(super) async fn in_workspace(
    checkout: &Checkout,
    arguments: &Arguments,
) -> Result<Answer, Error> {
    let Some(query) = arguments.query.as_ref().or(arguments.symbol.as_ref()) else {
        return Err(wrong(
            "Send `query` to search the workspace, or `symbols` with `file` for an outline.",
        ));
    };
    if let Some(file) = &arguments.file {
        // Only to have its server among those that are asked.
        checkout.server_for(&checkout.source_file(file)?).await?;
    }
    let (own, by_servers) =
        tokio::join!(declarations(checkout, query, false), workspace_search(checkout, query));
    let Found { symbols: own, unread, gap: own_gap, covers_all } = own?;
    let own_gap = own_gap
        .or(unread.first().map(|it| format!("{} is too large to search", checkout.show(it))));
    let (results, gap) = match by_servers {
        Err(_) if covers_all && !own.is_empty() => Default::default(),
        outcome => outcome?,
    };
    let by_servers = results
        .iter()
        .flat_map(|(encoding, symbols)| symbols.iter().map(move |it| (*encoding, it)));
    // A server may give the start of the whole declaration, so its entry is known by its lines.
    let mut given: HashMap<_, Vec<&Symbol>> = HashMap::new();
    by_servers.clone().for_each(|(_, it)| {
        given.entry(it.uri.as_deref().and_then(uri_to_path)).or_default().push(it)
    });
    let is_given = |own: &Symbol| {
        let (line, in_file) =
            (own.selection.start.line, given.get(&own.uri.as_deref().and_then(uri_to_path)));
        let is_same = |it: &&Symbol| {
            it.name.contains(&own.name) && (it.range.start.line..=it.range.end.line).contains(&line)
        };
        in_file.is_some_and(|symbols| symbols.iter().any(is_same))
    };
    let further = own.iter().filter(|it| !is_given(it)).map(|it| (Encoding::Utf32, it));
    let hits = by_servers.chain(further).filter_map(|(encoding, symbol)| {
        Some(Hit {
            uri: symbol.uri.as_deref()?,
            position: symbol.selection.start,
            encoding,
            symbol: Some(symbol),
        })
    });
    let gap = gap.or(own_gap);
    // Servers match loosely, and in dependencies too. The closest of the project's own come first.
    let lower = query.to_lowercase();
    let rank = |hit: &Hit<'_>| {
        let name = hit.symbol.map(|symbol| symbol.name.to_lowercase()).unwrap_or_default();
        let ours = uri_to_path(hit.uri).is_some_and(|path| path.starts_with(&checkout.files.root));
        u8::from(!ours) * 3 + u8::from(name != lower) + u8::from(!name.contains(&lower))
    };
    let subject = format!("matching `{}`", shorten(query, 80));
    let listing =
        Listing { noun: "symbol", subject, gap, offset: arguments.offset, cap: 200, excerpts: 0 };
    Ok(Answer::Locations(listing.locations(checkout, hits.collect(), rank)))
}
