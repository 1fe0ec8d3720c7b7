//! The actions of the `lsp` tool, one to a module.

mod calls;
mod diagnostics;
mod navigate;
mod operate;
mod places;
mod symbols;
mod write;

use crate::call::Call;
use crate::{Action, Answer, Arguments, Error};

pub(crate) async fn run(call: &Call<'_>, arguments: &Arguments) -> Result<Answer, Error> {
    let navigate = |method, noun| navigate::locations(call, arguments, method, noun);
    match arguments.action {
        Action::Definition => navigate("textDocument/definition", "definition").await,
        Action::TypeDefinition => navigate("textDocument/typeDefinition", "type definition").await,
        Action::Implementation => navigate("textDocument/implementation", "implementation").await,
        Action::References => navigate("textDocument/references", "reference").await,
        Action::Hover => navigate::hover(call, arguments).await,
        Action::Symbols if arguments.file.is_some() => symbols::in_file(call, arguments).await,
        Action::Symbols | Action::WorkspaceSymbols => symbols::in_workspace(call, arguments).await,
        Action::Calls => calls::run(call, arguments).await,
        Action::Diagnostics => diagnostics::run(call, arguments).await,
        Action::Check => crate::check::run(call, arguments).await,
        Action::Rename
        | Action::RenameFile
        | Action::CodeActions
        | Action::Format
        | Action::Rewind => write::run(call, arguments).await,
        Action::Status => operate::status(call).await,
        Action::Capabilities => operate::capabilities(call, arguments).await,
        Action::Reload => operate::reload(call, arguments).await,
        Action::Request => operate::request(call, arguments).await,
    }
}
