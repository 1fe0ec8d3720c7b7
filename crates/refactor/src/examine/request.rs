//! The three questions about a symbol's uses, which any server can be asked at any mention.

use serde::Deserialize;
use serde_json::{Value, json};
use warden_lsp_proto::{Encoding, Location, Operation, Range, Symbol, WorkspaceEdit, path_to_uri};
use warden_server_manager::{OnTimeout, Server};

use crate::Error;
use crate::checkout::Checkout;

pub(crate) const RENAME: &str = "textDocument/rename";
/// Overloads give one item each.
const MAX_CALL_ITEMS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Request<'a> {
    References,
    Callers,
    /// To this name.
    Rename(&'a str),
}

/// One place that uses a symbol.
#[derive(Clone)]
pub struct Use {
    /// Its file.
    pub uri: String,
    /// Its place there.
    pub range: Range,
    /// What the columns count.
    pub encoding: Encoding,
    /// For a rename, what takes its place.
    pub new_text: Option<String>,
    /// For a call, the function at its other end.
    pub function: Option<Symbol>,
}

impl Use {
    pub(crate) fn new(uri: String, range: Range, encoding: Encoding) -> Self {
        Self { uri, range, encoding, new_text: None, function: None }
    }

    /// The text edits of a rename.
    pub(crate) fn of_edit(edit: &WorkspaceEdit, encoding: Encoding) -> Vec<Self> {
        let mut uses = Vec::new();
        for operation in &edit.operations {
            let Operation::Edit { path, edits, .. } = operation else { continue };
            let uri = path_to_uri(path);
            uses.extend(edits.iter().map(|edit| Self {
                new_text: Some(edit.new_text.clone()),
                ..Self::new(uri.clone(), edit.range, encoding)
            }));
        }
        uses
    }
}

impl Request<'_> {
    /// `at` holds a `textDocument` and a `position`.
    pub(crate) async fn ask(
        self,
        checkout: &Checkout,
        server: &Server,
        mut at: Value,
    ) -> Result<Vec<Use>, Error> {
        let encoding = server.encoding();
        match self {
            Self::References => {
                at["context"] = json!({ "includeDeclaration": true });
                let result = checkout.ask(server, "textDocument/references", at).await?;
                let found = Location::list_from_json(&result).into_iter();
                Ok(found.map(|at| Use::new(at.uri, at.range, encoding)).collect())
            }
            Self::Callers => {
                Ok(calls(checkout, server, at, Direction::Incoming).await?.unwrap_or_default())
            }
            Self::Rename(name) => {
                at["newName"] = json!(name);
                let result = match checkout.ask(server, RENAME, at.clone()).await {
                    Err(Error::Unsupported { .. }) => {
                        let uses = Box::pin(Self::References.ask(checkout, server, at.clone()));
                        return Ok(super::derived::edits(uses.await?, &at, encoding, name));
                    }
                    result => result?,
                };
                let edit = WorkspaceEdit::from_json(&result)
                    .map_err(|it| Error::Refused(it.to_string()))?;
                Ok(Use::of_edit(&edit, encoding))
            }
        }
    }
}

/// Which calls of a function are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// Those to it.
    Incoming,
    /// Those that it makes.
    Outgoing,
}

/// Each caller where it calls, or each callee where it is declared. `None` is for a position that
/// is on no function.
pub(crate) async fn calls(
    checkout: &Checkout,
    server: &Server,
    at: Value,
    direction: Direction,
) -> Result<Option<Vec<Use>>, Error> {
    let (method, side) = match direction {
        Direction::Incoming => ("callHierarchy/incomingCalls", "from"),
        Direction::Outgoing => ("callHierarchy/outgoingCalls", "to"),
    };
    let items = checkout.ask(server, "textDocument/prepareCallHierarchy", at).await?;
    let Some(items) = items.as_array().filter(|items| !items.is_empty()) else { return Ok(None) };
    let mut found = Vec::new();
    for item in items.iter().take(MAX_CALL_ITEMS) {
        let request =
            server.request(method, json!({ "item": item }), checkout.deadline, OnTimeout::Cancel);
        let Value::Array(entries) = request.await? else { continue };
        for entry in entries {
            let Some(function) = Symbol::list_from_json(&entry[side]).into_iter().next() else {
                continue;
            };
            let sites = Vec::<Range>::deserialize(&entry["fromRanges"]).ok();
            let sites = sites.filter(|sites| direction == Direction::Incoming && !sites.is_empty());
            found.extend(sites.unwrap_or(vec![function.selection]).into_iter().map(|range| Use {
                function: Some(function.clone()),
                ..Use::new(function.uri.clone().unwrap_or_default(), range, server.encoding())
            }));
        }
    }
    Ok(Some(found))
}
