//! From references to the edits of a rename, for a server that does not rename.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;
use warden_files::read_source;
use warden_lsp_proto::{Encoding, LineIndex, Position, uri_to_path};
use warden_scope::rules_for;

use super::Use;
use crate::target::{byte_of, word_around};

/// Narrows each use to the name that was asked about at `at`. A use under another name, as of an
/// alias, is no edit.
pub(super) fn edits(mut uses: Vec<Use>, at: &Value, encoding: Encoding, new: &str) -> Vec<Use> {
    let Some(old) = name_at(at, encoding) else { return Vec::new() };
    uses.sort_by(|a, b| (&a.uri, a.range.start).cmp(&(&b.uri, b.range.start)));
    let mut edits = Vec::new();
    for run in uses.chunk_by(|a, b| a.uri == b.uri) {
        let Some(path) = uri_to_path(&run[0].uri) else { continue };
        let Ok(text) = read_source(&path) else { continue };
        let (lines, sigil) = (LineIndex::new(text.as_bytes()), rules_for(&path).usage().sigil);
        for found in run {
            let [start, end] =
                [found.range.start, found.range.end].map(|at| lines.offset(at, encoding));
            let Some(name) = text.get(start..end).and_then(|it| name_in(it, &old, sigil)) else {
                continue;
            };
            let [from, to] = [name.start, name.end].map(|at| lines.position(start + at, encoding));
            let range = warden_lsp_proto::Range::new(from, to);
            edits.push(Use { range, new_text: Some(new.to_owned()), ..found.clone() });
        }
    }
    edits.dedup_by(|a, b| (&a.uri, a.range) == (&b.uri, b.range));
    edits
}

fn name_at(at: &Value, encoding: Encoding) -> Option<String> {
    let position = Position::deserialize(&at["position"]).ok()?;
    let (path, start) = byte_of(at["textDocument"]["uri"].as_str()?, position, encoding)?;
    let text = read_source(&path).ok()?;
    Some(text[word_around(&path, &text, start)].to_owned())
}

/// A server may give a qualified name, which ends with the name, or a whole declaration.
fn name_in(code: &str, name: &str, sigil: Option<char>) -> Option<Range<usize>> {
    let code = sigil.map_or(code.to_owned(), |it| code.replace(it, &"-".repeat(it.len_utf8())));
    let path = code.split([' ', '\n', '(']).next().unwrap_or_default();
    let all = crate::target::occurrences(&code, name);
    all.iter().rfind(|it| it.end <= path.len()).or(all.first()).cloned()
}
