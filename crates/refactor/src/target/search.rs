//! Searching the whole repository for declarations: in the files' outlines, and through servers.

use std::collections::HashSet;
use std::path::PathBuf;

use futures_util::future::join_all;
use serde_json::json;
use warden_check::{Group, Panel};
use warden_judges::Route;
use warden_lsp_proto::{Encoding, Position, Symbol, path_to_uri};
use warden_scope::{Declaration, Language, Search, rules};
use warden_server_manager::Coverage;

use crate::Error;
use crate::checkout::Checkout;
use crate::phrase::shorten;
use crate::wrong;

/// Declarations from the outlines of the repository's own files, with columns in code points.
#[derive(Default)]
pub struct Found {
    /// What was found.
    pub symbols: Vec<Symbol>,
    /// The files that hold the name, and that are too large to have an outline.
    pub unread: Vec<PathBuf>,
    /// Why there may be more in other files.
    pub gap: Option<String>,
    /// Whether every language that a server navigates here has a grammar.
    pub covers_all: bool,
}

/// The declarations that have this name, or that hold it in any case. It needs no server.
pub async fn declarations(checkout: &Checkout, name: &str, exactly: bool) -> Result<Found, Error> {
    let samples = checkout.file_of_each_kind().await?;
    let repository = checkout.files.repository()?;
    let inventory = repository.inventory();
    let group = |path: PathBuf| match Language::of_name(&path) {
        Some(language) => Some(Group::from(language)),
        None => checkout.catalog.is_source(&path).then(|| checkout.group_of(&path))?,
    };
    let groups: HashSet<_> = samples.into_iter().filter_map(group).collect();
    let (plain, groups): (Vec<_>, Vec<_>) =
        groups.into_iter().partition(|it| !rules(it.language()).usage().is_parsed);
    let mut found = Found { covers_all: plain.is_empty(), ..Found::default() };
    let search = |group| {
        let (name, limit) = (name.to_owned(), checkout.search_limit());
        repository.search(group, move |index| {
            index.declarations(
                if exactly { Search::Exact(&name) } else { Search::Containing(&name) },
                limit,
            )
        })
    };
    for declared in join_all(groups.iter().map(search).collect::<Vec<_>>()).await {
        let declared = declared?;
        found
            .symbols
            .extend(declared.found.into_iter().filter(|it| inventory.owns(&it.path)).map(symbol));
        found.unread.extend(declared.unread.into_iter().filter(|it| inventory.owns(it)));
        if !declared.complete {
            found.gap = Some("the search of the repository did not finish".to_owned());
        }
    }
    Ok(found)
}

fn symbol(declaration: Declaration) -> Symbol {
    let Declaration { path, name, kind, containers, line, column, .. } = declaration;
    let mut symbol = Symbol::at(path_to_uri(&path), Position::new(line, column), name, kind);
    symbol.containers = containers;
    symbol
}

/// Asks the project's servers, which also know its dependencies and what macros declare. The second
/// part says why the result may be incomplete.
pub async fn workspace_search(
    checkout: &Checkout,
    query: &str,
) -> Result<(Vec<(Encoding, Vec<Symbol>)>, Option<String>), Error> {
    let routes = checkout.project_routes().await?;
    let search = async |route: &Route| {
        let server = checkout.server_of(route).await?;
        // tsserver searches only the project of an open file.
        let _sample = match route.files.first() {
            Some(file) => server.open(file, checkout.deadline).await.ok(),
            None => None,
        };
        let gap = match server.ready(checkout.with_reserve()).await? {
            Coverage::Whole => None,
            Coverage::Partial(reason) => Some(format!("{}: {reason}", server.launch().id)),
        };
        let result = checkout.ask(&server, "workspace/symbol", json!({ "query": query })).await?;
        Ok::<_, Error>(((server.encoding(), Symbol::list_from_json(&result)), gap))
    };
    let (mut results, mut gap, mut failure) = (Vec::new(), None, None);
    for outcome in join_all(routes.iter().map(search).collect::<Vec<_>>()).await {
        match outcome {
            Ok((found, reason)) => {
                results.push(found);
                gap = gap.or(reason);
            }
            Err(error @ Error::Unsupported { .. }) => failure = failure.or(Some(error)),
            Err(error) => {
                gap = Some(shorten(&error.to_string(), 300));
                failure = Some(error);
            }
        }
    }
    if results.is_empty() {
        let none = "No installed server covers this folder. Send `file`, or see `status`.";
        return Err(failure.unwrap_or_else(|| wrong(none)));
    }
    Ok((results, gap))
}
