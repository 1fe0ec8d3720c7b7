//! Asking for the definitions of names that no server resolves where they stand.
//!
//! The server is shown, for a moment, a text that also has code in which it does resolve them.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use serde_json::{Value, json};
use warden_judges::{Linters, Route};
use warden_lsp_proto::{Encoding, LineIndex, path_to_uri};
use warden_scope::{Probe, Role};

use super::file::{File, Meaning};
use super::identity::definitions;
use crate::checkout::{Checkout, Definitions};
use crate::{Error, blocking};

/// Something that was found in the file with this index.
pub(super) type Found<T> = (usize, T);

/// What `search` makes of each file's names in strings and comments that have no meaning yet.
pub(super) async fn in_prose<T: Send + 'static>(
    files: &[File],
    search: impl Fn(&std::path::Path, &str, &[Range<usize>]) -> Vec<T> + Send + 'static,
) -> Vec<Found<T>> {
    let prose = |(at, file): (usize, &File)| {
        let open = file.mentions.iter().filter(|it| it.meaning == Meaning::Open);
        let spans = open.filter(|it| it.role == Role::Prose).map(|it| it.span.clone());
        (at, file.path.clone(), Arc::clone(&file.text), Vec::from_iter(spans))
    };
    let all = Vec::from_iter(files.iter().enumerate().map(prose).filter(|it| !it.3.is_empty()));
    let search = move || {
        let found = all.iter().map(|(at, path, text, spans)| (*at, search(path, text, spans)));
        found.flat_map(|(at, found)| found.into_iter().map(move |it| (at, it))).collect()
    };
    blocking(search).await.unwrap_or_default()
}

/// The definitions that each probe leads to. There are none where its server does not answer.
pub(super) async fn resolve(
    checkout: &Checkout,
    files: &[File],
    probes: &[Found<&Probe>],
) -> Vec<Definitions> {
    let mut all = vec![Definitions::default(); probes.len()];
    let paths = BTreeSet::from_iter(probes.iter().map(|it| &files[it.0].path));
    let paths = paths.into_iter().map(|it| (it.clone(), Linters::Not));
    for route in checkout.route(paths).served {
        let is_own = |at: &usize| route.files.contains(&files[probes[*at].0].path);
        let mut own = Vec::from_iter((0..probes.len()).filter(is_own));
        own.sort_by_key(|&at| (probes[at].0, probes[at].1.at));
        let runs = own.chunk_by(|&a, &b| probes[a].0 == probes[b].0);
        let shown = runs
            .map(|run| Shown::new(&files[probes[run[0]].0], run.iter().map(|&at| probes[at].1)));
        let answers = ask(checkout, &route, &Vec::from_iter(shown)).await.unwrap_or_default();
        own.into_iter().zip(answers).for_each(|(at, found)| all[at] = found);
    }
    all
}

async fn ask(
    checkout: &Checkout,
    route: &Route,
    shown: &[Shown<'_>],
) -> Result<Vec<Definitions>, Error> {
    let (server, deadline) = (checkout.server_of(route).await?, checkout.with_reserve());
    let (mut documents, encoding) = (Vec::new(), server.encoding());
    for it in shown {
        documents.push(server.open(&it.file.path, deadline).await?);
    }
    server.ready(deadline).await?;
    let texts: Vec<_> = shown.iter().map(|it| (it.file.path.clone(), it.text.clone())).collect();
    let places = shown.iter().flat_map(|it| it.places(encoding)).collect();
    let method = "textDocument/definition";
    let answers = server.request_with_text(&texts, method, places, deadline).await?;
    let on_disk = |answer: &Value| {
        let mut found = definitions(answer, encoding).to_vec();
        for definition in &mut found {
            if let Some(it) = shown.iter().find(|it| it.file.path == definition.path) {
                definition.range = it.on_disk(definition.range, encoding);
            }
        }
        found.into()
    };
    Ok(answers.iter().map(on_disk).collect())
}

/// A file's text with its probes.
struct Shown<'a> {
    file: &'a File,
    text: Arc<str>,
    /// The bytes that were put in, in order, each with the one to ask about.
    added: Vec<(Range<usize>, usize)>,
}

impl<'a> Shown<'a> {
    /// The probes are in order of place.
    fn new<'p>(file: &'a File, probes: impl Iterator<Item = &'p Probe>) -> Self {
        let (mut text, mut added, mut copied) = (String::new(), Vec::new(), 0);
        for Probe { at, code, asked, .. } in probes {
            // The file may have changed since the probe was made for it.
            let at = file.text.floor_char_boundary(*at);
            text += &file.text[copied..at];
            let start = text.len();
            text += code;
            added.push((start..text.len(), start + asked));
            copied = at;
        }
        text += &file.text[copied..];
        Self { file, text: text.into(), added }
    }

    /// For each probe, a request's parameters.
    fn places(&self, encoding: Encoding) -> Vec<Value> {
        let (uri, lines) = (path_to_uri(&self.file.path), LineIndex::new(self.text.as_bytes()));
        let positions = self.added.iter().map(|it| lines.position(it.1, encoding));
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
            let before = self.added.iter().map(|(it, _)| at.clamp(it.start, it.end) - it.start);
            real.position(at - before.sum::<usize>(), encoding)
        });
        warden_lsp_proto::Range::new(start, end)
    }
}
