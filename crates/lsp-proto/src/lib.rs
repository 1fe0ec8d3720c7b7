//! The Language Server Protocol on the wire: framing, JSON-RPC, positions and URIs, and tolerant
//! decoders for what real servers send. It spawns nothing and touches no file.
//!
//! ```
//! use warden_lsp_proto::{Decoder, Encoding, LineIndex, Message, Position};
//!
//! let mut decoder = Decoder::default();
//! decoder.push(b"a banner\nContent-Length: 17\r\n\r\n{\"method\":\"ping\"}");
//! let frame = decoder.next_frame()?.expect("a whole frame");
//! assert!(matches!(Message::parse(&frame), Some(Message::Notification { .. })));
//!
//! let text = LineIndex::new("🛒 cart".as_bytes());
//! assert_eq!(text.offset(Position::new(0, 3), Encoding::Utf16), 5);
//! # Ok::<(), warden_lsp_proto::FrameError>(())
//! ```
//!
//! The default feature `connection` adds a JSON-RPC client over any async stream.

mod certainty;
#[cfg(feature = "connection")]
mod connection;
mod diagnostic;
mod framing;
mod message;
mod position;
mod results;
mod uri;
mod workspace_edit;

pub use certainty::Certainty;
#[cfg(feature = "connection")]
pub use connection::{Connection, Direction, Disconnect, Incoming, PendingResponse};
pub use diagnostic::{Diagnostic, Severity};
pub use framing::{Decoder, FrameError, MAX_FRAME_BYTES, encode_frame};
pub use lsp_types::{Position, Range};
pub use message::{Id, Message, ResponseError, only_reads};
pub use position::{Encoding, LineIndex};
pub use results::{CodeAction, Location, Symbol, hover_text};
pub use uri::{PathStyle, path_to_uri, uri_to_path};
pub use workspace_edit::{DecodeError, IfExists, Operation, TextEdit, WorkspaceEdit};
