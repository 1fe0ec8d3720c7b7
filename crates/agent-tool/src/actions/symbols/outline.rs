//! `symbols` of a file: what its server says that it declares.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use warden_lsp_proto::{Encoding, LineIndex, Symbol};

use crate::actions::places::{Hit, Listing, add_extents};
use crate::answer::Layout;
use crate::phrase::shorten;
use crate::{Answer, Arguments, Error, Place};
use warden_refactor::checkout::Checkout;
use warden_refactor::target::{gap, open_when_ready};

pub(super) async fn run(
    checkout: &Checkout,
    path: &Path,
    arguments: &Arguments,
) -> Result<Answer, Error> {
    let server = checkout.server_for(path).await?;
    let (document, coverage) = open_when_ready(checkout, &server, path).await?;
    let params = json!({ "textDocument": { "uri": document.uri } });
    let all = Symbol::list_from_json(
        &checkout.ask(&server, "textDocument/documentSymbol", params).await?,
    );
    let mut subject = format!("in {}", checkout.show(path));
    let symbols = match &arguments.query {
        Some(query) => {
            subject += &format!(" matching `{}`", shorten(query, 80));
            let fits = |it: &&Symbol| it.name.to_lowercase().contains(&query.to_lowercase());
            all.iter().filter(fits).map(|it| (it, 0)).collect()
        }
        None => nested(&all, &imports(checkout, path, &document.text).await),
    };
    let (uri, encoding) = (&document.uri, server.encoding());
    let hits = symbols.iter().map(|&(symbol, _)| Hit {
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

    let key =
        |it: &Symbol| (it.selection.start.line.saturating_add(1), Some(shorten(&it.name, 120)));
    let by_place: HashMap<_, _> = symbols.iter().rev().map(|it| (key(it.0), it)).collect();
    let symbol_at = |place: &Place| by_place.get(&(place.line, place.name.clone()));
    // A symbol that our outline lacks ends where the server says. Its first line is its signature.
    let lines = LineIndex::new(document.text.as_bytes());
    for place in found.locations.iter_mut().filter(|place| place.end_line.is_none()) {
        place.end_line = symbol_at(place).map(|it| it.0.range.end.line.saturating_add(1));
        let line = lines.line(place.line - 1).and_then(|line| document.text.get(line));
        place.signature =
            line.map(|line| shorten(line.trim().trim_end_matches([' ', '{', ':']), 120));
    }
    if arguments.query.is_none() {
        let depths = found.locations.iter().map(|place| symbol_at(place).map_or(0, |it| it.1));
        found.layout = Layout::Outline(depths.collect());
    }
    Ok(Answer::Locations(found))
}

/// The names that a text imports, each after its line.
async fn imports(checkout: &Checkout, path: &Path, text: &Arc<str>) -> HashSet<(u32, String)> {
    let (path, text, limit) = (path.to_owned(), Arc::clone(text), checkout.search_limit());
    let find = move || {
        let lines = LineIndex::new(text.as_bytes());
        let names = warden_scope::imported_names(&path, &text, limit).into_iter();
        names.map(|(start, name)| (lines.position(start, Encoding::Utf8).line, name)).collect()
    };
    tokio::task::spawn_blocking(find).await.unwrap_or_default()
}

/// What a symbol's children lie in.
#[derive(Clone, Copy, Default)]
struct Inside {
    depth: usize,
    is_function: bool,
    is_class: bool,
    line: Option<u32>,
}

/// The symbols that belong in an outline, each with how many of those are around it. Imports do not,
/// and nor do a function's own variables and callbacks, which would be most of it.
fn nested<'a>(all: &'a [Symbol], imports: &HashSet<(u32, String)>) -> Vec<(&'a Symbol, usize)> {
    let (mut kept, mut insides) = (Vec::new(), HashMap::<Vec<&str>, Inside>::new());
    for symbol in all {
        let mut path = Vec::from_iter(symbol.containers.iter().map(String::as_str));
        let around = insides.get(&path).copied().unwrap_or_default();
        let (name, kind) = (&symbol.name, symbol.kind);
        let is_callable = matches!(kind, "function" | "method" | "constructor" | "operator");
        // A callback has no name but the call's, which is worth a line where it holds a test's title.
        let is_named = !name.contains(['<', '(']) || name.contains(['"', '\'', '`']);
        let is_kept = match kind {
            _ if imports.contains(&(symbol.selection.start.line, name.clone())) => false,
            _ if name.starts_with('<') && name.ends_with('>') => false,
            // A function that makes objects is listed as a class, and again as its constructor.
            "constructor" if around.line == Some(symbol.selection.start.line) => false,
            _ if !around.is_function => true,
            "class" | "struct" | "enum" | "interface" => true,
            "function" => is_named,
            _ => is_callable && around.is_class,
        };
        kept.extend(is_kept.then_some((symbol, around.depth)));
        let inside = Inside {
            depth: around.depth + usize::from(is_kept),
            is_function: around.is_function || is_callable || holds_locals(symbol),
            is_class: kind == "class",
            line: Some(symbol.selection.start.line),
        };
        // A server that gives a flat list names only the innermost container.
        if !path.is_empty() && symbol.uri.is_some() {
            insides.insert(vec![name], inside);
        }
        path.push(name);
        insides.insert(path, inside);
    }
    kept
}

/// Whether what a server lists in this symbol can only be local, as in a getter or a field's function.
fn holds_locals(symbol: &Symbol) -> bool {
    symbol.kind == "property" && !symbol.containers.is_empty()
}
