//! Our MCP entry in Codex's `config.toml`.

use anyhow::Context;
use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::NAME;
use super::program::Program;

const SERVERS: &str = "mcp_servers";
/// Codex hands an MCP server only the variables that its entry lists. These lead to the daemon
/// that the hooks use.
const VARIABLES: [&str; 6] = [
    "XDG_RUNTIME_DIR",
    "XDG_STATE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "LSP_WARDEN_HOME",
    "LSP_WARDEN_DAEMON",
];

/// Adds the entry. Of one that is there, only the program and the variables are brought up to date.
pub(super) fn add(text: &str, program: &Program) -> anyhow::Result<String> {
    let mut document: DocumentMut = text.parse()?;
    let mut headless = Table::new();
    headless.set_implicit(true);
    let servers = document.entry(SERVERS).or_insert(Item::Table(headless)).as_table_like_mut();
    let servers = servers.with_context(|| format!("`{SERVERS}` is not a table"))?;
    if servers.get(NAME).is_none() {
        let mut entry = Table::new();
        entry["command"] = value(NAME);
        entry["args"] = value(Array::from_iter(["mcp"]));
        servers.insert(NAME, Item::Table(entry));
    }
    let entry = servers.get_mut(NAME).and_then(Item::as_table_like_mut);
    let entry = entry.with_context(|| format!("`{SERVERS}.{NAME}` is not a table"))?;
    match entry.get("command").and_then(Item::as_str) {
        Some(now) if now == program.as_str() => {}
        Some(now) if program.is(now) => drop(entry.insert("command", value(program.as_str()))),
        // Anything else is a wrapper of the user's, such as `docker`.
        _ => return Ok(text.into()),
    }
    let listed = entry.entry("env_vars").or_insert(value(Array::new())).as_array_mut();
    let listed = listed.context("`env_vars` is not a list")?;
    for name in VARIABLES {
        if !listed.iter().any(|it| it.as_str() == Some(name)) {
            listed.push(name);
        }
    }
    Ok(document.to_string())
}

/// Takes it out.
pub(super) fn remove(text: &str, program: &Program) -> anyhow::Result<String> {
    let mut document: DocumentMut = text.parse()?;
    let servers = document.get_mut(SERVERS).and_then(Item::as_table_like_mut);
    let is_ours =
        |entry: &Item| entry.get("command").and_then(Item::as_str).is_some_and(|it| program.is(it));
    let servers = servers.filter(|servers| servers.get(NAME).is_some_and(is_ours));
    if servers.and_then(|servers| servers.remove(NAME)).is_none() {
        return Ok(text.into());
    }
    Ok(document.to_string())
}
