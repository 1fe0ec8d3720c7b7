//! Language-server tools for a coding agent: navigation, safe refactoring and post-edit verdicts.
//!
//! A host makes one [`Warden`] for its process, and from it one [`Session`] for each conversation.
//! A session takes a model's JSON and returns a [`ToolResult`], or takes [`Arguments`] and returns
//! a typed [`Answer`].
//!
//! ```
//! use serde_json::json;
//! use warden_agent_tool::{Folders, Warden};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let (project, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! let warden = Warden::builder().folders(Folders::under(state.path())).start().await?;
//! let session = warden.session("conversation-1", project.path()).await?;
//!
//! let result = session.call("lsp", &json!({ "action": "status" })).await;
//! assert!(result.success && result.text.contains("pyright"));
//! # Ok(())
//! # }
//! ```

mod actions;
mod answer;
mod approval;
mod arguments;
mod attention;
mod doctor;
mod error;
mod format;
mod host;
mod phrase;
mod render;
mod schema;
mod session;
mod tool_result;

pub use answer::*;
pub use approval::{Proposal, ProposedFile};
pub use arguments::{Action, Arguments};
pub use attention::{CallOptions, Progress};
pub use doctor::{Checkup, Fault, FaultKind, ServerCheckup};
pub use error::Error;
pub use futures_util::future::BoxFuture;
pub use host::{MutationGuard, MutationLock, ReadTracker, SpillFolder};
pub use schema::{SchemaForm, ToolDefinition, mutates, read_tool_definition, tool_definitions};
pub use session::{
    DiagnosticsSubscription, FileDiagnostics, Handoff, PostEdit, Session, SessionOptions, Step,
    Turn, TurnEnd, Warden, WardenBuilder,
};
pub use tokio_util::sync::CancellationToken;
pub use tool_result::{Outcome, ToolResult};
pub use warden_catalog::{
    ConfigFile, ConfigSource, Environment, Error as ConfigError, Folders, Layer, NoServer, Project,
    TrustDecision,
};
pub use warden_check::{Basis, Due, Gap, Judge, Opinion, Question, Reason, Role, Side};
pub use warden_edits::{
    ChangeKind, Checkpoint, CheckpointInfo, CheckpointStore, Diff, Error as EditError, Label,
    ProtectVersionControl, Receipt, WritePolicy,
};
pub use warden_lsp_proto::{Certainty, Severity};
#[doc(hidden)]
pub use warden_refactor::printable::{one_line, printable};
pub use warden_server_manager::{Error as ServerError, Spawner, Stage, Start};

use warden_files::lock;

/// Runs work that would hold up the runtime. It finishes even where its future is dropped.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Internal(error.to_string()))
}
