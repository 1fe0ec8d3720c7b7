//! The actions that change files. Each previews unless `apply` is set.

mod code_actions;
mod command;
mod footing;
mod format;
mod rename;
mod rename_file;
mod rewind;
mod touched;
mod writer;

use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use warden_lsp_proto::{Encoding, WorkspaceEdit};
use writer::Writer;

use crate::call::Call;
use crate::{Action, Answer, Arguments, CallOptions, Error, Reply, Session, Written, blocking};

/// A raw edit has no `timeout` argument, and can be of any size.
const RAW_TIME_LIMIT: Duration = Duration::from_secs(600);

pub(super) async fn run(call: &Call<'_>, arguments: &Arguments) -> Result<Answer, Error> {
    let judged = !matches!(arguments.action, Action::Format | Action::Rewind);
    let writer = Writer::new(call, arguments.apply, judged);
    let work = async {
        match arguments.action {
            Action::Rename => rename::run(call, arguments, &writer).await,
            Action::RenameFile => rename_file::run(call, arguments, &writer).await,
            Action::CodeActions => code_actions::run(call, arguments, &writer).await,
            Action::Format => format::run(call, arguments, &writer).await,
            _ => rewind::run(call, arguments, &writer).await,
        }
    };
    writer.conduct(Box::pin(work)).await
}

/// An answer that is only a sentence, such as why there is nothing to write.
fn said(summary: String) -> Answer {
    Answer::Written(Box::new(Written { summary, ..Written::default() }))
}

fn decode(edit: &Value) -> Result<WorkspaceEdit, Error> {
    WorkspaceEdit::from_json(edit).map_err(|error| Error::Refused(error.to_string()))
}

impl Session {
    /// Writes a raw `WorkspaceEdit` with UTF-16 positions: no preview, no server and no verdict.
    pub async fn apply_edit(&self, edit: &Value, options: CallOptions) -> Reply {
        let call = match Call::begin(self, RAW_TIME_LIMIT, options).await {
            Ok(call) => call,
            Err(error) => return error.into(),
        };
        let writer = Writer::new(&call, true, false);
        let work = async {
            let (edit, edits) = (decode(edit)?, self.edits.clone());
            let plan = blocking(move || edits.plan(&edit, Encoding::Utf16)).await??;
            writer.submit(plan, "a workspace edit".to_owned()).await
        };
        call.reply(writer.conduct(work).await)
    }

    /// Writes for the host's own edit tool: gives an existing file the bytes `new`, unless it no
    /// longer holds `old`. It takes the same lock and policy as our writes, and leaves a checkpoint
    /// in the same store, so one rewind undoes both. [`after_edit`](Self::after_edit) has the verdict.
    pub async fn replace_file(
        &self,
        path: impl AsRef<Path>,
        old: &[u8],
        new: &[u8],
        options: CallOptions,
    ) -> Reply {
        let path = self.cwd().join(path);
        let call = match Call::begin(self, RAW_TIME_LIMIT, options).await {
            Ok(call) => call,
            Err(error) => return error.into(),
        };
        let writer = Writer::new(&call, true, false);
        let work = async {
            let summary = format!("edit {}", call.show(&path));
            let (edits, old, new) = (self.edits.clone(), warden_edits::sha256(old), new.to_vec());
            let plan = blocking(move || edits.plan_replace(&path, &new, Some(old))).await??;
            writer.submit(plan, summary).await
        };
        call.reply(writer.conduct(work).await)
    }

    /// The checkpoints of this workspace, whichever session made them.
    pub async fn checkpoints(&self) -> Reply {
        match Call::begin(self, RAW_TIME_LIMIT, CallOptions::default()).await {
            Ok(call) => call.reply(rewind::list(&call).await),
            Err(error) => error.into(),
        }
    }
}
