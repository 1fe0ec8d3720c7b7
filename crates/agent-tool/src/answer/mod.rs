//! Typed answers. Serialized, each is the `details` of its tool result.
//!
//! Paths are relative to the working directory where they lie inside it. Lines and columns count
//! from 1, columns in code points.

mod impact;
mod locations;
mod problems;
mod source;
mod status;
mod verdict;
mod written;

pub use impact::{Changed, Impact, TestCommand, TestFailure, TestFile, TestReport, User};
pub use locations::{Hover, Locations, Mentions, Place};
pub(crate) use locations::{Layout, MapLine};
pub use problems::Diagnostics;
pub(crate) use problems::cap;
use serde::Serialize;
use serde_json::Value;
pub use source::Source;
pub use status::{Reloaded, ServerEntry, ServerState, Status};
pub use verdict::{LocalReport, Scope, Uncovered, Verdict};
pub use warden_check::{ChangeOf, Problem};
pub use warden_server_manager::{Lack, Memory, Occupant, Priority, Waiter};
pub use written::{Checkpoints, CodeActions, KeptCheckpoint, OfferedAction, Written};

use crate::Error;

/// What a call found or did.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Answer {
    /// From navigation, `calls` and both symbol actions.
    Locations(Locations),
    /// From `hover`.
    Hover(Hover),
    /// From `read`.
    Source(Source),
    /// From `diagnostics`.
    Diagnostics(Diagnostics),
    /// From `check`.
    Verdict(Verdict),
    /// From `impact`.
    Impact(Box<Impact>),
    /// From the `lsp_diagnostics` tool.
    Local(LocalReport),
    /// From the write actions, previewed or applied.
    Written(Box<Written>),
    /// From `code_actions` with none chosen.
    CodeActions(CodeActions),
    /// From [`Session::checkpoints`](crate::Session::checkpoints).
    Checkpoints(Checkpoints),
    /// From `status`.
    Status(Status),
    /// From `reload`.
    Reloaded(Reloaded),
    /// The server's own JSON, from `capabilities` and `request`.
    Json(Value),
}

/// An answer or a failure, with what else the model should know.
#[derive(Debug)]
#[non_exhaustive]
pub struct Reply {
    /// What the call came to.
    pub answer: Result<Answer, Error>,
    /// Such as that a project's config was ignored, or that an interrupted write was rolled back.
    pub notes: Vec<String>,
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        Self { answer: Err(error), notes: Vec::new() }
    }
}
