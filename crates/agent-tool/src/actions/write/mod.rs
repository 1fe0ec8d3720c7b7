//! The actions that change files. Each previews unless `apply` is set.

mod code_actions;
mod command;
mod footing;
mod format;
mod host;
mod rename;
mod rename_file;
mod rewind;
mod touched;
mod writer;

use serde_json::Value;
use warden_lsp_proto::WorkspaceEdit;
use writer::Writer;

use crate::call::Call;
use crate::{Action, Answer, Arguments, Error, Written};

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
