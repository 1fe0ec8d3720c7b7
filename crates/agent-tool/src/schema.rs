//! The tools as a model sees them. Every word here is paid for in each conversation.

use serde::Serialize;
use serde_json::{Value, json};

use crate::{Action, Arguments};

pub(crate) const LSP: &str = "lsp";
pub(crate) const LSP_READ: &str = "lsp_read";
pub(crate) const LSP_DIAGNOSTICS: &str = "lsp_diagnostics";

/// Which dialect of JSON Schema a model's provider wants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SchemaForm {
    /// Flat, with no `$ref`, `oneOf` or lists of types.
    #[default]
    Default,
    /// For OpenAI's strict mode: every property is required, and the optional ones may be `null`.
    OpenAiStrict,
}

/// One tool, ready to hand to a model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ToolDefinition {
    /// The name that calls it.
    pub name: &'static str,
    /// What it is for.
    pub description: &'static str,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

/// The `lsp` and `lsp_diagnostics` tools.
pub fn tool_definitions(form: SchemaForm) -> Vec<ToolDefinition> {
    let actions: Vec<_> = Action::ALL.iter().map(|action| action.name()).collect();
    let lsp = json!({
        "action": { "type": "string", "enum": actions },
        "file": field("string", "Path. symbols and diagnostics also take a folder, diagnostics * for all so far."),
        "line": field("integer", "1-based."),
        "end_line": field("integer", "code_actions: last line of a range, e.g. to extract."),
        "symbol": field("string", "Name on that line (name#2 for the second). Without line: a declaration in file, or without file anywhere, e.g. Cart.total. move: several as a,b."),
        "column": field("integer", "1-based, instead of symbol."),
        "query": field("string", "symbols: search text. calls: outgoing for callees. hierarchy: supertypes. insert: before (default after). check: all for every file. code_actions: index or title. rewind: checkpoint ids (default: last write). request: LSP method."),
        "new_name": field("string", "rename: new name. rename_file: new path. move: the file to move to."),
        "apply": field("boolean", "Write. Default: preview. impact: run the tests."),
        "force": field("boolean", "Write despite the refusal just given."),
        "text": field("string", "replace, insert: the whole declaration, with its comments. change_signature: the new parameter list, matched by name."),
        "if_clean": field("boolean", "Undo the write unless it is known to add no error."),
        "offset": field("integer", "Skip this many entries of a list."),
        "timeout": field("integer", "Seconds, 5-300. Default 20."),
        "payload": field("string", r#"JSON. request: params. change_signature: what calls pass for new parameters, e.g. {"tax":"0"}."#),
        "since": field("string", "check, impact: all changes since this git revision."),
        "warnings": field("boolean", "check: new warnings too."),
    });
    vec![
        ToolDefinition {
            name: LSP,
            description: "Ask the project's language servers. Use it over text search to find \
                definitions, references and callers, and to rename. move and change_signature also \
                mend every user. read, replace, insert and delete take a whole declaration by name. \
                After editing, run check: it lists the errors your changes introduced, in any file. \
                impact lists the tests they can reach. \
                Writes only preview unless apply is true; they are all-or-nothing, and rewind undoes \
                them. An answer that may be incomplete says so.",
            parameters: object(lsp, "action", form),
        },
        ToolDefinition {
            name: LSP_DIAGNOSTICS,
            description: "Check one file with the local compiler or syntax checker, without a \
                language server. It may see less than check does.",
            parameters: object(json!({ "path": field("string", "The file.") }), "path", form),
        },
    ]
}

/// A third tool, `lsp_read`: those actions of `lsp` that cannot write. Offer it where the user is
/// asked before a tool that can write is run.
pub fn read_tool_definition(form: SchemaForm) -> ToolDefinition {
    let actions = Action::ALL.iter().filter(|action| action.only_reads());
    let actions: Vec<_> = actions.map(|action| action.name()).collect();
    let properties = json!({
        "action": { "type": "string", "enum": actions },
        "file": field("string", "Path. symbols: or a folder."),
        "line": field("integer", "1-based."),
        "symbol": field("string", "Name on that line. Without line: a declaration, e.g. Cart.total."),
        "column": field("integer", "1-based, instead of symbol."),
        "query": field("string", "symbols: search text. calls: outgoing. hierarchy: supertypes. check: all."),
        "offset": field("integer", "Skip this many entries."),
        "timeout": field("integer", "Seconds."),
        "since": field("string", "check, impact: a git revision."),
        "warnings": field("boolean", "check: new warnings too."),
    });
    ToolDefinition {
        name: LSP_READ,
        description: "The actions of lsp that change nothing, so no approval is needed: find \
            definitions, references and callers, read a declaration by name, check which errors your changes introduced, \
            and list the tests they can reach (impact).",
        parameters: object(properties, "action", form),
    }
}

fn field(kind: &str, text: &str) -> Value {
    json!({ "type": kind, "description": text })
}

fn object(mut properties: Value, required: &str, form: SchemaForm) -> Value {
    if form == SchemaForm::Default {
        return json!({ "type": "object", "properties": properties, "required": [required] });
    }
    let mut names = Vec::new();
    for (name, property) in properties.as_object_mut().into_iter().flatten() {
        names.push(name.clone());
        if name != required {
            property["type"] = json!([property["type"], "null"]);
        }
    }
    json!({ "type": "object", "properties": properties, "required": names, "additionalProperties": false })
}

/// Whether a call would change files, for a host's approval prompt. It reads the arguments exactly
/// as the call will, so `"apply": "true"` counts.
pub fn mutates(tool: &str, arguments: &Value) -> bool {
    tool == LSP && Arguments::from_json(arguments).is_ok_and(|arguments| arguments.mutates())
}
