//! What we tell a host, in the form that it reads.

use serde_json::{Map, Value, json};

const MAX_TEXT_BYTES: usize = 10_000;

pub(super) enum Reply {
    /// For the model, beside a tool's result.
    Context(String),
    /// Why the model is to go on.
    SendBack(String),
    /// For the user, at the end of a turn.
    Notice(String),
    /// The arguments for one of our own tools. It has no say in whether the call is allowed.
    Arguments(Map<String, Value>),
}

/// The form in which a host reads replies.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Claude,
    Gemini,
    Cursor,
    /// Copilot and VS Code run each other's entries. One reads the top of a reply, the other what is nested.
    Copilot,
    /// It reads nothing but a decision.
    Goose,
}

impl Reply {
    /// `None` where the host has no way to take it.
    pub(super) fn to_json(&self, dialect: Dialect, event: &str) -> Option<Value> {
        let nested = |mut top: Value, mut fields: Value| {
            fields["hookEventName"] = event.into();
            top["hookSpecificOutput"] = fields;
            top
        };
        let context = |text| json!({ "additionalContext": fit(text) });
        let block = |text| json!({ "decision": "block", "reason": fit(text) });
        Some(match (self, dialect) {
            (Self::SendBack(text), Dialect::Cursor) => json!({ "followup_message": fit(text) }),
            (Self::SendBack(text), Dialect::Copilot) => nested(block(text), block(text)),
            (Self::SendBack(text), _) => block(text),
            (_, Dialect::Goose) => return None,
            (Self::Context(text), Dialect::Cursor) => json!({ "additional_context": fit(text) }),
            (Self::Context(text), Dialect::Copilot) => nested(context(text), context(text)),
            (Self::Context(text), _) => nested(json!({}), context(text)),
            (Self::Notice(_), Dialect::Cursor) => json!({}),
            // Copilot shows the user no `systemMessage`, but it does show progress.
            (Self::Notice(line), Dialect::Copilot) => {
                json!({ "type": "progress", "message": line, "systemMessage": line })
            }
            (Self::Notice(line), _) => json!({ "systemMessage": line }),
            (Self::Arguments(all), Dialect::Cursor) => json!({ "updated_input": all }),
            (Self::Arguments(all), Dialect::Gemini) => {
                nested(json!({}), json!({ "tool_input": all }))
            }
            (Self::Arguments(all), Dialect::Copilot) => {
                nested(json!({ "modifiedArgs": all }), json!({ "updatedInput": all }))
            }
            (Self::Arguments(all), _) => nested(json!({}), json!({ "updatedInput": all })),
        })
    }
}

/// Cuts a report at a line's end, to what hosts pass on.
fn fit(text: &str) -> String {
    const CUT: &str = "\n… cut short. `lsp-warden diagnostics FILE` lists a file's errors.";
    if text.len() <= MAX_TEXT_BYTES {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(MAX_TEXT_BYTES - CUT.len())];
    format!("{}{CUT}", head.rsplit_once('\n').map_or(head, |(lines, _)| lines))
}
