//! A code action's command, and the edits that the server requests while it runs.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::{Value, json};
use tokio::sync::Mutex;
use warden_edits::{Plan, Sha256, sha256};
use warden_lsp_proto::CodeAction;
use warden_server_manager::Server;

use super::said;
use super::writer::{Sequel, Writer};
use crate::phrase::shorten;
use crate::{Answer, Error, blocking};
use warden_refactor::checkout::Checkout;
use warden_refactor::plan::Preconditions;
use warden_refactor::plan::decode;

const METHOD: &str = "workspace/executeCommand";

pub(super) struct Command<'a> {
    server: &'a Server,
    params: Value,
}

/// The action's command, where the server runs it. Any other is meant for an editor.
pub(super) fn declared<'a>(
    checkout: &Checkout,
    server: &'a Server,
    action: &CodeAction,
) -> Result<Option<Command<'a>>, Error> {
    let Some(command) = &action.command else { return Ok(None) };
    let (name, offer) = (&command["command"], server.offers(METHOD).unwrap_or_default());
    if offer["commands"].as_array().is_some_and(|names| names.contains(name)) {
        let arguments = command.get("arguments").cloned().unwrap_or(json!([]));
        let params = json!({ "command": name, "arguments": arguments });
        return Ok(Some(Command { server, params }));
    }
    let (name, id) = (shorten(name.as_str().unwrap_or_default(), 80), &server.launch().id);
    if action.edit.is_none() {
        return Err(Error::Refused(format!(
            "This action is the command `{name}`, which {id} leaves to an editor. Make the change \
             by hand."
        )));
    }
    checkout.note(format!("Its follow-up `{name}` is for an editor, and is not run."));
    Ok(None)
}

/// What this call has written so far, by which its own changes are told from those of others.
struct Batches<'a> {
    preconditions: Preconditions<'a>,
    ours: HashMap<PathBuf, Sha256>,
}

impl Batches<'_> {
    async fn write(&mut self, writer: &Writer<'_>, plan: Plan, summary: &str) -> Result<(), Error> {
        let files = plan.files();
        if !plan.is_empty() {
            writer.write(plan, summary, Sequel::Follows).await?;
        }
        let hash = |(path, _)| std::fs::read(&path).ok().map(|bytes| (path, sha256(&bytes)));
        self.ours
            .extend(blocking(move || Vec::from_iter(files.into_iter().filter_map(hash))).await?);
        Ok(())
    }
}

impl Command<'_> {
    /// Writes the action's own edit, then runs the command.
    pub(super) async fn run(
        self,
        checkout: &Checkout,
        writer: &Writer<'_>,
        preconditions: Preconditions<'_>,
        own: Plan,
        summary: String,
    ) -> Result<Answer, Error> {
        let Self { server, params } = self;
        if !writer.applies() && own.is_empty() {
            return Ok(said(format!(
                "{summary} is a command, whose edits cannot be previewed. Send `apply: true` to \
                 run it; `rewind` undoes its edits."
            )));
        } else if !writer.applies() {
            checkout.note("It also runs a command, whose edits cannot be previewed.");
            return writer.submit(own, summary).await;
        }

        let mut batches = Batches { preconditions, ours: HashMap::new() };
        batches.write(writer, own, &summary).await?;
        server.sync(writer.deadline()).await?;
        let (batches, label) = (&Mutex::new(batches), summary.as_str());
        let apply = |edit: Value| async move {
            let batches = &mut *batches.lock().await;
            let plan =
                batches.preconditions.plan_requested(server, decode(&edit)?, &batches.ours).await?;
            batches.write(writer, plan, label).await
        };
        let ended = server.request_with_edits(METHOD, params, writer.deadline(), apply).await;
        let Batches { preconditions, ours } = &mut *batches.lock().await;
        let unrecorded = preconditions.unrecorded(ours).await;
        if !unrecorded.is_empty() {
            writer.note_unrecorded(unrecorded);
        }
        // A refused batch explains more than what the server made of the refusal.
        ended.outcomes.into_iter().collect::<Result<(), _>>()?;
        ended.result?;
        Ok(said(match writer.has_written() {
            true => summary,
            false => format!("Ran {summary}. It asked for no edit."),
        }))
    }
}
