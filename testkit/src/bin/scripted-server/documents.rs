//! The text that the server knows: open documents, and the files under its root.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use warden_testkit::Encoding;

use crate::language;

#[derive(Clone)]
pub(crate) struct Document {
    pub(crate) uri: String,
    pub(crate) version: i64,
    pub(crate) text: String,
}

#[derive(Default)]
pub(crate) struct Documents {
    /// The root's URI, with no final slash.
    pub(crate) root: String,
    pub(crate) open: BTreeMap<PathBuf, Document>,
}

impl Documents {
    pub(crate) fn get(&self, uri: &str) -> Option<&Document> {
        self.open.get(&path_of(uri))
    }

    /// Takes in a message. Returns whether diagnostics may have changed, or the rule it broke.
    pub(crate) fn sync(
        &mut self,
        method: &str,
        params: &Value,
        encoding: Encoding,
    ) -> Result<bool, String> {
        let named = &params["textDocument"];
        let uri = named["uri"].as_str().unwrap_or_default();
        let version = named["version"].as_i64().ok_or(format!("{method} has no version: {uri}"));
        let closed = format!("{method} for a document that is not open: {uri}");
        match method {
            "initialize" => {
                let root = params["rootUri"].as_str();
                let root = root.or(params["workspaceFolders"][0]["uri"].as_str());
                self.root = root.unwrap_or_default().trim_end_matches('/').into();
                return Ok(false);
            }
            "textDocument/didOpen" => {
                let text = named["text"].as_str().unwrap_or_default().into();
                let document = Document { uri: uri.into(), version: version?, text };
                if self.open.insert(path_of(uri), document).is_some() {
                    return Err(format!("a second didOpen: {uri}"));
                }
            }
            "textDocument/didChange" => {
                let document = self.open.get_mut(&path_of(uri)).ok_or(closed)?;
                for change in params["contentChanges"].as_array().into_iter().flatten() {
                    let at =
                        |end| language::offset(&document.text, &change["range"][end], encoding);
                    let range = match change.get("range") {
                        Some(_) => at("start")..at("end"),
                        None => 0..document.text.len(),
                    };
                    document.text.replace_range(range, change["text"].as_str().unwrap_or_default());
                }
                let before = std::mem::replace(&mut document.version, version?);
                if document.version <= before {
                    return Err(format!("version {} follows {before}: {uri}", document.version));
                }
            }
            "textDocument/didSave" => return self.get(uri).map(|_| false).ok_or(closed),
            "textDocument/didClose" => drop(self.open.remove(&path_of(uri)).ok_or(closed)?),
            "workspace/didChangeWatchedFiles" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The open documents, and every other `*.fake` file under the root as it is on disk now.
    pub(crate) fn all(&self) -> Vec<Document> {
        let mut all = self.open.clone();
        if !self.root.is_empty() {
            read_folder(&path_of(&self.root), &self.root, &mut all);
        }
        all.into_values().collect()
    }
}

fn read_folder(dir: &Path, uri: &str, all: &mut BTreeMap<PathBuf, Document>) {
    for entry in std::fs::read_dir(dir).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let escape = |byte: u8| match byte {
            b'.' | b'-' | b'_' => char::from(byte).to_string(),
            _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
            _ => format!("%{byte:02X}"),
        };
        let uri = format!("{uri}/{}", name.bytes().map(escape).collect::<String>());
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) && !name.starts_with('.') {
            read_folder(&entry.path(), &uri, all);
        } else if name.ends_with(".fake")
            && let Ok(text) = std::fs::read_to_string(entry.path())
        {
            let text = text.trim_start_matches('\u{feff}').into();
            all.entry(entry.path()).or_insert(Document { uri, version: 0, text });
        }
    }
}

fn path_of(uri: &str) -> PathBuf {
    let scheme = if cfg!(windows) { "file:///" } else { "file://" };
    let mut pieces = uri.trim_start_matches(scheme).split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (hex, rest) = piece.split_at_checked(2).unwrap_or(("", piece));
        bytes.extend(u8::from_str_radix(hex, 16).into_iter().chain(rest.bytes()));
    }
    String::from_utf8_lossy(&bytes).as_ref().into()
}
