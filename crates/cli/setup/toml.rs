//! Our MCP entry in Codex's `config.toml`.

use anyhow::Context;
use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::NAME;
use super::program::Program;

const SERVERS: &str = "mcp_servers";

/// Adds the entry. Of one that is there, only the program is brought up to date.
pub(super) fn add(text: &str, program: &Program) -> anyhow::Result<String> {
    let mut document: DocumentMut = text.parse()?;
    let mut headless = Table::new();
    headless.set_implicit(true);
    let servers = document.entry(SERVERS).or_insert(Item::Table(headless)).as_table_like_mut();
    let servers = servers.with_context(|| format!("`{SERVERS}` is not a table"))?;
    match servers.get_mut(NAME).and_then(|entry| entry.as_table_like_mut()?.get_mut("command")) {
        // Anything else is a wrapper of the user's, such as `docker`.
        Some(command) => match command.as_str() {
            Some(now) if now.contains(NAME) && now != program.as_str() => {
                *command = value(program.as_str());
            }
            _ => return Ok(text.into()),
        },
        None => {
            let mut entry = Table::new();
            entry["command"] = value(program.as_str());
            entry["args"] = value(Array::from_iter(["mcp"]));
            servers.insert(NAME, Item::Table(entry));
        }
    }
    Ok(document.to_string())
}

/// Takes it out. `None` if nothing is left.
pub(super) fn remove(text: &str) -> anyhow::Result<Option<String>> {
    let mut document: DocumentMut = text.parse()?;
    let servers = document.get_mut(SERVERS).and_then(Item::as_table_like_mut);
    if servers.and_then(|servers| servers.remove(NAME)).is_none() {
        return Ok(Some(text.into()));
    }
    Ok(Some(document.to_string()).filter(|left| !left.trim().is_empty()))
}
