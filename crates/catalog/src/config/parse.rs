//! The three spellings of a config file, read into one table, with errors that point at the fault.

use std::collections::BTreeMap;
use std::num::{NonZeroU64, NonZeroUsize};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{CheckerEntry, ConfigFile, Entry, Format};
use crate::Error;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Table {
    pub idle_timeout_ms: Option<u64>,
    pub max_servers: Option<NonZeroUsize>,
    pub max_memory_mb: Option<NonZeroU64>,
    pub warnings_after_edit: Option<bool>,
    pub hold_end_of_turn: Option<bool>,
    pub tests_at_end_of_turn: Option<bool>,
    pub judge_ahead: Option<bool>,
    pub wrapper: Option<Vec<String>>,
    pub servers: BTreeMap<String, Entry>,
    pub checkers: BTreeMap<String, CheckerEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lemon {
    runtime: Runtime,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Runtime {
    tools: Tools,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tools {
    lsp: Table,
}

/// Other programs read this file too, so keys that we do not know are theirs.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct JsonEntry {
    command: Option<String>,
    args: Option<Vec<String>>,
    env: BTreeMap<String, String>,
    extension_to_language: BTreeMap<String, String>,
    file_types: Vec<String>,
    root_markers: Option<Vec<String>>,
    #[serde(alias = "initOptions")]
    initialization_options: Value,
    settings: Option<Map<String, Value>>,
    is_linter: Option<bool>,
    disabled: Option<bool>,
}

impl From<JsonEntry> for Entry {
    fn from(json: JsonEntry) -> Self {
        let types = || json.extension_to_language.keys().chain(&json.file_types).cloned();
        let listed = |list: Vec<String>| Some(list).filter(|list| !list.is_empty());
        Self {
            extensions: listed(types().collect()),
            // `Dockerfile` is listed among the extensions, and only its capital tells it apart.
            file_names: listed(
                types().filter(|name| name.starts_with(char::is_uppercase)).collect(),
            ),
            command: json.command,
            args: json.args,
            env: json.env,
            language_ids: json.extension_to_language,
            root_markers: json.root_markers,
            initialization_options: json.initialization_options,
            settings: json.settings.unwrap_or_default(),
            linter: json.is_linter,
            disabled: json.disabled,
            ..Self::default()
        }
    }
}

pub(super) fn table(file: &ConfigFile) -> Result<Table, Error> {
    let text = std::str::from_utf8(&file.bytes).map_err(|fault| {
        let line = line_at(&file.bytes, fault.valid_up_to());
        error(file, line, String::new(), "this is not UTF-8 text")
    })?;
    let text = text.trim_start_matches('\u{feff}');
    match file.format {
        Format::Warden => from_toml(file, text),
        Format::Lemon => from_toml(file, text).map(|lemon: Lemon| lemon.runtime.tools.lsp),
        Format::LspJson if text.trim().is_empty() => Ok(Table::default()),
        Format::LspJson => from_json(file, text),
    }
}

fn from_toml<T: DeserializeOwned>(file: &ConfigFile, text: &str) -> Result<T, Error> {
    let line = |fault: &toml::de::Error| {
        line_at(text.as_bytes(), fault.span().map_or(0, |span| span.start))
    };
    let document = toml::Deserializer::parse(text).map_err(|fault| {
        let source = text.lines().nth(line(&fault) - 1).unwrap_or_default();
        let key = source.split('=').next().unwrap_or_default().trim().chars().take(60).collect();
        error(file, line(&fault), key, fault.message())
    })?;
    serde_path_to_error::deserialize(document).map_err(|fault| {
        error(file, line(fault.inner()), key_of(fault.path()), fault.inner().message())
    })
}

fn from_json(file: &ConfigFile, text: &str) -> Result<Table, Error> {
    let mut document = serde_json::Deserializer::from_str(text);
    let entries: BTreeMap<String, JsonEntry> = serde_path_to_error::deserialize(&mut document)
        .map_err(|fault| error(file, fault.inner().line(), key_of(fault.path()), fault.inner()))?;
    document.end().map_err(|fault| error(file, fault.line(), String::new(), fault))?;
    let servers = entries.into_iter().map(|(name, entry)| (name, entry.into())).collect();
    Ok(Table { servers, ..Table::default() })
}

/// An error about a whole entry, at the line where it begins.
pub(super) fn entry_error(file: &ConfigFile, table: &str, name: &str, message: &str) -> Error {
    let text = String::from_utf8_lossy(&file.bytes);
    let names_it = |line: &str| {
        let key = line.split(['=', '#']).next().unwrap_or_default();
        key.split(['.', '[', ']', '"', '\'', ' ', '\t']).any(|word| word == name)
    };
    let key = match file.format {
        Format::Warden => format!("{table}.{name}"),
        Format::Lemon => format!("runtime.tools.lsp.{table}.{name}"),
        Format::LspJson => name.to_owned(),
    };
    error(file, text.lines().position(names_it).unwrap_or(0) + 1, key, message)
}

fn key_of(path: &serde_path_to_error::Path) -> String {
    path.to_string().trim_matches(['.', '?']).to_owned()
}

fn line_at(bytes: &[u8], offset: usize) -> usize {
    bytes.iter().take(offset).filter(|&&byte| byte == b'\n').count() + 1
}

fn error(file: &ConfigFile, line: usize, key: String, message: impl ToString) -> Error {
    Error::Config { path: file.path.clone(), line, key, message: message.to_string() }
}
