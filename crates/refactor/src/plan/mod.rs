//! The edits of a write, and what must hold for them to be safe.

mod derived;
pub mod documents;
mod imports;
pub mod layout;
mod moves;
mod overrides;
mod preconditions;
pub mod relocate;
mod rename;
mod shorthands;
pub mod signature;
mod touched;
mod unused;

pub use moves::Move;
pub use preconditions::{Preconditions, Proposal, Reach, Writing, require_whole};
pub use rename::Rename;
use serde_json::Value;
pub use unused::{other_declarations, unnamed_caller};
use warden_lsp_proto::WorkspaceEdit;

use crate::Error;

/// A server's edit.
pub fn decode(edit: &Value) -> Result<WorkspaceEdit, Error> {
    WorkspaceEdit::from_json(edit).map_err(|error| Error::Refused(error.to_string()))
}
