//! Finding the string types that stand for a renamed property, as in `Omit<Options, 'name'>`.
//!
//! No server resolves such a string. So the server is shown, for a moment, a text that has beside
//! each key a probe which it does resolve.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use warden_files::read_source;
use warden_judges::{Linters, Route};
use warden_lsp_proto::{Encoding, LineIndex, path_to_uri};
use warden_scope::{Key, Role, rules_for};
use warden_workspace::Inventory;

use super::file::{File, Meaning};
use super::identity::{Identity, definitions};
use crate::checkout::{Checkout, Definitions};
use crate::target::Target;
use crate::{Error, blocking};

/// A key in the file with this index, and the definitions of the property that it names.
type Resolved = (usize, Key, Definitions);

/// Marks the keys that name the symbol, so that they are renamed. Where a type takes the property
/// out and declares it anew, that declaration joins the symbol.
pub(super) async fn settle(
    checkout: &Checkout,
    inventory: &Inventory,
    identity: &mut Identity,
    files: &mut [File],
) {
    let found = find(checkout, files).await;
    let paths = found.iter().map(|(at, _)| (files[*at].path.clone(), Linters::Not));
    let mut open = Vec::new();
    for route in checkout.route(paths).served {
        let own = found.iter().filter(|(at, _)| route.files.contains(&files[*at].path));
        let resolved = resolve(checkout, &route, files, &Vec::from_iter(own)).await;
        open.extend(resolved.unwrap_or_default());
    }
    // A key may name a property that another key has just made part of the symbol.
    loop {
        let is_ours = |(at, _, found): &mut Resolved| {
            identity.meaning(&files[*at], Role::Member, found, inventory) == Some(Meaning::Ours)
        };
        let ours: Vec<_> = open.extract_if(.., is_ours).collect();
        if ours.is_empty() {
            return;
        }
        for (at, key, _) in ours {
            let file = &mut files[at];
            if !is_taken_as_key(checkout, &file.path, &key).await.unwrap_or(false) {
                continue;
            }
            key.restated.iter().for_each(|&start| identity.join(file, start));
            let mention = file.mentions.iter_mut().find(|it| it.span == key.name);
            mention.into_iter().for_each(|it| it.meaning = Meaning::Ours);
        }
        identity.learn(files, inventory);
    }
}

/// In `Map<User, 'email'>` the string only happens to be spelled like a property.
async fn is_taken_as_key(checkout: &Checkout, path: &Path, key: &Key) -> Result<bool, Error> {
    let Some((name, position)) = key.generic else { return Ok(true) };
    let declared = Target::at(checkout, path, name).await?.definitions(checkout).await?;
    let limit = checkout.search_limit();
    let takes = move |(path, at): &(PathBuf, usize)| {
        read_source(path)
            .is_ok_and(|text| rules_for(path).takes_keys(path, &text, *at, position, limit))
    };
    blocking(move || declared.iter().any(takes)).await
}

/// The keys among the strings that the server has not renamed, after their file's index.
async fn find(checkout: &Checkout, files: &[File]) -> Vec<(usize, Vec<Key>)> {
    let strings = |(at, file): (usize, &File)| {
        let open = file.mentions.iter().filter(|it| it.meaning == Meaning::Open);
        let spans = open.filter(|it| it.role == Role::Prose).map(|it| it.span.clone());
        (at, file.path.clone(), Arc::clone(&file.text), Vec::from_iter(spans))
    };
    let (all, limit) =
        (Vec::from_iter(files.iter().enumerate().map(strings)), checkout.search_limit());
    let search = move || {
        let found = all
            .iter()
            .map(|(at, path, text, spans)| (*at, rules_for(path).keys(path, text, spans, limit)));
        found.filter(|(_, keys)| !keys.is_empty()).collect()
    };
    blocking(search).await.unwrap_or_default()
}

async fn resolve(
    checkout: &Checkout,
    route: &Route,
    files: &[File],
    found: &[&(usize, Vec<Key>)],
) -> Result<Vec<Resolved>, Error> {
    let (server, deadline) = (checkout.server_of(route).await?, checkout.with_reserve());
    let (mut documents, mut probes, encoding) = (Vec::new(), Vec::new(), server.encoding());
    for (at, keys) in found {
        documents.push(server.open(&files[*at].path, deadline).await?);
        probes.push(Probe::new(&files[*at], keys));
    }
    server.ready(deadline).await?;
    let texts: Vec<_> = probes.iter().map(|it| (it.file.path.clone(), it.text.clone())).collect();
    let places = probes.iter().flat_map(|probe| probe.places(encoding)).collect();
    let method = "textDocument/definition";
    let answers = server.request_with_text(&texts, method, places, deadline).await?;

    let keys = found.iter().flat_map(|(at, keys)| keys.iter().map(|key| (*at, key.clone())));
    let resolved = keys.zip(answers).map(|((at, key), answer)| {
        let mut found = definitions(&answer, encoding).to_vec();
        for definition in &mut found {
            if let Some(probe) = probes.iter().find(|it| it.file.path == definition.path) {
                definition.range = probe.on_disk(definition.range, encoding);
            }
        }
        (at, key, found.into())
    });
    Ok(resolved.collect())
}

/// A file's text with its probe after each key.
struct Probe<'a> {
    file: &'a File,
    text: Arc<str>,
    /// The bytes that were put in, in order.
    added: Vec<Range<usize>>,
}

impl<'a> Probe<'a> {
    fn new(file: &'a File, keys: &[Key]) -> Self {
        let (mut text, mut added, mut copied) = (String::new(), Vec::new(), 0);
        for Key { name, probe, .. } in keys {
            let after_quote = name.end + 1;
            text += &file.text[copied..after_quote];
            let start = text.len();
            text += probe;
            added.push(start..text.len());
            copied = after_quote;
        }
        text += &file.text[copied..];
        Self { file, text: text.into(), added }
    }

    /// For each key, a request's parameters at the end of the name that was put in.
    fn places(&self, encoding: Encoding) -> Vec<Value> {
        let (uri, lines) = (path_to_uri(&self.file.path), LineIndex::new(self.text.as_bytes()));
        let positions = self.added.iter().map(|it| lines.position(it.end - 2, encoding));
        positions.map(|at| json!({ "textDocument": { "uri": uri }, "position": at })).collect()
    }

    /// Where a range of this text is in the file's own.
    fn on_disk(
        &self,
        range: warden_lsp_proto::Range,
        encoding: Encoding,
    ) -> warden_lsp_proto::Range {
        let (shown, real) = (LineIndex::new(self.text.as_bytes()), self.file.lines());
        let [start, end] = [range.start, range.end].map(|position| {
            let at = shown.offset(position, encoding);
            let before = self.added.iter().map(|it| at.clamp(it.start, it.end) - it.start);
            real.position(at - before.sum::<usize>(), encoding)
        });
        warden_lsp_proto::Range::new(start, end)
    }
}
