//! `definition`, `type_definition`, `implementation`, `references` and `hover`.

use serde_json::{Value, json};
use warden_lsp_proto::{Location, hover_text};
use warden_server_manager::{self as manager, Coverage};

use super::places::{Hit, Listing, gap};
use crate::call::Call;
use crate::target::Target;
use crate::{Answer, Arguments, Error, Hover};

pub(super) async fn locations(
    call: &Call<'_>,
    arguments: &Arguments,
    method: &str,
    noun: &'static str,
) -> Result<Answer, Error> {
    let (target, result) = ask_at(call, arguments, method).await?;
    let (found, encoding) = (Location::list_from_json(&result), target.server.encoding());
    let hits = found.iter().map(|at| Hit {
        uri: &at.uri,
        position: at.range.start,
        encoding,
        symbol: None,
    });
    let listing = Listing::of_uses(noun, target.word(), gap(&target.server, &target.coverage));
    if found.is_empty() && arguments.symbol.is_none() {
        call.note("The position may not be on a name: send `symbol` to be sure.");
    }
    Ok(listing.answer(call, hits.collect(), |_| 0))
}

pub(super) async fn hover(call: &Call<'_>, arguments: &Arguments) -> Result<Answer, Error> {
    let (target, result) = ask_at(call, arguments, "textDocument/hover").await?;
    let gap = gap(&target.server, &target.coverage);
    Ok(Answer::Hover(Hover { contents: hover_text(&result), complete: gap.is_none(), gap }))
}

/// Asks about a position, and again if the file changed meanwhile, since the position may then
/// have meant something else.
pub(super) async fn ask_at(
    call: &Call<'_>,
    arguments: &Arguments,
    method: &str,
) -> Result<(Target, Value), Error> {
    loop {
        let target = Target::find(call, arguments).await?;
        let mut params = target.params();
        if method == "textDocument/references" {
            params["context"] = json!({ "includeDeclaration": true });
        }
        match call.ask(&target.server, method, params).await {
            // The answer says that it is incomplete, and why.
            Err(Error::Server(manager::Error::Timeout { .. }))
                if target.coverage != Coverage::Whole =>
            {
                return Ok((target, Value::Null));
            }
            Ok(result) if target.is_current(call).await? => return Ok((target, result)),
            Ok(_) if tokio::time::Instant::now() < call.deadline => {}
            Ok(_) => return Err(Error::Timeout("the file to stop changing")),
            Err(error) => return Err(error),
        }
    }
}
