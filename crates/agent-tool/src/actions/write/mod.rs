//! The actions that change files. Each previews unless `apply` is set.

mod code_actions;
mod command;
mod declaration;
mod format;
mod relocate;
mod rename;
mod rename_elsewhere;
mod rename_file;
mod rewind;
mod signature;
mod unused;
mod way_back;
mod writer;

pub(crate) use rewind::list as checkpoints;
pub(crate) use writer::{Destination, Terms, Writer};

use crate::{Action, Answer, Arguments, Error, Written};
use warden_refactor::checkout::Checkout;

pub(crate) async fn run(
    checkout: &Checkout,
    arguments: &Arguments,
    writer: &Writer<'_>,
) -> Result<Answer, Error> {
    let work = async {
        match arguments.action {
            Action::Rename => rename::run(checkout, arguments, writer).await,
            Action::RenameFile => rename_file::run(checkout, arguments, writer).await,
            Action::CodeActions => code_actions::run(checkout, arguments, writer).await,
            Action::Format => format::run(checkout, arguments, writer).await,
            Action::Replace => declaration::replace(checkout, arguments, writer).await,
            Action::Insert => declaration::insert(checkout, arguments, writer).await,
            Action::Delete => declaration::delete(checkout, arguments, writer).await,
            Action::Move => relocate::run(checkout, arguments, writer).await,
            Action::ChangeSignature => signature::run(checkout, arguments, writer).await,
            Action::Rewind => rewind::run(arguments, writer).await,
            other => Err(Error::Internal(format!("`{}` was taken for a write", other.name()))),
        }
    };
    writer.conduct(Box::pin(work)).await
}

/// An answer that is only a sentence, such as why there is nothing to write.
fn said(summary: String) -> Answer {
    Answer::Written(Box::new(Written { summary, ..Written::default() }))
}
