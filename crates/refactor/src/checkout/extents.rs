//! The declarations of the files that were last looked into, so that a second look costs nothing.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde_json::json;
use warden_lsp_proto::{LineIndex, Symbol};
use warden_scope::Extent;

use super::Checkout;
use crate::phrase::own_words;
use crate::{Error, blocking, lock};

const MAX_FILES: usize = 16;

/// A declaration as a server has it, in bytes.
#[derive(Debug)]
pub(crate) struct Known {
    pub(crate) symbol: Symbol,
    pub(crate) name: Range<usize>,
    pub(crate) span: Range<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Outlines {
    parsed: Recent<Extent>,
    by_server: Recent<Known>,
}

/// A list for each of some files, with the text that it is about. The newest comes first.
#[derive(Debug)]
struct Recent<T>(Mutex<VecDeque<Entry<T>>>);

type Entry<T> = (PathBuf, Arc<str>, Arc<[T]>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Recent<T> {
    fn get(&self, path: &Path, text: &str) -> Option<Arc<[T]>> {
        lock(&self.0).iter().find(|it| it.0 == path && *it.1 == *text).map(|it| Arc::clone(&it.2))
    }

    fn keep(&self, path: &Path, text: &Arc<str>, list: Vec<T>) -> Arc<[T]> {
        let (list, mut recent) = (Arc::from(list), lock(&self.0));
        recent.retain(|known| known.0 != path);
        recent.push_front((path.to_owned(), Arc::clone(text), Arc::clone(&list)));
        recent.truncate(MAX_FILES);
        list
    }
}

impl Checkout {
    /// See [`warden_scope::extents`].
    pub async fn extents(&self, path: &Path, text: &Arc<str>) -> Option<Arc<[Extent]>> {
        let recent = &self.files.outlines.parsed;
        if let Some(known) = recent.get(path, text) {
            return Some(known);
        }
        let (file, code, limit) = (path.to_owned(), Arc::clone(text), self.search_limit());
        let parsed = blocking(move || warden_scope::extents(&file, &code, limit)).await.ok()??;
        Some(recent.keep(path, text, parsed))
    }

    /// What a file's server says is declared in this text. That needs no index, so none is waited for.
    pub(crate) async fn declared_by_server(
        &self,
        path: &Path,
        text: &Arc<str>,
    ) -> Result<Arc<[Known]>, Error> {
        let recent = &self.files.outlines.by_server;
        if let Some(known) = recent.get(path, text) {
            return Ok(known);
        }
        let server = self.server_for(path).await?;
        let document = server.open(path, self.deadline).await?;
        let params = json!({ "textDocument": { "uri": document.uri } });
        let symbols = self.ask(&server, "textDocument/documentSymbol", params).await?;
        if document.text != *text || server.open(path, self.deadline).await?.text != *text {
            return Err(Error::Refused(format!("{} is changing. Try again.", self.show(path))));
        }
        let (lines, encoding) = (LineIndex::new(text.as_bytes()), server.encoding());
        let bytes = |range: warden_lsp_proto::Range| {
            let start = lines.offset(range.start, encoding);
            start..lines.offset(range.end, encoding).max(start)
        };
        let in_bytes = |symbol: Symbol| {
            // Some servers give only the whole declaration, with its comments and keywords.
            let around = bytes(symbol.selection);
            let within = |word: &&str| {
                let start = around.start + text[around.clone()].find(word)?;
                Some(start..start + word.len())
            };
            let name = own_words(&symbol.name).last().and_then(within).unwrap_or(around);
            Known { name, span: bytes(symbol.range), symbol }
        };
        let all: Vec<_> = Symbol::list_from_json(&symbols).into_iter().map(in_bytes).collect();
        // A server that is still loading may answer with nothing.
        Ok(if all.is_empty() { Arc::default() } else { recent.keep(path, text, all) })
    }
}
