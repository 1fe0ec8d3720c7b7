//! JSON-RPC messages.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// What ties a response to its request. Each side numbers its own requests.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Id {
    /// A numeric id.
    Number(i64),
    /// A textual id.
    Text(String),
}

/// The failure of a request, as the other side gave it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} (code {code})")]
pub struct ResponseError {
    /// The JSON-RPC or LSP error code.
    pub code: i64,
    /// What went wrong.
    pub message: String,
    /// Further detail, or `null`.
    pub data: Value,
}

impl ResponseError {
    /// The code for a method that the other side does not have.
    pub const METHOD_NOT_FOUND: i64 = -32601;

    /// The answer to a request for an unknown method.
    pub fn method_not_found(method: &str) -> Self {
        let message = format!("{method} is not supported");
        Self { code: Self::METHOD_NOT_FOUND, message, data: Value::Null }
    }

    /// Whether the server dropped the request only because things changed under it, so that a
    /// request without side effects may be sent again.
    pub fn is_retryable(&self) -> bool {
        use lsp_types::error_codes::{CONTENT_MODIFIED, SERVER_CANCELLED};
        self.code == CONTENT_MODIFIED
            || (self.code == SERVER_CANCELLED && self.data["retriggerRequest"] != false)
    }
}

/// One JSON-RPC message. `params` of `null` are left out on the wire.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Message {
    /// A call that wants an answer.
    Request {
        /// The id that the response repeats.
        id: Id,
        /// What is asked.
        method: String,
        /// Its arguments.
        params: Value,
    },
    /// A call that wants no answer.
    Notification {
        /// What is said.
        method: String,
        /// Its arguments.
        params: Value,
    },
    /// The answer to a request.
    Response {
        /// The request's id.
        id: Id,
        /// Its outcome.
        result: Result<Value, ResponseError>,
    },
}

impl Message {
    /// Decodes a frame's body, or gives `None` where it is no JSON-RPC message.
    pub fn parse(body: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(body);
        let mut object: Map<String, Value> = serde_json::from_str(&text)
            .or_else(|_| serde_json::from_str(&without_lone_surrogates(&text)))
            .ok()?;
        let mut take = |key: &str| object.remove(key).unwrap_or_default();
        match (Id::deserialize(take("id")).ok(), take("method")) {
            (Some(id), Value::String(method)) => {
                Some(Self::Request { id, method, params: take("params") })
            }
            (None, Value::String(method)) => {
                Some(Self::Notification { method, params: take("params") })
            }
            (Some(id), _) => {
                let result = match take("error") {
                    Value::Null => Ok(take("result")),
                    error => Err(ResponseError {
                        code: error["code"].as_i64().unwrap_or_default(),
                        message: error["message"].as_str().unwrap_or("no message").to_owned(),
                        data: error["data"].clone(),
                    }),
                };
                Some(Self::Response { id, result })
            }
            (None, _) => None,
        }
    }

    /// The whole frame, header included.
    pub fn into_frame(self) -> Vec<u8> {
        crate::encode_frame(self.into_body().as_bytes())
    }

    pub(crate) fn into_body(self) -> String {
        let mut object = json!({ "jsonrpc": "2.0" });
        let (id, call) = match self {
            Self::Request { id, method, params } => (Some(id), Some((method, params))),
            Self::Notification { method, params } => (None, Some((method, params))),
            Self::Response { id, result: Ok(result) } => {
                object["result"] = result;
                (Some(id), None)
            }
            Self::Response { id, result: Err(ResponseError { code, message, data }) } => {
                object["error"] = json!({ "code": code, "message": message, "data": data });
                (Some(id), None)
            }
        };
        if let Some(id) = id {
            object["id"] = json!(id);
        }
        if let Some((method, params)) = call {
            object["method"] = method.into();
            if !params.is_null() {
                object["params"] = params;
            }
        }
        object.to_string()
    }
}

/// JavaScript cuts strings between the halves of a character, and escapes the half that is left.
/// That is JSON but not Unicode, and dropping the message would leave its request unanswered.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let (mut mended, mut at) = (json.to_owned(), 0);
    while let Some(found) = json.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        at += match (unit(at), unit(at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
            (Some(0xD800..=0xDFFF), _) => {
                mended.replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

/// Whether a request with this method only asks, so that it changes nothing and can be sent again.
pub fn only_reads(method: &str) -> bool {
    let families = ["textDocument/", "callHierarchy/", "typeHierarchy/", "workspace/will"];
    families.iter().any(|family| method.starts_with(family))
        || matches!(method, "workspace/symbol" | "workspace/diagnostic" | "codeAction/resolve")
}
