//! `symbols` and `workspace_symbols`.

mod fold;
mod map;
mod outline;

use std::collections::HashMap;
use std::path::Path;

use warden_lsp_proto::{Encoding, Symbol, uri_to_path};

use super::places::{Hit, Listing};
use crate::arguments::wrong;
use crate::phrase::shorten;
use crate::{Answer, Arguments, Error};
use warden_refactor::checkout::Checkout;
use warden_refactor::target::{Found, declarations, workspace_search};

/// The outline of a file, or the map of a folder. With a query, the matches in either.
pub(super) async fn in_file(checkout: &Checkout, arguments: &Arguments) -> Result<Answer, Error> {
    let file = arguments.required_file()?;
    match (checkout.resolve(file), &arguments.query) {
        (folder, None) if folder.is_dir() => map::run(checkout, &folder).await,
        (folder, Some(query)) if folder.is_dir() => {
            search(checkout, query, Some(&folder), arguments.offset).await
        }
        _ => outline::run(checkout, &checkout.source_file(file)?, arguments).await,
    }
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
    search(checkout, query, None, arguments.offset).await
}

async fn search(
    checkout: &Checkout,
    query: &str,
    folder: Option<&Path>,
    offset: usize,
) -> Result<Answer, Error> {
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
    let is_inside = |hit: &Hit<'_>| {
        folder.is_none_or(|folder| uri_to_path(hit.uri).is_some_and(|it| it.starts_with(folder)))
    };
    let gap = gap.or(own_gap);
    // Servers match loosely, and in dependencies too. The closest of the project's own come first.
    let lower = query.to_lowercase();
    let rank = |hit: &Hit<'_>| {
        let name = hit.symbol.map(|symbol| symbol.name.to_lowercase()).unwrap_or_default();
        let ours = uri_to_path(hit.uri).is_some_and(|path| path.starts_with(&checkout.files.root));
        u8::from(!ours) * 3 + u8::from(name != lower) + u8::from(!name.contains(&lower))
    };
    let place = folder.map(|it| format!("in {} ", checkout.show(it))).unwrap_or_default();
    let subject = format!("{place}matching `{}`", shorten(query, 80));
    let listing = Listing { noun: "symbol", subject, gap, offset, cap: 200, excerpts: 0 };
    Ok(Answer::Locations(listing.locations(checkout, hits.filter(is_inside).collect(), rank)))
}
