//! What we tell a host, in the form that it reads.

use serde_json::{Map, Value, json};

use crate::setup::Host;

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

impl Reply {
    pub(super) fn to_json(&self, host: Host, event: &str) -> Value {
        // Cursor also runs the hooks that were set up for Claude Code.
        let is_cursor = event.starts_with(char::is_lowercase);
        let mut output = match (self, host) {
            (Self::Notice(_), _) if is_cursor => return json!({}),
            (Self::Notice(line), _) => return json!({ "systemMessage": line }),
            (Self::Context(text), _) if is_cursor => {
                return json!({ "additional_context": fit(text) });
            }
            (Self::SendBack(text), _) if is_cursor => {
                return json!({ "followup_message": fit(text) });
            }
            (Self::Arguments(all), _) if is_cursor => return json!({ "updated_input": all }),
            (Self::Context(text), _) => json!({ "additionalContext": fit(text) }),
            (Self::SendBack(text), Host::Vscode) if event == "Stop" => {
                json!({ "decision": "block", "reason": fit(text) })
            }
            (Self::SendBack(text), _) => return json!({ "decision": "block", "reason": fit(text) }),
            (Self::Arguments(all), Host::Gemini) => json!({ "tool_input": all }),
            (Self::Arguments(all), _) => json!({ "updatedInput": all }),
        };
        output["hookEventName"] = event.into();
        json!({ "hookSpecificOutput": output })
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
