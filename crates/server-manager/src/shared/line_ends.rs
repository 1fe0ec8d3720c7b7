//! Positions for a server that ends lines elsewhere than the protocol does.
//!
//! Callers always count as the protocol says. Where a file holds a character on which the server
//! disagrees, each position in that file is converted on its way out and on its way in.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::{Value, json};
use warden_catalog::LineEnds;
use warden_lsp_proto::{Encoding, LineIndex, Position, uri_to_path};

use super::Core;
use crate::lock;
use warden_files::{Stamp, read_source};

/// How many unopened files are remembered to hold no such character.
const MAX_REMEMBERED: usize = 20_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    ToServer,
    FromServer,
}

/// The unopened files in which the server counts as we do, each as it was when it was read.
pub(crate) type PlainFiles = Arc<Mutex<HashMap<PathBuf, Stamp>>>;

/// The conversion of one message.
struct Conversion {
    ends: LineEnds,
    encoding: Encoding,
    /// By URI, the texts that the server counts otherwise.
    texts: HashMap<String, Arc<str>>,
    unopened: Vec<(String, PathBuf)>,
    plain: PlainFiles,
}

impl Core {
    /// Converts every position in a message. `about` is the document of those that name none.
    pub(crate) fn convert_lines(&self, message: &mut Value, about: Option<&str>, way: Direction) {
        if let Some(conversion) = self.conversion(message, about) {
            conversion.with_unopened().apply(message, about, way);
        }
    }

    /// The same for a result, which can name thousands of files that have to be looked at.
    pub(crate) async fn convert_result(&self, result: &mut Value, about: Option<&str>) {
        let Some(mut conversion) = self.conversion(result, about) else { return };
        if !conversion.unopened.is_empty() {
            let read = tokio::task::spawn_blocking(|| conversion.with_unopened()).await;
            let Ok(read) = read else { return };
            conversion = read;
        }
        conversion.apply(result, about, Direction::FromServer);
    }

    fn conversion(&self, message: &mut Value, about: Option<&str>) -> Option<Conversion> {
        let ends = self.launch.behaviour.line_ends;
        matches!(ends, LineEnds::LineFeed | LineEnds::Unicode).then_some(())?;
        let mut uris = HashSet::new();
        each_position(message, about, &mut |uri, _| {
            if !uris.contains(uri) {
                uris.insert(uri.to_owned());
            }
        });
        let (state, mut texts, mut unopened) = (self.state(), HashMap::new(), Vec::new());
        for (path, uri) in uris.into_iter().filter_map(|uri| Some((uri_to_path(&uri)?, uri))) {
            match state.documents.get(&path) {
                Some(open) if open.counts_otherwise => drop(texts.insert(uri, open.text.clone())),
                Some(_) => {}
                None => unopened.push((uri, path)),
            }
        }
        let (encoding, plain) = (state.capabilities.encoding, Arc::clone(&self.plain_files));
        Some(Conversion { ends, encoding, texts, unopened, plain })
    }
}

impl Conversion {
    fn with_unopened(mut self) -> Self {
        for (uri, path) in std::mem::take(&mut self.unopened) {
            let is_unknown = |stamp: &Stamp| lock(&self.plain).get(&path) != Some(stamp);
            let Some(stamp) = Stamp::of(&path).filter(is_unknown) else { continue };
            match read_source(&path) {
                Ok(text) if counts_otherwise(self.ends, &text) => {
                    drop(self.texts.insert(uri, text))
                }
                _ => {
                    let mut plain = lock(&self.plain);
                    if plain.len() >= MAX_REMEMBERED {
                        plain.clear();
                    }
                    plain.insert(path, stamp);
                }
            }
        }
        self
    }

    fn apply(&self, message: &mut Value, about: Option<&str>, way: Direction) {
        for (uri, text) in &self.texts {
            let theirs = as_seen(self.ends, text);
            let (ours, theirs) = (LineIndex::new(text.as_bytes()), LineIndex::new(&theirs));
            let (from, to) =
                if way == Direction::ToServer { (&ours, &theirs) } else { (&theirs, &ours) };
            each_position(message, about, &mut |owner, position| {
                if let Some(at) = Position::deserialize(&*position).ok().filter(|_| owner == uri) {
                    *position = json!(to.position(from.offset(at, self.encoding), self.encoding));
                }
            });
        }
    }
}

/// Whether a text holds a character that ends a line for the server or for us, but not for both.
pub(crate) fn counts_otherwise(ends: LineEnds, text: &str) -> bool {
    match ends {
        LineEnds::LineFeed => lone_returns(text).next().is_some(),
        LineEnds::Unicode => text.contains('\u{2028}') || text.contains('\u{2029}'),
        _ => false,
    }
}

/// A position from a program that ends lines in this way, as the protocol counts it.
pub fn recounted(ends: LineEnds, text: &str, at: Position, encoding: Encoding) -> Position {
    if !counts_otherwise(ends, text) {
        return at;
    }
    let offset = LineIndex::new(&as_seen(ends, text)).offset(at, encoding);
    LineIndex::new(text.as_bytes()).position(offset, encoding)
}

/// A document's text as it is sent.
pub(crate) fn to_send(ends: LineEnds, text: &str) -> Cow<'_, str> {
    let mut sent = Cow::from(text);
    if ends == LineEnds::Mixed {
        lone_returns(text).for_each(|at| sent.to_mut().replace_range(at..=at, "\n"));
    }
    sent
}

fn lone_returns(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices('\r').map(|(at, _)| at).filter(|at| !text[at + 1..].starts_with('\n'))
}

/// A text of the same length in bytes whose lines, by the protocol's rule, are the server's.
fn as_seen(ends: LineEnds, text: &str) -> Vec<u8> {
    if ends == LineEnds::Unicode {
        return text.replace(['\u{2028}', '\u{2029}'], "  \n").into_bytes();
    }
    let mut bytes = text.as_bytes().to_vec();
    lone_returns(text).for_each(|at| bytes[at] = b' ');
    bytes
}

/// The document that a request is about, or that a part of a message lies in.
pub(crate) fn uri_of(value: &Value) -> Option<&str> {
    let within = |key: &str| value[key]["uri"].as_str();
    let own = value["uri"].as_str().or(value["targetUri"].as_str());
    own.or_else(|| ["textDocument", "from", "item"].into_iter().find_map(within))
}

/// Visits every position with the URI of its document.
fn each_position(value: &mut Value, outer: Option<&str>, visit: &mut impl FnMut(&str, &mut Value)) {
    if value["line"].is_u64() && value["character"].is_u64() {
        return outer.into_iter().for_each(|uri| visit(uri, value));
    }
    let own = uri_of(value).map(str::to_owned);
    match value {
        Value::Array(items) => items.iter_mut().for_each(|it| each_position(it, outer, visit)),
        Value::Object(fields) => {
            for (key, field) in fields {
                match (key.as_str(), field) {
                    // These go back to the server as they came.
                    ("data" | "arguments", _) => {}
                    ("originSelectionRange", field) => each_position(field, outer, visit),
                    ("changes" | "relatedDocuments", Value::Object(files)) => {
                        files.iter_mut().for_each(|(uri, it)| each_position(it, Some(uri), visit));
                    }
                    (_, field) => each_position(field, own.as_deref().or(outer), visit),
                }
            }
        }
        _ => {}
    }
}
