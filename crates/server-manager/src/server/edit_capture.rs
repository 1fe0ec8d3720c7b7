//! The one window in which a server may ask for edits.

use std::pin::pin;

use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::Instant;
use warden_lsp_proto::Id;

use super::Server;
use crate::Error;
use crate::shared::Core;
use crate::shared::incoming::refusal;

/// A server with more unanswered edits than this has the rest refused.
const MAX_QUEUED_EDITS: usize = 64;

/// How a request that could bring edits ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct EditedRequest<T, E> {
    /// The request's own outcome.
    pub result: Result<Value, Error>,
    /// What the callback returned for each edit, in the order applied.
    pub outcomes: Vec<Result<T, E>>,
    /// Whether the deadline or the server's end stopped a callback, whose outcome is then unknown.
    pub interrupted: bool,
}

/// While this lives, edits are accepted. Whatever is unanswered at its end is refused.
struct Window<'a> {
    core: &'a Core,
    edits: mpsc::Receiver<(Id, Value)>,
    applying: Option<Id>,
}

impl Drop for Window<'_> {
    fn drop(&mut self) {
        self.core.state().edit_sink = None;
        let queued = std::iter::from_fn(|| self.edits.try_recv().ok()).map(|(id, _)| id);
        for id in self.applying.take().into_iter().chain(queued) {
            self.core.connection.respond(id, Ok(refusal("the request has ended")));
        }
    }
}

impl Server {
    /// Sends a request during which the server may send `workspace/applyEdit`; at any other time
    /// that is refused. One such request runs for each server at a time, beside ordinary ones.
    ///
    /// `apply` gets each `WorkspaceEdit` in turn and writes it. The server hears `applied: true`
    /// only after that has succeeded and it has been told of the new text. At the deadline, or when
    /// this future is dropped, the request is cancelled and a running `apply` is dropped.
    pub async fn request_with_edits<T, E, F>(
        &self,
        method: &str,
        params: Value,
        deadline: Instant,
        mut apply: impl FnMut(Value) -> F,
    ) -> EditedRequest<T, E>
    where
        E: std::fmt::Display,
        F: Future<Output = Result<T, E>>,
    {
        let core = &*self.core;
        let (mut outcomes, mut interrupted) = (Vec::new(), false);
        let run = async {
            let turn = core.within(deadline, core.editing.write()).await?;
            let _turn = turn.ok_or_else(|| core.timeout("another edit"))?;
            let _shared = core.share(deadline).await?;
            let (sink, edits) = mpsc::channel(MAX_QUEUED_EDITS);
            core.state().edit_sink = Some(sink);
            let mut window = Window { core, edits, applying: None };
            let mut request = pin!(core.request(method, params, deadline));
            loop {
                // Edits first: a server may answer the request without waiting for its last edit.
                let (id, mut params) = tokio::select! {
                    biased;
                    Some(edit) = window.edits.recv(), if Instant::now() < deadline => edit,
                    result = &mut request => return result,
                };
                window.applying = Some(id.clone());
                let edit = params.get_mut("edit").map(Value::take).unwrap_or_default();
                interrupted = true;
                let outcome = core.within(deadline, apply(edit)).await?;
                let outcome = outcome.ok_or_else(|| core.timeout(method))?;
                interrupted = false;
                let reply = match &outcome {
                    Ok(_) => json!({ "applied": true }),
                    Err(error) => refusal(&error.to_string()),
                };
                outcomes.push(outcome);
                let synced = core.sync(deadline).await;
                window.applying = None;
                core.connection.respond(id, Ok(reply));
                synced?;
            }
        };
        let result = run.await;
        EditedRequest { result, outcomes, interrupted }
    }
}
