//! The actions of the `lsp` tool, one to a module.

mod check;
mod diagnostics;
mod hierarchy;
mod impact;
mod navigate;
mod operate;
mod places;
mod read;
mod references;
mod symbols;
mod write;

pub(crate) use check::{check, check_since, local};
pub(crate) use diagnostics::run as diagnostics;
pub(crate) use impact::run as impact;
pub(crate) use write::{Destination, Terms, Writer, checkpoints, run as write};

use crate::{Action, Answer, Arguments, Error};
use warden_refactor::checkout::Checkout;

/// Runs an action that needs neither a baseline nor a way to write.
pub(crate) async fn read(checkout: &Checkout, arguments: &Arguments) -> Result<Answer, Error> {
    let navigate = |method, noun| navigate::locations(checkout, arguments, method, noun);
    match arguments.action {
        Action::Definition => navigate("textDocument/definition", "definition").await,
        Action::TypeDefinition => navigate("textDocument/typeDefinition", "type definition").await,
        Action::Implementation => match navigate("textDocument/implementation", "implementation")
            .await
        {
            Err(Error::Unsupported { .. }) => hierarchy::implementations(checkout, arguments).await,
            answer => answer,
        },
        Action::Hierarchy => hierarchy::run(checkout, arguments).await,
        Action::Read => read::run(checkout, arguments).await,
        Action::References => references::references(checkout, arguments).await,
        Action::Hover => navigate::hover(checkout, arguments).await,
        Action::Symbols if arguments.file.is_some() => symbols::in_file(checkout, arguments).await,
        Action::Symbols | Action::WorkspaceSymbols => {
            symbols::in_workspace(checkout, arguments).await
        }
        Action::Calls => references::calls(checkout, arguments).await,
        Action::Status => operate::status(checkout).await,
        Action::Capabilities => operate::capabilities(checkout, arguments).await,
        Action::Reload => operate::reload(checkout, arguments).await,
        Action::Request => operate::request(checkout, arguments).await,
        other => Err(Error::Internal(format!("`{}` was taken for a read", other.name()))),
    }
}
