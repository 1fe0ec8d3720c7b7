//! A model that follows a script, behind the streaming APIs of Anthropic, OpenAI and Google.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, anyhow};
use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

/// What the model does when it is next asked.
pub(super) enum Move {
    /// Calls the tool of this name, to which a host may have added a prefix.
    Call(&'static str, Value),
    /// Ends its turn, as it also does once the script has run out.
    Stop,
}

#[derive(Default)]
struct Play {
    script: VecDeque<Move>,
    /// For each request, what the host had added since the model last spoke.
    heard: Vec<String>,
}

pub(super) struct Model {
    server: Arc<Server>,
    play: Arc<Mutex<Play>>,
}

impl Model {
    pub(super) fn start() -> anyhow::Result<Self> {
        let server = Arc::new(Server::http("127.0.0.1:0").map_err(|error| anyhow!(error))?);
        let play = Arc::<Mutex<Play>>::default();
        let model = Self { server: Arc::clone(&server), play: Arc::clone(&play) };
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let api = Api::at(request.url());
                let stream = api.map(|api| api.stream(&mut lock(&play), &body));
                let status = if stream.is_some() { 200 } else { 404 };
                let mut response = Response::from_data(stream.unwrap_or_default());
                if let Ok(kind) = Header::from_bytes("Content-Type", "text/event-stream") {
                    response.add_header(kind);
                }
                let _ = request.respond(response.with_status_code(status));
            }
        });
        Ok(model)
    }

    pub(super) fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// Follows `script` while `host` runs. Gives what the model heard after each of its moves.
    pub(super) fn follow(
        &self,
        script: Vec<Move>,
        host: impl FnOnce() -> anyhow::Result<()>,
    ) -> anyhow::Result<Vec<String>> {
        *lock(&self.play) = Play { script: script.into(), heard: Vec::new() };
        host()?;
        let Play { script, heard } = std::mem::take(&mut *lock(&self.play));
        if let Some(Move::Call(tool, _)) = script.front() {
            anyhow::bail!("the host offered no `{tool}`");
        }
        Ok(heard.split_first().context("the host never asked the model")?.1.to_vec())
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn lock(play: &Mutex<Play>) -> MutexGuard<'_, Play> {
    play.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Play {
    /// The call to make, under the host's name for the tool.
    fn next_call(&mut self, request: &Value) -> Option<(String, Value)> {
        let turns =
            ["messages", "input", "contents"].iter().find_map(|it| request[it].as_array())?;
        let offered: Vec<_> = turns.iter().chain([request]).flat_map(tool_names).collect();
        // A request without tools asks for something on the side, such as a title.
        offered.first()?;
        let is_models = |turn: &Value| {
            turn["role"] == "assistant"
                || turn["role"] == "model"
                || turn["type"] == "custom_tool_call"
        };
        let news = turns.rsplit(is_models).next().unwrap_or_default();
        self.heard.push(news.iter().flat_map(strings).collect::<Vec<_>>().join("\n"));

        let Move::Call(tool, input) = self.script.pop_front()? else { return None };
        let is_prefix = |text: &str| text.ends_with(['_', '-']);
        let prefixed = || offered.iter().find(|it| it.strip_suffix(tool).is_some_and(is_prefix));
        match offered.iter().find(|name| **name == tool).or_else(prefixed) {
            Some(name) => Some(((*name).to_owned(), input)),
            None => {
                self.script.push_front(Move::Call(tool, input));
                None
            }
        }
    }
}

/// Tools may come in groups.
fn tool_names(holder: &Value) -> Vec<&str> {
    let lists = ["tools", "functionDeclarations"].iter().filter_map(|key| holder[key].as_array());
    let names = |tool| tool_names(tool).into_iter().chain(tool["name"].as_str());
    lists.flatten().flat_map(names).collect()
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

#[derive(Clone, Copy)]
enum Api {
    Anthropic,
    OpenAi,
    Google,
}

impl Api {
    fn at(url: &str) -> Option<Self> {
        match url.split('?').next()?.rsplit(['/', ':']).next()? {
            "messages" => Some(Self::Anthropic),
            "responses" => Some(Self::OpenAi),
            "streamGenerateContent" => Some(Self::Google),
            _ => None,
        }
    }

    /// One whole reply, as server-sent events.
    fn stream(self, play: &mut Play, request: &Value) -> String {
        let (call, id) = (play.next_call(request), format!("id_{:016x}", fastrand::u64(..)));
        let events = match self {
            Self::Anthropic => anthropic_events(call, &id),
            Self::OpenAi => openai_events(call, &id),
            Self::Google => google_events(call, &id),
        };
        let frame = |event: &Value| match event["type"].as_str() {
            Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        events.iter().map(frame).collect()
    }
}

const LAST_WORDS: &str = "That is all.";

fn anthropic_events(call: Option<(String, Value)>, id: &str) -> Vec<Value> {
    let (start, delta, reason) = match call {
        Some((name, input)) => (
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": LAST_WORDS}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": 10, "output_tokens": 10});
    vec![
        json!({"type": "message_start", "message": {"type": "message", "id": id,
            "role": "assistant", "model": "scripted", "content": [], "usage": usage}}),
        json!({"type": "content_block_start", "index": 0, "content_block": start}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn openai_events(call: Option<(String, Value)>, id: &str) -> Vec<Value> {
    let item = match call {
        Some((name, input)) => {
            json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input})
        }
        None => json!({"type": "message", "role": "assistant",
            "content": [{"type": "output_text", "text": LAST_WORDS}]}),
    };
    let about = |kind: &str| json!({"type": kind, "response": {"id": id}});
    let output = json!({"type": "response.output_item.done", "item": item});
    vec![about("response.created"), output, about("response.completed")]
}

fn google_events(call: Option<(String, Value)>, id: &str) -> Vec<Value> {
    let part = match call {
        Some((name, args)) => json!({"functionCall": {"id": id, "name": name, "args": args}}),
        None => json!({"text": LAST_WORDS}),
    };
    let content = json!({"role": "model", "parts": [part]});
    vec![json!({"candidates": [{"finishReason": "STOP", "content": content}]})]
}
