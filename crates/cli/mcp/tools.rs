//! What a host learns of the MCP server: its tools, and when to use them.

use rmcp::model::{Tool, ToolAnnotations};
use serde_json::json;
use warden_agent_tool::{SchemaForm, read_tool_definition, tool_definitions};

use super::place::CWD;

pub(super) const INSTRUCTIONS: &str = "\
Use lsp_read before text search to find where a symbol is defined, used or called: it follows \
imports and types, and says when its list may be incomplete.
Its read action gives one declaration by name, in place of the whole file.
Use its check action before running the compiler: it lists only the errors that your edits \
introduced, in any file.
Its impact action lists the tests that your edits can reach, and with apply on lsp runs them.
Use lsp to replace or move a declaration, rename a symbol, change a signature or move a file. Its writes are all or \
nothing, and rewind undoes them.
Text search is still right for strings, comments and config, and tests for behaviour.";

pub(super) fn list() -> Vec<Tool> {
    let form = SchemaForm::Default;
    let all = tool_definitions(form).into_iter().chain([read_tool_definition(form)]);
    all.map(|mut tool| {
        let properties = &mut tool.parameters["properties"];
        let read_only = properties.get("apply").is_none();
        if properties.get("action").is_some() {
            properties[CWD] = json!({ "type": "string", "description": "Your worktree, if any." });
        }
        let schema = tool.parameters.as_object().cloned().unwrap_or_default();
        Tool::new(tool.name, tool.description, schema)
            .annotate(ToolAnnotations::new().read_only(read_only).open_world(false))
    })
    .collect()
}
