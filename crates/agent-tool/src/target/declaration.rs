//! Finding a declaration by its name. Where several fit, they are listed and none is chosen.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use futures_util::future::join_all;
use serde_json::json;
use warden_lsp_proto::{Encoding, LineIndex, Symbol, uri_to_path};
use warden_server_manager::{Coverage, Server};

use super::{Target, is_word_character, on_line, open_when_ready};
use crate::Error;
use crate::arguments::wrong;
use crate::call::Call;
use crate::render::shorten;

/// A name that is declared in more files than this is not looked into further.
const MAX_FILES: usize = 20;

/// The declarations of one file that fit a name.
struct Matches {
    /// Its span is not set yet.
    target: Target,
    found: Vec<(Range<usize>, Symbol)>,
}

pub(super) async fn in_file(call: &Call<'_>, path: &Path, name: &str) -> Result<Target, Error> {
    let matches = look_in(call, path, name).await?;
    if !matches.found.is_empty() {
        return choose(call, name, vec![matches]);
    }
    let text = &matches.target.document.text;
    if let [only] = &on_line::occurrences(text, name)[..] {
        let start = only.start + text[only.clone()].trim_end_matches(is_word_character).len();
        return Ok(Target { span: start..only.end, ..matches.target });
    }
    let next = match on_line::elsewhere(text, name) {
        Some(lines) => format!("It is on {lines}: send `line` too."),
        None => "Leave out `file` to search the workspace.".to_owned(),
    };
    Err(wrong(format!("{} declares no `{}`. {next}", call.show(path), shorten(name, 80))))
}

pub(super) async fn in_workspace(call: &Call<'_>, name: &str) -> Result<Target, Error> {
    let last = words(name).pop().unwrap_or(name);
    let (mut files, mut gap) = files_declaring(call, last).await?;
    // A search may leave out members, and the class narrows down a common name.
    if let [.., owner, _] = words(name)[..] {
        let (owners, other_gap) = files_declaring(call, owner).await?;
        gap = gap.or(other_gap);
        if files.len() > MAX_FILES && !owners.is_empty() {
            files.clear();
        }
        files.extend(owners.into_iter().take(MAX_FILES - files.len().min(MAX_FILES)));
    }
    if files.len() > MAX_FILES {
        let count = files.len();
        return Err(wrong(format!("`{last}` is declared in {count} files. Send `file` too.")));
    }
    let mut all = Vec::new();
    for path in files.iter().filter(|path| path.is_file()) {
        all.push(look_in(call, path, name).await?);
    }
    if all.iter().all(|matches| matches.found.is_empty()) {
        let doubt =
            gap.map(|gap| format!(" The search was incomplete: {gap}.")).unwrap_or_default();
        let name = shorten(name, 80);
        return Err(wrong(format!(
            "No declaration of `{name}` was found.{doubt} Search with `workspace_symbols`, or send `file` and `line`."
        )));
    }
    let mut target = choose(call, name, all)?;
    if let Some(gap) = gap {
        target.coverage = Coverage::Partial(gap);
    }
    Ok(target)
}

async fn files_declaring(
    call: &Call<'_>,
    word: &str,
) -> Result<(BTreeSet<PathBuf>, Option<String>), Error> {
    let (results, gap) = workspace_search(call, word).await?;
    let symbols = results.iter().flat_map(|(_, symbols)| symbols);
    let named = symbols.filter(|symbol| own_words(symbol).last() == Some(&word));
    let mut files: BTreeSet<PathBuf> =
        named.filter_map(|symbol| uri_to_path(symbol.uri.as_ref()?)).collect();
    // Dependencies are searched too, and matter only where the project has no such name.
    let workspace = &call.session.conversation.workspace;
    let is_ours = |path: &PathBuf| {
        path.strip_prefix(workspace)
            .is_ok_and(|inner| !inner.iter().any(|part| part == "node_modules"))
    };
    if files.iter().any(is_ours) {
        files.retain(is_ours);
    }
    Ok((files, gap))
}

/// Asks every server of the project. The second part says why the result may be incomplete.
pub(crate) async fn workspace_search(
    call: &Call<'_>,
    query: &str,
) -> Result<(Vec<(Server, Vec<Symbol>)>, Option<String>), Error> {
    let routes = call.project_routes().await?;
    let search = async |route: &crate::call::Route| {
        let server = call.server(&route.launch, route.files.first().map(PathBuf::as_path)).await?;
        // tsserver searches only the project of an open file.
        let _sample = match route.files.first() {
            Some(file) => server.open(file, call.deadline).await.ok(),
            None => None,
        };
        let coverage = server.ready(call.with_reserve()).await?;
        let result = call.ask(&server, "workspace/symbol", json!({ "query": query })).await?;
        Ok::<_, Error>((server, Symbol::list_from_json(&result), coverage))
    };
    let (mut results, mut gap, mut failure) = (Vec::new(), None, None);
    for outcome in join_all(routes.iter().map(search).collect::<Vec<_>>()).await {
        match outcome {
            Ok((server, symbols, coverage)) => {
                if let Coverage::Partial(reason) = coverage {
                    gap = Some(format!("{}: {reason}", server.launch().id));
                }
                results.push((server, symbols));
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

async fn look_in(call: &Call<'_>, path: &Path, name: &str) -> Result<Matches, Error> {
    let server = call.server_for(path).await?;
    let (document, coverage) = open_when_ready(call, &server, path).await?;
    let params = json!({ "textDocument": { "uri": document.uri } });
    let outline = call.ask(&server, "textDocument/documentSymbol", params).await?;
    let (wanted, place) = (words(name), call.show(path));
    let (text, encoding) = (&document.text, server.encoding());
    let lines = LineIndex::new(text.as_bytes());
    let mut found = Vec::new();
    for symbol in Symbol::list_from_json(&outline) {
        let Some(last) = wanted.last().filter(|_| fits(&symbol, &wanted, &place)) else { continue };
        // Some servers give only the whole declaration, with its comments and keywords.
        let from = lines.offset(symbol.selection.start, encoding);
        let to = lines.offset(symbol.selection.end, encoding).max(from);
        if let Some(at) = on_line::occurrences(&text[from..to], last).first() {
            found.push((from + at.start..from + at.end, symbol));
        }
    }
    found.dedup_by_key(|(span, _)| span.clone());
    Ok(Matches { target: Target { server, document, span: 0..0, coverage }, found })
}

/// Whether the symbol has the last wanted word for a name, and the others, in order, around it.
fn fits(symbol: &Symbol, wanted: &[&str], path: &str) -> bool {
    let own = own_words(symbol);
    let around = symbol.containers.iter().flat_map(|container| words(container));
    let mut known = words(path).into_iter().chain(around).chain(own.iter().copied());
    // `impl Cart` is no declaration of `Cart`.
    let is_block = symbol.name.split('(').next().is_some_and(|name| name.trim().contains(' '));
    !is_block
        && own.last() == wanted.last()
        && wanted.iter().all(|word| known.any(|known| known == *word))
}

/// Servers spell a method `total`, `total(int)`, `Cart.total` or `(*Cart).total`.
fn own_words(symbol: &Symbol) -> Vec<&str> {
    let name = &symbol.name;
    let suffix =
        name.char_indices().find(|&(at, character)| at > 0 && matches!(character, '(' | '<'));
    words(&name[..suffix.map_or(name.len(), |(at, _)| at)])
}

fn words(text: &str) -> Vec<&str> {
    text.split(|character| !is_word_character(character)).filter(|word| !word.is_empty()).collect()
}

fn choose(call: &Call<'_>, name: &str, mut all: Vec<Matches>) -> Result<Target, Error> {
    all.retain(|matches| !matches.found.is_empty());
    if let [Matches { found, .. }] = &all[..]
        && let [(span, _)] = &found[..]
    {
        let span = span.clone();
        return Ok(Target { span, ..all.swap_remove(0).target });
    }
    let mut lines = Vec::new();
    for Matches { target: Target { document, .. }, found } in &all {
        let index = LineIndex::new(document.text.as_bytes());
        for (span, symbol) in found {
            let line = index.position(span.start, Encoding::Utf32).line + 1;
            let full =
                [&symbol.containers[..], std::slice::from_ref(&symbol.name)].concat().join(".");
            lines.push(format!(
                "{}:{line} {} {}",
                call.show(&document.path),
                symbol.kind,
                shorten(&full, 120)
            ));
        }
    }
    let count = lines.len();
    lines.truncate(30);
    let name = shorten(name, 80);
    Err(wrong(format!(
        "`{name}` has {count} declarations. Send `file` and `line` of one:\n{}",
        lines.join("\n")
    )))
}
