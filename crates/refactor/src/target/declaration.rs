//! Finding a declaration by its name. Where several fit, they are listed and none is chosen.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::json;
use warden_files::read_source;
use warden_lsp_proto::{Encoding, LineIndex, Position, Symbol, uri_to_path};
use warden_scope::signature::{Head, Site, Source};
use warden_scope::{Extent, rules_for};
use warden_server_manager::{Coverage, Document};

use super::{Target, declarations, is_word_character, on_line, open_when_ready, workspace_search};
use crate::checkout::Checkout;
use crate::phrase::{own_words, shorten, words};
use crate::{Error, blocking, wrong};

/// A name that is declared in more files than this is not looked into further.
const MAX_FILES: usize = 20;

/// The declarations of one file that fit a name.
struct Matches {
    /// Its span is not set yet.
    target: Target,
    found: Vec<(Range<usize>, Symbol)>,
}

pub(super) async fn in_file(checkout: &Checkout, path: &Path, name: &str) -> Result<Target, Error> {
    let mut all = vec![look_in(checkout, path, name).await?];
    sift(checkout, name, &mut all).await;
    let Some(matches) = all.pop_if(|it| it.found.is_empty()) else {
        return choose(checkout, name, all);
    };
    let text = &matches.target.document.text;
    if let [only] = &on_line::occurrences(text, name)[..] {
        let start = only.start + text[only.clone()].trim_end_matches(is_word_character).len();
        return Ok(Target { span: start..only.end, ..matches.target });
    }
    let next = match on_line::elsewhere(text, name) {
        Some(lines) => format!("It is on {lines}: send `line` too."),
        None => "Leave out `file` to search the workspace.".to_owned(),
    };
    Err(wrong(format!("{} declares no `{}`. {next}", checkout.show(path), shorten(name, 80))))
}

/// The files that may declare a name such as `Cart.total`, and why there may be more.
pub(super) async fn candidates(
    checkout: &Checkout,
    name: &str,
) -> Result<(BTreeSet<PathBuf>, Option<String>), Error> {
    let last = parts_of(name).pop().unwrap_or(name);
    let (mut files, mut gap) = files_declaring(checkout, last).await?;
    // A search may leave out members, and the class narrows down a common name.
    if let [.., owner, _] = parts_of(name)[..] {
        let (owners, other_gap) = files_declaring(checkout, owner).await?;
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
    files.retain(|path| path.is_file());
    Ok((files, gap))
}

/// The words of a qualified name. No outline has the `prototype` of `Reply.prototype.send`.
pub(super) fn parts_of(name: &str) -> Vec<&str> {
    let mut parts = words(name);
    if let [.., _, "prototype", _] = parts[..] {
        parts.remove(parts.len() - 2);
    }
    parts
}

/// Whether the first file only states the types of the second, beside it or in another folder.
pub(super) fn is_stub_of(stub: &Path, source: &Path) -> bool {
    let described = rules_for(stub).source_of_stub(stub);
    described.is_some_and(|it| it.file_name() == source.file_name())
}

pub(super) fn not_found(name: &str, gap: Option<String>) -> Error {
    let doubt = gap.map(|gap| format!(" The search was incomplete: {gap}.")).unwrap_or_default();
    wrong(format!(
        "No declaration of `{}` was found.{doubt} Search with `workspace_symbols`, or send `file` and `line`.",
        shorten(name, 80)
    ))
}

pub(super) async fn in_workspace(checkout: &Checkout, name: &str) -> Result<Target, Error> {
    let (files, gap) = candidates(checkout, name).await?;
    let mut all = Vec::new();
    for path in &files {
        all.push(look_in(checkout, path, name).await?);
    }
    sift(checkout, name, &mut all).await;
    if all.iter().all(|matches| matches.found.is_empty()) {
        return Err(not_found(name, gap));
    }
    let mut target = choose(checkout, name, all)?;
    if let Some(gap) = gap {
        target.coverage = Coverage::Partial(gap);
    }
    Ok(target)
}

/// The repository's own files that declare a name, or else what the servers know of it.
async fn files_declaring(
    checkout: &Checkout,
    word: &str,
) -> Result<(BTreeSet<PathBuf>, Option<String>), Error> {
    let own = declarations(checkout, word, true).await?;
    let mut files: BTreeSet<_> =
        own.symbols.iter().filter_map(|it| uri_to_path(it.uri.as_ref()?)).collect();
    // A file without an outline is left to its server.
    let (is_declared, mut gap) = (!files.is_empty(), own.gap);
    for path in own.unread {
        let declared = async { checkout.declared_by_server(&path, &read_source(&path)?).await };
        match declared.await {
            Ok(all) if all.iter().all(|it| own_words(&it.symbol.name).last() != Some(&word)) => {}
            Ok(_) => drop(files.insert(path)),
            Err(Error::NoServer(_)) if is_declared => {}
            Err(_) => gap = gap.or(Some(format!("{} could not be read", checkout.show(&path)))),
        }
    }
    // A file that no server reads cannot be asked about, and matters only where it is the only one.
    if files.iter().any(|path| checkout.primary(path).is_ok()) {
        files.retain(|path| checkout.primary(path).is_ok());
    }
    if !files.is_empty() && own.covers_all {
        return Ok((files, gap));
    }
    let (found, further_gap) = match workspace_search(checkout, word).await {
        Err(_) if !files.is_empty() => return Ok((files, gap)),
        outcome => outcome?,
    };
    let named = found
        .iter()
        .flat_map(|(_, symbols)| symbols)
        .filter(|symbol| own_words(&symbol.name).last() == Some(&word));
    files.extend(named.filter_map(|symbol| uri_to_path(symbol.uri.as_ref()?)));
    // Dependencies are searched too, and matter only where the project has no such name.
    let inventory = checkout.files.repository()?.inventory();
    if files.iter().any(|path| inventory.owns(path)) {
        files.retain(|path| inventory.owns(path));
    }
    Ok((files, gap.or(further_gap)))
}

/// Leaves one declaration of each symbol. Where the servers list none, as clangd does not a macro,
/// it takes those of the outlines.
async fn sift(checkout: &Checkout, name: &str, all: &mut [Matches]) {
    if all.iter().all(|matches| matches.found.is_empty()) {
        for Matches { target: Target { document, .. }, found } in all.iter_mut() {
            let extents = checkout.extents(&document.path, &document.text).await;
            let (wanted, place) = (parts_of(name), checkout.show(&document.path));
            for extent in extents.iter().flat_map(|all| all.iter()) {
                let (start, symbol) = (extent.name_start(), symbol_of(extent));
                let span = start..start + extent.name.len();
                found.extend(fits(&symbol, &wanted, &place).then_some((span, symbol)));
            }
            if found.is_empty() {
                let classes = extents.iter().flat_map(|all| all.iter());
                let attributes = classes.filter_map(|it| attribute(it, document, &wanted));
                found.extend(attributes.filter(|it| fits(&it.1, &wanted, &place)));
            }
        }
    }
    // A constructor often has its type's name.
    prefer(all, |symbol| symbol.kind != "constructor");
    // `Cart.size` is a member, before it is a parameter of one of the methods.
    if let [.., owner, _] = parts_of(name)[..] {
        let is_local = |symbol: &Symbol| {
            symbol.kind == "variable"
                && symbol.containers.iter().rev().skip(1).any(|it| it == owner)
        };
        prefer(all, |symbol| !is_local(symbol));
    }
    // A stub and the source beside it declare one symbol.
    let declaring = all.iter().filter(|it| !it.found.is_empty());
    let sources = Vec::from_iter(declaring.map(|it| it.target.document.path.clone()));
    for Matches { target: Target { document: Document { path, .. }, .. }, found } in all.iter_mut()
    {
        if rules_for(path).source_of_stub(path).is_some_and(|it| sources.contains(&it)) {
            found.clear();
        }
    }
    for matches in all.iter_mut().filter(|it| it.found.len() > 1) {
        drop_overloads(checkout, matches).await;
    }
    drop_repeats(checkout, all).await;
}

/// Signatures without a body are one function with the declaration beside them that has it, or
/// else with the first of them.
async fn drop_overloads(checkout: &Checkout, Matches { target, found }: &mut Matches) {
    let Document { path, text, .. } = &target.document;
    let (path, text, limit) = (path.clone(), text.clone(), checkout.search_limit());
    let Ok(Some(source)) = blocking(move || Source::parse(&path, text, limit)).await else {
        return;
    };
    let head = |at: usize| if let Site::Head(head) = source.site(at) { Some(head) } else { None };
    let heads = Vec::from_iter(found.iter().filter_map(|it| head(it.0.start)));
    let is_repeat = |own: &Head| {
        let mut beside = heads.iter().filter(|it| it.is_beside(own));
        !own.has_body && beside.any(|it| it.has_body || it.start() < own.start())
    };
    found.retain(|it| !head(it.0.start).is_some_and(|it| is_repeat(&it)));
}

/// Where a class first sets a member that it does not declare. Not every server lists those.
fn attribute(
    class: &Extent,
    document: &Document,
    wanted: &[&str],
) -> Option<(Range<usize>, Symbol)> {
    let name = wanted.last().filter(|_| class.kind == "class")?;
    let at =
        rules_for(&document.path).assigned_member(document.text.get(class.span.clone())?, name)?;
    let mut symbol = Symbol::at(String::new(), Position::default(), (*name).to_owned(), "field");
    symbol.containers = [&class.containers[..], std::slice::from_ref(&class.name)].concat();
    Some((class.span.start + at.start..class.span.start + at.end, symbol))
}

/// Keeps the declarations that `wanted` accepts, if there are any.
fn prefer(all: &mut [Matches], wanted: impl Fn(&Symbol) -> bool) {
    if all.iter().flat_map(|it| &it.found).any(|it| wanted(&it.1)) {
        all.iter_mut().for_each(|it| it.found.retain(|it| wanted(&it.1)));
    }
}

/// A declaration whose definition is another of these is the same symbol, as a prototype or the `a`
/// of `module.exports = { a }` is. Headers go first, since clangd leads from a definition back to
/// its prototype.
async fn drop_repeats(checkout: &Checkout, all: &mut [Matches]) {
    let is_header = |path: &Path| {
        path.extension().is_some_and(|kind| kind.as_encoded_bytes().starts_with(b"h"))
    };
    all.sort_by_key(|it| !is_header(&it.target.document.path));
    for at in 0..all.len() {
        for (span, symbol) in all[at].found.clone() {
            if all.iter().map(|it| it.found.len()).sum::<usize>() == 1 {
                return;
            }
            all[at].target.span = span.clone();
            let own = (all[at].target.document.path.clone(), span.start);
            let places = all[at].target.definitions(checkout).await.unwrap_or_default();
            // Declarations that merge in one file lead to each other, and to themselves. A variable
            // that a pattern declares leads to the property that it is taken from.
            let may_repeat =
                !places.contains(&own) && !matches!(symbol.kind, "variable" | "constant");
            let is_other = |(path, start): &(PathBuf, usize)| {
                let file = all.iter().find(|it| it.target.document.path == *path);
                file.is_some_and(|it| it.found.iter().any(|(span, _)| span.start == *start))
                    && (*path != own.0 || may_repeat)
            };
            if places.iter().any(is_other) {
                all[at].found.retain(|(other, _)| *other != span);
            }
        }
    }
}

pub(super) fn symbol_of(extent: &Extent) -> Symbol {
    let mut symbol =
        Symbol::at(String::new(), Position::default(), extent.name.clone(), extent.kind);
    symbol.containers.clone_from(&extent.containers);
    symbol
}

async fn look_in(checkout: &Checkout, path: &Path, name: &str) -> Result<Matches, Error> {
    let server = checkout.server_for(path).await?;
    let (document, coverage) = open_when_ready(checkout, &server, path).await?;
    let params = json!({ "textDocument": { "uri": document.uri } });
    let outline = checkout.ask(&server, "textDocument/documentSymbol", params).await?;
    let (wanted, place) = (parts_of(name), checkout.show(path));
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
pub(super) fn fits(symbol: &Symbol, wanted: &[&str], path: &str) -> bool {
    let own = own_words(&symbol.name);
    let around = symbol.containers.iter().flat_map(|container| words(container));
    let mut known = words(path).into_iter().chain(around).chain(own.iter().copied());
    // `impl Cart` is no declaration of `Cart`.
    let is_block = symbol.name.split('(').next().is_some_and(|name| name.trim().contains(' '));
    !is_block
        && own.last() == wanted.last()
        && wanted.iter().all(|word| known.any(|known| known == *word))
}

fn choose(checkout: &Checkout, name: &str, mut all: Vec<Matches>) -> Result<Target, Error> {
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
                checkout.show(&document.path),
                symbol.kind,
                shorten(&full, 120)
            ));
        }
    }
    Err(ambiguous(name, lines))
}

/// `lines` has one for each declaration.
pub(super) fn ambiguous(name: &str, mut lines: Vec<String>) -> Error {
    let count = lines.len();
    lines.truncate(30);
    let name = shorten(name, 80);
    wrong(format!(
        "`{name}` has {count} declarations. Send `file` and `line` of one:\n{}",
        crate::printable::report(lines)
    ))
}
