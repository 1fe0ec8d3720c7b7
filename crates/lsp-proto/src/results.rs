//! The several shapes that the protocol allows for one result, brought to one.

use lsp_types::Range;
use serde::Deserialize;
use serde_json::Value;

const SYMBOL_KINDS: [&str; 26] = [
    "file",
    "module",
    "namespace",
    "package",
    "class",
    "method",
    "property",
    "field",
    "constructor",
    "enum",
    "interface",
    "function",
    "variable",
    "constant",
    "string",
    "number",
    "boolean",
    "array",
    "object",
    "key",
    "null",
    "enum member",
    "struct",
    "event",
    "operator",
    "type parameter",
];

/// A range in a document, which need not be a local file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The document, as the server spelled it.
    pub uri: String,
    /// The place in it.
    pub range: Range,
}

impl Location {
    /// Decodes `null`, a `Location`, or a list of `Location`s or `LocationLink`s.
    pub fn list_from_json(json: &Value) -> Vec<Self> {
        let decode = |item: &Value| {
            let uri = item["uri"].as_str().or(item["targetUri"].as_str())?;
            let range = first_range(item, &["range", "targetSelectionRange", "targetRange"])?;
            Some(Self { uri: uri.to_owned(), range })
        };
        items(json).iter().filter_map(decode).collect()
    }
}

/// A named declaration.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// Its name, as the server spells it.
    pub name: String,
    /// Its kind in plain words, such as `function` or `enum member`.
    pub kind: &'static str,
    /// The names of the declarations around it, outermost first.
    pub containers: Vec<String>,
    /// Its document, where the result names one.
    pub uri: Option<String>,
    /// The whole declaration.
    pub range: Range,
    /// Its name, where the server says; else the whole declaration.
    pub selection: Range,
}

impl Symbol {
    /// One that is known only by where its name starts.
    pub fn at(
        uri: String,
        position: lsp_types::Position,
        name: String,
        kind: &'static str,
    ) -> Self {
        let range = Range::new(position, position);
        Self { name, kind, containers: Vec::new(), uri: Some(uri), range, selection: range }
    }

    /// Decodes document symbols (flat or nested), workspace symbols or call hierarchy items into
    /// one flat list, each container before its members.
    pub fn list_from_json(json: &Value) -> Vec<Self> {
        let mut symbols = Vec::new();
        collect_symbols(json, &mut Vec::new(), &mut symbols);
        symbols
    }
}

fn collect_symbols(json: &Value, around: &mut Vec<String>, symbols: &mut Vec<Symbol>) {
    for item in items(json) {
        let Some(name) = item["name"].as_str() else { continue };
        let place = item.get("location").unwrap_or(item);
        let range = first_range(place, &["range"]).unwrap_or_default();
        let kind = item["kind"].as_u64().and_then(|n| SYMBOL_KINDS.get(n.checked_sub(1)? as usize));
        symbols.push(Symbol {
            name: name.to_owned(),
            kind: kind.copied().unwrap_or("symbol"),
            containers: match item["containerName"].as_str() {
                Some(container) if !container.is_empty() => vec![container.to_owned()],
                _ => around.clone(),
            },
            uri: place["uri"].as_str().map(str::to_owned),
            range,
            selection: first_range(item, &["selectionRange"]).unwrap_or(range),
        });
        around.push(name.to_owned());
        collect_symbols(&item["children"], around, symbols);
        around.pop();
    }
}

/// A fix or a refactoring that a server offers.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CodeAction {
    /// What it does, in the server's words.
    pub title: String,
    /// Its kind, such as `quickfix` or `refactor.extract`.
    pub kind: Option<String>,
    /// Whether the server would choose it over the others.
    pub preferred: bool,
    /// Why it cannot be used here, where that is so.
    pub disabled: Option<String>,
    /// Its `WorkspaceEdit`, to be applied before the command.
    pub edit: Option<Value>,
    /// The `Command` that it runs.
    pub command: Option<Value>,
    /// What `codeAction/resolve` takes; `None` for a bare command, which cannot be resolved.
    pub resolvable: Option<Value>,
}

impl CodeAction {
    /// Decodes one `CodeAction` or bare `Command`, or a list of them.
    pub fn list_from_json(json: &Value) -> Vec<Self> {
        let decode = |item: &Value| {
            let bare = item["command"].is_string();
            let part = |key: &str| item.get(key).filter(|value| value.is_object()).cloned();
            Some(Self {
                title: item["title"].as_str()?.to_owned(),
                kind: item["kind"].as_str().map(str::to_owned),
                preferred: item["isPreferred"] == true,
                disabled: item["disabled"]["reason"].as_str().map(str::to_owned),
                edit: part("edit"),
                command: if bare { Some(item.clone()) } else { part("command") },
                resolvable: (!bare).then(|| item.clone()),
            })
        };
        items(json).iter().filter_map(decode).collect()
    }
}

/// The text of a hover result: a string, `MarkedString`s or markup. Empty for `null`.
pub fn hover_text(json: &Value) -> String {
    let part = |item: &Value| {
        let text = item.as_str().or(item["value"].as_str())?.trim();
        match item["language"].as_str() {
            _ if text.is_empty() => None,
            Some(language) => Some(format!("```{language}\n{text}\n```")),
            None => Some(text.to_owned()),
        }
    };
    items(&json["contents"]).iter().filter_map(part).collect::<Vec<_>>().join("\n\n")
}

fn items(json: &Value) -> &[Value] {
    match json {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn first_range(item: &Value, keys: &[&str]) -> Option<Range> {
    keys.iter().find_map(|key| Range::deserialize(item.get(key)?).ok())
}
