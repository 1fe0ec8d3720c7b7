//! What a server offers: announced at the start, or registered later.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use serde_json::{Value, json};
use warden_lsp_proto::{Encoding, uri_to_path};

use warden_files::ChangeKind;

const MAX_REGISTRATIONS: usize = 4096;
const WATCHED_FILES: &str = "workspace/didChangeWatchedFiles";

#[derive(Debug, Default)]
pub(crate) struct Capabilities {
    announced: Value,
    pub(crate) encoding: Encoding,
    pub(crate) version: Option<String>,
    /// By method and id: a server may register a method again before it takes the old one back.
    registered: BTreeMap<(String, String), Registration>,
}

#[derive(Debug)]
struct Registration {
    options: Value,
    watchers: Vec<Watcher>,
}

#[derive(Debug)]
struct Watcher {
    base: Option<PathBuf>,
    glob: GlobMatcher,
    kinds: u64,
}

impl Capabilities {
    pub(crate) fn from_initialize(mut result: Value) -> Self {
        let announced = result.get_mut("capabilities").map(Value::take).unwrap_or_default();
        let encoding = announced["positionEncoding"].as_str().and_then(Encoding::from_name);
        // gopls gives its whole build information as JSON here.
        let version = result["serverInfo"]["version"].as_str().map(|text| {
            let inner = serde_json::from_str::<Value>(text).unwrap_or_default();
            inner["Version"].as_str().unwrap_or(text).chars().take(40).collect()
        });
        Self { announced, encoding: encoding.unwrap_or_default(), version, ..Self::default() }
    }

    /// Takes the answer to `initialize`, and keeps what was registered even before it.
    pub(crate) fn announce(&mut self, announced: Self) {
        *self = Self { registered: std::mem::take(&mut self.registered), ..announced };
    }

    pub(crate) fn register(&mut self, params: &Value) {
        for item in params["registrations"].as_array().into_iter().flatten() {
            if self.registered.len() < MAX_REGISTRATIONS {
                let options = item.get("registerOptions").filter(|options| !options.is_null());
                let options = options.cloned().unwrap_or(Value::Bool(true));
                let watchers = options["watchers"].as_array().into_iter().flatten();
                let watchers = watchers.filter_map(Watcher::from_json).collect();
                self.registered.insert(key(item), Registration { options, watchers });
            }
        }
    }

    pub(crate) fn unregister(&mut self, params: &Value) {
        // The protocol misspells the key, and some servers do not.
        let items = params["unregisterations"].as_array().or(params["unregistrations"].as_array());
        for item in items.into_iter().flatten() {
            self.registered.remove(&key(item));
        }
    }

    pub(crate) fn offer(&self, method: &str) -> Option<&Value> {
        let mut registered = self.registered.iter().filter(|((name, _), _)| name == method);
        let registered = registered.next_back().map(|(_, registration)| &registration.options);
        registered.or_else(|| self.announced(method))
    }

    fn announced(&self, method: &str) -> Option<&Value> {
        let provider = |name: &str| &self.announced[format!("{name}Provider")];
        let file_operation = |name: &str| &self.announced["workspace"]["fileOperations"][name];
        let announced = match method {
            "textDocument/formatting" => provider("documentFormatting"),
            "textDocument/rangeFormatting" => provider("documentRangeFormatting"),
            "textDocument/prepareCallHierarchy" => provider("callHierarchy"),
            "textDocument/prepareTypeHierarchy" => provider("typeHierarchy"),
            // The old form, a bare number, includes saves. fortls checks only then.
            "textDocument/didSave" => match &self.announced["textDocumentSync"] {
                kind if kind.as_u64().is_some_and(|kind| kind > 0) => kind,
                options => &options["save"],
            },
            "workspace/symbol" => provider("workspaceSymbol"),
            "workspace/willRenameFiles" => file_operation("willRename"),
            "workspace/didRenameFiles" => file_operation("didRename"),
            _ => provider(method.rsplit('/').next().unwrap_or(method)),
        };
        Some(announced).filter(|offer| !offer.is_null() && **offer != false)
    }

    /// The `identifier` of each provider of a method, or one `None` where none has a name.
    pub(crate) fn identifiers(&self, method: &str) -> Vec<Option<Value>> {
        let registered = self.registered.iter().filter(|((name, _), _)| name == method);
        let mut all: Vec<_> = registered.map(|(_, registration)| &registration.options).collect();
        all.extend(self.announced(method));
        let mut names = Vec::new();
        for name in all.into_iter().map(|options| options.get("identifier").cloned()) {
            names.extend((!names.contains(&name)).then_some(name));
        }
        if names.is_empty() { vec![None] } else { names }
    }

    pub(crate) fn to_json(&self) -> Value {
        let mut json = Value::Object(self.announced.as_object().cloned().unwrap_or_default());
        let mut later: Vec<_> = self.registered.keys().map(|(method, _)| method).collect();
        later.dedup();
        if !later.is_empty() {
            json["dynamicRegistrations"] = json!(later);
        }
        json
    }

    pub(crate) fn watches_files(&self) -> bool {
        self.offer(WATCHED_FILES).is_some()
    }

    pub(crate) fn watches(&self, root: &Path, path: &Path, kind: ChangeKind) -> bool {
        let bit = match kind {
            ChangeKind::Created => 1,
            ChangeKind::Changed => 2,
            ChangeKind::Deleted => 4,
        };
        let mut watchers = self.registered.values().flat_map(|registration| &registration.watchers);
        watchers.any(|Watcher { base, glob, kinds }| {
            let relative = path.strip_prefix(base.as_deref().unwrap_or(root));
            kinds & bit != 0
                && (relative.is_ok_and(|path| glob.is_match(path))
                    || (base.is_none() && glob.is_match(path)))
        })
    }
}

fn key(registration: &Value) -> (String, String) {
    (registration["method"].as_str().unwrap_or_default().to_owned(), registration["id"].to_string())
}

impl Watcher {
    fn from_json(json: &Value) -> Option<Self> {
        let pattern = &json["globPattern"];
        let (base, glob) = match pattern.as_str() {
            // An absolute pattern holds a raw path, whose brackets are no glob.
            Some(glob) if Path::new(glob).is_absolute() => {
                let fixed = &glob[..glob.find(['*', '{']).unwrap_or(glob.len())];
                let (base, rest) = glob.split_at(fixed.rfind(['/', '\\'])? + 1);
                (Some(PathBuf::from(base)), rest)
            }
            Some(glob) => (None, glob),
            None => {
                let base = pattern["baseUri"].as_str().or(pattern["baseUri"]["uri"].as_str())?;
                (Some(uri_to_path(base)?), pattern["pattern"].as_str()?)
            }
        };
        // TypeScript 7 gives its folders in lower case where the file system ignores case.
        let glob = GlobBuilder::new(glob).literal_separator(true).case_insensitive(true).build();
        let glob = glob.ok()?.compile_matcher();
        Some(Self { base, glob, kinds: json["kind"].as_u64().unwrap_or(7) })
    }
}
