//! What a server sends unasked. Every request gets an answer, known or not.

use serde_json::{Value, json};
use warden_lsp_proto::{Incoming, ResponseError};

use super::line_ends::Direction;
use super::{Core, State};
use crate::Error;

/// The `type` of a message that reports an error.
const ERROR: u8 = 1;

impl Core {
    pub(crate) fn receive(&self, Incoming { id, method, mut params, .. }: Incoming) {
        self.convert_lines(&mut params, None, Direction::FromServer);
        let mut state = self.state();
        state.counters.received += 1;
        match id {
            Some(id) if method == "workspace/applyEdit" => {
                let sink = state.edit_sink.as_ref();
                if sink.is_none_or(|sink| sink.try_send((id.clone(), params)).is_err()) {
                    self.connection.respond(id, Ok(refusal("no edit is expected now")));
                }
            }
            Some(id) => self.connection.respond(id, self.answer(&mut state, &method, &params)),
            None => self.note(&mut state, &method, params),
        }
        drop(state);
        self.updated.notify_waiters();
    }

    fn answer(
        &self,
        state: &mut State,
        method: &str,
        params: &Value,
    ) -> Result<Value, ResponseError> {
        match method {
            "workspace/configuration" => {
                let items = params["items"].as_array().into_iter().flatten();
                return Ok(items.map(|item| self.setting(item["section"].as_str())).collect());
            }
            "workspace/workspaceFolders" => return Ok(self.workspace_folders()),
            "window/showDocument" => return Ok(json!({ "success": false })),
            "client/registerCapability" => state.capabilities.register(params),
            "client/unregisterCapability" => state.capabilities.unregister(params),
            "window/workDoneProgress/create" => state.work.announced = true,
            "window/showMessageRequest" => {}
            _ if self.habits.is_for_a_person(method) => {}
            _ if method.starts_with("workspace/") && method.ends_with("/refresh") => {}
            _ => return Err(ResponseError::method_not_found(method)),
        }
        Ok(Value::Null)
    }

    fn setting(&self, section: Option<&str>) -> Value {
        let settings = &self.launch.settings;
        let parts = section.into_iter().flat_map(|name| name.split('.')).filter(|p| !p.is_empty());
        let whole = section.and_then(|name| settings.get(name));
        whole.unwrap_or_else(|| parts.fold(settings, |value, part| &value[part])).clone()
    }

    /// A linter that cannot read its config says so once, and from then on calls every file clean.
    fn give_up(&self, state: &mut State, message: &str) {
        state.end.get_or_insert(Error::Start {
            server: self.launch.id.clone(),
            cause: message.trim_end_matches('.').chars().take(400).collect(),
            stderr: self.stderr.text(),
            install_hint: "Mend its configuration.".to_owned(),
        });
        self.ended.cancel();
    }

    fn note(&self, state: &mut State, method: &str, params: Value) {
        let tick = state.tick();
        let activity = match method {
            "textDocument/publishDiagnostics" => return self.record_push(state, params),
            "$/progress" => state.work.progress(&params, tick),
            "experimental/serverStatus" => return state.work.set_status(&params, tick),
            "window/logMessage" => {
                let awaited = self.launch.behaviour.ready_message.as_deref();
                let texts = params["message"].as_str().zip(awaited);
                state.work.said_ready |= texts.is_some_and(|(text, part)| text.contains(part));
                None
            }
            "window/showMessage" if self.launch.linter && params["type"] == ERROR => {
                return self.give_up(state, params["message"].as_str().unwrap_or_default());
            }
            _ => return self.habits.notified(state, method, &params),
        };
        if let Some(stage) = activity {
            self.announce(stage);
        }
    }
}

pub(crate) fn refusal(reason: &str) -> Value {
    json!({ "applied": false, "failureReason": reason })
}
