//! `warden-lsp-proto` 0.1.0.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use warden_lsp_proto::{
    CodeAction, Connection, DecodeError, Decoder, Diagnostic, Disconnect, Encoding, FrameError, Id,
    IfExists, Incoming, LineIndex, Location, MAX_FRAME_BYTES, Message, Operation, PathStyle,
    PendingResponse, Position, Range, ResponseError, Severity, Symbol, TextEdit, WorkspaceEdit,
};

implements! { CodeAction: Clone, Debug, PartialEq, Send, Sync }
fields! { CodeAction;
    title: String, kind: Option<String>, preferred: bool, disabled: Option<String>,
    edit: Option<Value>, command: Option<Value>, resolvable: Option<Value>, ..
}
functions! { CodeAction;
    fn list_from_json(json: &Value) -> Vec<CodeAction>;
}

implements! { Connection: Clone, Debug, Default, Send, Sync }
functions! { Connection;
    async fn run(
        it: &Connection, reader: impl AsyncRead + Unpin + Send,
        writer: impl AsyncWrite + Unpin + Send, receive: impl FnMut(Incoming) + Send,
    ) -> Disconnect;
    fn request(it: &Connection, method: &str, params: Value) -> PendingResponse;
    fn notify(it: &Connection, method: &str, params: Value);
    fn respond(it: &Connection, id: Id, result: Result<Value, ResponseError>);
    fn close(it: &Connection);
}

implements! { DecodeError: Clone, Eq, Send, Sync, std::error::Error }
variants! { DecodeError; Malformed(String), NotAFile(String), Snippet(PathBuf), .. }

implements! { Decoder: Debug, Default, Send, Sync }
functions! { Decoder;
    fn with_limit(limit: usize) -> Decoder;
    fn push(it: &mut Decoder, bytes: &[u8]);
    fn next_frame(it: &mut Decoder) -> Result<Option<Vec<u8>>, FrameError>;
}

implements! { Diagnostic: Clone, Debug, PartialEq, Send, Sync }
fields! { Diagnostic;
    range: Range, severity: Severity, code: Option<String>, source: Option<String>, message: String,
    raw: Value, ..
}
functions! { Diagnostic;
    fn from_json(raw: Value) -> Diagnostic;
}

implements! { Disconnect: Clone, Eq, From<FrameError>, Send, Sync, std::error::Error }
variants! { Disconnect; Closed, Stalled, Frame(FrameError), .. }

implements! { Encoding: Copy, Debug, Default, Eq, Hash, Send, Sync }
variants! { Encoding; Utf8, Utf16, Utf32 }
functions! { Encoding;
    fn from_name(name: &str) -> Option<Encoding>;
}

implements! { FrameError: Clone, Eq, Send, Sync, std::error::Error }
variants! { FrameError; TooLarge { announced: u64, limit: usize }, .. }

implements! { Id: Clone, Debug, DeserializeOwned, Eq, Hash, Send, Serialize, Sync }
variants! { Id; Number(i64), Text(String) }

implements! { IfExists: Copy, Debug, Default, Eq, Send, Sync }
variants! { IfExists; Refuse, Overwrite, Skip }

implements! { Incoming: Clone, Debug, Eq, Send, Sync }
fields! { Incoming; id: Option<Id>, method: String, params: Value, .. }

implements! { LineIndex<'static>: Clone, Debug, Send, Sync }
functions! { LineIndex;
    fn new(bytes: &[u8]) -> LineIndex<'_>;
    fn line_count(it: &LineIndex<'_>) -> usize;
    fn line(it: &LineIndex<'_>, line: u32) -> Option<std::ops::Range<usize>>;
    fn offset(it: &LineIndex<'_>, position: Position, encoding: Encoding) -> usize;
    fn offsets(
        it: &LineIndex<'_>, positions: impl IntoIterator<Item = Position>, encoding: Encoding,
    ) -> impl Iterator<Item = usize>;
    fn position(it: &LineIndex<'_>, offset: usize, encoding: Encoding) -> Position;
    fn convert(it: &LineIndex<'_>, position: Position, from: Encoding, to: Encoding) -> Position;
}

implements! { Location: Clone, Debug, Eq, Send, Sync }
fields! { Location; uri: String, range: Range, .. }
functions! { Location;
    fn list_from_json(json: &Value) -> Vec<Location>;
}

implements! { Message: Clone, Debug, Eq, Send, Sync }
variants! { Message;
    Request { id: Id, method: String, params: Value },
    Notification { method: String, params: Value },
    Response { id: Id, result: Result<Value, ResponseError> },
}
functions! { Message;
    fn parse(body: &[u8]) -> Option<Message>;
    fn into_frame(it: Message) -> Vec<u8>;
}

implements! { Operation: Clone, Debug, Eq, Send, Sync }
variants! { Operation;
    Edit { path: PathBuf, version: Option<i64>, edits: Vec<TextEdit> },
    Create { path: PathBuf, if_exists: IfExists },
    Rename { from: PathBuf, to: PathBuf, if_exists: IfExists },
    Delete { path: PathBuf, recursive: bool, ignore_if_missing: bool },
}
functions! { Operation;
    fn edit_from_json(
        path: &Path, version: Option<i64>, edits: &Value,
    ) -> Result<Operation, DecodeError>;
}

implements! { PathStyle: Copy, Debug, Eq, Send, Sync }
variants! { PathStyle; Unix, Windows }
functions! { PathStyle;
    fn to_uri(it: PathStyle, path: &[u8]) -> String;
    fn to_path(it: PathStyle, uri: &str) -> Option<Vec<u8>>;
}

implements! { PendingResponse: Debug, Future, Send, Sync }

implements! { ResponseError: Clone, Eq, Send, Sync, std::error::Error }
fields! { ResponseError; code: i64, message: String, data: Value }
const _: i64 = ResponseError::METHOD_NOT_FOUND;
functions! { ResponseError;
    fn method_not_found(method: &str) -> ResponseError;
    fn is_retryable(it: &ResponseError) -> bool;
}

implements! { Severity: Copy, Debug, DeserializeOwned, Display, Hash, Ord, Send, Serialize, Sync }
variants! { Severity; Error, Warning, Information, Hint }

implements! { Symbol: Clone, Debug, Eq, Send, Sync }
fields! { Symbol;
    name: String, kind: &'static str, containers: Vec<String>, uri: Option<String>, range: Range,
    selection: Range, ..
}
functions! { Symbol;
    fn list_from_json(json: &Value) -> Vec<Symbol>;
}

implements! { TextEdit: Clone, Debug, Eq, Send, Sync }
fields! { TextEdit; range: Range, new_text: String }

implements! { WorkspaceEdit: Clone, Debug, Default, Eq, Send, Sync }
fields! { WorkspaceEdit; operations: Vec<Operation> }
functions! { WorkspaceEdit;
    fn from_json(json: &Value) -> Result<WorkspaceEdit, DecodeError>;
    fn paths(it: &WorkspaceEdit) -> impl Iterator<Item = &Path>;
}

functions! { warden_lsp_proto;
    fn encode_frame(body: &[u8]) -> Vec<u8>;
    fn hover_text(json: &Value) -> String;
    fn path_to_uri(path: &Path) -> String;
    fn uri_to_path(uri: &str) -> Option<PathBuf>;
}

const _: usize = MAX_FRAME_BYTES;

implements! { Position: Copy, Debug, Default, DeserializeOwned, Hash, Ord, Send, Serialize, Sync }
fields! { Position; line: u32, character: u32 }
functions! { Position; fn new(line: u32, character: u32) -> Position; }

implements! { Range: Copy, Debug, Default, DeserializeOwned, Eq, Send, Serialize, Sync }
fields! { Range; start: Position, end: Position }
functions! { Range; fn new(start: Position, end: Position) -> Range; }
